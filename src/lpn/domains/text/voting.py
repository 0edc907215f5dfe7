"""Choosing among latents that all reproduce the examples, and saying where that is a guess."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lpn.domains.text.context import Context, Example
from lpn.domains.text.decoder import TextDecoder
from lpn.domains.text.features import symbols_of
from lpn.domains.text.program import Latents, Output, run_latents

# Chosen on the development tasks.
_DISSENT = 0.2  # The share of the vote for other outputs that makes a row unsure.
_LEAST_CERTAINTY = math.log(0.7)

_RUN = re.compile(rb"(.)\1+", re.DOTALL)


class Prediction(NamedTuple):
    """The vote's answer for one row.

    Attributes:
        output: the winner's.
        second: the other output with the most votes, or else the same.
        doubt: why it is only a guess, or "".
        dissent: the share of the vote for other outputs.
    """

    output: Output
    second: Output
    doubt: str
    dissent: float


class Vote:
    """Weighs the `latents` that searches found for some `examples`, by their outputs for `rows`.

    Those that reproduce the most examples vote. The one that agrees most with them wins.

    Attributes:
        misfits: the places of the examples that the winner does not reproduce.
        winner: its place among the latents.
    """

    def __init__(
        self,
        decoder: TextDecoder,
        examples: Sequence[Example],
        rows: Sequence[str],
        latents: Latents,
    ) -> None:
        self.decoder, self.context, self.latents = decoder, Context.of(examples, rows), latents
        self._forms = {form_of(output.lower()) for _, output in examples}
        self._patterns = {symbols_of(output) for _, output in examples}
        self._row_forms = {form_of(row) for row, _ in examples}
        shown = self._run([row for row, _ in examples])
        right = np.array(
            [[each.text == y for each in row] for row, (_, y) in zip(shown, examples, strict=True)]
        )
        self._missing = [{each.missing for each in column} for column in zip(*shown, strict=True)]
        votes = right.sum(0) == right.sum(0).max()
        self.weights, agreement = (votes / votes.sum()).tolist(), np.zeros(len(latents))
        for row in self._run(rows):
            shares = self._shares(row)
            agreement += [shares[each.text] for each in row]
        self.winner = int(np.argmax(np.where(votes, agreement, -1)))
        self.misfits = np.flatnonzero(~right[:, self.winner]).tolist()

    def predict(self, rows: Sequence[str]) -> list[Prediction]:
        """The winner's answer for each of any `rows`."""
        return list(map(self._prediction, rows, self._run(rows)))

    def _run(self, rows: Sequence[str]) -> list[list[Output]]:
        return run_latents(self.decoder, self.context, self.latents, rows)

    def _shares(self, outputs: Sequence[Output]) -> dict[str, float]:
        shares = defaultdict(float)
        for output, weight in zip(outputs, self.weights, strict=True):
            shares[output.text] += weight
        return shares

    def _prediction(self, row: str, outputs: Sequence[Output]) -> Prediction:
        output, shares = outputs[self.winner], self._shares(outputs)
        others = [each for each in outputs if each.text != output.text]
        second = max(others, key=lambda each: shares[each.text], default=output)
        dissent, doubt = 1 - shares[output.text], ""
        if self.misfits:
            doubt = "nothing reproduces the examples"
        elif dissent > _DISSENT:
            doubt = f'other searches give "{second.text}"'
        elif output.missing not in self._missing[self.winner]:
            doubt = "it lacks a part that the examples have"
        elif any(part.swapped for part in output.parts):
            doubt = "its day and month are in another order than the examples'"
        elif output.certainty < _LEAST_CERTAINTY:
            doubt = "its input is unlike the examples'"
        elif len(self._forms) == 1 and form_of(output.text.lower()) not in self._forms:
            doubt = "it has another form than the examples"
        elif self._breaks_a_fixed_pattern(row, output.text):
            doubt = "its input and its length are both unlike the examples'"
        return Prediction(output, second, doubt, dissent)

    def _breaks_a_fixed_pattern(self, row: str, text: str) -> bool:
        """Whether all examples have one layout, and both this row and its output have another.

        An example is a phone number with a country's code, among numbers that have none.
        """
        if self.context.examples < 2 or len(self._patterns) > 1 or len(self._row_forms) > 1:
            return False
        return symbols_of(text) not in self._patterns and form_of(row) not in self._row_forms


def form_of(text: str) -> bytes:
    """Its symbols with each run collapsed, so that "Ann 12" and "Robert 3" have one form."""
    return _RUN.sub(rb"\1", symbols_of(text))
