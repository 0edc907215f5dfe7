"""`lpn.Domain`: all that depends on the kind of data."""

import json
import textwrap
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, cast

import msgspec
import numpy as np
from rich.console import Console
from rich.text import Text

from lpn._support.errors import InputError
from lpn._support.text import printable
from lpn.core.batches import Batch
from lpn.core.reading import Reading, Verdict, stacked
from lpn.core.tasks import Draw, Input, Output, Pair, Task, generated_tasks
from lpn.core.values import ValueReader

if TYPE_CHECKING:  # Commands that only read files do not wait for these.
    from jaxtyping import PyTree
    from matplotlib.axes import Axes

    from lpn.search import Decoder, Latent


# A value that may be an Input, an Output or None is typed Any: on Python 3.13, beartype fails on
# a union that has such a type variable.
class Domain(msgspec.Struct, Generic[Input, Output], frozen=True):
    """A kind of data: how its values become arrays, are judged, stored and shown.

    A value is one input or output. A subclass may name their types, as in `Domain[str, int]`. Every
    method has a default that suits numbers and arrays of one shape, so override only what differs.
    A ValueError from `check` or `from_json` refuses a value, and one from `to_arrays` or `readings`
    leaves that task unanswered.

    Attributes:
        tolerance: how far a float may be from the right one and still count as right.
        most_demonstrations: how many of a task's demonstrations a search uses.
        most_views: how many `readings` a user may ask for.
        no_answer: the JSON that a submission holds for a query that was not answered.
        file_data: the kind of data that `lpn train --tasks` trains on.
        needs_solutions: False if `assess` measures an output by its query alone.
        solution_caption: what pictures call a task's solution.
    """

    tolerance: ClassVar[float] = 1e-3
    most_demonstrations: ClassVar[int] = 1024
    most_views: ClassVar[int] = 1
    no_answer: ClassVar[object] = None
    file_data: ClassVar[str] = "task-files"
    needs_solutions: ClassVar[bool] = True
    solution_caption: ClassVar[str] = "right answer"

    def to_arrays(self, value: Input) -> "PyTree":
        """An input `value` as the networks take it: a pytree of NumPy arrays of fixed shapes."""
        return np.asarray(value)

    def target_arrays(self, value: Output) -> "PyTree":
        """`to_arrays` for an output `value`, to override if outputs are of another type."""
        return self.to_arrays(cast(Input, value))

    def from_arrays(self, decoded: "PyTree") -> Output:
        """The output value in `decoded`, which is what `decode` gave, in NumPy."""
        return decoded

    def draw(self, rng: np.random.Generator, pairs: int) -> Sequence[tuple[Input, Output]]:
        """As many (input, output) as `pairs`, of one new program drawn with `rng`."""
        raise InputError(f"{type(self).__name__} has no draw method, so it needs tasks in files")

    def random_tasks(
        self, count: int = 64, *, seed: int = 0, demonstrations: int = 3
    ) -> list[Task]:
        """`count` tasks from `draw` and a `seed`, each with its `demonstrations` and a query."""
        pairs = demonstrations + 1
        return self._drawn_tasks(
            "random", lambda rng: self._as_pairs(self.draw(rng, pairs), pairs), count, seed
        )

    def _can_draw(self) -> bool:
        return type(self).draw is not Domain.draw

    def _as_pairs(self, drawn: Sequence[tuple], count: int) -> list[Pair]:
        if len(pairs := [Pair(*pair) for pair in drawn]) != count:
            raise InputError(f"draw was asked for {count} pairs, and gave {len(pairs)}")
        return pairs

    def _drawn_tasks(self, name: str, draw: Draw, count: int, seed: int) -> list[Task]:
        return generated_tasks(name, draw, count, seed)

    def judge(self, output: Any, solution: Any) -> Verdict:
        """Compares an `output` with the right one, `solution`."""
        if isinstance(solution, dict):
            if not isinstance(output, dict) or output.keys() != solution.keys():
                return Verdict(False, note="wrong keys")
            return Verdict(all(Domain.judge(self, output[k], solution[k]).right for k in solution))
        if not (_is_numbers(output) and _is_numbers(solution)):
            return Verdict(self.to_json(output) == self.to_json(solution))
        output, solution = np.asarray(output), np.asarray(solution)
        if output.shape != solution.shape:
            return Verdict(False, note="wrong shape")
        if "f" in (output.dtype.kind, solution.dtype.kind) and solution.size:
            off = np.abs(output.astype(float) - solution)
            close = off <= self.tolerance
            note = f"off by {off.max():.3g}"
            return Verdict(bool(close.all()), float((off**2).mean()), float(close.mean()), note)
        wrong = int((output != solution).sum())
        share = 1 - wrong / max(solution.size, 1)
        return Verdict(not wrong, share=share, note=f"{wrong} of {solution.size} wrong")

    def assess(self, task: Task, query: int, output: Any) -> Verdict | None:
        """How good an `output` is for the `task`'s query at index `query`; None if that is unknown.

        Scores and pictures ask this, and it asks `judge`.
        """
        return self.judge(output, task.solutions[query]) if task.solutions else None

    def main_measure(self, tasks: Sequence[Task]) -> str:
        """The name of the measure in `Scores` by which reports rank answers to these `tasks`."""
        return "top1"

    def check(self, value: Any) -> None:
        """Raises ValueError for a `value` that is not of this domain."""

    # Solving.

    def for_decoder(self, decoder: "Decoder") -> "Domain":
        """This domain with whatever it needs to know of a model's `decoder`, such as a limit."""
        return self

    def readings(self, task: Task, views: int, budget: int) -> list[Reading]:
        """The ways in which to search a task, the plainest first.

        Args:
            task: it has no solutions, and at most `most_demonstrations`.
            views: how many the user asked for.
            budget: the evaluations that each will get.
        """
        count = len(task.demonstrations)
        rows = np.arange(1 << (count - 1).bit_length())
        pairs = [task.demonstrations[row % count] for row in rows]
        inputs = stacked([self.to_arrays(x) for x, _ in pairs])
        outputs = stacked([self.target_arrays(y) for _, y in pairs])
        return [Reading(inputs, outputs, rows < count, tuple(map(self.to_arrays, task.queries)))]

    def decode(self, decoder: Any, x: "PyTree", z: "Latent") -> "PyTree":
        """Runs the latent `z` on a query's arrays `x`, with the `decoder`. It is compiled."""
        return decoder.generate(x, z)

    def more_room(self, x: "PyTree", decoded: Sequence["PyTree"]) -> "PyTree | None":
        """The query's arrays `x` padded further, if an output in `decoded` did not fit; or None."""

    def alternatives(self, decoded: "PyTree") -> list[Output]:
        """Outputs near the one in `decoded`, for a second attempt where search gives no other."""
        return []

    # Training.

    def batch(self, tasks: Sequence[Sequence[Pair]]) -> Batch:
        """A training batch of `tasks`, each a list of as many pairs."""
        inputs = stacked([stacked([self.to_arrays(x) for x, _ in pairs]) for pairs in tasks])
        outputs = stacked([stacked([self.target_arrays(y) for _, y in pairs]) for pairs in tasks])
        return Batch(inputs, outputs)

    # Files.

    def to_json(self, value: Any) -> object:
        """A `value` as plain lists, numbers and strings."""
        return json.loads(json.dumps(value, default=lambda array: array.tolist()))

    def from_json(self, plain: object) -> Any:
        """The value that `to_json` made `plain` of. By default, lists of numbers become arrays."""
        if isinstance(plain, dict):
            return {name: self.from_json(part) for name, part in plain.items()}
        if plain is None:
            raise ValueError("expected a value, found null")
        if not isinstance(plain, list):
            return plain
        if not _is_numbers(plain):
            return list(map(self.from_json, plain))
        array = np.asarray(plain)
        return array if array.size else array.astype(int)

    def value_reader(self) -> ValueReader:
        """What reads values from JSON files, to override if real files need mending."""
        return ValueReader(self)

    def read_file(self, path: Path) -> list[Task] | None:
        """The tasks at `path` in a format of your own, such as CSV; None leaves it to JSON."""

    def read_submission(self, path: Path) -> dict[str, list[tuple[Output, ...]]] | None:
        """Likewise for a submission at `path`: by task id, two attempts at each query."""

    def task_sets(self) -> dict[str, Callable[[int | None], list[Task]]]:
        """Sets that are read by name. Each takes how many tasks are wanted, or None."""
        return {}

    def describe(self, values: Sequence[Any]) -> dict[str, object]:
        """Facts about all the `values` of a set, by name, for `lpn data describe`."""
        return {}

    # Pictures.

    def to_text(self, value: Any) -> str:
        """A `value` in a few words, which the other pictures show by default."""
        if isinstance(value, np.ndarray | np.number | float):
            return np.array2string(np.asarray(value), precision=3, threshold=60, max_line_width=60)
        return textwrap.shorten(str(value), 120)

    def to_terminal(self, value: Any, console: Console) -> list[Text]:
        """The lines that show a `value` on a Rich `console`."""
        return [Text(printable(line)) for line in self.to_text(value).split("\n")]

    def to_html(self, value: Any) -> str:
        """A `value` for a notebook."""
        return f"<pre>{escape(self.to_text(value))}</pre>"

    def to_axes(self, value: Any, axes: "Axes", solution: Any = None) -> None:
        """Draws a `value` on matplotlib `axes`, marking where it differs from any `solution`."""
        lines = (textwrap.fill(printable(line), 20) for line in self.to_text(value).split("\n"))
        style = {"family": "monospace", "fontsize": 8, "parse_math": False}
        axes.text(0.5, 0.95, "\n".join(lines), ha="center", va="top", **style)

    def answer_to_axes(
        self, query: Input, output: Output, axes: "Axes", solution: Any = None
    ) -> None:
        """Draws an `output` for a `query` on `axes`. By default, as `to_axes` with `solution`."""
        self.to_axes(output, axes, solution)


def _is_numbers(value: object) -> bool:
    """Whether it is a number, or an array or even lists of them."""
    try:
        return np.asarray(value).dtype.kind in "biuf"
    except ValueError:
        return False
