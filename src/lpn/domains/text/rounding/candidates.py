"""The exact pieces that could write a part of the examples' outputs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, pairwise, product

from msgspec.structs import replace

from lpn.domains.text import amounts, numbers
from lpn.domains.text.casing import Folded
from lpn.domains.text.pieces import token_edges
from lpn.domains.text.rounding.costs import cut_cost, place_cost
from lpn.domains.text.rounding.cutting import Cutter, with_each_option
from lpn.domains.text.rounding.sketches import Sketch, Stroke, Texts
from lpn.domains.text.rule.conversions import Conversion, DateConversion, NumberConversion, convert
from lpn.domains.text.rule.places import BETWEEN, KINDS, UNSIGNED, Place, Span, Spans, Token, find
from lpn.domains.text.rule.steps import COPY_CASES, Convert, Copy, Piece, written
from lpn.domains.text.settling.number_slots import NEAREST, step_of
from lpn.domains.text.symbols import CELL_END, Example, cell_span, form_of

Candidates = dict[Texts, list[Piece]]

_SINGLE = ("mark", "wide gap", "word in capitals", "signed number")
_REPEATED = [Token(each) for each in KINDS if each not in _SINGLE]
_AS_A_NUMBER = NumberConversion(operation=numbers.Operation(), decimals=0)
_TO_DECIMALS = [numbers.Operation(NEAREST, step_of(count)) for count in range(1, 9)]
_MOST_OCCURRENCES, _MOST_WINDOWS, _LONGEST_SEPARATOR = 4, 16, 5
_MOST_ALIKE = 100  # Places that are kept, of those that are the same in all examples.


class Finder:
    """Finds pieces in a few of the `examples`, and keeps those that hold in all.

    If it is `thorough`, it starts from more examples, allows a third cut, copies what a latent
    converts, and tries the operations on a number that no latent chooses.
    Once its cutter is spent, it looks for no more copies that stand for several strokes.
    """

    def __init__(
        self, examples: Sequence[Example], others: Sequence[str], *, thorough: bool
    ) -> None:
        self._rows, self._outputs = zip(*examples, strict=True)
        self._folded = [Folded(each).text for each in self._outputs]
        self._cutter, self._most_cuts = Cutter(self._rows, others), 3 if thorough else 2
        self._is_thorough = thorough
        self._most_anchors = 8 if thorough else 2
        self._cells = range(max(row.count(CELL_END) for row in self._rows) + 1)
        self._copies, self._converts = cache(self._copies), cache(self._converts)
        self.candidates = cache(self._candidates)

    def _candidates(self, strokes: Sketch) -> Candidates:
        """Those that could stand for all of these `strokes`, by what they write."""
        texts = ["".join(each) for each in zip(*(stroke.texts for stroke in strokes), strict=True)]
        pieces = [each for each in strokes if not each.constant]
        found: dict[Piece, Texts] = {}
        for anchor in self._anchors(texts):
            may_copy = self._is_thorough or all(each.copies for each in strokes)
            if may_copy and not (strokes[1:] and self._cutter.is_spent):
                case = pieces[0].case if pieces else ""
                for separator in (None, *_separators(strokes, self._rows[anchor])):
                    found |= self._copies(anchor, texts[anchor], case, separator)
            row, text = self._rows[anchor], texts[anchor]
            if len(strokes) == 1 and strokes[0].conversion:
                own = strokes[0].conversion
                conversions, may_pad = [own if self._is_thorough else _as_shown(own, row)], True
            else:
                conversions, may_pad = _rounding_to(text, row), text[0] == "0" and text not in row
            if self._is_thorough:
                conversions += _writing(text, row, numbers.FURTHER_OPERATIONS)
            for conversion in conversions:
                found |= self._converts(anchor, text, conversion)
            if not any(isinstance(each.conversion, DateConversion) for each in strokes):
                found |= self._unpadded(anchor, text)
            if may_pad:
                found |= self._padded(anchor, text)
        by_texts = defaultdict(list)
        for piece, written_by_it in found.items():
            by_texts[written_by_it].append(piece)
        return by_texts

    def _anchors(self, texts: Sequence[str]) -> list[int]:
        """The examples to start from: those whose row, and whose text, has the most to cut at."""
        usable = [n for n, text in enumerate(texts) if text and text in self._outputs[n]]
        by_row = sorted(usable, key=lambda n: -len(form_of(self._rows[n])))
        by_text = sorted(by_row, key=lambda n: -len(form_of(texts[n])))
        # Only a text that its row lacks shows what is replaced in it.
        changed = [n for n in by_text if _folded(texts[n]) not in _folded(self._rows[n])]
        first = [*(changed or by_text)[:1], *by_row[:1], *by_row[::-1]]
        return list(dict.fromkeys(first))[: self._most_anchors]

    def _copies(
        self, anchor: int, text: str, case: str, separator: str | None
    ) -> dict[Piece, Texts]:
        """Of one span, or with a `separator` of several."""
        row, wanted, found, styles = self._rows[anchor], _folded(text), {}, {}
        places = (
            self._plain(row, wanted)
            if separator is None
            else self._repeated(row, wanted, separator)
        )
        for place, spans in self._holding(places):
            if spans not in styles:
                styles[spans] = self._styles(Copy(place, case, separator=separator or ""), spans)
            found |= {replace(copy, place=place): texts for texts, copy in styles[spans].items()}
        return found

    def _styles(self, plain: Copy, spans: Sequence[Spans]) -> dict[Texts, Copy]:
        """In each case, with and without accents, if the outputs have what it then writes."""
        # A lower case that no example needs may be meant, as in an address. A title case is not.
        found, likeliest = {}, "" if plain.case == "title case" else plain.case
        for drops_accents, case in product((False, True), dict.fromkeys([likeliest, *COPY_CASES])):
            copy = replace(plain, case=case, drops_accents=drops_accents)
            texts = tuple(each.text for each in map(copy.write, self._rows, spans))
            if self._are_written(texts):
                found.setdefault(texts, copy)
        return found

    def _padded(self, anchor: int, text: str) -> dict[Piece, Texts]:
        """An id that is padded like a number may have letters too."""
        found = {}
        for digits in range(1, len(text)) if text.isdecimal() else ():
            if text[-digits:].zfill(len(text)) == text:
                for place in self._plain(self._rows[anchor], text[-digits:]):
                    copy = Copy(place, width=len(text))
                    texts = tuple(written(copy, row).text for row in self._rows)
                    if self._are_written(texts):
                        found[copy] = texts
        return found

    def _unpadded(self, anchor: int, text: str) -> dict[Piece, Texts]:
        """The "7" of "S01E07" is a number without its zeros, and not a last character."""
        row, found = self._rows[anchor], {}
        if padded := text.isdecimal() and re.search(rf"(?<!\d)0+{text}(?!\d)", row):
            found = self._converts(anchor, text, _AS_A_NUMBER).copy()
            for place in self._plain(row, padded[0]) if not found else ():
                piece = Convert(place, _AS_A_NUMBER)
                texts = tuple(written(piece, each).text for each in self._rows)
                if texts[anchor] == text and self._are_written(texts):
                    found[piece] = texts
        return found

    def _holding(self, places: Iterable[Place]) -> Iterator[tuple[Place, tuple[Spans, ...]]]:
        """The plainest `places` whose text is in every example's output, with their spans there."""
        counts: Counter[tuple[Spans, ...]] = Counter()
        for usual in sorted(dict.fromkeys(places), key=place_cost):
            cuts = tuple(replace(cut, optional=False) for cut in usual.cuts)
            strict = self._spans(replace(usual, cuts=cuts))
            if strict is None or counts[strict] >= _MOST_ALIKE:
                continue
            counts[strict] += 1
            for cuts in with_each_option(usual.cuts):
                place = replace(usual, cuts=cuts)
                # If no example lacks a token, it makes no difference which are optional.
                if (spans := strict if all(strict) else self._spans(place)) is not None:
                    yield place, spans

    def _spans(self, place: Place) -> tuple[Spans, ...] | None:
        """In each example, or None if its output lacks what is there."""
        found = []
        for row, output in zip(self._rows, self._folded, strict=True):
            found.append(spans := place.spans(row))
            if spans and _folded(row[slice(*spans[0])]) not in output:
                return None
        return tuple(found)

    def _plain(self, row: str, wanted: str) -> Iterator[Place]:
        for cell in self._cells:
            text = row[slice(*cell_span(row, cell))]
            for span in _where(re.escape(wanted), text):
                yield from (
                    Place(cell, cuts) for cuts in self._cutter.to(text, span, self._most_cuts)
                )

    def _repeated(self, row: str, wanted: str, separator: str) -> Iterator[Place]:
        between = _folded(separator)
        if between not in wanted or wanted in _folded(row):
            return
        for first, last in combinations(self._cells, 2):
            for token in _REPEATED:
                place = Place(first, (), token, last - first)
                if between.join(_folded(row[a:b]) for a, b in place.spans(row)) == wanted:
                    yield place
        for cell in self._cells:
            text = row[slice(*cell_span(row, cell))]
            for token, span in self._runs(text, wanted, between):
                for cuts in self._windows(text, span):
                    place = Place(cell, cuts, token)
                    if between.join(_folded(row[a:b]) for a, b in place.spans(row)) == wanted:
                        yield place

    def _runs(self, text: str, wanted: str, between: str) -> Iterator[tuple[Token, Span]]:
        """Where in a `text` several of one token, with a separator `between`, give the `wanted`."""
        for token in _REPEATED:
            spans = find(token, text)
            parts = [_folded(text[low:high]) for low, high in spans]
            for first, joined in enumerate(parts):
                last = first
                while (
                    wanted.startswith(joined + between)
                    and joined != wanted
                    and last + 1 < len(parts)
                ):
                    last += 1
                    joined += between + parts[last]
                if (
                    joined == wanted
                    and last > first
                    and _folded(text[spans[first][0] : spans[last][1]]) != wanted
                ):
                    yield token, (spans[first][0], spans[last][1])
        if between:  # The words of a part, which may end within a word.
            spaced = r"\s+".join(map(re.escape, wanted.split(between)))
            yield from ((Token("word"), span) for span in _where(spaced, text))
        for old in self._cutter.texts(text):
            # This spares most patterns, and all that could match a run of marks in many ways.
            if wanted not in _folded(text).replace(_folded(old.text), between):
                continue
            mark = re.escape(_folded(old.text))
            parts = map(re.escape, wanted.split(between) if between else wanted)
            for low, high in _where((mark if between else f"(?:{mark})*").join(parts), text):
                if old.text in text[low:high] and old.text != between:
                    yield Token(BETWEEN, old.text), (low, high)

    def _windows(self, text: str, span: Span) -> Iterable[tuple]:
        """Cuts that keep a `span`, exactly or with more around it."""
        around = [(cut,) for cut, _ in self._cutter.around(text, span)]
        exact = sorted(self._cutter.to(text, span, 2), key=lambda cuts: sum(map(cut_cost, cuts)))
        return dict.fromkeys([(), *around[:_MOST_WINDOWS], *exact[:_MOST_WINDOWS]])

    def _converts(self, anchor: int, text: str, conversion: Conversion) -> dict[Piece, Texts]:
        row, found = self._rows[anchor], {}
        for cell in self._cells:
            whole = row[slice(*cell_span(row, cell))]
            values = (convert(conversion, whole, n) for n in range(len(conversion.find(whole))))
            spans = [(each.low, each.high) for each in values if each and each.text == text]
            pieces = [Convert(Place(cell), conversion)]
            if whole.startswith("-") and isinstance(conversion, NumberConversion):
                pieces.append(Convert(Place(cell, (UNSIGNED,)), conversion))
            for span in spans[:_MOST_OCCURRENCES]:
                for cut, (low, high) in [
                    (None, (0, len(whole))),
                    *self._cutter.around(whole, span)[:_MOST_WINDOWS],
                ]:
                    within = conversion.find(whole[low:high])
                    if (own := (span[0] - low, span[1] - low)) in within:
                        place, number = Place(cell, (cut,) if cut else ()), within.index(own)
                        pieces += [
                            Convert(place, conversion, n) for n in (number, number - len(within))
                        ]
            for piece in pieces:
                texts = tuple(written(piece, each).text for each in self._rows)
                if texts[anchor] and self._are_written(texts):
                    found[piece] = texts
        return found

    def _are_written(self, texts: Texts) -> bool:
        return all(text in output for text, output in zip(texts, self._outputs, strict=True))


