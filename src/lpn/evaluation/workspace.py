"""A folder in which models are trained and evaluated, so that interrupted work continues."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lpn._support.errors import InputError, LpnError, spelt
from lpn._support.fingerprints import fingerprint
from lpn.core.checkpoint import MODEL_FILE, load
from lpn.core.model import Model
from lpn.core.tasks import Task
from lpn.evaluation.evaluate import Evaluation, evaluate
from lpn.training.config import TrainConfig, plain_config
from lpn.training.loop import LogRow, train
from lpn.training.run_folder import RunFolder


@dataclass(kw_only=True)
class Workspace:
    """`used` has its models by name, and `command` is what their cards record."""

    out: Path
    command: str
    on_progress: Callable[[str], None]
    used: dict[str, Model] = field(default_factory=dict)

    def folder(self, label: str, config: TrainConfig) -> Path:
        """Its name is the label and a hash of the config, so no other run is taken for this one."""
        models = self.out / "models"
        stem = re.sub(r"\W+", "-", f"{label} seed {config.seed}").lower()
        settings = fingerprint(msgspec.json.encode(plain_config(config)))
        if (named := models / f"{stem}-{settings[:8]}").exists():
            return named
        # A setting that lpn gains changes the hash, and must not orphan the runs before it.
        earlier = sorted(models.glob(f"{stem}-*"))
        return next((folder for folder in earlier if RunFolder(folder).holds(config)), named)

    def trained(self, label: str, config: TrainConfig) -> Model:
        folder = self.folder(label, config)
        if folder.name not in self.used:
            # Even if it has finished, since that checks that the code behind it is unchanged.
            self._train(config, folder)
            self.used[folder.name] = load(folder)
        return self.used[folder.name]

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
            raise LpnError(spelt(error, lambda _: "the same command")) from error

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
        journal = self.out / "answers" / f"{digest}.progress"
        method = model.strategy(strategy)
        found = evaluate(model, tasks, method, budget, init=init, seed=seed, journal=journal)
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
