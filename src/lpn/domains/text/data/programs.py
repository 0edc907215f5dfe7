"""Random programs of the kinds that people write in spreadsheets. Only their pairs are kept."""

import random
import re
from collections.abc import Callable, Sequence

from lpn.domains.text import dates, moments, numbers
from lpn.domains.text.casing import title
from lpn.domains.text.data.columns import Columns
from lpn.domains.text.data.fields import field
from lpn.domains.text.pieces import REPEATED
from lpn.domains.text.symbols import CELL_END

# From the texts of a row's parts. It raises a LookupError for a row that it does not suit.
Program = Callable[[Sequence[str]], str]

_SEPARATORS = (
    *[" "] * 9,
    *[".", ", ", ". ", "-", ",", "/", "_"] * 2,
    *":@|;",
    " - ",
    ": ",
    "->",
    " (",
    *[""] * 5,
)
_DAYS = (
    "<month>/<day>/<year>|<day>/<month>/<year>|<two-digit month>/<two-digit day>/<year>|<ISO date>"
    "|<day> <month's short name> <year>|<month's name> <day>, <year>|<month's name> <year>"
    "|<weekday>, <month's name> <ordinal day>|<year>|<month's name>|<month's short name>|<weekday>"
    "|<short weekday>|Q<quarter> <year>|<year><two-digit month><two-digit day>|"
    "W<two-digit ISO week>|<two-digit day>.<two-digit month>.<two-digit year>"
    "|<year>-<two-digit month>|<day>|<month>"
).split("|")


def draw_program(r: random.Random, columns: Columns, kind: str) -> Program:
    """One that reads a "number", a "date", or else only text."""
    draw = _Drawer(r, columns)
    if kind:
        steps = [draw.number() if kind == "number" else draw.moment()]
        if r.random() < 0.15:
            other = draw.number() if kind == "number" else draw.piece()
            steps.insert(2 * r.randrange(2), other)
            steps.insert(1, _constant(r.choice(_SEPARATORS) or " "))
    else:
        steps, usual = [draw.piece()], r.choice(_SEPARATORS)
        more = r.choice([0] * 11 + [1] * 7 + [2] * 3 + [3, r.randint(3, 6)])
        for _ in range(min(more, len(draw.fields) - (r.random() < 0.8))):
            separator = r.choice([usual, usual, usual, r.choice(_SEPARATORS), draw.words()])
            steps.append(draw.after(separator))
    wrapped = r.random()
    if wrapped < 0.03:
        opening, closing = r.choice(["()", "[]", '""', "''", "<>", (draw.words(), draw.words())])
        steps = [_constant(opening), *steps, _constant(closing)]
    elif wrapped < 0.11:
        steps.insert(0, _constant(r.choice([draw.words().lstrip(), r.choice("$#+(@/0")])))
    elif wrapped < 0.2:
        steps.append(_constant(r.choice([draw.words().rstrip(), r.choice("..%]);@/")])))
    elif wrapped < 0.3 and (branch := draw.branch()):
        steps.insert(r.choice([0, len(steps), len(steps)]), branch)
    return _in_turn(steps)


def _constant(text: str) -> Program:
    return lambda row: text


def _in_turn(steps: Sequence[Program]) -> Program:
    return lambda row: "".join(step(row) for step in steps)


