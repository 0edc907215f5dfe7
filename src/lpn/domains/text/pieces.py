"""Where each part of one output could have come from in its row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, pairwise, permutations, product
from typing import NamedTuple

from lpn.domains.text import amounts, dates, moments, numbers
from lpn.domains.text.amounts import Amount, Notation
from lpn.domains.text.casing import CASES, Folded, folded, unaccented
from lpn.domains.text.choices import DATE, NUMBER, OFFSETS, REPEAT, SPAN
from lpn.domains.text.symbols import CELL_END, symbols_of

# Over `symbols_of`: a word with its capitals, a number, some spaces, or any other character.
_TOKEN = re.compile(rb"\x01+(?!\x02)|\x01?\x02+|\x03+|\x04+|.", re.DOTALL)
# What a repeated piece is looked for as: words, numbers, initials, items of a list, characters.
REPEATED = tuple(
    re.compile(pattern)
    for pattern in (
        r"[^\W_]+",
        r"[^\s\0]+",
        r"\d+",
        r"[^\W\d_]+",
        r"(?<![^\W_])[^\W_]",
        r"(?<![^\s\0])[^\W_]",
        r"[A-Z]",
        r"[A-Z][a-z]*",
        r"[^\s\0,;|/\\](?:[^\0,;|/\\]*[^\s\0,;|/\\])?",
    )
)
_UNSCALED = sum(1 << bit for bit, each in enumerate(numbers.LEARNED_OPERATIONS) if not each.power)
_MOST_READ = 12  # Numbers or dates in a row.
_MOST_JOINED = 4  # Cells of digits that may be run together.
_MOST_REPEATED = 40  # Spans from which a repeated piece is tried.


class Piece(NamedTuple):
    """A way to write `output[start:end]`. Sets are held as the bits of an int.

    Attributes:
        start: in the output.
        end: in the output.
        cost: roughly, how unlikely it is.
        options: those that write it, as in `OFFSETS`. A choice that does not matter has none.
        pointers: the gaps of the row at which the slot may point.
        starts: the gaps at which its spans start.
        stops: those at which they stop.
    """

    start: int
    end: int
    cost: float
    options: int
    pointers: int
    starts: int
    stops: int


def find_pieces(row: str, output: str, constants: Sequence[str]) -> list[Piece]:
    """Every piece that a slot could write somewhere in the `output`.

    That is in any notation, language and century, with or without accents: those are settled
    after search.
    """
    pair = _Pair(row, output)
    return [*pair.spans(), *pair.repeats(constants), *pair.numbers(), *pair.dates()]


def token_edges(text: str) -> set[int]:
    """The gaps at which a token starts or ends."""
    return {0, *(token.end() for token in _TOKEN.finditer(symbols_of(text)))}


def occurrences(part: str, text: str) -> Iterator[int]:
    """Each place at which a `part` starts in the `text`, overlapping ones too."""
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


@lru_cache(256)
def amounts_in(row: str, notation: Notation) -> list[tuple[Amount, range]]:
    """Each number, and the gaps that point to it."""
    found = []
    for offset, cell in _cells(row):
        some = [
            each._replace(low=offset + each.low, high=offset + each.high)
            for each in amounts.find(cell, notation)
        ]
        found += zip(some, _pointing([each.high for each in some], offset, cell), strict=False)
    return found


@lru_cache(256)
def moments_in(row: str, style: moments.Style) -> list[tuple[tuple[int, int], range]]:
    """The span of each date or time, and the gaps that point to it."""
    found = []
    for offset, cell in _cells(row):
        some = [(offset + low, offset + high) for low, high in moments.find(cell, style)]
        found += zip(some, _pointing([high for _, high in some], offset, cell), strict=False)
    return found


def styles_in(row: str) -> list[moments.Style]:
    """The usual style of dates, and each other that a cell of the `row` may have."""
    return list(
        dict.fromkeys(style for _, cell in _cells(row) for style in moments.styles_of(cell))
    )


def _cells(row: str) -> Iterator[tuple[int, str]]:
    """Each after its place in the row."""
    offset = 0
    for cell in row.split(CELL_END):
        yield offset, cell
        offset += len(cell) + 1


def _pointing(ends: Sequence[int], offset: int, cell: str) -> list[range]:
    """A gap points to the next value of its cell to end, or else to the last."""
    return [range(*each) for each in pairwise([offset, *ends[:-1], offset + len(cell)])]


def _bits(gaps: range) -> int:
    return (1 << gaps.stop) - (1 << gaps.start)


def _cases(parts: Sequence[str], separator: str, written: str) -> int:
    """The options of case that write these parts so."""
    bits = 0
    for bit, case in enumerate(CASES.values(), OFFSETS.case):
        text = separator.join(map(case, parts))
        bits |= (written in (text, unaccented(text))) << bit
    return bits


class _Pair:
    """Finds the pieces of each mode that lead from a `row` to its `output`."""

    def __init__(self, row: str, output: str) -> None:
        self.row, self.output = row, output
        self.folded_row, self.folded = Folded(row), Folded(output)
        self.row_edges, self.edges = token_edges(row), token_edges(output)

    def _split(self, start: int, end: int) -> int:
        """How many of these two places are inside a token of the output."""
        return (start not in self.edges) + (end not in self.edges)

    def _unfolded(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """That span of the folded output, in the output, unless it ends within a character."""
        if start in self.folded.gaps and end in self.folded.gaps:
            yield self.folded.gaps[start], self.folded.gaps[end]

    def _matches(self) -> Iterator[tuple[int, int, int]]:
        """Each longest match, folded: its start in the row and in the output, and its length."""
        row, output, places = self.folded_row.text + CELL_END, self.folded.text, defaultdict(list)
        for at, character in enumerate(row):
            places[character].append(at)
        for start, character in enumerate(output):
            for at in places.get(character, ()):
                if not start or row[at - 1] != output[start - 1]:
                    length = 1
                    while (
                        start + length < len(output) and row[at + length] == output[start + length]
                    ):
                        length += 1
                    yield at, start, length

    def spans(self) -> Iterator[Piece]:
        row_edges = {self.folded_row.offsets[gap] for gap in self.row_edges}
        edges = {self.folded.offsets[gap] for gap in self.edges}
        row_gaps, gaps = self.folded_row.gaps, self.folded.gaps
        for at, start, length in self._matches():
            cuts = {n for n in range(length + 1) if at + n in row_edges or start + n in edges}
            if length > 2 or (cuts and (at in row_edges or at + length in row_edges)):
                cuts |= {0, length}
            elif len(cuts) < 2 and not (cuts and length == 2):
                continue
            # The output may take only an initial, and match the next letters by chance.
            if length == 2 or at in row_edges:
                cuts |= {0, 1, min(2, length), min(3, length)}
            whole = sorted(n for n in cuts if at + n in row_gaps and start + n in gaps)
            for low, high in _spans_between(whole):
                yield from self._span(
                    gaps[start + low], gaps[start + high], row_gaps[at + low], row_gaps[at + high]
                )

    def _span(self, start: int, end: int, low: int, high: int) -> Iterator[Piece]:
        text = self.row[low:high]
        if cases := _cases([text], "", self.output[start:end]):
            inside = (low not in self.row_edges) + 0.6 * (high not in self.row_edges)
            cost = 1 + 0.6 * inside + 0.3 * self._split(start, end)
            same_case = cases >> OFFSETS.case & 1
            one_character = 0.2 if text.isalnum() else 0.8
            cost += 0.3 * (not same_case) + one_character * (len(text) == 1)
            yield Piece(start, end, cost, 1 << SPAN | cases, 1 << low, 1 << low, 1 << high)

    def repeats(self, constants: Sequence[str]) -> Iterator[Piece]:
        separators = [(n, text) for n, text in enumerate(constants) if len(text) <= 5]
        seen, output, offsets = set(), self.folded.text, self.folded_row.offsets
        for pattern in REPEATED:
            spans = [match.span() for match in pattern.finditer(self.row)]
            texts = [self.folded_row.text[offsets[low] : offsets[high]] for low, high in spans]
            for first, (text, following) in enumerate(pairwise(texts[:_MOST_REPEATED])):
                if text not in output or following not in output:
                    continue
                for number, separator in separators:
                    between = Folded(separator).text
                    for start in occurrences(text + between + following, output):
                        last, end = first, start + len(text)
                        for later in texts[first + 1 :]:
                            if not output.startswith(between + later, end):
                                break
                            last, end = last + 1, end + len(between + later)
                        chain = tuple(spans[first : last + 1])
                        if (key := (start, number, chain)) not in seen:
                            seen.add(key)
                            for span in self._unfolded(start, end):
                                yield from self._repeat(*span, chain, number, separator)

    def _repeat(
        self, start: int, end: int, spans: Sequence[tuple[int, int]], number: int, separator: str
    ) -> Iterator[Piece]:
        parts = [self.row[low:high] for low, high in spans]
        if cases := _cases(parts, separator, self.output[start:end]):
            copied = self.row[spans[0][0] : spans[-1][1]] == separator.join(parts)
            cost = 2.2 + copied + 0.3 * self._split(start, end)
            options = 1 << REPEAT | cases | 1 << OFFSETS.separator + number
            starts, stops = (sum(1 << gap for gap in gaps) for gaps in zip(*spans, strict=True))
            yield Piece(start, end, cost, options, 1 << spans[0][0], starts, stops)

    def _amounts(self) -> list[tuple[Amount, range]]:
        """The row's numbers, and then those that only a less usual notation finds."""
        found = {}
        for notation in amounts.NOTATIONS:
            for amount, pointers in amounts_in(self.row, notation)[:_MOST_READ]:
                # A scrap of a number that the usual notation reads whole is none.
                if not any(
                    each.low <= amount.low
                    and amount.high <= each.high
                    and len(amount.text) < len(each.text.lstrip("-"))
                    for each, _ in found.values()
                ):
                    found.setdefault((amount.high, amount.number.units), (amount, pointers))
        return list(found.values())

    def _run_together(self) -> Iterator[tuple[int, int, str]]:
        """Where two or three cells of digits may be padded and joined, as 1 and 51 are in 01051."""
        cells = [cell for _, cell in _cells(self.row) if cell.isascii() and cell.isdigit()]
        for some in (
            *permutations(cells[:_MOST_JOINED], 2),
            *permutations(cells[:_MOST_JOINED], 3),
        ):
            padded = "".join(f"(0*{each})" for each in some)
            if all(each in self.output for each in some):
                for match in re.finditer(rf"(?<!\d){padded}(?!\d)", self.output):
                    yield from ((*match.span(n + 1), match[n + 1]) for n in range(len(some)))

    def numbers(self) -> Iterator[Piece]:
        written = [*numbers.written_in(self.output), *self._run_together()]
        usual = {(start, end) for start, end, text in written if text == self.output[start:end]}
        values = [numbers.read(text).units for *_, text in written]
        found = self._amounts() if written else []
        all_copied = {amount.number.units for amount, _ in found}.issuperset(values)
        for (low, high, _, source), pointers in found:
            results = {} if all_copied and source.units not in values else numbers.results(source)
            for (start, end, text), value in zip(written, values, strict=True):
                operations = results.get(value, 0)
                if (start, end) in usual and text != self.output[start:end]:
                    operations &= _UNSCALED  # Or "4,650" would always be a thousandth of 4650 too.
                if not operations:
                    continue
                styles = numbers.styles(text, source)
                if all(styles):
                    options = 1 << NUMBER | operations << OFFSETS.operation
                    options |= styles.decimals << OFFSETS.decimals
                    options |= styles.widths << OFFSETS.width
                    options |= styles.groupings << OFFSETS.grouping
                    cost = 1.3 if value == source.units else 1.6 + 0.4 * (len(text) == 1)
                    yield Piece(start, end, cost, options, _bits(pointers), 1 << low, 1 << high)

    def _moments(self) -> dict[tuple[int, int, range], defaultdict[moments.Moment, int]]:
        """For each span and the gaps that point to it: how it may be read, and in which orders."""
        found = defaultdict(lambda: defaultdict(int))
        for style in styles_in(self.row):
            for (low, high), pointers in moments_in(self.row, style)[:_MOST_READ]:
                for order, century in product(range(len(dates.ORDERS)), (1900, 2000)):
                    moment = moments.read(self.row[low:high], bool(order), century, style)
                    if moment and (not style.digits or self._shows(moment)):
                        found[low, high, pointers][moment] |= 1 << order
        return found

    def _shows(self, moment: moments.Moment) -> bool:
        """Whether the output has something of it that is too long for chance, and is not copied."""
        forms = dates.forms_in(moment, self.folded.text).items()
        unrounded = (text for (text, _), roundings in forms if not roundings or roundings & 1)
        return any(
            (len(text) > 3 or (len(text) == 3 and text.isalpha())) and text not in self.row
            for text in unrounded
        )

    def dates(self) -> Iterator[Piece]:
        for (low, high, pointers), orders in self._moments().items():
            merged = defaultdict(int)
            # Orders that write the same are merged into one piece, and then fields that do.
            forms = defaultdict(int)
            for moment, bits in orders.items():
                for (text, field), roundings in dates.forms_in(moment, self.folded.text).items():
                    forms[text, field, roundings] |= bits
            for (text, field, roundings), bits in forms.items():
                merged[text, roundings, bits] |= field
            for (text, roundings, bits), fields in merged.items():
                options = 1 << DATE | bits << OFFSETS.order | fields << OFFSETS.field
                options |= roundings << OFFSETS.rounding
                plain = folded(text)
                places = occurrences(plain, self.folded.text)
                for start, end in (s for at in places for s in self._unfolded(at, at + len(plain))):
                    if cases := _cases([text], "", self.output[start:end]):
                        cost = 1 + 0.6 * self._split(start, end) + 0.2 * (len(text) == 1)
                        cost += 0.5 * (roundings > 0 and not roundings & 1)
                        gaps = _bits(pointers), 1 << low, 1 << high
                        yield Piece(start, end, cost, options | cases, *gaps)


def _spans_between(cuts: Sequence[int]) -> set[tuple[int, int]]:
    """Of a long match, only spans that are nearly all of it, reach an end, or are short."""
    if len(cuts) <= 5:
        return set(combinations(cuts, 2))
    nearly_all = {(low, high) for low in cuts[:4] for high in cuts[-3:] if low < high}
    return nearly_all | {
        *pairwise(cuts),
        *((cuts[0], each) for each in cuts[1:]),
        *((each, cuts[-1]) for each in cuts[:-1]),
    }
