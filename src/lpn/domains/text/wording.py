"""What a slot does with a number or a date, in plain words."""

from lpn.domains.text import choices, dates, languages, moments, numbers
from lpn.domains.text.program import Program, Slot

_SPACES = {" ": "spaces", "\u00a0": "no-break spaces", "\u202f": "narrow spaces"}


def describe(program: Program, slot: Slot, source: str, example: str) -> str:
    """For a `slot` that reads a number or a date, which the words of `source` point out.

    The `example` is one that it has read. How to read it is said only if that makes a difference.
    """
    if slot.choices.mode == choices.DATE:
        words = [*_date_written(program, slot, source), *_date_read(program, slot, example)]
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
    words = [f"read as {style.digits}" if style.digits == moments.UNIX_TIME else ""]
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
