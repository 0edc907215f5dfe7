"""The `text` domain."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np
from jaxtyping import Array, Float, UInt8

import lpn
from lpn.domains.text.data.benchmarks import read_benchmark
from lpn.domains.text.symbols import CELL_END, Cells, joined

if TYPE_CHECKING:  # Commands that only read files do not wait for JAX.
    from lpn.domains.text.decoder import Plan, TextDecoder

Bytes = UInt8[Array | np.ndarray, " _bytes"]


class Query(NamedTuple):
    """A row's `gaps`, and its `text` and its task's constants, which pass through the decoder."""

    gaps: UInt8[Array | np.ndarray, "gaps facts"]
    text: Bytes


class Text(lpn.Domain[Cells, str], frozen=True):
    """An input is a string, or a list of them for several columns. An output is a string."""

    most_demonstrations: ClassVar[int] = 10**6  # A few are searched, and all are checked.
    no_answer: ClassVar[str] = ""

    def check(self, value: object) -> None:
        cells = value if isinstance(value, list | tuple) and value else [value]
        for cell in cells:
            if not isinstance(cell, str):
                raise ValueError(f"expected a string or a list of strings, found {value!r:.40}")
            if CELL_END in cell:
                raise ValueError("text cannot hold the character U+0000")

    def from_json(self, plain: object) -> object:
        return plain

    def read_file(self, path: Path) -> list[lpn.Task] | None:
        return read_benchmark(path)

    def judge(self, output: Cells, solution: Cells) -> lpn.Verdict:
        return lpn.Verdict(output == solution, share=float(output == solution))

    def describe(self, values: Sequence[Cells]) -> dict[str, object]:
        lengths = [sum(map(len, [each] if isinstance(each, str) else each)) for each in values]
        return {"characters_range": (min(lengths), max(lengths))}

    def to_text(self, value: Cells) -> str:
        shown = value if isinstance(value, str) else " | ".join(value)
        return shown if len(shown) <= 60 else shown[:59] + "…"

    def draw(self, rng: np.random.Generator, pairs: int) -> Sequence[tuple[Cells, str]]:
        from lpn.domains.text.data.generator import TextPrograms

        return TextPrograms().draw(self, rng, pairs)

    def batch(self, tasks: Sequence[Sequence[lpn.Pair]]) -> lpn.Batch:
        from lpn.domains.text.context import batch_of, examples_of, size_for

        examples = list(map(examples_of, tasks))
        size = size_for([row for each in examples for row, _ in each])
        return batch_of(examples, len(tasks[0]), size)

    def readings(self, task: lpn.Task, views: int, budget: int) -> list[lpn.Reading]:
        from lpn.domains.text.context import Context, examples_of, size_for

        examples, rows = examples_of(task.demonstrations), list(map(joined, task.queries))
        context = Context.of(examples, rows)
        queries = (
            Query(context.gaps([row], size_for([row]))[0], _packed([row, *context.texts]))
            for row in rows
        )
        return [context.reading(examples)._replace(queries=tuple(queries))]

    def to_arrays(self, value: Cells) -> Query:
        from lpn.domains.text.context import Context, size_for

        rows = [joined(value)]
        return Query(Context.of([], rows).gaps(rows, size_for(rows))[0], _packed([]))

    def decode(
        self, decoder: "TextDecoder", x: Query, z: Float[Array, " latent"]
    ) -> tuple["Plan", Bytes]:
        return decoder.generate(x.gaps, z), x.text

    def from_arrays(self, decoded: tuple["Plan", Bytes]) -> str:
        from lpn.domains.text.pointing import Plans

        plan, text = decoded
        if not (texts := json.loads(np.asarray(text).tobytes())):
            cause = "a latent of text names constants of its task, so it cannot run without it"
            raise lpn.InputError(f"{cause}: give the inputs to lpn.fill, or as the task's queries")
        plans = Plans(plan._make(each[None] for each in plan), texts[1:])
        return plans.program.run(texts[0], plans.pointers(0)).text


def _packed(texts: list[str]) -> Bytes:
    data = json.dumps(texts).encode()
    return np.frombuffer(data.ljust(max(1024, 1 << len(data).bit_length())), np.uint8)
