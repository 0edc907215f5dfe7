"""How unlikely a step is before any row is seen, roughly in nats, as set on development jobs."""

from functools import lru_cache

from lpn.domains.text.rule.places import Cut, Place
from lpn.domains.text.rule.steps import Constant, Convert, Copy, Step
from lpn.domains.text.rule.tokens import BETWEEN, LIKE, TEXT, WORD_WITH, Token
from lpn.domains.text.symbols import WORD

_PIECE, _CUT, _REPEAT, _CONDITION = 1.0, 0.6, 1.2, 1.0
_KINDS = {
    "word": 0.5,
    "number": 0.8,
    "wide gap": 0.2,
    "run of letters and digits": 1.4,
    "run of letters": 1.4,
    "word of camel case": 1.6,
    "character": 1.3,
    "cell": 0.0,
    LIKE: 1.1,
    WORD_WITH: 1.0,
}
_RARE_KIND = 1.8
_WEAK_MARKS = ("-", ".", "'", "_")  # They are often inside a name or a number.


def cost_of(step: Step) -> float:
    match step:
        case Constant(text, place):
            return 0.1 + _words_cost(text) + _CONDITION * bool(place)
        case Copy(place, case, drops_accents, separator):
            style = 0.2 * bool(case) + 0.2 * drops_accents + _words_cost(separator)
            return _PIECE + place_cost(place) + style
        case Convert(place, _, index):
            return _PIECE + place_cost(place) + _index_cost(index)
    raise TypeError(step)


def _words_cost(constant: str) -> float:
    """Examples from the top of a sorted table share a lot by chance."""
    return sum(min(1.8 + 0.5 * len(word), 3.8) for word in WORD.findall(constant))


def place_cost(place: Place) -> float:
    repeat = _REPEAT + 0.6 * _token_cost(place.each) if place.each else 0
    if place.further_cells and place.each != Token("cell"):
        repeat += 1.5
    return sum(map(cut_cost, place.cuts)) + repeat + 0.8 * place.further_cells


def is_usually_optional(cut: Cut) -> bool:
    """What comes up to a first mark, or after a last, is all of a text that has no such mark."""
    if cut.token.kind in ("character", "word"):
        return cut.keeps == ("through" if cut.index >= 0 else "from")
    if cut.keeps == "after" and not set(cut.token.text).isdisjoint("([{<"):
        return False
    return cut.keeps == ("before" if cut.index >= 0 else "after")


@lru_cache(2**14)
def cut_cost(cut: Cut) -> float:
    kind, cost = cut.token.kind, _CUT + _token_cost(cut.token)
    if cut.optional != is_usually_optional(cut):
        cost += 0.3 if cut.optional and cut.keeps != "only" else 2.0
    if kind == "character":
        is_initial = cut.index == 0 and cut.keeps == "through"
        return cost + 0.1 * min(abs(cut.index), 10) + 0.3 * (cut.index < 0) - 0.9 * is_initial
    if kind == TEXT:
        cost += 0.7 * (cut.keeps in ("from", "through"))
    elif cut.keeps != "only" and kind != "wide gap":
        cost += 0.3 if kind == "word" else 0.7
    return cost + _index_cost(cut.index)


def _index_cost(index: int) -> float:
    if index in (0, -1):
        return -0.2 * index
    return 0.4 + 0.15 * abs(index) + 0.2 * (index < 0)


def _token_cost(token: Token) -> float:
    if token.kind == WORD_WITH and len(token.text) > 1:
        return 0.4
    if token.kind not in (TEXT, BETWEEN):
        return _KINDS.get(token.kind, _RARE_KIND)
    if any(map(str.isalnum, token.text)):
        return 0.5 if len(token.text) > 1 else 1.0
    if token.text.isspace():
        return 0.6 if len(token.text) == 1 else 2.0  # A wide gap is seldom of one width.
    return 0.4 if token.text in _WEAK_MARKS else 0.1 if len(token.text) == 1 else 0.05
