"""A run's files: its config, metrics, checkpoint and final model. Only one process writes."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from lpn._support.devices import is_main_process
from lpn._support.errors import Argument, InputError, LpnError
from lpn._support.files import write_atomically
from lpn._support.provenance import Provenance, migrated
from lpn._support.settings import parse_settings
from lpn._support.tensorfile import Format, read_tensors, write_tensors
from lpn.core.checkpoint import LATEST_FILE, MODEL_FILE, save
from lpn.core.model import Model
from lpn.training.config import TrainConfig, parse_config, plain_config
from lpn.training.events import event_writer
from lpn.training.migrations import optimizer_of_version_1
from lpn.training.step import TrainState

_CHECKPOINT = Format("lpn training checkpoint", 2)
_VERSION = 2  # Of run folders.
# These change how a run is watched, fed or fitted into memory, and its weights only by rounding.
_FREE_TO_CHANGE = {
    "description",
    "log_every",
    "validate_every",
    "checkpoint_every",
    "data.workers",
    "accumulate",
    "model.fused_attention",
    "model.precision",
    "model.rematerialise",
}
_ANOTHER_FOLDER = "another ", Argument("out")


class RunTotals(msgspec.Struct):
    """What a run has spent so far, over all of its restarts."""

    pairs: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    data_hash: str = ""


class RunIdentity(msgspec.Struct, frozen=True):
    """`start` and `data` are checksums of the starting weights and the task files, if any."""

    config: dict[str, Any]
    start: str | None = None
    data: str | None = None
    version: int = 1


class Code(msgspec.Struct, frozen=True):
    """What made a checkpoint, beyond the config. `objects` has fingerprints by description."""

    provenance: Provenance
    objects: dict[str, str]
    version: Literal[2] = 2


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.config = self.path / "config.json"
        self.provenance = self.path / "provenance.json"
        self.metrics = self.path / "metrics.jsonl"
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.latest = self.path / LATEST_FILE
        self.model = self.path / MODEL_FILE
        self._saved_code: Code | None = None

    def optimizer(self, config: TrainConfig) -> object:
        """The config's, as the run that it holds understood it."""
        if self.config.exists() and self._stored_identity().version == 1:
            return optimizer_of_version_1(config)
        return config.optimizer

    def planned_steps(self) -> int | None:
        """The length of the run that it holds, if any."""
        return self._stored_identity().config["steps"] if self.config.exists() else None

    def holds(self, config: TrainConfig) -> bool:
        """Whether it has a run that was begun with this config."""
        if not self.config.exists():
            return False
        earlier = self._stored_identity()
        return not _differences(
            earlier, msgspec.structs.replace(earlier, config=plain_config(config))
        )

    def identify(
        self, config: TrainConfig, start: str | None, data: str | None, *, resume: bool
    ) -> RunIdentity:
        """Refuses, before anything is written, a folder that belongs to another run."""
        run = RunIdentity(plain_config(config), start, data, _VERSION)
        held = [p for p in (self.config, self.metrics, self.checkpoint, self.model) if p.exists()]
        if not held:
            return run
        if not self.config.exists():
            message = f"{self.path}: holds {held[0].name} but no config.json; use "
            raise InputError(message, *_ANOTHER_FOLDER)
        if not resume:
            advice = Argument("resume", "resume=True"), ", or ", *_ANOTHER_FOLDER
            raise InputError(f"{self.path}: already holds a run; use ", *advice)
        earlier = self._stored_identity()
        if differences := _differences(earlier, run):
            key, stored, given = differences[0]
            raise InputError(
                f"{self.path}: cannot resume: the run has {key} = {stored}, not {given}. "
                "To change settings, start a new run from it, with ",
                Argument("start", "start="),
            )
        return msgspec.structs.replace(run, version=earlier.version)

    def code(self) -> Code | None:
        """That behind its checkpoint, if it is known."""
        if not self.provenance.exists():
            return None
        raw = _read_json(self.provenance)
        if isinstance(raw, dict) and raw.get("version") == 1:
            raw |= {"provenance": migrated(raw.get("provenance"), self.provenance), "version": 2}
        return parse_settings(raw, Code, str(self.provenance))

    def changes(self, now: Code) -> list[str]:
        """What is known to differ from the code behind its checkpoint, in words."""
        if (stored := self.code()) is None:
            return [f"it has no {self.provenance.name} to say what made it"]
        objects = [name for name, old in stored.objects.items() if now.objects.get(name) != old]
        return [
            *stored.provenance.changed_packages(),
            *stored.provenance.changed_files(now.provenance),
            *(f"{name} has changed" for name in objects),
        ]

    def restore(self, fresh: TrainState) -> tuple[TrainState, RunTotals]:
        if not self.checkpoint.exists():
            return fresh, RunTotals()
        file = read_tensors(self.checkpoint, _CHECKPOINT)
        try:
            state = file.restore(fresh)
        except InputError as error:
            raise InputError(
                f"{error}. The run began with other networks or another optimizer"
            ) from None
        return state, parse_settings(file.metadata, RunTotals, str(file.path))

    @contextlib.contextmanager
    def running(self, run: RunIdentity, step: int) -> Iterator[None]:
        """Writes the config, and drops the metrics of steps that are about to be run again."""
        if not is_main_process():
            yield
            return
        for abandoned in self.path.glob(".*.partial"):
            abandoned.unlink()
        write_atomically(self.config, msgspec.json.format(msgspec.json.encode(run)) + b"\n")
        lines = self.metrics.read_bytes().splitlines(keepends=True) if self.metrics.exists() else []
        kept = [line for line in lines if _logged_by(line, step)]
        write_atomically(self.metrics, b"".join(kept))
        with event_writer(self.path, map(json.loads, kept)) as self._write_events:
            yield

    def log(self, row: dict[str, float | int]) -> None:
        if not is_main_process():
            return
        try:
            with self.metrics.open("a") as file:
                file.write(json.dumps(row) + "\n")
            self._write_events(row)
        except OSError as error:
            raise LpnError(f"{self.metrics}: cannot write: {error.strerror}") from error

    def save(self, state: TrainState, totals: RunTotals, model: Model, code: Code) -> None:
        if is_main_process():
            code = Code(code.provenance.so_far(), code.objects)
            if code != self._saved_code:
                write_atomically(self.provenance, msgspec.json.format(msgspec.json.encode(code)))
                self._saved_code = code
            write_tensors(self.checkpoint, state, _CHECKPOINT, totals)
            save(model, self.latest)

    def finish(self, model: Model, *, half: bool) -> None:
        if is_main_process():
            save(model, self.model, half=half)
            self.latest.unlink(missing_ok=True)

    def _stored_identity(self) -> RunIdentity:
        run = parse_settings(_read_json(self.config), RunIdentity, str(self.config))
        if run.version > _VERSION:
            raise InputError(f"{self.config}: format version {run.version} needs a newer lpn")
        # Read and written again, so that settings which came later have their defaults.
        config = parse_config(run.config, str(self.config))
        return msgspec.structs.replace(run, config=plain_config(config))


def _differences(earlier: RunIdentity, run: RunIdentity) -> list[tuple[str, object, object]]:
    stored, given = _flatten(earlier), _flatten(run)
    keys = sorted((stored.keys() | given.keys()) - _FREE_TO_CHANGE)
    return [(k, stored.get(k), given.get(k)) for k in keys if stored.get(k) != given.get(k)]


def _read_json(path: Path) -> object:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read: {error}") from None


def _logged_by(line: bytes, step: int) -> bool:
    try:
        return line.endswith(b"\n") and json.loads(line)["step"] <= step
    except (ValueError, KeyError, TypeError):  # A line that a kill cut short.
        return False


def _flatten(run: RunIdentity) -> dict[str, object]:
    def walk(value: object, prefix: str) -> dict[str, object]:
        if prefix.endswith(".strategy") and isinstance(value, str):
            # An object's fingerprint is compared in provenance.json; in older runs it hashed files.
            value = re.sub(r"(?<= object), \w+$", "", value)
        if not isinstance(value, dict | list):
            return {prefix[1:]: value}
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in walk(item, f"{prefix}.{key}").items()}

    checksums = {"starting weights": run.start, "task files": run.data}
    return walk(json.loads(msgspec.json.encode(run.config)), "") | checksums
