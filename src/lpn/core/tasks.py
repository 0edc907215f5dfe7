"""Pairs, tasks and answers: typed data, with no networks.

An input or an output is whatever its domain makes it. A grid is a NumPy uint8 array of shape
`(rows, columns)`, with colours from 0 to 9.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

import numpy as np
from jaxtyping import Float
from typing_extensions import TypeVar

from lpn._support.errors import whole

if TYPE_CHECKING:
    from lpn.search import Counts

Input = TypeVar("Input", default=Any)
Output = TypeVar("Output", default=Any)


class Pair(NamedTuple):
    """An `input`, and the `output` that the program gives for it."""

    input: Any
    output: Any


Draw = Callable[[np.random.Generator], Sequence[Pair]]


@dataclass(frozen=True, eq=False)
class Task(Generic[Input, Output]):
    """Demonstrations of one program, and the query inputs to run it on.

    Attributes:
        id: its name in files and reports.
        demonstrations: the pairs that show the program.
        queries: the inputs to answer.
        solutions: the right output of each query, or None where they are not known.
    """

    id: str
    demonstrations: tuple[Pair, ...]
    queries: tuple[Input, ...]
    solutions: tuple[Output, ...] | None = None

    def _repr_html_(self) -> str:
        shown = 10  # a pair list can have a thousand demonstrations
        groups = [pair._asdict() for pair in self.demonstrations[:shown]]
        for index, query in enumerate(self.queries):
            solution = {"right answer": self.solutions[index]} if self.solutions else {}
            groups.append({"query": query, **solution})
        count = len(self.demonstrations)
        note = f"{shown} of {count} demonstrations" if count > shown else ""
        return _html(self.id, note, groups, None)


class Explanation(NamedTuple):
    """The program behind an attempt, from a model whose programs can be read.

    Attributes:
        program: in words, a line for each step. `lpn.Program.parse` reads one of `rules` back.
        reproduces: whether it gives the right output for every demonstration.
        note: why the attempt is only a guess, if it is.
    """

    program: str
    reproduces: bool
    note: str = ""

    @property
    def standing(self) -> str:
        """Whether it reproduces the demonstrations, in words, with any note."""
        verb = "reproduces" if self.reproduces else "does not reproduce"
        return "; ".join(filter(None, [f"{verb} every demonstration", self.note]))


@dataclass(frozen=True, eq=False)
class Answer(Generic[Output]):
    """What `lpn.solve` made of one task.

    Attributes:
        task_id: the task's id.
        attempts: two outputs for each query, the likelier first; empty if it was not run.
        before_search: for each query, the output that the starting latent gave.
        score: that of the latent found.
        initial_score: that of the starting latent.
        evaluations: as in a Result, summed over views.
        gradients: likewise.
        revisits: likewise.
        trace: `(budget + 1,)`, the best score after 0, 1, 2, ... evaluations.
        error: why the task was not run.
        latent: the program found for the task as it is given, which `lpn.run_latent` runs on new
            inputs: a vector, or the model's pytree. A search that changes weights has none.
        domain: the name of the outputs' domain; None stands for the default, grids.
        pair_scores: `(demonstrations,)`, that latent's score on each.
        diagnostics: what the strategy noted in that search, by name, as in a Result.
        hessian_products: as in a Result, summed over views.
        jacobian_products: likewise.
        non_finite: likewise.
        explanations: for each query, those of its two attempts, if the model has any.
        voters: `(searches, latent)`, all that were found, if the model's searches vote on one.
    """

    task_id: str
    attempts: tuple[tuple[Output, Output], ...] = ()
    before_search: tuple[Output, ...] = ()
    _: KW_ONLY
    score: float | None = None
    initial_score: float | None = None
    evaluations: int = 0
    gradients: int = 0
    revisits: int = 0
    trace: Float[np.ndarray, " _steps"] = field(default_factory=lambda: np.zeros(0, np.float32))
    error: str | None = None
    latent: Any = None
    domain: str | None = None
    pair_scores: Float[np.ndarray, " _pairs"] | None = None
    diagnostics: dict[str, Float[np.ndarray, " _steps"]] = field(default_factory=dict)
    hessian_products: int = 0
    jacobian_products: int = 0
    non_finite: int = 0
    explanations: tuple[tuple[Explanation, Explanation], ...] = ()
    voters: Float[np.ndarray, "_searches _latent"] | None = None

    @property
    def counts(self) -> "Counts[int]":
        """All that its searches spent, from `evaluations` to `non_finite`."""
        from lpn.search.state import Counts, counts_of

        return Counts(**counts_of(self))

    def _repr_html_(self) -> str:
        groups = [
            {"before search": before, "attempt 1": first, "attempt 2": second}
            for before, (first, second) in zip(self.before_search, self.attempts, strict=True)
        ]
        note = f"not run: {self.error}" if self.error else f"{self.evaluations} evaluations"
        if self.initial_score is not None and self.score is not None:
            note += f", score {self.initial_score:.4g} to {self.score:.4g}"
        return _html(self.task_id, note, groups, self.domain)


def generated_tasks(name: str, draw: Draw, count: int, seed: int) -> list[Task]:
    """Random tasks, each from a stream of its own, so that a longer list begins with a shorter.

    Args:
        name: what their ids begin with.
        draw: takes a NumPy generator, and gives the Pairs of one task. The last is its query.
        count: how many.
        seed: the same seed gives the same tasks.
    """
    tasks, seed = [], whole("seed", seed)
    for index in range(whole("count", count)):
        *shown, last = draw(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,))))
        tasks.append(Task(f"{name}-{index:04}", tuple(shown), (last.input,), (last.output,)))
    return tasks


def solved_pairs(task: Task) -> list[Pair]:
    """A `task`'s demonstrations, and the queries whose outputs are known."""
    queries = zip(task.queries, task.solutions or (), strict=False)
    return [*task.demonstrations, *(Pair(*pair) for pair in queries)]


def _html(title: str, note: str, groups: Iterable[Mapping[str, object]], domain: str | None) -> str:
    """A heading over groups of captioned values. A group stays together when the line wraps."""
    # By name, since domains are built on this file.
    show = pkgutil.resolve_name("lpn.core.kinds:get_domain")(domain).to_html
    drawn = "".join(
        '<div style="display:flex;gap:6px">'
        + "".join(
            f"<div><small>{escape(caption)}</small><br>{show(value)}</div>"
            for caption, value in group.items()
        )
        + "</div>"
        for group in groups
    )
    # Notebooks typeset whatever lies between dollar signs, except inside <code>.
    return (
        f"<div><b><code>{escape(title)}</code></b> <code>{escape(note)}</code>"
        f'<div style="display:flex;flex-wrap:wrap;gap:8px 24px">{drawn}</div></div>'
    )
