"""Solving one task: more lists, more frames and further passes, until a short program fits.

Each step is a generator, which yields Requests to the solver and is sent their replies. The
solver can then serve the requests of many tasks in one batch.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from typing import TypeVar, cast

import numpy as np

import lpn
from lpn import Answer, Explanation, Model, Outcome, Request, Task
from lpn.extend import in_background
from lpn.rules.decoder import RuleDecoder, sure_score
from lpn.rules.domain import PerceivedGrids, pairs_that_fit, reading_of, require_small
from lpn.rules.encoder import RuleEncoder
from lpn.rules.frames import Framing, best_framings, cost_of
from lpn.rules.passes import PartialList, by_gain, partial_lists
from lpn.rules.program import misses
from lpn.rules.scoring import Hypothesis, Scorer, by_loss
from lpn.rules.subproblem import Subproblem
from lpn.rules.voting import Attempt, vote

# Once a program fits at less than these costs, no more lists are tried; no more frames; and no
# further pass or search.
_SURE, _LIKELY, _PLAUSIBLE = 12.0, 20.0, 30.0
_PASS_COST = 2.0
_LEAST_GAIN = 0.016  # Below it, a first pass that is not the best hardly ever leads to the answer.
_FIRST_LISTS, _FIRST_PASSES, _LISTS_VARIED, _MOST_RESTARTS = 2, 2, 2, 4
_SEARCHED_CELLS = 512
_NO_FRAME = "no frame gives every output its shape, so this is a guess"
_UNFIT = "no program that was found applies to this query, so this is a guess"

S = TypeVar("S")
T = TypeVar("T")
Steps = Generator[list[Request], list, T]


class Deliberation:
    """What RulesConfig gives the solver. `lists`, `frames` and `passes` are its settings."""

    def __init__(self, model: Model, lists: int, frames: int, passes: int) -> None:
        self.lists, self.frames, self.passes = lists, frames, passes
        self.domain = cast(PerceivedGrids, model.domain)
        prior = cast(RuleEncoder, model.encoder).prior
        self.scorer = Scorer(prior, cast(RuleDecoder, model.decoder))

    def __call__(self, task: Task, views: int, budget: int, from_encoder: bool) -> Steps[Answer]:
        """Solves from as many demonstrations as memory allows, and checks against the others.

        If the answer's program gets some of those wrong, it starts again with them included.
        """
        require_small([*chain(*task.demonstrations), *task.queries])
        pairs, outcomes = task.demonstrations, []
        resized = {index for index, (x, y) in enumerate(pairs) if x.shape != y.shape}

        def synthesise(indices: list[int]) -> Steps[_Synthesis]:
            ((kept, framings),) = yield from _map(best_framings, [[pairs[i] for i in indices]])
            # The senses look every way at once, so further views only ask for more lists.
            found = _Synthesis(self, task, [indices[k] for k in kept], views * self.lists, outcomes)
            if from_encoder:
                yield from found.from_encoder(framings, searches=bool(budget) and not outcomes)
            else:
                yield from found.from_given_start(framings)
            return found

        indices, left_out, restarts = list(range(len(pairs))), set(), _MOST_RESTARTS
        while True:
            indices = indices[: pairs_that_fit([pairs[index] for index in indices])]
            found = yield from synthesise(indices)
            # If just one demonstration changes size, it may be a slip that some frame happens to
            # fit, as a fixed canvas does. So try without it.
            same_size = [index for index in found.used if index not in resized]
            if found.grade() and len(found.used) - 1 == len(same_size) > 1:
                found = min(found, (yield from synthesise(same_size)), key=_Synthesis.grade)
            left_out |= set(indices) - set(found.used)
            answer, missed = yield from found.answer(budget, left_out)
            if not (missed and restarts):
                return answer
            # Interleaved, so that the limit on memory keeps some of both.
            both = chain(*zip_longest(missed, found.used))
            indices, restarts = [index for index in both if index is not None], restarts - 1


class _Synthesis:
    """The search for a program that fits some of a task's demonstrations.

    Attributes:
        used: the indices of those demonstrations.
        lists: how many the encoder may propose for one subproblem.
        outcomes: of all the task's latent searches. It adds its own.
        proposed: the hypotheses from before any latent search.
        searched: those from one.
    """

    def __init__(
        self, model: Deliberation, task: Task, used: list[int], lists: int, outcomes: list[Outcome]
    ) -> None:
        self.model, self.scorer, self.task = model, model.scorer, task
        self.used, self.lists, self.outcomes = used, lists, outcomes
        self.pairs = tuple(task.demonstrations[index] for index in used)
        self.outputs = [y for _, y in self.pairs]
        self.proposed: list[Hypothesis] = []
        self.searched: list[Hypothesis] = []

    def grade(self) -> int:
        """0 if a short program fits, 1 if only a long one does, and 2 if none."""
        return (not self._fits_within(_PLAUSIBLE)) + bool(self._incumbent().errors)

    def from_encoder(self, framings: list[Framing], *, searches: bool) -> Steps[None]:
        few = min(_FIRST_LISTS, self.lists)
        (first,) = yield from self._in_frames(framings[:1])
        yield from self._propose({first: few})
        if not self._fits_within(_SURE):
            wanted = [] if self._fits_within(_LIKELY) else framings[1 : self.model.frames]
            others = yield from self._in_frames(wanted)
            yield from self._propose({first: self.lists - few} | dict.fromkeys(others, few))
            best = self._incumbent().subproblem
            yield from self._propose({best: self.lists - best.proposals})
        for done in range(self.model.passes - 1):
            if not self._fits_within(_PLAUSIBLE):
                found = partial_lists(by_loss(self.proposed), self.scorer, done)
                runners_up = [
                    e for e in found[1:_FIRST_PASSES] if e.gain > _LEAST_GAIN and not done
                ]
                subproblems = yield from self._after(found[:1] + runners_up)
                yield from self._propose(dict.fromkeys(subproblems, -(-self.lists // 2)))
        if searches and not self._fits_within(_PLAUSIBLE):
            # A long list is likely to overfit. Search starts from its best rule, and finds others.
            incumbent = self._incumbent()
            kept = tuple(incumbent.rules[index] for index in by_gain(incumbent, self.scorer)[:1])
            yield from self._search([incumbent.subproblem], self.scorer.decoder.warm_start(kept))

    def from_given_start(self, framings: list[Framing]) -> Steps[None]:
        first = yield from self._in_frames(framings[:1])
        yield from self._search(first)
        if self._incumbent().errors:
            others = yield from self._in_frames(framings[1 : self.model.frames])
            yield from self._search(others)

    def answer(self, budget: int, left_out: set[int]) -> Steps[tuple[Answer, list[int]]]:
        """Also the indices of unused demonstrations that refute a first attempt's program."""
        pools = [self.proposed]
        if set(self.searched) - set(self.proposed):
            pools.append(by_loss(self.proposed + self.searched))
        pools = [self.scorer.candidates(each, _LISTS_VARIED * (self.lists > 1)) for each in pools]
        senses, shown = self.model.domain.senses, replace(self.task, demonstrations=self.pairs)
        (results,) = yield from _map(partial(vote, senses, shown), [pools])
        before, after = results[0], results[-1]
        unused = {i: pair for i, pair in enumerate(self.task.demonstrations) if i not in self.used}
        missed = {attempt.program: set() for attempt in chain(*after) if attempt.fits}
        if unused:
            (missed,) = yield from _map(partial(misses, senses, set(missed)), [unused])

        def explain(attempt: Attempt) -> Explanation:
            reproduces = attempt.fits and not missed[attempt.program]
            fits_the_rest = attempt.fits and missed[attempt.program] <= left_out
            note = self._note(left_out, fits_the_rest) if attempt.program.passes else _UNFIT
            return Explanation(str(attempt.program), reproduces, note)

        answer = replace(
            lpn.vote(self.outcomes) if self.outcomes else self._unsearched(budget),
            attempts=tuple((each[0].output, each[-1].output) for each in after),
            explanations=tuple((explain(each[0]), explain(each[-1])) for each in after),
            before_search=tuple(each[0].output for each in before),
            latent=self.scorer.latent(after[0][0].program) if after else None,
            pair_scores=None,  # The demonstrations were searched as one.
        )
        refuting = {index for first, *_ in after if first.fits for index in missed[first.program]}
        return answer, sorted(refuting - left_out)

    def _propose(self, counts: dict[Subproblem, int]) -> Steps[None]:
        """Asks the encoder for so many more lists for each subproblem."""
        arrays = {each: each.for_encoder() for each, count in counts.items() if count}
        asked = [(each, each.proposals + n) for each, count in counts.items() for n in range(count)]
        latents = yield [
            Request(reading_of(*arrays[each], variation), search=False) for each, variation in asked
        ]
        for (subproblem, _), z in zip(asked, latents, strict=True):
            self.proposed.append(self.scorer.read(subproblem, z))
            subproblem.proposals += 1

    def _search(
        self, subproblems: Sequence[Subproblem], start: np.ndarray | None = None
    ) -> Steps[None]:
        """Runs the strategy on each. From a warm `start`, it scores only a sample of the cells."""
        arrays = (s.arrays() if start is None else s.sample(_SEARCHED_CELLS) for s in subproblems)
        outcomes = yield [Request(reading_of(*each), start=start) for each in arrays]
        for subproblem, outcome in zip(subproblems, outcomes, strict=True):
            if start is None:
                self.proposed.append(self.scorer.read(subproblem, outcome.start))
            self.searched += [self.scorer.read(subproblem, z) for z in outcome.result.candidates]
        self.outcomes += outcomes

    def _in_frames(self, framings: Sequence[Framing]) -> Steps[list[Subproblem]]:
        tables = yield from _map(self.model.domain.perceive, [each.scenes for each in framings])
        return [
            Subproblem(framing, table, cost_of(framing.frames[0]), self.outputs)
            for framing, table in zip(framings, tables, strict=True)
        ]

    def _after(self, chosen: Sequence[PartialList]) -> Steps[list[Subproblem]]:
        """What each partial list leaves for a further pass."""
        framings = [each.subproblem.framing_after(each.rules) for each in chosen]
        tables = yield from _map(self.model.domain.perceive, [each.scenes for each in framings])
        return [
            Subproblem(
                framing,
                table,
                done.subproblem.cost + self.scorer.cost(done.rules) + _PASS_COST,
                self.outputs,
                (*done.subproblem.earlier, self.scorer.named(done.rules)),
            )
            for done, framing, table in zip(chosen, framings, tables, strict=True)
        ]

    def _incumbent(self) -> Hypothesis:
        return by_loss(self.proposed + self.searched)[0]

    def _fits_within(self, cost: float) -> bool:
        incumbent = self._incumbent()
        return not incumbent.errors and incumbent.cost < cost

    def _note(self, left_out: set[int], fits_the_rest: bool) -> str:
        if not left_out:
            return ""
        if 2 * len(left_out) >= len(self.task.demonstrations):
            return _NO_FRAME
        which = ", ".join(f"demonstration {index + 1}" for index in sorted(left_out))
        note = f"solving left out {which} for an odd size"
        return f"{note}, and fits the rest" if fits_the_rest else note

    def _unsearched(self, budget: int) -> Answer:
        score = sure_score(self._incumbent().errors)
        trace = np.full(budget + 1, score, np.float32)
        return Answer("", score=score, initial_score=score, trace=trace)


def _map(function: Callable[[S], T], arguments: Sequence[S]) -> Steps[list[T]]:
    """The function of each argument, from worker processes if there are any."""
    results = [in_background(function, each) for each in arguments]
    yield []  # Lets the other tasks submit their work, before this one waits.
    return [result() for result in results]
