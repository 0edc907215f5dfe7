"""Solving one task in rounds: more lists, more frames and further passes, until it is settled."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from operator import attrgetter
from typing import Any

import numpy as np

from lpn._support.workers import in_background
from lpn.core.tasks import Answer, Explanation, Task
from lpn.rules.choosing import Choice, choose
from lpn.rules.decoder import sure_score
from lpn.rules.domain import reading_of, require_small, room_for
from lpn.rules.frames import Framing, best_framings, cost_of
from lpn.rules.grounds import Candidate, Ground, Judge, Numbered
from lpn.rules.openings import by_worth, openings
from lpn.rules.program import misses
from lpn.solving.rounds import Request, Rounds
from lpn.solving.voting import combine

# A program that fits, and costs fewer nats than these, ends the hunt for other lists, for other
# frames, and for further passes and searches.
_SURE, _LIKELY, _PLAUSIBLE = 12.0, 20.0, 30.0
_PASS_COST = 2.0
_FIRST_LISTS, _OPENINGS, _LISTS_VARIED, _REVISIONS = 2, 2, 2, 4
# One shape for each, to compile once. The encoder's counting skips padding; the decoder cannot.
_PROPOSED_CELLS, _SEARCHED_CELLS = 4096, 512
_NO_FRAME = "no frame gives every output its shape, so this is a guess"
_UNFIT = "no program that was found applies to this query, so this is a guess"


Steps = Generator[list[Request], list[Any], Any]


class Deliberation:
    def __init__(self, model: Any) -> None:
        self.config, self.domain, self.judge = model.architecture, model.domain, Judge(model)

    def __call__(self, task: Task, views: int, budget: int, from_encoder: bool) -> Rounds:
        """Solves from the demonstrations that there is room for, and checks against the others.

        The senses look every way at once, so further views only ask for more lists.
        """
        require_small([*chain(*task.demonstrations), *task.queries])
        pairs, outcomes = task.demonstrations, []
        resized = {place for place, (x, y) in enumerate(pairs) if x.shape != y.shape}

        def inquire(places: list[int]) -> Steps:
            ((kept, framings),) = yield from _computed(best_framings, [[pairs[p] for p in places]])
            found = _Inquiry(self, task, [places[k] for k in kept], framings, views, outcomes)
            searches = bool(budget) and not outcomes
            yield from found.from_encoder(searches) if from_encoder else found.from_given_start()
            return found

        places, left_out, revisions = list(range(len(pairs))), set(), _REVISIONS
        while True:
            places = places[: room_for([pairs[place] for place in places])]
            inquiry = yield from inquire(places)
            # A frame may fit a demonstration of the wrong size by chance, as a canvas of any does.
            same_size = [place for place in inquiry.places if place not in resized]
            if inquiry.doubt and len(inquiry.places) - 1 == len(same_size) > 1:
                inquiry = min(inquiry, (yield from inquire(same_size)), key=attrgetter("doubt"))
            left_out |= set(places) - set(inquiry.places)
            answer, missed = yield from inquiry.answer(budget, left_out)
            if not (missed and revisions):
                return answer
            # By turns, so that neither those that it missed nor those that it fits are crowded out.
            turns = chain(*zip_longest(missed, inquiry.places))
            places, revisions = [place for place in turns if place is not None], revisions - 1


class _Inquiry:
    """The hunt for a program that fits the demonstrations at some `places`."""

    def __init__(
        self,
        model: Deliberation,
        task: Task,
        places: list[int],
        framings: list[Framing],
        views: int,
        outcomes: list,
    ) -> None:
        self.config, self.domain, self.judge = model.config, model.domain, model.judge
        self.task, self.lists = task, views * int(self.config.lists)
        self.places, self.framings, self.outcomes = places, framings, outcomes
        self.pairs = tuple(task.demonstrations[place] for place in places)
        self.outputs = [y for _, y in self.pairs]
        self.proposed: dict[Candidate, None] = {}  # Ordered sets: before any search, and from one.
        self.searched: dict[Candidate, None] = {}

    @property
    def doubt(self) -> int:
        """0 if a short program fits, 1 if only a long one does, and 2 if none."""
        return (not self._settled(_PLAUSIBLE)) + bool(self._ranked()[0].errors)

    def from_encoder(self, searches: bool) -> Steps:
        few = min(_FIRST_LISTS, self.lists)
        (first,) = yield from self._framed(self.framings[:1])
        yield from self._propose({first: few})
        if not self._settled(_SURE):
            wanted = [] if self._settled(_LIKELY) else self.framings[1 : self.config.frames]
            others = yield from self._framed(wanted)
            yield from self._propose({first: self.lists - few} | dict.fromkeys(others, few))
            leader = self._ranked()[0].ground
            yield from self._propose({leader: self.lists - leader.lists})
        for done in range(self.config.passes - 1):
            if not self._settled(_PLAUSIBLE):
                found = openings(self._ranked(), self.judge, done)
                grounds = yield from self._after(found[: 1 if done else _OPENINGS])
                yield from self._propose(dict.fromkeys(grounds, -(-self.lists // 2)))
        if searches and not self._settled(_PLAUSIBLE):
            # A long list fits by patching. Search gets its soundest rule, and finds others.
            leader = self._ranked()[0]
            ground, kept = leader.ground, by_worth(leader, self.judge)[:1]
            rules = tuple(leader.rules[place] for place in kept)
            yield from self._search([ground], self.judge.decoder.opening(rules), _SEARCHED_CELLS)

    def from_given_start(self) -> Steps:
        first = yield from self._framed(self.framings[:1])
        yield from self._search(first)
        if self._ranked()[0].errors:
            others = yield from self._framed(self.framings[1 : self.config.frames])
            yield from self._search(others)

    def _propose(self, counts: dict[Ground, int]) -> Steps:
        arrays = {
            ground: ground.arrays(_PROPOSED_CELLS) for ground, count in counts.items() if count
        }
        asked = [(g, g.lists + number) for g, count in counts.items() for number in range(count)]
        latents = yield [
            Request(reading_of(*arrays[g], number), search=False) for g, number in asked
        ]
        for (ground, _), z in zip(asked, latents, strict=True):
            self.proposed[self.judge.read(ground, z)] = None
            ground.lists += 1

    def _search(self, grounds: Sequence[Ground], start: Any = None, cells: int = 0) -> Steps:
        arrays = (g.sample(cells) if cells else g.arrays() for g in grounds)
        outcomes = yield [Request(reading_of(*each), start=start) for each in arrays]
        for ground, outcome in zip(grounds, outcomes, strict=True):
            if start is None:
                self.proposed[self.judge.read(ground, outcome.start)] = None
            self.searched |= dict.fromkeys(
                self.judge.read(ground, z) for z in outcome.result.candidates
            )
        self.outcomes += outcomes

    def _perceived(self, framings: Sequence[Framing]) -> Steps:
        return _computed(self.domain.packed, [each.scenes for each in framings])

    def _framed(self, framings: Sequence[Framing]) -> Steps:
        tables = yield from self._perceived(framings)
        costs = (cost_of(each.frames[0]) for each in framings)
        return [Ground(*each, self.outputs) for each in zip(framings, tables, costs, strict=True)]

    def _after(self, chosen: Sequence[tuple[Ground, Numbered]]) -> Steps:
        """The ground that each opening leaves for a further pass."""
        framings = [ground.framing_after(rules) for ground, rules in chosen]
        tables = yield from self._perceived(framings)
        return [
            Ground(
                framing,
                table,
                ground.cost + self.judge.cost(rules) + _PASS_COST,
                self.outputs,
                (*ground.earlier, self.judge.named(rules)),
            )
            for (ground, rules), framing, table in zip(chosen, framings, tables, strict=True)
        ]

    def _ranked(self) -> list[Candidate]:
        return sorted(self.proposed | self.searched, key=lambda each: each.loss)

    def _settled(self, limit: float) -> bool:
        best = self._ranked()[0]
        return not best.errors and best.cost < limit

    def answer(self, budget: int, left_out: set[int]) -> Steps:
        """With it, the places of other demonstrations that refute a first attempt that fits."""
        elections = [list(self.proposed)]
        if self.searched.keys() - self.proposed.keys():
            elections.append(self._ranked())
        ballots = [self.judge.ballots(each, _LISTS_VARIED * (self.lists > 1)) for each in elections]
        senses, shown = self.domain.senses, replace(self.task, demonstrations=self.pairs)
        (chosen,) = yield from _computed(partial(choose, senses, shown), [ballots])
        before, after = chosen[0], chosen[-1]
        others = {
            p: pair for p, pair in enumerate(self.task.demonstrations) if p not in self.places
        }
        missed = {choice.program: set() for choice in chain(*after) if choice.fits}
        if others:
            (missed,) = yield from _computed(partial(misses, senses, set(missed)), [others])

        def explain(choice: Choice) -> Explanation:
            fits_the_rest = choice.fits and missed[choice.program] <= left_out
            note = self._note(left_out, fits_the_rest) if choice.program.passes else _UNFIT
            return Explanation(
                str(choice.program), choice.fits and not missed[choice.program], note
            )

        answer = replace(
            combine("", self.outcomes) if self.outcomes else self._unsearched(budget),
            attempts=tuple((choices[0].output, choices[-1].output) for choices in after),
            explanations=tuple((explain(each[0]), explain(each[-1])) for each in after),
            before_search=tuple(choices[0].output for choices in before),
            latent=self.judge.latent(after[0][0].program) if after else None,
            pair_scores=None,  # The demonstrations were searched as one.
        )
        refuting = {place for first, *_ in after if first.fits for place in missed[first.program]}
        return answer, sorted(refuting - left_out)

    def _note(self, left_out: set[int], fits_the_rest: bool) -> str:
        if not left_out:
            return ""
        if 2 * len(left_out) >= len(self.task.demonstrations):
            return _NO_FRAME
        which = ", ".join(f"demonstration {place + 1}" for place in sorted(left_out))
        return f"solving left out {which} for an odd size" + ", and fits the rest" * fits_the_rest

    def _unsearched(self, budget: int) -> Answer:
        score = sure_score(self._ranked()[0].errors)
        trace = np.full(budget + 1, score, np.float32)
        return Answer("", score=score, initial_score=score, trace=trace)


def _computed(function: Callable[[Any], Any], arguments: Sequence[Any]) -> Steps:
    """The function of each argument, from worker processes if there are any."""
    results = [in_background(function, each) for each in arguments]
    yield []  # So that the other tasks hand in their work, before any is waited for.
    return [result() for result in results]
