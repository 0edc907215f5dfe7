"""Which stored records may be merged, and how those of earlier code are shown."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from lpn._support.errors import InputError
from lpn._support.fingerprints import fingerprint
from lpn.evaluation.suite.record_files import add_record, read_records, require_records
from lpn.evaluation.suite.records import Identity, Key, Record


def merged(folder: Path | None, others: Sequence[Path]) -> list[Record]:
    """The folder's records, with the others' added to it. A conflict is refused before that."""
    own = read_records(folder) if folder else []
    seen: dict[Identity, list[tuple[Record, Path | None]]] = defaultdict(list)
    for record in own:
        seen[record.identity].append((record, folder))
    added = []
    for other in others:
        for record in require_records(other):
            # One folder may hold several versions of a run. Between folders, one must match.
            same_run = seen[record.identity]
            elsewhere = [(known, place) for known, place in same_run if place != other]
            if elsewhere and all(known.findings != record.findings for known, _ in same_run):
                known, place = elsewhere[0]
                raise InputError(
                    f"cannot merge {other}: it and {place} have different results for "
                    f"{record.strategy} on {record.problem.name} with seed {record.seed} "
                    f"({_differences(known, record)}). Delete one of the two from its records/"
                )
            if all(known != record for known, _ in same_run):
                added.append(record)
            same_run.append((record, other))
    if folder:
        for record in added:
            add_record(folder, record)
    return own + added


def separate_versions(current: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    """One record for each identity, so that no row of a table mixes two versions of the code.

    Records that conflict with a current one, or each other, get a hash after their strategy's name.
    Such a version is left out if it only repeats what another found.
    """
    conflicting = _conflicting_strategies(current, others)
    versions: dict[Key, list[Record]] = defaultdict(list)
    for record in others:
        if record.strategy_key in conflicting:
            past = record.provenance
            code = (past.packages.get("lpn"), past.run) if past else None
            digest = fingerprint(record.code, record.environment, code)[:12]
            record = msgspec.structs.replace(record, code=digest)
        versions[record.strategy_key].append(record)

    shown: dict[Identity, Record] = {}
    for record in current:
        shown.setdefault(record.identity, record)
    found = set(map(_result, current))
    for records in versions.values():
        if not found.issuperset(map(_result, records)):
            found.update(map(_result, records))
            shown |= {record.identity: record for record in records}
    return list(shown.values())


def _result(record: Record) -> tuple[Key, str, int, bytes]:
    return record.problem.key, record.strategy, record.seed, record.findings


def _conflicting_strategies(current: Sequence[Record], others: Sequence[Record]) -> set[Key]:
    """Those of `others` with a current record of the same problem, or two results for one run."""
    has_current = {(record.problem.key, record.strategy_key) for record in current}
    first: dict[Identity, Record] = {}
    conflicting = set()
    for record in others:
        differs = first.setdefault(record.identity, record).findings != record.findings
        if differs or (record.problem.key, record.strategy_key) in has_current:
            conflicting.add(record.strategy_key)
    return conflicting


def _differences(first: Record, second: Record) -> str:
    one, other = (msgspec.structs.asdict(each.environment) for each in (first, second))
    found = [f"{key}: {other[key]} against {one[key]}" for key in one if one[key] != other[key]]
    if first.provenance and second.provenance:
        one, other = (p.packages | p.files for p in (first.provenance, second.provenance))
        found += [f"{key} differs" for key in one if other.get(key, one[key]) != one[key]]
    return "; ".join(found[:3]) or "nothing stored says why"
