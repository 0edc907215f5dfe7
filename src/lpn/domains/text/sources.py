"""Which of a table's columns the examples' outputs come from."""

from collections.abc import Container, Iterable, Mapping, Sequence

from lpn.domains.text.coincidences import Coincidences, words_of
from lpn.domains.text.constants import find_constants
from lpn.domains.text.lattice import cheapest_costs, find_uses
from lpn.domains.text.pieces import Piece, find_pieces
from lpn.domains.text.rule.likeness import links_of
from lpn.domains.text.rule.steps import Copy, Steps, cells_read
from lpn.domains.text.symbols import LONGEST, form_of, joined

_MOST_EXAMPLES, _MOST_COLUMNS = 8, 8
_MOST_CATEGORIES = 6  # Values of a column that decides a constant.
_UNEXPLAINED = 3.0  # The cost of a character that nothing writes.
_PROHIBITIVE = 1e4  # At that cost instead, only such characters count.
_NOTICEABLE = 0.2  # A difference in the cost of an example.


def find_sources(
    examples: Sequence[tuple[Sequence[str], str]],
    rows: Sequence[str] = (),
    half_filled: Container[int] = (),
) -> list[int]:
    """The fewest columns that explain (cells, output) `examples`, and any that would do as well.

    Those stay in, so that searches can disagree on the rows where they differ. The `rows`
    are all of the table's, joined: they show which constants are none. The `half_filled` columns
    are read only if the others leave more of the outputs unexplained.
    """
    shared = Coincidences([(joined(cells), output) for cells, output in examples])
    copied, examples = shared.copied(rows, shared.telling_cells()), _telling(examples)
    constants = find_constants([(joined(cells), output) for cells, output in examples], copied)
    texts, columns = [each.text for each in constants], range(len(examples[0][0]))
    pieces = [
        [find_pieces(cell[:LONGEST], output, texts) for cell in cells] for cells, output in examples
    ]
    # The edges that need no column.
    others = [list(find_uses(output, constants, len(examples))) for _, output in examples]

    def cost(chosen: Sequence[int], unexplained: float = _UNEXPLAINED) -> float:
        """The mean cost of the cheapest way to write an output from these columns."""
        costs = []
        for (_, output), by_column, other in zip(examples, pieces, others, strict=True):
            edges = [*other, *(edge for n in chosen for edge in by_column[n])]
            edges += [Piece(at, at + 1, unexplained, 0, 0, 0, 0) for at in range(len(output))]
            from_start, _ = cheapest_costs(edges, len(output))
            costs.append(from_start[-1])
        return sum(costs) / len(costs)

    complete = [n for n in columns if n not in half_filled]
    if len(complete) < len(columns):
        lost = (cost(complete, _PROHIBITIVE) - cost(columns, _PROHIBITIVE)) / _PROHIBITIVE
        columns = complete if round(lost * len(examples)) == 0 else columns
    chosen: list[int] = []
    while len(chosen) < _MOST_COLUMNS:
        best = min(columns, key=lambda n: cost([*chosen, n]))
        if chosen and cost([*chosen, best]) > cost(chosen) - _NOTICEABLE:
            break
        chosen.append(best)
    rests = [[n for n in chosen if n != left_out] for left_out in chosen]
    rivals = [
        n
        for n in columns
        if n not in chosen
        and any(
            cost([*rest, n]) < min(cost(chosen), cost(rest) - _NOTICEABLE) + _NOTICEABLE / 2
            for rest in rests
        )
    ]
    return sorted([*chosen, *rivals][:_MOST_COLUMNS])


def _telling(examples: Sequence[tuple[Sequence[str], str]]) -> list[tuple[Sequence[str], str]]:
    """A few that show each column in use, even one that most rows leave empty."""
    if len(examples) <= _MOST_EXAMPLES:
        return list(examples)
    # A column is needed most where it alone has a word of the output.
    first: dict[int, int] = {}
    for place, (cells, output) in enumerate(examples):
        words = list(map(words_of, cells))
        for word in words_of(output):
            if len(columns := [n for n, some in enumerate(words) if word in some]) == 1:
                first.setdefault(columns[0], place)
    # Others may need one for an initial, say. Their outputs have a form of their own.
    forms = {form_of(output): place for place, (_, output) in enumerate(examples)}
    places = dict.fromkeys([*first.values(), *forms.values(), *range(_MOST_EXAMPLES)])
    return [examples[place] for place in list(places)[:_MOST_EXAMPLES]]


def deciding_columns(
    table: Sequence[Sequence[str]], used: Sequence[int], known: Iterable[int], odd: Sequence[int]
) -> list[int]:
    """Those beside the `used` that have one value in the `odd` rows, and another in the other
    `known` ones, among only a few."""
    usual, found = set(known).difference(odd), []
    for column in range(len(table[0])) if odd and len(usual) > 1 else ():
        own, other = ({table[n][column].strip() for n in rows} for rows in (odd, usual))
        sets_apart = column not in used and len(own) == len(other) == 1 and own != other
        if sets_apart and len({row[column] for row in table}) <= _MOST_CATEGORIES:
            found.append(column)
    return found[:_MOST_COLUMNS]


def watched_columns(
    table: Sequence[Sequence[str]], used: Sequence[int], known: Mapping[int, str], steps: Steps
) -> list[int]:
    """Those beside the `used` ones on which the `known` values may depend, unseen by the `steps`.

    A constant may stand for a cell, as "$" does for "USD". And if cells are joined, as an
    address's are, one next to them may belong, though it is empty in every example.
    """
    unread = [n for n in range(len(table[0])) if n not in used]
    if not unread or not cells_read(steps):
        return unread
    linked = {
        cell for cell, _ in links_of(steps, [(joined(table[n]), y) for n, y in known.items()])
    }
    whole = [
        used[n] for n in cells_read([s for s in steps if isinstance(s, Copy) and not s.place.cuts])
    ]
    beside = range(min(whole) - 1, max(whole) + 2) if len(whole) > 1 else ()
    empty = {n for n in beside if n in unread and not any(table[k][n].strip() for k in known)}
    return [n for n in unread if n in linked or n in empty]
