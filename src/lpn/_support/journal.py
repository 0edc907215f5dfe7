"""Finished work, saved as it goes, so that a killed search or comparison continues."""

import json
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from lpn._support.devices import from_main_process, is_main_process
from lpn._support.files import require_path
from lpn._support.provenance import Provenance
from lpn._support.resuming import Work

_VERSION = 3
_EARLIER_LPN = Provenance({"lpn": "of another version of this file"})


class Journal:
    """JSON Lines of keyed results, which only grows. Keys are fingerprints of inputs and settings.

    With no path, it remembers nothing.
    """

    def __init__(self, path: str | Path | None = None, *, resume: bool = False) -> None:
        self.path = None if path is None else require_path(path, "journal")
        self.resume = resume

    def begin(self, things: Mapping[str, object]) -> dict[str, Any]:
        """The results that can be reused, given by each one's key the objects that make it."""
        if self.path is None:
            return {}
        self._work, found = Work(things), {}
        if is_main_process():
            found = self._work.reuse(_read(self.path), self.path, resume=self.resume)
        return json.loads(from_main_process(json.dumps(found).encode()))

    def add(self, key: str, value: object) -> None:
        if self.path is None or not is_main_process():
            return
        code = msgspec.to_builtins(self._work.provenance(key))
        entry = {"version": _VERSION, "key": key, "code": code, "value": value}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                # The newline comes first, to part this entry from a cut one before it.
                file.write("\n" + json.dumps(entry))
        except OSError as error:
            message = f"{self.path}: cannot write, so progress is not being saved: {error.strerror}"
            warnings.warn(message, stacklevel=2)
            self.path = None


def _read(path: Path) -> Iterator[tuple[str, Provenance, Any]]:
    try:
        lines = path.read_bytes().splitlines() if path.is_file() else []
    except OSError as error:
        message = f"{path}: cannot read, so no saved result is used: {error.strerror}"
        warnings.warn(message, stacklevel=2)
        return
    for line in lines:
        try:
            entry = json.loads(line)
            known = entry["version"] == _VERSION
            code = msgspec.convert(entry["code"], Provenance) if known else _EARLIER_LPN
            yield str(entry["key"]), code, entry["value"]
        except (ValueError, KeyError, TypeError):  # A line that a kill cut short.
            continue
