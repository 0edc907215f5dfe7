"""Which saved results stand in for work: lpn's own by themselves, and a user's only if they ask."""

import logging
import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

import jax
import msgspec

from lpn._support.provenance import Provenance

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

NOT_ASKED = "your own code took part, and --resume or resume=True was not given"

_log = logging.getLogger("lpn")


class Work(Generic[K]):
    """Results that a call is to give. `things` has, by each one's key, the objects that make it."""

    def __init__(self, things: Mapping[K, object]) -> None:
        distinct = {id(each): each for each in things.values()}
        known = {place: Provenance.of(each) for place, each in distinct.items()}
        self._code = {key: known[id(each)] for key, each in things.items()}
        self._run = max((code.run for code in known.values()), default=0)
        if self._run:  # JAX would go on using what it traced before a global of theirs changed.
            jax.clear_caches()

    def provenance(self, key: K) -> Provenance:
        """To save with a new result."""
        code = self._code[key].so_far()
        return msgspec.structs.replace(code, run=code.run and self._run)

    def reuse(
        self, saved: Iterable[tuple[K, Provenance, V]], place: object, *, resume: bool
    ) -> dict[K, V]:
        """Those of the `saved` results that need not be computed again. It says how many."""
        wanted = [each for each in saved if each[0] in self._code]
        newest = {key: code.run for key, code, _ in sorted(wanted, key=lambda each: each[1].run)}
        # A run that was begun again is out of date, also where the later one did not get to.
        outdated = {code.run for key, code, _ in wanted if 0 < code.run < newest[key]}
        reused, refused, edits, runs = {}, {}, set(), set()
        for key, code, value in wanted:
            now = self._code[key]
            if changes := code.changed_packages():
                refused[key] = changes[0]
            elif (code.run or now.run) and not resume:
                refused[key] = NOT_ASKED
            elif code.run not in outdated and bool(code.run) == bool(now.run):
                reused[key] = value
                edits.update(code.changed_files(now))
                runs.add(code.run)
        self._run = max(runs, default=0) or self._run  # What is left belongs to the resumed run.
        if causes := [cause for key, cause in refused.items() if key not in reused]:
            message = f"{place}: {len(causes)} saved result(s) are not reused: {causes[-1]}"
            warnings.warn(message, stacklevel=2)
        if reused or resume:
            report_reuse(f"{place}: reusing {len(reused)} of {len(self._code)} results", resume)
        warn_of_changes(place, sorted(edits))
        return reused


def report_reuse(message: str, asked: bool) -> None:
    """The command line shows either level, and Python by default only the higher."""
    _log.log(logging.WARNING if asked else logging.INFO, message)


def warn_of_changes(place: object, changes: list[str]) -> None:
    if changes:
        warnings.warn(f"{place}: resuming, although {'; '.join(changes)}", stacklevel=3)
