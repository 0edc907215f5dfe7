"""How a text task is solved: several searches of a few of its examples, and then rounding."""

from collections import Counter
from collections.abc import Generator, Sequence

import numpy as np

import lpn
from lpn.domains.text.context import Context, Example, examples_of, size_for
from lpn.domains.text.decoder import UNREACHABLE, TextDecoder
from lpn.domains.text.pointing import Latents, point
from lpn.domains.text.rounding.lookups import find_lookup
from lpn.domains.text.rounding.rounder import Rounded, round_guesses, telling, varied_first
from lpn.domains.text.rounding.sketches import Guess
from lpn.domains.text.rule.doubts import Judge
from lpn.domains.text.rule.likeness import links_of
from lpn.domains.text.rule.steps import run
from lpn.domains.text.rule.wording import explain
from lpn.domains.text.settling.evidence import Column
from lpn.domains.text.symbols import CELL_END, joined

_FIRST_EXAMPLES, _MOST_EXAMPLES = 4, 16  # A later round adds examples that did not fit.
_MOST_OTHERS = 128  # Queries that serve as evidence.
_RESTARTS = 2  # Rounds from fresh starts, while some example does not fit.
_COUNTS = ("evaluations", "gradients", "revisits", "hessian_products", "jacobian_products")
_SHRINK, _NOISE = 0.3, 0.7  # How far `_scattered` moves a start. Chosen on the development tasks.


def deliberate(
    decoder: TextDecoder, searches: int, task: lpn.Task, views: int, budget: int, from_encoder: bool
) -> Generator[list[lpn.Request], list, lpn.Answer]:
    """Searches in rounds until every example fits, and answers from the round that fits most."""
    examples, rows = examples_of(task.demonstrations), list(map(joined, task.queries))
    size_for([*rows, *(row for row, _ in examples)])  # Refuses a row that is too long, at once.
    context = Context.of(examples, rows)
    shown = [row for row, _ in examples]
    column, others = Column([*shown, *rows]), rows[:: 1 + len(rows) // _MOST_OTHERS]

    def rounded(latents: Latents) -> Rounded:
        guesses = point(decoder, context, latents, [*shown, *others])
        return round_guesses(guesses, examples, others, column)

    searched, waiting = [], _varied_first(examples)  # Examples that the searches see, and do not.
    most, restarts = _FIRST_EXAMPLES, 0
    unsearched = None  # The first start.
    rounds: list[tuple[Rounded, list[lpn.Result]]] = []
    while True:
        searched += waiting[: most - len(searched)]
        numbers = range(restarts * searches, (restarts + 1) * searches)
        starts, results = yield from _search(
            context.reading(searched), numbers, budget, from_encoder
        )
        found = rounded(np.array([each.z for each in results]))
        unsearched = starts[:1] if unsearched is None else unsearched
        rounds.append((found, results))
        misfits = _varied_first([examples[place] for place in found.misfits])
        waiting = [each for each in misfits if each not in searched]
        if budget and waiting and most < _MOST_EXAMPLES:
            most *= 2
        elif budget and misfits and restarts < _RESTARTS and _could_fit(results):
            restarts += 1
        else:
            break
    found, results = min(rounds, key=lambda each: len(each[0].misfits))
    if found.misfits and (lookup := find_lookup(examples, others)):
        found = Rounded(*lookup, [], found.winner)
    ((guess, points),) = point(decoder, context, unsearched, [*rows, shown[0]])
    won, attempts = results[found.winner], _attempts(found, examples, rows)
    if found.misfits:
        voters = point(decoder, context, np.array([each.z for each in results]), [*shown, *rows])
        attempts = _by_vote(voters, examples, rows) or attempts
    spent = [result for _, some in rounds for result in some]
    counts: dict = {name: sum(int(getattr(each, name)) for each in spent) for name in _COUNTS}
    return lpn.Answer(
        task.id,
        tuple(values for values, _ in attempts),
        tuple(guess.run(*each).text for each in zip(rows, points, strict=False)),
        score=float(won.score),
        initial_score=float(spent[0].initial_score),
        trace=np.max([each.trace for each in results], 0),
        latent=np.array(won.z),
        voters=np.array([each.z for each in results]),
        diagnostics={name: np.array(each) for name, each in won.diagnostics.items()},
        explanations=tuple(explanations for _, explanations in attempts),
        **counts,
    )


def _attempts(found: Rounded, examples: Sequence[Example], rows: Sequence[str]) -> list[tuple]:
    """For each row two values and their explanations: the rule's, and its likeliest rival's."""
    cells = max(row.count(CELL_END) for row in (*rows, *(row for row, _ in examples))) + 1
    names, fits = [f"cell {n + 1}" for n in range(cells)], not found.misfits
    shown, attempts = telling(examples), []
    judge = Judge(found.steps, found.rivals, shown, names, links_of(found.steps, shown))
    for row in rows:
        verdict = judge.verdict(row)
        doubt = verdict.doubt * verdict.is_unsure if fits else "nothing reproduces the examples"
        both = found.steps, verdict.rival or found.steps
        first, second = ("\n".join(explain(steps, names, row)) for steps in both)
        explanations = (
            lpn.Explanation(first, fits, doubt),
            lpn.Explanation(second, verdict.rival is not None),
        )
        attempts.append((tuple(run(steps, row) for steps in both), explanations))
    return attempts


def _by_vote(
    guesses: Sequence[Guess], examples: Sequence[Example], rows: Sequence[str]
) -> list[tuple]:
    """As `_attempts`, from the latents that reproduce the examples where no exact rule does."""
    columns = [
        [program.run(*each).text for each in zip(rows, points[len(examples) :], strict=True)]
        for program, points in guesses
        if all(program.run(x, at).text == y for (x, y), at in zip(examples, points, strict=False))
    ]
    why = lpn.Explanation("the latents' vote", True, "no exact rule reproduces the examples")
    ranked = (Counter(values).most_common(2) for values in zip(*columns, strict=True))
    return [((each[0][0], each[-1][0]), (why, why)) for each in ranked]


def _search(
    reading: lpn.Reading, numbers: range, budget: int, from_encoder: bool
) -> Generator[list[lpn.Request], list, tuple[Latents, list[lpn.Result]]]:
    """The latents that would answer without a search, and the result of each search."""
    # Each has a random key, and so a start, of its own.
    arrays = reading.inputs, reading.outputs, reading.mask
    readings = [reading._replace(content=(*arrays, number)) for number in numbers]
    if from_encoder:
        latents = np.array((yield [lpn.Request(each, search=False) for each in readings]))
        starts = zip(readings, _scattered(latents) if budget else latents, strict=True)
        outcomes = yield [lpn.Request(each, start=start) for each, start in starts]
    else:
        outcomes = yield list(map(lpn.Request, readings))
        latents = np.array([each.start for each in outcomes])
    return latents, [each.result for each in outcomes]


def _could_fit(results: Sequence[lpn.Result]) -> bool:
    """False if an example has no path through its lattice, so that a restart cannot help."""
    return max(float(each.score) for each in results) > UNREACHABLE


def _scattered(samples: Latents) -> Latents:
    """The first stays, and later ones move towards the prior, so that searches can disagree."""
    noise = (samples - samples.mean(0)) / (samples.std(0) + 1e-9)
    reach = np.minimum(np.arange(len(samples), dtype=np.float32) / 3, 1)[:, None]
    return samples + reach * (_NOISE * noise - _SHRINK * samples)


def _varied_first(examples: Sequence[Example]) -> list[Example]:
    return [examples[n] for n in varied_first(examples)]
