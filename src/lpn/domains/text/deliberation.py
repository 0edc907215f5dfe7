"""How a text task is solved: several searches of a few of its examples, and then a vote."""

from collections.abc import Generator, Sequence

import numpy as np

import lpn
from lpn.domains.text.context import Context, Example, examples_of, size_for
from lpn.domains.text.decoder import UNREACHABLE, TextDecoder
from lpn.domains.text.explaining import explain
from lpn.domains.text.pointing import Latents
from lpn.domains.text.symbols import form_of, joined
from lpn.domains.text.voting import Vote

_FIRST_EXAMPLES, _MOST_EXAMPLES = 4, 16  # A later round adds examples that did not fit.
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
    searched, waiting = [], _varied_first(examples)  # Examples that the searches see, and do not.
    most, restarts = _FIRST_EXAMPLES, 0
    unsearched = None  # The vote of the first round's starts.
    rounds: list[tuple[Vote, list[lpn.Result]]] = []
    while True:
        searched += waiting[: most - len(searched)]
        numbers = range(restarts * searches, (restarts + 1) * searches)
        starts, results = yield from _search(
            context.reading(searched), numbers, budget, from_encoder
        )
        unsearched = unsearched or Vote(decoder, examples, rows, starts)
        vote = Vote(decoder, examples, rows, np.array([each.z for each in results]))
        rounds.append((vote, results))
        misfits = _varied_first([examples[place] for place in vote.misfits])
        waiting = [each for each in misfits if each not in searched]
        if budget and waiting and most < _MOST_EXAMPLES:
            most *= 2
        elif budget and misfits and restarts < _RESTARTS and _could_fit(results):
            restarts += 1
        else:
            break
    vote, results = min(rounds, key=lambda each: len(each[0].misfits))
    predictions, won, fits = vote.predict(rows), results[vote.winner], not vote.misfits
    spent = [result for _, some in rounds for result in some]
    counts: dict = {name: sum(int(getattr(each, name)) for each in spent) for name in _COUNTS}
    return lpn.Answer(
        task.id,
        tuple((each.output.text, each.second.text) for each in predictions),
        tuple(each.output.text for each in unsearched.predict(rows)),
        score=float(won.score),
        initial_score=float(spent[0].initial_score),
        trace=np.max([each.trace for each in results], 0),
        latent=vote.latents[vote.winner],
        voters=vote.latents,
        diagnostics={name: np.array(each) for name, each in won.diagnostics.items()},
        explanations=tuple(
            (
                lpn.Explanation("\n".join(explain(each.output, row)), fits, each.doubt),
                lpn.Explanation("\n".join(explain(each.second, row)), fits and each.dissent > 0),
            )
            for each, row in zip(predictions, rows, strict=True)
        ),
        **counts,
    )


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
    """The distinct ones, beginning with one of each form."""
    distinct = list(dict.fromkeys(examples))
    by_form = {tuple(map(form_of, each)): each for each in reversed(distinct)}
    first = set(by_form.values())
    return sorted(distinct, key=lambda each: each not in first)