def _as_shown(conversion: Conversion, row: str) -> Conversion:
    """With the `row`'s decimal mark. A latent that misses an example has none settled."""
    if isinstance(conversion, NumberConversion) and len(shown := amounts.marks_shown(row)) == 1:
        return replace(conversion, notation=conversion.notation._replace(mark=shown.pop()))
    return conversion


def _rounding_to(text: str, row: str) -> list[Conversion]:
    """Those that could write a number which a latent puts together from a longer one's scraps."""
    is_copied = re.search(rf"{re.escape(text)}(?!\d)", row)
    return [] if is_copied else _writing(text, row, _TO_DECIMALS)


def _writing(text: str, row: str, operations: Sequence[numbers.Operation]) -> list[Conversion]:
    """Those with one of the `operations` that could write this `text` from a number of a `row`."""
    found: list[Conversion] = []
    read = sorted(amounts.marks_shown(row)) or amounts.MARKS
    for low, high, usual in numbers.written_in(text):
        if (low, high) != (0, len(text)):
            continue
        decimals, is_grouped = len(usual.partition(".")[2]), "," in usual
        for operation, marks, mark in product(operations, numbers.marks_in(text), read):
            if decimals == len(operation.step.partition(".")[2]):
                notation = amounts.Notation(mark)
                found.append(NumberConversion(notation, operation, decimals, 1, is_grouped, marks))
    return found


def _separators(strokes: Sequence[Stroke], row: str) -> Texts:
    """What could stand between the spans of one repeated piece that stands for the `strokes`."""
    found = [each.separator for each in strokes if each.separator is not None]
    found += [each.constant for each in strokes[1:-1] if each.constant]
    found += ["" for a, b in pairwise(strokes) if not (a.constant or b.constant)]
    if found and not set(row).isdisjoint("(["):  # Parts outside brackets keep their own spaces.
        found.append("")
    return tuple(sorted({each for each in found if len(each) <= _LONGEST_SEPARATOR}))


@lru_cache(2**14)
def _folded(text: str) -> str:
    return text.lower() if text.isascii() else Folded(text).text


def _where(pattern: str, text: str) -> list[Span]:
    """A few places of a `pattern` in a `text`, in any case or accents. Whole words come first."""
    folded = Folded(text)
    spans = [match.span(1) for match in re.finditer(f"(?=({pattern}))", folded.text)]
    spans = [(folded.gaps[a], folded.gaps[b]) for a, b in spans if {a, b} <= folded.gaps.keys()]
    edges = token_edges(text)
    return sorted(spans, key=lambda span: [gap not in edges for gap in span])[:_MOST_OCCURRENCES]
