"""Where each part of an output came from, in words."""

from collections import defaultdict
from collections.abc import Sequence

from lpn.domains.text import choices, dates, moments, numbers
from lpn.domains.text.casing import CASES, unaccented
from lpn.domains.text.program import Output, Part
from lpn.domains.text.symbols import CELL_END, cell_at


def explain(output: Output, row: str, columns: Sequence[str] = ()) -> list[str]:
    """A line for each part of an `output`: where in the `row`, of those `columns`, it came from."""
    names = columns or [f"cell {n + 1}" for n in range(row.count(CELL_END) + 1)]
    width = max((len(_quoted(part.text)) for part in output.parts), default=0)
    return [f"{_quoted(part.text):{width}}  {_origin(part, row, names)}" for part in output.parts]


def _quoted(text: str) -> str:
    return f'"{text}"'


def _origin(part: Part, row: str, names: Sequence[str]) -> str:
    if (chosen := part.choices) is None:
        return "as in an example with the same input" if part.spans else "a constant"
    if not part.spans:
        return "not found in this row"
    places = defaultdict(list)
    for low, high in part.spans:
        offset = row.rfind(CELL_END, 0, low) + 1
        first, last = low - offset + 1, high - offset
        place = f"{first}-{last}" if last > first else str(first)
        places[names[cell_at(row, low)]].append(place)
    source = part.source(row)
    noun = "characters" if len(source) > 1 else "character"
    where = " and ".join(f"{noun} {', '.join(each)} of {name}" for name, each in places.items())
    if chosen.mode == choices.NUMBER:
        words = [f"the number {source}", str(numbers.OPERATIONS[chosen.operation]), f"from {where}"]
    elif chosen.mode == choices.DATE:
        how = ""
        if chosen.field >= dates.FIRST_CLOCK_FIELD:
            how = str(dates.ROUNDINGS[chosen.rounding])
        elif moments.read(source, True) != moments.read(source, False):
            how = f"read {dates.ORDERS[chosen.order]}"
        words = [f"the {dates.FIELDS[chosen.field]} of {source}", how, f"from {where}"]
    else:
        case = list(CASES)[chosen.case]
        words = [where, f"in {case}" if CASES[case](source) != source else ""]
        if unaccented(source) != source and unaccented(part.text) == part.text:
            words.append("without accents")
    return ", ".join(filter(None, words))
