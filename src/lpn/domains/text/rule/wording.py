"""Steps in plain words."""

import json
from collections.abc import Sequence
from itertools import starmap

from lpn.domains.text import choices, dates, languages, moments, numbers
from lpn.domains.text.program import Program, Slot
from lpn.domains.text.rule.conversions import Conversion, DateConversion
from lpn.domains.text.rule.places import (
    BETWEEN,
    FIRST_CHARACTER,
    LIKE,
    TEXT,
    WHOLE,
    Cut,
    Place,
    Token,
)
from lpn.domains.text.rule.steps import Constant, Convert, Copy, Lookup, Step, Steps, written

_PAIRS_SHOWN = 5
_SIDES = {"after": "after", "from": "from", "before": "up to", "through": "through"}
_SPACES = {" ": "spaces", "\u00a0": "no-break spaces", "\u202f": "narrow spaces"}


def describe(steps: Steps, columns: Sequence[str], rows: Sequence[str]) -> list[str]:
    """A line for each step, which reads those `columns`, as of the examples' `rows`."""
    return [
        _step(each, columns, rows) + _condition(steps, n, columns, rows)
        for n, each in enumerate(steps)
    ]


def explain(steps: Steps, columns: Sequence[str], row: str) -> list[str]:
    """A line for each step, after what it writes in that `row`."""
    texts = [quoted(written(step, row).text) for step in steps]
    words = describe(steps, columns, [row])
    return [
        f"{text:{max(map(len, texts))}}  {'a constant' if each == text else each}"
        for text, each in zip(texts, words, strict=True)
    ]


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _step(step: Step, columns: Sequence[str], rows: Sequence[str]) -> str:
    place = _place(step.place, columns) if step.place else ""
    match step:
        case Constant(text):
            return quoted(text)
        case Copy(_, case, drops_accents, separator, width, replacements):
            words = [place, _joining(step.place, separator), case and f"in {case}"]
            words += ["without accents" * drops_accents, *starmap(_replacing, replacements)]
            words.append(f"padded with zeros to {width}" if width else "")
            return ", ".join(filter(None, words))
        case Convert(_, conversion, index):
            noun = "date or time" if isinstance(conversion, DateConversion) else "number"
            read = [row[low:high] for row in rows for low, high in written(step, row).spans]
            is_cut_out = [(c.keeps, c.token.kind) for c in step.place.cuts[-1:]] == [("only", noun)]
            source = (
                f"the value of {place}"
                if is_cut_out
                else f"the {_ordinal(index)} {noun} in {place}"
            )
            return _conversion(conversion, source, read[0] if read else "")
        case Lookup(_, pairs):
            shown = [f"{quoted(value)} for {quoted(key)}" for key, value in pairs[:_PAIRS_SHOWN]]
            more = f", and {len(pairs) - _PAIRS_SHOWN:,} more" * (len(pairs) > _PAIRS_SHOWN)
            return f"what {place} stands for: {', '.join(shown)}{more}"


def _condition(steps: Steps, number: int, columns: Sequence[str], rows: Sequence[str]) -> str:
    step = steps[number]
    if not isinstance(step, Constant):
        test, word = step.place.test, "unless" if step.place.unless else "if"
        return f", {word} {_test(test, columns)}" if test else ""
    if not step.needs:
        return ""
    word = "unless" if step.unless else "if"
    for name, near in (("next", number + 1), ("previous", number - 1)):
        if near >= 0 and step.needs in steps[near : near + 1]:
            return f", {word} the {name} part is found"
    if step.needs == Copy(step.needs.place):
        return f", {word} {_test(step.needs.place, columns)}"
    return f", {word} there is {_step(step.needs, columns, rows)}"


def _test(place: Place, columns: Sequence[str]) -> str:
    match place.cuts:
        case [first, Cut("only", token, 0)] if first == FIRST_CHARACTER and token.kind == TEXT:
            return f"{columns[place.cell]} starts with {quoted(token.text)}"
        case [Cut("only", token, 0)] if token.kind in (TEXT, WHOLE) and not place.each:
            verb = "is" if token.kind == WHOLE else "has"
            return f"{columns[place.cell]} {verb} {quoted(token.text)}"
    return f"there is {_place(place, columns)}"


def _joining(place: Place, separator: str) -> str:
    if place.each is None:
        return ""
    if place.replaces:
        return _replacing(place.each.text, separator)
    return f"joined by {quoted(separator)}" if separator else "joined"


def _replacing(old: str, new: str) -> str:
    return f"with {quoted(new)} for each {quoted(old)}" if new else f"without any {quoted(old)}"


def _place(place: Place, columns: Sequence[str]) -> str:
    words = " and ".join(columns[place.cell : place.cell + place.further_cells + 1])
    for number, cut in enumerate(place.cuts):
        words = f"{words}, and of that {_cut(cut, '')}" if number else _cut(cut, words)
    if place.each is None or place.replaces:
        return words
    each = f"each {_token(place.each)}"
    return f"{words}, and of that {each}" if place.cuts else f"{each} of {words}"


