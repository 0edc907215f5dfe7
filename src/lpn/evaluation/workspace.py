"""A folder in which models are trained and evaluated, so that interrupted work continues."""

import itertools
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lpn._support.errors import InputError, LpnError, spelt
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import Provenance
from lpn._support.resuming import NOT_ASKED
from lpn.core.checkpoint import MODEL_FILE, load
from lpn.core.model import Model
from lpn.core.tasks import Task
from lpn.evaluation.evaluate import Evaluation, evaluate
from lpn.training import setup
from lpn.training.config import TrainConfig, plain_config
from lpn.training.loop import LogRow, train
from lpn.training.run_folder import Code, RunFolder


@dataclass(kw_only=True)
class Workspace:
    """`used` has its models by name, and `command` is what their cards record.

    Work that is done again goes to `out/again-N`, so that it replaces nothing.
    """

    out: Path
    command: str
    on_progress: Callable[[str], None]
    resume: bool = False
    used: dict[str, Model] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = (each.name.removeprefix("again-") for each in self.out.glob("again-*"))
        numbers = sorted((int(name) for name in names if name.isdecimal()), reverse=True)
        self._earlier = [self.out / f"again-{number}" for number in numbers]  # The newest first.
        if (self.out / "models").exists() or (self.out / "answers").exists():
            self._earlier.append(self.out)
        self._new = self.out / f"again-{max([0, *numbers]) + 1}" if self._earlier else self.out
        # What a user's code takes part in stays together, so that resuming mixes no two calls.
        self._own = self._earlier[0] if self.resume and self._earlier else self._new
        self._folders: dict[str, Path] = {}

    def folder(self, label: str, config: TrainConfig) -> Path:
        """Its name is the label and a hash of the config, so no other run is taken for this one."""
        stem = re.sub(r"\W+", "-", f"{label} seed {config.seed}").lower()
        name = f"{stem}-{fingerprint(msgspec.json.encode(plain_config(config)))[:8]}"
        if name not in self._folders:
            self._folders[name] = self._place(stem, name, config)
        return self._folders[name]

    def trained(self, label: str, config: TrainConfig) -> Model:
        folder = self.folder(label, config)
        if folder.name not in self.used:
            self._train(config, folder)
            self.used[folder.name] = load(folder)
        return self.used[folder.name]

    def _place(self, stem: str, name: str, config: TrainConfig) -> Path:
        """The newest run of this config that can be reused, or else a folder for a new one."""
        code = setup.code_of(config, setup.starting_model(config, None))
        own, refused = code.provenance.run, []
        for home in [self._own] if own and self.resume else self._earlier:
            # A setting that lpn gains changes the hash, and must not orphan the runs before it.
            for run in map(RunFolder, sorted(home.glob(f"models/{stem}-*"))):
                if run.path.name == name or run.holds(config):
                    if self.resume or not (cause := _why_not_reused(run, code)):
                        return run.path
                    refused.append(f"{run.path}: is not reused: {cause}")
        if refused:
            warnings.warn(refused[0], stacklevel=2)
        return (self._own if own else self._new if refused else self.out) / "models" / name

    def _train(self, config: TrainConfig, folder: Path) -> None:
        def show(row: LogRow) -> None:
            if "loss" in row:
                place = f"step {row['step']}/{config.steps}"
                self.on_progress(f"{folder.name}: {place}, loss {row['loss']:.3g}")

        doing = "checking" if (folder / MODEL_FILE).exists() else "training"
        self.on_progress(f"{folder.name}: {doing}")
        try:
            train(config, folder, resume=True, on_log=show, command=self.command)
        except InputError:
            raise
        except LpnError as error:
            raise LpnError(spelt(error, lambda _: "the same command with --resume")) from error

    def evaluate(
        self,
        model: Model,
        tasks: Sequence[Task],
        strategy: str,
        budget: int,
        seed: int = 0,
        init: str = "encoder",
    ) -> Evaluation:
        name = next(name for name, known in self.used.items() if known is model)
        self.on_progress(f"{name}: {len(tasks)} tasks, {strategy} with a budget of {budget}")
        digest = fingerprint(name, strategy, budget, init)[:16]
        method = model.strategy(strategy)
        own = bool(Provenance.of(model, model.domain, method).run)
        journal = (self._own if own else self.out) / "answers" / f"{digest}.progress"
        resume = own and journal.exists()  # It is then of this call, or of the one that is resumed.
        found = evaluate(
            model, tasks, method, budget, init=init, seed=seed, journal=journal, resume=resume
        )
        if found.not_run:
            task, error = next(iter(found.not_run.items()))
            raise InputError(f"{name} cannot run task {task}: {error}")
        return found

    def by_seed(
        self,
        models: Sequence[Model],
        sets: Sequence[Sequence[Task]],
        strategy: str,
        budget: int,
        init: str = "encoder",
        measure: str = "top1",
    ) -> list[float]:
        """A `measure` of Scores for each seed's model, on that seed's set or on the only one.

        Shares are in percent.
        """
        scale = 1 if measure == "cost" else 100
        return [
            scale * getattr(self.evaluate(model, tasks, strategy, budget, seed, init), measure)
            for seed, (model, tasks) in enumerate(zip(models, itertools.cycle(sets)))
        ]


def _why_not_reused(run: RunFolder, now: Code) -> str | None:
    stored = run.code()
    if now.provenance.run or (stored and stored.provenance.run):
        return NOT_ASKED
    if run.checkpoint.exists() and (changes := run.changes(now)):
        return f"{changes[0]}. --resume or resume=True would go ahead"
    return None
