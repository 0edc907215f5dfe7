"""`lpn.RewardDomain`: problems whose answers are measured, and not compared with a right one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lpn._support.errors import InputError
from lpn.core.batches import Batch
from lpn.core.domain import Domain
from lpn.core.reading import Reading, Verdict, stacked
from lpn.core.tasks import Draw, Input, Output, Pair, Task, generated_tasks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SAME_COST = 1e-6  # A share, which allows for the rounding of a sum in 32 bits.


class RewardDomain(Domain[Input, Output], frozen=True):
    """A Domain whose task is one instance of a problem, such as cities to visit. Write `cost`.

    The instance is the task's only query, and there are no demonstrations. A solution is optional:
    it is the best output known, from which an answer's gap is measured. The decoder is a Policy.
    """

    most_demonstrations: ClassVar[int] = 0
    needs_solutions: ClassVar[bool] = False
    solution_caption: ClassVar[str] = "best known"

    def cost(self, instance: Input, output: Output) -> float:
        """What reports measure an `output` for an `instance` by. Lower is better.

        A ValueError says that the output is no valid answer.
        """
        raise InputError(f"{type(self).__name__} has no cost method")

    def draw_instance(self, rng: np.random.Generator) -> Input:
        """A new instance from `rng`, for training and for random tasks."""
        raise InputError(f"{type(self).__name__} has no draw_instance method")

    def reference(self, instance: Input) -> Any:
        """The solution of a random task with this `instance`, as from an exact solver; or None."""

    def output_to_axes(self, instance: Input, output: Output, axes: "Axes") -> None:
        """Draws an `output` for an `instance` on matplotlib `axes`."""
        self.to_axes(output, axes)

    def answer_to_axes(
        self, query: Input, output: Output, axes: "Axes", solution: Any = None
    ) -> None:
        """`output_to_axes` of the `query`, `output` and `axes`, whatever the `solution`."""
        self.output_to_axes(query, output, axes)

    def assess(self, task: Task, query: int, output: Output) -> Verdict:
        """The cost of an `output` for the `task`'s `query`. One with no gap counts as right."""

        def cost_of(name: str, value: Output) -> float:
            try:
                return float(self.cost(task.queries[query], value))
            except ValueError as error:
                raise InputError(f"task '{task.id}', {name}: {error}") from error

        best = cost_of("its solution", task.solutions[query]) if task.solutions else None
        cost = cost_of("the attempt", output)
        if best is None:
            return Verdict(False, share=0.0, cost=cost)
        gap = (cost - best) / (abs(best) or 1)  # From a cost of 0, it is the plain difference.
        gap = 0.0 if abs(gap) < _SAME_COST else gap
        return Verdict(gap <= 0, share=float(gap <= 0), cost=cost, gap=gap)

    def main_measure(self, tasks: Sequence[Task]) -> str:
        """The gap if all the `tasks` have solutions, or else the cost."""
        return "gap" if all(task.solutions for task in tasks) else "cost"

    def draw(self, rng: np.random.Generator, pairs: int) -> Sequence[tuple]:
        """One instance from `rng` with no output, however many `pairs` are asked for."""
        return [(self.draw_instance(rng), None)]

    def readings(self, task: Task, views: int, budget: int) -> list[Reading]:
        """The instance of the `task`, whatever its `views` and `budget`."""
        if len(task.queries) != 1:
            raise ValueError(f"it has {len(task.queries)} queries, and must have one instance")
        x = self.to_arrays(task.queries[0])
        return [Reading(stacked([x]), None, np.ones(1, bool), (x,))]

    def batch(self, tasks: Sequence[Sequence[Pair]]) -> Batch:
        """The instances of the `tasks`, each the input of its only pair."""
        return Batch(stacked([stacked([self.to_arrays(x)]) for (x, _), *_ in tasks]), None)

    def _can_draw(self) -> bool:
        kind, base = type(self), RewardDomain
        return kind.draw is not base.draw or kind.draw_instance is not base.draw_instance

    def _as_pairs(self, drawn: Sequence[tuple], count: int) -> list[Pair]:
        return [Pair(*drawn[0])]

    def _drawn_tasks(self, name: str, draw: Draw, count: int, seed: int) -> list[Task]:
        tasks = []
        for task in generated_tasks(name, draw, count, seed):
            best = self.reference(task.queries[0])
            tasks.append(Task(task.id, (), task.queries, None if best is None else (best,)))
        return tasks