def _cut(cut: Cut, whole: str) -> str:
    """What it keeps of the `whole`, which is "" if that was just described."""
    if counted := _counted(cut):
        return f"{counted} of {whole}" if whole else counted
    token = f"the {_ordinal(cut.index)} {_token(cut.token)}"
    if cut.keeps == "only":
        return (f"{token} of {whole}" if whole else token) + " (or else all)" * cut.optional
    return f"{whole or 'the part'} {_SIDES[cut.keeps]} {token}" + " (if any)" * cut.optional


def _counted(cut: Cut) -> str:
    """Such as "the first 3 characters", if it keeps or drops so many at one end."""
    end, count = ("first", cut.index + 1) if cut.index >= 0 else ("last", -cut.index)
    keeps, drops = ("through", "after") if cut.index >= 0 else ("from", "before")
    if cut.token.kind not in ("character", "word") or cut.keeps not in (keeps, drops):
        return ""
    some = f"the {end} {count} {cut.token.kind}s" if count > 1 else f"the {end} {cut.token.kind}"
    return some if cut.keeps == keeps else f"all but {some}"


def _token(token: Token) -> str:
    if token.kind == TEXT:
        return quoted(token.text)
    if token.kind == BETWEEN:
        return f"{quoted(token.text)}-separated part"
    if token.kind == LIKE and not token.text.strip("0"):
        return f"number of {len(token.text)} digits"
    if token.kind == LIKE:
        return f"text like {quoted(token.text.replace('9', '12').replace('x', 'ab'))}"
    return f"{token.kind} {quoted(token.text)}" if token.text else token.kind


def _ordinal(index: int) -> str:
    if index in (0, -1):
        return "last" if index else "first"
    count = index + 1 if index > 0 else -index
    ending = (
        "th" if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
    )
    return f"{count}{ending}" + " last" * (index < 0)


def _conversion(conversion: Conversion, source: str, example: str) -> str:
    """Of the number or date that the words of `source` point out.

    The `example` is one that it has read. How to read it is said only if that makes a difference.
    """
    program = conversion.program
    (slot,) = program.slots
    if isinstance(conversion, DateConversion):
        words = [*_date_written(program, slot, source), *_date_read(program, slot, example)]
        words.append(conversion.case and f"in {conversion.case}")
    else:
        comma = "read with a decimal comma" if program.notation.mark == "," else ""
        words = [source, comma, *_number_written(program, slot)]
    return ", ".join(filter(None, words))


def _date_written(program: Program, slot: Slot, source: str) -> list[str]:
    field, language = dates.FIELDS[slot.choices.field], program.names.language
    if slot.choices.field >= dates.FIRST_CLOCK_FIELD:
        return [f"the time of {source}", str(dates.ROUNDINGS[slot.choices.rounding]), f"as {field}"]
    is_foreign = field in dates.NAMED_FIELDS and language != languages.ENGLISH
    return [f"the {field} of {source}", f"written in {_named(language)}" if is_foreign else ""]


def _date_read(program: Program, slot: Slot, example: str) -> list[str]:
    style, field = program.date_style, dates.FIELDS[slot.choices.field]
    words = [f"read as {style.digits}" if style.digits not in ("", moments.YEAR_FIRST) else ""]
    if slot.choices.field >= dates.FIRST_CLOCK_FIELD:
        return words
    if style.language != languages.ENGLISH:
        words.append(f"read in {_named(style.language)}")
    if style.digits == moments.YEAR_FIRST:
        words.append(f"read {style.digits}")
    elif not style.digits and not moments.has_one_order(example) and "year" not in field:
        words.append(f"read {dates.ORDERS[slot.choices.order]}")
    moment = moments.read_in_any_order(example, style)
    if moment and moment.has_short_year and field in ("year", "ISO date"):
        words.append(f"in {program.first_year} to {program.first_year + 99}")
    return words


def _number_written(program: Program, slot: Slot) -> list[str]:
    if slot.choices.mode != choices.NUMBER:
        return []
    chosen, marks = slot.choices, program.marks
    decimals, width = numbers.DECIMALS[chosen.decimals], numbers.WIDTHS[chosen.width]
    groups = "lakhs" if marks.lakhs else "thousands"
    between = _SPACES.get(marks.group, f'"{marks.group}"')
    return [
        str(numbers.OPERATIONS[chosen.operation]),
        f"with at least {decimals} decimal{'s' * (decimals > 1)}" if decimals else "",
        f"padded to {width} digits" if width > 1 else "",
        "written with a decimal comma" if marks.decimal == "," else "",
        f"in {groups} parted by {between}" if chosen.grouping else "",
        f'with "{slot.currency}" after any sign' if slot.currency else "",
    ]


def _named(language: str) -> str:
    return languages.locale(language).english_name or language
