"""Where no program fits, the examples may still be a table of values: "M" is "Male"."""

from collections.abc import Iterator, Sequence
from itertools import product

from lpn.domains.text import languages
from lpn.domains.text.casing import CASES
from lpn.domains.text.rounding.costs import place_cost
from lpn.domains.text.rule.places import FIRST_CHARACTER, Cut, Place, Token
from lpn.domains.text.rule.steps import Constant, Lookup, Rival, Steps
from lpn.domains.text.symbols import CELL_END, Example, has_text

_MOST_WORDS, _MOST_RIVALS = 12, 8
_ENOUGH = 2  # Examples that repeat another's key, and so show that it decides.
# A key that nearly all rows share with an example is worth another example, and no flag.
_NEARLY_ALL, _WORTH_ASKING = 0.9, 2.5
_CATEGORY = 1.5  # The margin of looking a value up, where a condition fits too.
_ROWS_A_VALUE = 5  # A column with so many rows for each of its values holds categories.


def find_lookup(
    examples: Sequence[Example], others: Sequence[str]
) -> tuple[Steps, list[Rival]] | None:
    """The likeliest and its rivals; or None if no part of the `others` has few enough values."""
    examples = [(row, output) for row, output in examples if output or has_text(row)]
    others = list(filter(has_text, others))
    cells = examples[0][0].count(CELL_END) + 1
    whole = Place(0, further_cells=cells - 1)
    found = []
    for place in dict.fromkeys([*_parts(cells), whole]):
        keys = [place.text(row) for row, _ in examples]
        values = dict(zip(keys, (output for _, output in examples), strict=True))
        if any(not key or values[key] != y for key, (_, y) in zip(keys, examples, strict=True)):
            continue
        if place.cuts == (FIRST_CHARACTER,) and not _are_initials(values):
            continue
        support, values = _support(values, len(set(examples))), _with_all_weekdays(values)
        later = [place.text(row) for row in others]
        known = sum(key in values for key in later) / max(len(later), 1)
        is_category = known >= 0.5 or 0 < _ROWS_A_VALUE * len(set(later)) <= len(later)
        if is_category and (not place.cuts or (support and not any(map(str.isdigit, keys)))):
            found.append(
                (place_cost(place) - support - known, Lookup(place, tuple(values.items())))
            )
    if not found:
        return None
    (least, best), *rest = sorted(found, key=lambda each: each[0])
    rivals = [Rival((each,), (cost - least) / 2) for cost, each in rest[:_MOST_RIVALS]]
    if best.place.cuts and _support(best.values, len(set(examples))) < _ENOUGH:
        by_row = Lookup(whole, tuple({whole.text(row): y for row, y in examples}.items()))
        known = sum(best.place.text(row) in best.values for row in others) / len(others)
        margin = _WORTH_ASKING * (known >= _NEARLY_ALL)
        rivals.append(Rival((by_row,), margin, "the part that decides"))
    return (best,), rivals


def or_lookup(
    steps: Steps, rivals: Sequence[Rival], examples: Sequence[Example], others: Sequence[str]
) -> tuple[Steps, Sequence[Rival]]:
    """Some `steps` that only choose among constants may have met few values of a category."""
    chooses = (
        all(isinstance(step, Constant) for step in steps) and len({y for _, y in examples}) > 1
    )
    match find_lookup(examples, others) if chooses else None:
        case (Lookup() as lookup,), own_rivals if _suggests(lookup.values):
            return (lookup,), own_rivals
        case lookup, _:
            return steps, [*rivals, Rival(lookup, _CATEGORY, "the part that decides")]
    return steps, rivals


def _parts(cells: int) -> Iterator[Place]:
    for cell in range(cells):
        yield Place(cell)
        for index in range(-_MOST_WORDS, _MOST_WORDS):
            yield Place(cell, (Cut("only", Token("word"), index),))
        yield Place(cell, (FIRST_CHARACTER,))
        for index in (0, -1):
            yield Place(cell, (Cut("only", Token("run of letters"), index),))


def _with_all_weekdays(values: dict[str, str]) -> dict[str, str]:
    """Where "fri" stands for "Friday", so do the other days, in any language that shows."""
    keys, outputs = (_weekdays(list(texts)) for texts in (values, values.values()))
    for old, new in product(keys, outputs):
        if values.items() <= (week := dict(zip(old, new, strict=True))).items():
            return week
    return values


def _weekdays(texts: Sequence[str]) -> list[list[str]]:
    """Each way to write the days of the week that has all these `texts`."""
    ways = product(languages.names_in(" ".join(texts)), (False, True), CASES.values())
    weeks = (list(map(case, languages.weekdays(names, short))) for names, short, case in ways)
    return [week for week in weeks if set(texts) <= set(week)]


def _support(values: dict[str, str], examples: int) -> float:
    """What shows that these keys are the ones: each begins its value, or two rows share one."""
    return 3.0 * _suggests(values) + min(examples - len(values), _ENOUGH)


def _suggests(values: dict[str, str]) -> bool:
    return all(key.isalpha() and y.lower().startswith(key.lower()) for key, y in values.items())


def _are_initials(values: dict[str, str]) -> bool:
    """Whether each key begins a value of its own, as the "E" of "ESTP" does "Extravert"."""
    return _suggests(values) and len(set(values.values())) == len(values) > 1
