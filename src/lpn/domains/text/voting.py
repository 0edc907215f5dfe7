"""Choosing among latents that all reproduce the examples, and saying where that is a guess."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from lpn.domains.text import choices
from lpn.domains.text.context import Context, Example
from lpn.domains.text.decoder import TextDecoder
from lpn.domains.text.doubts.constants import Constants
from lpn.domains.text.doubts.cuts import Cuts
from lpn.domains.text.doubts.fields import Fields
from lpn.domains.text.doubts.values import Values
from lpn.domains.text.pointing import Latents, Pointing, point
from lpn.domains.text.program import Output, Program
from lpn.domains.text.settling.evidence import Column, Evidence, Rival
from lpn.domains.text.settling.programs import rivals_of, settle

# Chosen on the development tasks.
_DISSENT = 0.2  # The share of the vote for other outputs that makes a row unsure.
_LEAST_CERTAINTY = math.log(0.7)
_ODDITY = 1.0  # What a row that is cut unlike the examples costs, where full agreement earns 1.

_FIRST_SETTLED = 16  # Examples that a program is settled on, before those that it then misses.
_MOST_OTHERS = 64  # Unfilled rows, likewise.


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


class _Voter:
    """One latent's `program`, settled on the `examples`, and its `outputs` for them."""

    def __init__(
        self,
        program: Program,
        examples: Sequence[Example],
        rows: Sequence[str],
        pointings: Sequence[Pointing],
        column: Column,
    ) -> None:
        pointers = [each.pointers for each in pointings]
        shown = [(row, at, y) for (row, y), at in zip(examples, pointers, strict=False)]
        others = list(zip(rows, pointers[len(examples) :], strict=True))[
            :: 1 + len(rows) // _MOST_OTHERS
        ]
        some = shown[:_FIRST_SETTLED]
        while True:
            self.program = settle(program, evidence := Evidence(some, others, column))
            self.outputs = [self.program.run(row, at) for row, at, _ in shown]
            self.misfits = [n for n, (_, y) in enumerate(examples) if self.outputs[n].text != y]
            if not self.misfits or not evidence.fits(self.program):
                break
            some = [*some, shown[self.misfits[0]]]
        self._evidence = Evidence(shown, others, column)

    @cached_property
    def cuts(self) -> Cuts:
        return Cuts(self.program, self._evidence.rows, self.outputs)

    @cached_property
    def _checks(self) -> tuple[Constants, Cuts, Fields, Values]:
        shown = self.program, self._evidence.rows, self.outputs
        return Constants(*shown), self.cuts, Fields(*shown), Values(*shown)

    def doubt(self, row: str, pointing: Pointing, output: Output) -> str:
        """In what way its `output` for this `row` is unlike those for the examples, or ""."""
        if doubt := next(filter(None, (each.doubt(row, output) for each in self._checks)), ""):
            return doubt
        certainty = sum(
            pointing.certainty[slot.pointer]
            for slot, piece in zip(self.program.slots, output.pieces, strict=True)
            # A slot that only writes a constant, and always does, is certain wherever it points.
            if slot.cell is None and (piece.choices or slot.choices.condition != choices.ALWAYS)
        )
        return "its input is unlike the examples'" if certainty < _LEAST_CERTAINTY else ""

    @cached_property
    def rivals(self) -> list[Rival]:
        return rivals_of(self.program, self._evidence)


class Vote:
    """Weighs the `latents` that searches found for some `examples`, by their outputs for `rows`.

    Those that reproduce the most examples vote. The winner agrees most with them, and least often
    cuts a row unlike the examples. If the `rows` are a sample, `column` has all of them.

    Attributes:
        misfits: the places of the examples that the winner does not reproduce.
        winner: its place among the latents.
        program: its program.
    """

    def __init__(
        self,
        decoder: TextDecoder,
        examples: Sequence[Example],
        rows: Sequence[str],
        latents: Latents,
        column: Sequence[str] = (),
    ) -> None:
        self.decoder, self.context, self.latents = decoder, Context.of(examples, rows), latents
        seen = [*(row for row, _ in examples), *rows]
        programs, pointings = point(decoder, self.context, latents, seen)
        whole = Column(column or seen)
        voters = [
            _Voter(program, examples, rows, [each[n] for each in pointings], whole)
            for n, program in enumerate(programs)
        ]
        fewest = min(len(each.misfits) for each in voters)
        self._voters = {n: each for n, each in enumerate(voters) if len(each.misfits) == fewest}
        merits = dict.fromkeys(self._voters, 0.0)
        for row, pointing in zip(rows, pointings[len(examples) :], strict=True):
            outputs = self._run(row, pointing)
            shares = self._shares(outputs)
            for n, output in outputs.items():
                merits[n] += shares[output.text] - _ODDITY * self._is_odd(n, row, output)
        self.winner = max(merits, key=merits.__getitem__)
        self.misfits, self.program = voters[self.winner].misfits, voters[self.winner].program

    def predict(self, rows: Sequence[str]) -> list[Prediction]:
        """The winner's answer for each of any `rows`."""
        _, pointings = point(self.decoder, self.context, self.latents, rows)
        return list(map(self._prediction, rows, pointings))

    def _run(self, row: str, pointings: Sequence[Pointing]) -> dict[int, Output]:
        """Each voter's output. Most agree, and are then run once."""
        outputs, done = {}, {}
        for n, voter in self._voters.items():
            key = voter.program, pointings[n].pointers
            outputs[n] = done.get(key) or done.setdefault(key, voter.program.run(row, key[1]))
        return outputs

    def _is_odd(self, voter: int, row: str, output: Output) -> bool:
        return bool(self._voters[voter].cuts.doubt(row, output))

    def _shares(self, outputs: dict[int, Output]) -> dict[str, float]:
        shares = defaultdict(float)
        for output in outputs.values():
            shares[output.text] += 1 / len(outputs)
        return shares

    def _prediction(self, row: str, pointings: Sequence[Pointing]) -> Prediction:
        outputs, winner = self._run(row, pointings), self._voters[self.winner]
        output, pointing = outputs[self.winner], pointings[self.winner]
        others = {n: each for n, each in outputs.items() if each.text != output.text}
        shares = self._shares(outputs)
        second = max(others.values(), key=lambda each: shares[each.text], default=output)
        if self.misfits:
            return Prediction(
                output, second, "nothing reproduces the examples", len(others) / len(outputs)
            )
        # A search that cuts this row unlike the examples is no reason to doubt one that does not.
        others = [each for n, each in others.items() if not self._is_odd(n, row, each)]
        dissent = len(others) / len(outputs)
        for program, what in winner.rivals:
            if (other := program.run(row, pointing.pointers)).text != output.text:
                doubt = f'the examples leave {what} open: it may be "{other.text}"'
                return Prediction(output, other, doubt, max(dissent, 0.5))
        if dissent > _DISSENT:
            second = max(others, key=lambda each: shares[each.text])
            return Prediction(output, second, f'other searches give "{second.text}"', dissent)
        return Prediction(output, second, winner.doubt(row, pointing, output), dissent)
