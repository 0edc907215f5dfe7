"""Where each part of an output came from, in words."""

from collections import defaultdict
from collections.abc import Sequence

from lpn.domains.text import choices, dates, numbers
from lpn.domains.text.choices import CASES
from lpn.domains.text.features import CELL_END
from lpn.domains.text.program import Output, Part


def explain(output: Output, row: str, columns: Sequence[str] = ()) -> list[str]:
    """A line for each part of an `output`: where in the `row`, of those `columns`, it came from."""
    names = columns or [f"cell {n + 1}" for n in range(row.count(CELL_END) + 1)]
    width = max((len(_quoted(part.text)) for part in output.parts), default=0)
    return [f"{_quoted(part.text):{width}}  {_origin(part, row, names)}" for part in output.parts]


def _quoted(text: str) -> str:
    return f'"{text}"'


def _origin(part: Part, row: str, names: Sequence[str]) -> str:
    if (chosen := part.choices) is None:
        return "a constant"
    if not part.spans:
        return "not found in this row"
    places = defaultdict(list)
    for low, high in part.spans:
        offset = row.rfind(CELL_END, 0, low) + 1
        place = f"{low - offset + 1}" + f"-{high - offset}" * (high - low > 1)
        places[names[row.count(CELL_END, 0, low)]].append(place)
    noun = "character" + "s" * (sum(high - low for low, high in part.spans) > 1)
    words = [" and ".join(f"{noun} {', '.join(each)} of {name}" for name, each in places.items())]
    source = "".join(row[low:high] for low, high in part.spans)
    if chosen.mode == choices.NUMBER:
        words = [
            f"the number {source}",
            str(numbers.OPERATIONS[chosen.operation]),
            f"from {words[0]}",
        ]
    elif chosen.mode == choices.DATE:
        clock = chosen.field >= dates.FIRST_CLOCK_FIELD
        how = str(dates.ROUNDINGS[chosen.rounding]) if clock else ""
        if not clock and dates.read(source, True) != dates.read(source, False):
            how = f"read {dates.ORDERS[chosen.order]}"
        words = [f"the {dates.FIELDS[chosen.field]} of {source}", how, f"from {words[0]}"]
    elif (case := list(CASES)[chosen.case]) and CASES[case](source) != source:
        words.append(f"in {case}")
    return ", ".join(filter(None, words))
