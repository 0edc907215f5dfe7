"""What experiments have in common: the paper's presets and methods, at a chosen scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from lpn._support.errors import InputError, unknown_name
from lpn.core.checkpoint import load
from lpn.core.model import Model
from lpn.core.tasks import Task
from lpn.domains.grids.data.config import PatternData, StringData
from lpn.domains.grids.models.autoregressive.config import InContextConfig
from lpn.evaluation.workspace import Workspace
from lpn.experiments.recipes import BASELINES, IN_CONTEXT, METHODS, PRESET, REDUCED
from lpn.training.config import TrainConfig, read_config

T = TypeVar("T")

_TEST_TASKS, _REDUCED_TEST_TASKS, _FEWEST = 512, 128, 4
_TEST_SEED = 100  # Clear of the tasks that rates are chosen on.
_TTT_RATES, _TTT_TUNING_STEPS = (1e-5, 1e-4, 1e-3, 1e-2), 10


@dataclass(kw_only=True)
class Lab(Workspace):
    """Experiments that share `out` share their models and answers."""

    command: str = "lpn reproduce"
    scale: float
    seeds: range
    reduced: bool
    rows: Sequence[str]
    given_model: str | Path | None
    given_in_context: str | Path | None
    given_preset: str | None

    def config(self, preset: str, method: str = PRESET, **changes: object) -> TrainConfig:
        if self.reduced:
            preset, reduction = REDUCED[preset]
        else:
            preset, reduction = self.given_preset or preset, {}
        config = read_config(preset, reduction | METHODS[method] | changes)
        return msgspec.structs.replace(config, steps=max(1, round(config.steps * self.scale)))

    def runs(
        self, preset: str, method: str = PRESET, **changes: Any
    ) -> list[tuple[str, TrainConfig]]:
        """A label and a config for each seed."""
        words = [Path(self.given_preset or preset).stem, method.replace("**", " through")]
        if self.reduced:
            words.insert(1, "reduced")
        label = " ".join([*words, *changes.get("data.programs", ())])
        return [(label, self.config(preset, method, seed=seed, **changes)) for seed in self.seeds]

    def models(self, preset: str, method: str = PRESET, **changes: object) -> list[Model]:
        """One for each seed."""
        in_context = method == IN_CONTEXT
        given = self.given_in_context if in_context else self.given_model
        if given:
            return [self._given(given, in_context=in_context) for _ in self.seeds]
        return [self.trained(*run) for run in self.runs(preset, method, **changes)]

    def choose(self, rows: Mapping[str, T]) -> dict[str, T]:
        """The rows that were asked for."""
        for row in self.rows:
            if row not in rows:
                raise unknown_name("row", row, rows)
        return {row: value for row, value in rows.items() if row in self.rows or not self.rows}

    def choose_methods(self, rows: Mapping[str, T]) -> dict[str, T]:
        """The same, of ways to train. A given model was trained in one way, so it fills one row."""
        if not self.given_model:
            return self.choose(rows)
        if len(self.rows) > 1:
            raise InputError("a given model fills one row: name only the way that it was trained")
        ways = {row: value for row, value in rows.items() if row not in BASELINES}
        return self.choose(ways) if self.rows else {"Grad 1": rows["Grad 1"]}

    def count(self, full: int) -> int:
        """How many to take at this scale, of what the whole experiment has `full`."""
        return max(_FEWEST, round(full * self.scale))

    def fresh_tasks(self, preset: str, **options: object) -> list[Task]:
        """Drawn like the preset's training data, but for `options`."""
        data = self.config(preset).data
        assert isinstance(data, PatternData | StringData)
        return data.tasks(
            self.count(_REDUCED_TEST_TASKS if self.reduced else _TEST_TASKS), **options
        )

    def test_sets(self, preset: str, **options: object) -> list[list[Task]]:
        """Fresh tasks for each seed, so that the spread over seeds includes the tasks' luck."""
        return [self.fresh_tasks(preset, seed=_TEST_SEED + seed, **options) for seed in self.seeds]

    def tuned_ttt(self, model: Model, papers_rate: float, draw: Callable[[], list[Task]]) -> str:
        """Test-time training at the paper's rate, which suits only the paper's models.

        Others get the rate that does best on the tasks that `draw` gives.
        """
        if not (self.reduced or self.given_in_context or self.given_preset):
            return _ttt(papers_rate)
        tasks = draw()

        def accuracies(strategy: str) -> tuple[float, float]:
            found = self.evaluate(model, tasks, strategy, _TTT_TUNING_STEPS)
            return found.top1 or 0.0, found.cell_accuracy or 0.0

        return max(map(_ttt, _TTT_RATES), key=accuracies)

    def _given(self, path: str | Path, *, in_context: bool) -> Model:
        if str(path) not in self.used:
            self.used[str(path)] = load(path)
        if isinstance(self.used[str(path)].architecture, InContextConfig) != in_context:
            raise InputError(f"{path}: is not {'an in-context model' if in_context else 'an LPN'}")
        return self.used[str(path)]


def _ttt(learning_rate: float) -> str:
    return f"ttt(learning_rate={learning_rate})"
