"""What experiments have in common: training what is missing, and solving with saved progress."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lpn.checkpoint import MODEL_FILE, load
from lpn.data.config import PatternData, StringData
from lpn.data.pattern import pattern_tasks
from lpn.data.strings import string_tasks
from lpn.errors import InputError, LpnError, unknown_name
from lpn.evaluate import score_answers
from lpn.experiments.recipes import IN_CONTEXT, METHODS, REDUCED
from lpn.journal import fingerprint
from lpn.model import Model
from lpn.solving.solve import Solver
from lpn.tasks import Answer, Task
from lpn.training.config import TrainConfig, read_config
from lpn.training.loop import train

T = TypeVar("T")

_TEST_TASKS, _REDUCED_TEST_TASKS, _FEWEST = 512, 128, 4


@dataclass
class Lab:
    """Experiments that share `out` share their models and answers."""

    out: Path
    scale: float
    seeds: range
    reduced: bool
    rows: Sequence[str]
    given_model: str | Path | None
    given_baseline: str | Path | None
    on_progress: Callable[[str], None]
    models: dict[str, Model] = field(default_factory=dict)

    def config(self, preset: str, method: str = "", **changes: Any) -> TrainConfig:
        """A `method` that is not in METHODS only labels the run."""
        preset, reduction = REDUCED[preset] if self.reduced else (preset, {})
        config = read_config(preset, reduction | METHODS.get(method, {}) | changes)
        return msgspec.structs.replace(config, steps=max(1, round(config.steps * self.scale)))

    def folder(self, preset: str, method: str, seed: int, **changes: Any) -> Path:
        """Named for people, and by every setting, so that no other run is taken for this one."""
        settings = fingerprint(msgspec.json.encode(self.config(preset, method, **changes)))
        words = [preset, "reduced" * self.reduced, method.replace("**", " through"), f"seed {seed}"]
        return (
            self.out / "models" / re.sub(r"\W+", "-", f"{' '.join(words)} {settings[:8]}").lower()
        )

    def model(self, preset: str, method: str, seed: int, **changes: Any) -> Model:
        given = self.given_baseline if method == IN_CONTEXT else self.given_model
        path = given or self.folder(preset, method, seed, **changes)
        name = str(given or Path(path).name)
        if name not in self.models:
            if not given and not Path(path, MODEL_FILE).exists():
                self._train(self.config(preset, method, seed=seed, **changes), Path(path))
            self.models[name] = load(path)
        if self.models[name].in_context != (method == IN_CONTEXT):
            raise InputError(f"{path}: the model must be an LPN, and the baseline in-context")
        return self.models[name]

    def choose(self, rows: Mapping[str, T]) -> dict[str, T]:
        """The rows that were asked for."""
        for row in set(self.rows) - rows.keys():
            raise unknown_name("row", row, rows)
        return {row: value for row, value in rows.items() if row in self.rows or not self.rows}

    def count(self, full: int) -> int:
        return max(_FEWEST, round(full * self.scale))

    def fresh_tasks(self, preset: str, **options: Any) -> list[Task]:
        """Drawn like the preset's training data, but for `options`."""
        data = self.config(preset).data
        assert isinstance(data, PatternData | StringData)
        draw: Any = pattern_tasks if isinstance(data, PatternData) else string_tasks
        shape = {
            k: v for k, v in msgspec.structs.asdict(data).items() if k not in ("batch", "pairs")
        }
        count = self.count(_REDUCED_TEST_TASKS if self.reduced else _TEST_TASKS)
        return draw(count, **shape | options)

    def solve(
        self,
        model: Model,
        tasks: Sequence[Task],
        strategy: str,
        budget: int,
        seed: int = 0,
        init: str = "encoder",
    ) -> list[Answer]:
        name = next(name for name, known in self.models.items() if known is model)
        self.on_progress(f"{name}: {len(tasks)} tasks, {strategy} with a budget of {budget}")
        solver = Solver(model, model.strategy(strategy), budget, init, seed, views=1)
        return solver.solve(tasks, self.out / "answers" / f"{solver.fingerprint()[:16]}.progress")

    def accuracy(
        self, model: Model, tasks: Sequence[Task], *search: Any, measure: str = "top1"
    ) -> float:
        """In percent. `search` is the rest of `solve`'s arguments."""
        return 100 * getattr(score_answers(tasks, self.solve(model, tasks, *search)), measure)

    def tuning(self, model: Model, papers_rate: float, draw: Callable[[], list[Task]]) -> str:
        """Test-time training at the paper's rate, which suits only the paper's models.

        Others get the best rate at 10 steps on other tasks, as the paper chose its own.
        """
        if not (self.reduced or self.given_baseline):
            return f"ttt(learning_rate={papers_rate})"
        tasks, choices = draw(), [f"ttt(learning_rate=1e-{power})" for power in (5, 4, 3, 2)]
        return max(choices, key=lambda choice: self.accuracy(model, tasks, choice, 10))

    def _train(self, config: TrainConfig, folder: Path) -> None:
        def show(row: dict[str, Any]) -> None:
            if "loss" in row:
                place = f"step {row['step']}/{config.steps}"
                self.on_progress(f"{folder.name}: {place}, loss {row['loss']:.3g}")

        self.on_progress(f"{folder.name}: training")
        try:
            train(config, folder, resume=True, on_log=show, command="lpn reproduce")
        except InputError:
            raise
        except LpnError as error:
            raise LpnError(str(error).replace("--resume", "the same command")) from error
