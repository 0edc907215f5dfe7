"""What is stored of one strategy on one problem with one seed, and the folders that hold it."""

import gzip
import hashlib
import re
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lpn._support.errors import InputError
from lpn._support.files import write_atomically
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import Provenance, migrated
from lpn._support.settings import Count, Natural, Share, parse_settings
from lpn.evaluation.tuner import Trial

FORMAT_VERSION = 4
REFERENCE = Path(__file__).with_name("reference")
_RECORDS, _SUFFIX = "records", ".json.gz"
BY_TASK = "accuracy", "error", "score", "evaluations", "flops"  # The lists of a Measured.


class Key(NamedTuple):
    """A problem's or a strategy's name, and a digest of what the name stood for."""

    name: str
    digest: str


class Identity(NamedTuple):
    problem: Key
    strategy: Key
    seed: int


class LossPoint(NamedTuple):
    evaluations: Count
    loss: float


LossCurve = list[LossPoint]


class ProblemFacts(msgspec.Struct, frozen=True, kw_only=True):
    """A SuiteProblem, without its weights and tasks."""

    name: str
    digest: str
    number: int | None
    description: str
    model: str
    weights_digest: str
    latent_size: Count
    init: str
    budgets: list[Count]
    tuning_tasks: Count
    test_tasks: list[str]
    gradient_cost: float | None = None
    has_gradient: bool = True
    held_out: bool = False
    tuning_budget: Count | None = None  # Version 1 of the suite tuned at one budget.

    @property
    def key(self) -> Key:
        return Key(self.name, self.digest)


class Environment(msgspec.Struct, frozen=True, kw_only=True):
    suite_version: int
    lpn_version: str
    commit: str | None
    jax_version: str
    hardware: str


class Measured(msgspec.Struct, frozen=True, kw_only=True):
    """One budget. Each list is by task, with None for what is not finite.

    `seconds`, `derivatives` and `cost` are means. A `refused` budget has the start's lists.
    """

    budget: Natural
    accuracy: list[Share]
    error: list[float | None]
    score: list[float | None]
    evaluations: list[Natural]
    flops: list[Natural]
    seconds: float
    derivatives: float | None = None
    cost: float | None = None
    refused: str | None = None


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """`measured` begins with a budget of 0, and has no other if the strategy was `not_run`.

    It is of the tuned `options`, and `untuned` is the same for the options as they were given.
    `code` is a digest of a strategy that is not built in. `curves` has, for each task at the
    largest budget, (evaluations, loss) at the start, wherever a target was passed, and at the end.
    """

    version: int = FORMAT_VERSION
    problem: ProblemFacts
    strategy: str
    code: str
    seed: int
    options: dict[str, Any]
    trials: list[Trial]
    measured: list[Measured]
    untuned: list[Measured] | None = None
    curves: list[LossCurve] = msgspec.field(name="progress")
    not_run: str | None = None
    environment: Environment
    provenance: Provenance | None = None

    def __post_init__(self) -> None:
        budgets = [0] if self.not_run else [0, *self.problem.budgets]
        both = self.measured, self.untuned or self.measured
        if any([each.budget for each in some] != budgets for some in both):
            raise ValueError("its budgets are not its problem's")
        lists = [getattr(each, name) for some in both for each in some for name in BY_TASK]
        if {*map(len, lists), len(self.curves)} != {len(self.problem.test_tasks)}:
            raise ValueError("it lacks results for some tasks")
        if not (self.curves and all(self.curves) and self.problem.budgets):
            raise ValueError("it has no results")

    @property
    def strategy_key(self) -> Key:
        return Key(self.strategy, self.code)

    @property
    def identity(self) -> Identity:
        return Identity(self.problem.key, self.strategy_key, self.seed)

    @property
    def findings(self) -> bytes:
        """All that it found, which leaves out the seconds."""
        both = *self.measured, *(self.untuned or ())
        measured = [msgspec.structs.replace(each, seconds=0.0) for each in both]
        return msgspec.json.encode((measured, self.curves, self.not_run))

    @property
    def takes_derivatives(self) -> bool:
        """True too where its format is too old to say."""
        return any(each.derivatives != 0 for each in (*self.measured, *(self.untuned or ())))

    def at(self, budget: int, *, tuned: bool = True) -> Measured:
        """A strategy that could not run stays at its start."""
        measured = self.measured if tuned or self.untuned is None else self.untuned
        return next((each for each in measured if each.budget == budget), measured[0])

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            raw = msgspec.json.decode(gzip.decompress(path.read_bytes()), type=dict)
        except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
            raise InputError(f"{path}: cannot be read as a suite's record: {error}") from None
        if (version := raw.get("version")) not in range(1, FORMAT_VERSION + 1):
            raise InputError(f"{path}: has format version {version}; update lpn to read it")
        if version == 3 and raw.get("provenance"):
            raw["provenance"] = migrated(raw["provenance"], path)
        return parse_settings(raw | {"version": FORMAT_VERSION}, cls, str(path))

    def add_to(self, folder: Path) -> None:
        """A record that is there already stays."""
        parts = [file_name(self.problem.key), file_name(self.strategy_key), str(self.seed)]
        if self.provenance:
            parts.append(fingerprint(self.provenance, self.environment)[:8])
        name = ".".join(parts) + _SUFFIX
        if not (path := folder / _RECORDS / name).exists():
            write_atomically(path, gzip.compress(msgspec.json.encode(self), mtime=0))


def file_name(key: Key) -> str:
    """Readable, safe on any file system, and different for each key."""
    words = "-".join(re.findall(r"[a-z0-9]+", key.name.lower()))[:32]
    return f"{words}-{hashlib.sha256(repr(tuple(key)).encode()).hexdigest()[:8]}"


def read_records(folder: Path, problem: Key | None = None) -> list[Record]:
    """All, or one problem's. Hidden files, such as macOS leaves in an archive, are none."""
    pattern = f"{file_name(problem) if problem else '[!.]'}*{_SUFFIX}"
    return [Record.read(path) for path in sorted((folder / _RECORDS).glob(pattern))]


def require_records(folder: Path) -> list[Record]:
    if not (records := read_records(folder)):
        raise InputError(f"{folder}: has no results of the suite, which would be in {_RECORDS}/")
    return records
