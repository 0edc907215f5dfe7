"""Which stored records may be merged, and how those of earlier code are shown."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from lpn._support.errors import InputError
from lpn._support.fingerprints import fingerprint
from lpn.evaluation.suite.records import Record, read_records, require_records


def merged(folder: Path | None, others: Sequence[Path]) -> list[Record]:
    """The folder's records, with the others' added to it. A conflict is refused before that."""
    own = read_records(folder) if folder else []
    known, added = {}, []
    for record in own:
        known.setdefault(record.identity, []).append((record, folder))
    for other in others:
        for record in require_records(other):
            twins = known.setdefault(record.identity, [])
            rivals = [(twin, place) for twin, place in twins if place != other]
            if rivals and all(twin.findings != record.findings for twin, _ in twins):
                twin, place = rivals[0]
                raise InputError(
                    f"cannot merge {other}: it and {place} have different results for "
                    f"{record.strategy} on {record.problem.name} with seed {record.seed} "
                    f"({_differences(twin, record)}). Delete one of the two from its records/"
                )
            twins.append((record, other))
            added.append(record)
    if folder:
        for record in added:
            record.add_to(folder)
    return own + added


def told_apart(current: Sequence[Record], others: Sequence[Record]) -> list[Record]:
    """One record for each identity, so that no row of a table mixes two versions of the code.

    Records that contest a current one, or each other, get a hash after their strategy's name.
    Such a version is left out if it only repeats what the current one found.
    """
    kept = {record.identity: record for record in reversed(current)}
    taken, first = {(identity.problem, identity.strategy) for identity in kept}, {}
    contested = {
        record.strategy_key
        for record in others
        if (record.problem.key, record.strategy_key) in taken
        or first.setdefault(record.identity, record).findings != record.findings
    }
    versions = {}
    for record in others:
        if record.strategy_key in contested:
            past = record.provenance
            code = past and (past.packages.get("lpn"), past.files)
            digest = fingerprint(record.code, record.environment, code)[:12]
            record = msgspec.structs.replace(record, code=digest)
        versions.setdefault(record.strategy_key, []).append(record)
    found = {(r.problem.key, r.strategy, r.seed, r.findings) for r in current}
    shown = [kept[identity] for identity in dict.fromkeys(r.identity for r in current)]
    for records in versions.values():
        if any((r.problem.key, r.strategy, r.seed, r.findings) not in found for r in records):
            shown += {record.identity: record for record in records}.values()
    return shown


def _differences(first: Record, second: Record) -> str:
    one, other = (msgspec.structs.asdict(each.environment) for each in (first, second))
    found = [f"{key}: {other[key]} against {one[key]}" for key in one if one[key] != other[key]]
    if first.provenance and second.provenance:
        one, other = (p.packages | p.files for p in (first.provenance, second.provenance))
        found += [f"{key} differs" for key in one if other.get(key, one[key]) != one[key]]
    return "; ".join(found[:3]) or "nothing stored says why"
