"""Shows what the encoder, the search and rounding each earn on the jobs that build.py wrote.

    python examples/real_columns/stages.py FOLDER/development

Each job is solved from its first three rows, and is right if every fourth of the others is.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import lpn
from lpn.domains.text.context import Context, examples_of
from lpn.domains.text.decoder import TextDecoder
from lpn.domains.text.pointing import point
from lpn.domains.text.symbols import LONGEST, joined

EXAMPLES, STRIDE = 3, 4


def stages(model: lpn.Model, task: lpn.Task) -> dict[str, list[str]]:
    """The values that each stage gives the queries."""
    (searched,) = lpn.solve(model, [task])
    (guessed,) = lpn.solve(model, [task], budget=0)
    (drawn,) = lpn.solve(model, [task], budget=0, init="prior")
    assert isinstance(model.decoder, TextDecoder)
    rows = list(map(joined, task.queries))
    context = Context.of(examples_of(task.demonstrations), rows)
    ((program, points),) = point(model.decoder, context, searched.latent[None], rows)
    return {
        "the encoder's guess": list(searched.before_search),
        "searched": [program.run(*each).text for each in zip(rows, points, strict=True)],
        "draws from the prior, rounded": [first for first, _ in drawn.attempts],
        "the encoder's guesses, rounded": [first for first, _ in guessed.attempts],
        "searched and rounded": [first for first, _ in searched.attempts],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="text")
    given = parser.parse_args()
    model, counts = lpn.load(given.model), Counter()
    paths = sorted(given.folder.glob("*.json"))
    for path in paths:
        job = json.loads(path.read_bytes())
        pairs = list(map(lpn.Pair, job["rows"], job["values"]))
        asked = [each for each in pairs[EXAMPLES::STRIDE] if len(joined(each.input)) <= LONGEST]
        task = lpn.Task(path.stem, tuple(pairs[:EXAMPLES]), tuple(each.input for each in asked))
        for stage, values in stages(model, task).items():
            counts[stage] += values == [each.output for each in asked]
    for stage, count in counts.items():
        print(f"{stage}: {count} of {len(paths)}")


if __name__ == "__main__":
    main()