class _Drawer:
    def __init__(self, r: random.Random, columns: Columns) -> None:
        self.r, self.parts, self.sample = r, columns.parts, columns.row()
        self.fields = [n for n, part in enumerate(self.parts) if part.name not in ("", "label")]
        self.used: set[int] = set()
        self.case = r.choice([str] * 14 + [str.lower, str.lower, str.upper, title])

    def words(self) -> str:
        r = self.r
        word = field(r.choice(["word", "Word", "capitals", "words", "digits", "slug"]), r)()
        return (
            r.choice(["", " ", " ", "@", "-", "_", "."])
            + word
            + r.choice(["", " ", " ", ". ", ": ", "-", ".com"])
        )

    def after(self, separator: str) -> Program:
        """A piece, whose separator usually goes where it goes."""
        piece, always = self.piece(), self.r.random() < 0.3
        return lambda row: separator + text if (text := piece(row)) or always else ""

    def branch(self) -> Program | None:
        """A constant for the rows that lack a part, or for those that have it."""
        if not (optional := [n for n, part in enumerate(self.parts) if part.option]):
            return None
        part, wanted = self.r.choice(optional), self.r.random() < 0.3
        text = self.r.choice([self.words(), self.sample[part] or "?"])
        return lambda row: text if bool(row[part]) == wanted else ""

    def piece(self) -> Program:
        r, how = self.r, self.r.random()
        source = self._by_position() if how < 0.17 else self._by_parts(wide=how > 0.88)
        case = self.case if r.random() < 0.85 else r.choice([str, str.lower, str.upper, title])
        if how > 0.9:
            pattern = r.choices(REPEATED, [4, 3, 3, 1, 2, 2, 1, 0.5, 1])[0]
            separator = r.choice(["", "", "", "", " ", " ", "-", "_", ".", ", ", ",", ". "])
            return lambda row: separator.join(map(case, pattern.findall(source(row))))
        n = r.choice([1, 1, 1, 1, 2, 2, 3, 3, 4, 5])
        cuts = [
            slice(None),
            slice(n),
            slice(-n, None),
            slice(n, None),
            slice(-n),
            slice(n, n + r.randint(2, 4)),
        ]
        cut = r.choices(cuts, [78, 16, 2.5, 1, 1, 1.5])[0]
        otherwise = r.choice(["", "", "", "N/A", "NULL", "none", "-", "0"])

        def run(row: Sequence[str]) -> str:
            text = source(row)
            if CELL_END in text or (text and not text[cut]):
                raise LookupError
            return case(text[cut]) or otherwise

        return run

    def _by_parts(self, wide: bool) -> Program:
        """A field, several in a row, or all of a thing such as a name."""
        r = self.r
        weights = [
            (0.1 if n in self.used else 1) * (0.5 if self.parts[n].option else 1)
            for n in self.fields
        ]
        first = last = r.choices(self.fields, weights)[0]
        self.used.add(first)
        thing = [n for n, part in enumerate(self.parts) if part.thing == self.parts[first].thing]
        reach = r.uniform(0.55, 0.85) if wide else r.random()
        if reach > 0.96:
            first, last = 0, r.choice([last, len(self.parts) - 1, len(self.parts) - 1])
        elif reach > 0.93:
            last = len(self.parts) - 1
        elif reach > 0.84:
            last = r.choice(
                [n for n in thing if n >= first and (self.parts[n].name or r.random() < 0.1)]
            )
            first = r.choice([first, thing[0]])
        elif reach > 0.74 or wide:
            first, last = thing[0], thing[-1]
        elif reach > 0.68:
            last = thing[-1]
        return lambda row: "".join(row[first : last + 1]).strip()

    def _by_position(self) -> Program:
        """Between two places, each of which is found by counting some token from either end."""
        r, cells = self.r, "".join(self.sample).split(CELL_END)
        cell = r.randrange(len(cells))
        spans = [
            m.span()
            for m in re.finditer(r.choice([r"[^\W_]+", r"[^\W\d_]+|\d+", r"\S+"]), cells[cell])
        ]
        first = r.choice(range(len(spans)))
        last = r.choice([first] * 4 + [r.randrange(first, len(spans)), len(spans) - 1])
        start, stop = (
            self._place(cells[cell], spans[first][0]),
            self._place(cells[cell], spans[last][1]),
        )

        def run(row: Sequence[str]) -> str:
            text = "".join(row).split(CELL_END)[cell]
            if start(text) >= stop(text):
                raise LookupError
            return text[start(text) : stop(text)]

        return run

    def _place(self, text: str, at: int) -> Callable[[str], int]:
        if at in (0, len(text)) and self.r.random() < 0.85:
            return len if at else lambda _: 0
        tokens = [
            re.escape(each) for each in text[max(at - 1, 0) : at + 1] if not each.isalnum()
        ] * 3
        rules, weights = [], []
        for token in [*tokens, r"\d+", r"\d+", r"[^\W\d_]+", r"[^\W_]+", r"\S+"]:
            found = list(re.finditer(token, text))
            for count, match in enumerate(found):
                for side in (side for side in (0, 1) if match.span()[side] == at):
                    rules += [(token, count, side), (token, count - len(found), side)]
                    weights += [0.45**count, 0.8 * 0.45 ** (len(found) - count - 1)]
        token, count, side = self.r.choices(rules, weights)[0]
        return lambda other: list(re.finditer(token, other))[count].span()[side]

    def _part(self, *names: str) -> int:
        return self.r.choice([n for n in self.fields if self.parts[n].name in names])

    def number(self) -> Program:
        r, part, how = self.r, self._part("amount", "count"), self.r.random()
        size = abs(float(self.sample[part].replace(",", "")))
        exact = 0.1 ** len(self.sample[part].partition(".")[2])
        suitable = [
            each
            for each in numbers.LEARNED_OPERATIONS[2:]
            if bool(each.power) == (how < 0.12)
            and (
                each.power
                or (exact < 2 * float(each.step) <= 4 * size and "band" not in each.direction)
            )
        ]
        weights = [
            (8 if "nearest" in each.direction else 4 if each.step == "0" else 1)
            * (3 if each.step.strip("0.") == "1" else 1)
            for each in suitable
        ]
        if how < 0.7:
            operation = r.choices(suitable, weights)[0]
            needed = len(operation.step.partition(".")[2])
            decimals = r.choice([needed] * 5 + [0, 0, 2, r.randint(0, 8)])
        else:  # Only the format changes, or rarely the sign.
            operation = numbers.Operation("unsigned" if how > 0.98 else "exactly")
            decimals = r.choice([0, 0, None, None, 2, r.randint(1, 8)])
        width = r.randint(2, 10) if r.random() < (0.04 if how < 0.7 else 0.45) else 1
        grouping = "," if width == 1 and r.random() < 0.15 else ""

        def written(operation: numbers.Operation) -> Program:
            def run(row: Sequence[str]) -> str:
                if not row[part]:
                    return ""
                number = numbers.read(row[part])
                places = number.decimals if decimals is None else decimals
                return numbers.write(
                    numbers.apply(operation, number.units), places, width, grouping
                )

            return run

        if 0.12 < how < 0.24:
            ends = [
                each
                for each in numbers.LEARNED_OPERATIONS
                if "band" in each.direction and float(each.step) <= 2 * size
            ]
            end = r.choice(ends)
            between = _constant(r.choice(["-", "-", " - ", " to "]))
            return _in_turn([written(end._replace(direction="down to")), between, written(end)])
        return written(operation)

    def moment(self) -> Program:
        r, part = self.r, self._part("date", "time", "moment")
        name = self.parts[part].name
        day_first = r.random() < 0.4  # If the column has the other order, the caller draws again.

        def written(name: str, rounding: dates.Rounding = dates.ROUNDINGS[0]) -> Program:
            def run(row: Sequence[str]) -> str:
                found = moments.pattern(moments.USUAL).findall(row[part])
                moment = moments.read(found[0], day_first)
                if not (text := moment and dates.write(moment, dates.FIELDS.index(name), rounding)):
                    raise LookupError
                return self.case(text)

            return run

        steps = []
        if name == "date" or (name == "moment" and r.random() < 0.65):
            template = r.choice(_DAYS)
            if r.random() < 0.35:
                chosen = r.sample(dates.FIELDS[: dates.FIRST_CLOCK_FIELD], r.randint(1, 3))
                template = r.choice([" ", " ", "-", "/", ", ", "."]).join(
                    f"<{each}>" for each in chosen
                )
            texts = re.split("[<>]", template)
            steps = [written(text) if n % 2 else _constant(text) for n, text in enumerate(texts)]
            if name == "date" or r.random() < 0.55:
                return _in_turn(steps)
            steps.append(_constant(r.choice([" ", " ", ", ", " at "])))
        clock, how = dates.FIELDS[dates.FIRST_CLOCK_FIELD :], r.random()
        bands = [each for each in dates.ROUNDINGS if each.place == "start"]
        band = r.choices(
            bands,
            [3 if each.minutes in (15, 30, 60, 120) and not each.offset else 1 for each in bands],
        )[0]
        suits = [
            each
            for each in clock
            if "mm" in each or (each[0] in "Hh" and not (band.minutes % 60 or band.offset % 60))
        ]
        form = r.choice(suits + ["m"] * (band.minutes < 60))
        if how < 0.08:
            steps += [
                written(r.choice(clock[:4])),
                _constant(r.choice(["h ", ".", "", "h"])),
                written("mm"),
            ]
        elif how < 0.35:
            steps.append(written(r.choice(clock)))
        elif how < 0.55:
            steps.append(
                written(
                    form, band._replace(place=r.choice(["start", "start", "nearer end", "end"]))
                )
            )
        else:
            end = band._replace(place="last second" if "m" in form and r.random() < 0.35 else "end")
            between = _constant(r.choice(["-", "-", "-", " - ", " to ", " and "]))
            steps += [written(form, band), between, written(form, end)]
        return _in_turn(steps)
