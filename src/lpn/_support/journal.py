"""Finished work, saved as it goes, so that a killed search or comparison continues."""

import json
import warnings
from pathlib import Path
from typing import Any

import msgspec

from lpn._support.devices import from_main_process, is_main_process
from lpn._support.files import require_path
from lpn._support.provenance import Provenance

_VERSION = 2


class Journal:
    """JSON Lines of keyed results. Keys are fingerprints of the inputs and the settings.

    `things` are the objects that do the work: an entry counts only if their code is unchanged.
    With no path, it remembers nothing.
    """

    def __init__(self, path: str | Path | None, *things: object) -> None:
        self.path = None if path is None else require_path(path, "journal")
        self.entries: dict[str, Any] = {}
        if self.path is not None:
            self.provenance = Provenance.of(*things)
            found = json.dumps(self._read(self.path) if is_main_process() else {})
            self.entries = json.loads(from_main_process(found.encode()))

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            lines = path.read_bytes().splitlines() if path.is_file() else []
        except OSError as error:
            message = f"{path}: cannot read, so no saved result is used: {error.strerror}"
            warnings.warn(message, stacklevel=2)
            return {}
        entries, stale = {}, {}
        for line in lines:
            try:
                entry = json.loads(line)
                if entry["version"] != _VERSION:
                    stale[entry["key"]] = "lpn has changed"
                elif changes := msgspec.convert(entry["code"], Provenance).changes(self.provenance):
                    stale[entry["key"]] = changes[0]
                else:
                    entries[entry["key"]] = entry["value"]
            except (ValueError, KeyError, TypeError):  # A line that a kill cut short.
                continue
        if causes := [cause for key, cause in stale.items() if key not in entries]:
            message = f"{path}: {causes[-1]}, so {len(causes)} saved result(s) are not used"
            warnings.warn(message, stacklevel=2)
        return entries

    def add(self, key: str, value: object) -> None:
        if self.path is None or not is_main_process():
            return
        code = msgspec.to_builtins(self.provenance.so_far())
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
