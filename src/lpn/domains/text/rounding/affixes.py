"""Rivals that drop a piece's first or last word, if many rows have it and no example does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lpn.domains.text.rule.places import Cut
from lpn.domains.text.rule.rivals import Rival
from lpn.domains.text.rule.steps import Copy, Steps
from lpn.domains.text.rule.tokens import TEXT, Token

_ENDS = {
    "after": re.compile(r"^[^\W\d_]{2,}(?=\W+\w)\S?"),
    "before": re.compile(r"(?<=\w\W)[^\W\d_]{2,}\W?$"),
}
_LEAST_SHARE = 0.08


def affix_rivals(steps: Steps, examples: Sequence[str], others: Sequence[str]) -> Iterator[Rival]:
    """As "www." is, where the `examples`' hosts lack it and those of many `others` have it."""
    for number, step in enumerate(steps):
        if not (isinstance(step, Copy) and step.place.cuts):
            continue
        shown = "\0".join(map(step.place.text, examples))
        texts = set(map(step.place.text, others))
        for side, pattern in _ENDS.items():
            counts = Counter(found[0] for text in texts if (found := pattern.search(text)))
            for word, count in counts.most_common(1):
                if word not in shown and count >= max(3, _LEAST_SHARE * len(texts)):
                    cut = Cut(side, Token(TEXT, word), 0 if side == "after" else -1, optional=True)
                    other = replace(step, place=replace(step.place, cuts=(*step.place.cuts, cut)))
                    # A word that is joined on by a mark is less likely a part of a name.
                    margin = 2.5 if word.isalpha() else 1.0
                    yield Rival((*steps[:number], other, *steps[number + 1 :]), margin, f'"{word}"')
