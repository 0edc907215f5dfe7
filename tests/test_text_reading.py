"""What is written by hand in the text model: facts about gaps, numbers, dates and pieces."""

import decimal
import itertools
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lpn.domains.text import amounts, choices, features, languages, moments, numbers
from lpn.domains.text.casing import title
from lpn.domains.text.constants import find_constants
from lpn.domains.text.data.generator import draw_pairs
from lpn.domains.text.pieces import find_pieces, styles_in
from lpn.domains.text.program import Program, Slot

quick = settings(max_examples=60, deadline=None, derandomize=True)
rows = st.text("abZé7 ,-\0Ж", max_size=20)


def facts_of(texts):
    return features.gap_features([features.shape_of(each, ("ab",)) for each in texts], 32)


@quick
@given(rows, rows, rows)
def test_a_rows_facts_do_not_depend_on_its_neighbours(before, row, after):
    assert (facts_of([before, row, after])[1] == facts_of([row])[0]).all()


@quick
@given(rows)
def test_gaps_are_counted_within_their_cell(row):
    facts = facts_of([row])[0]
    for gap in range(len(row) + 1):
        before, after = row[:gap].rpartition("\0")[2], row[gap:].partition("\0")[0]
        numbers_begun = len(re.findall(r"\d+", before))
        assert facts[gap, 22] == min(numbers_begun, 7)
        assert facts[gap, 23] == min(len(re.findall(r"\d+", before + after)) - numbers_begun, 7)
        assert tuple(facts[gap, 30:32]) == (min(before.count(","), 7), min(after.count(","), 5))
        assert tuple(facts[gap, 34:36]) == (min(len(before), 23), min(len(after), 11))
        assert facts[gap, 38] == min(row[:gap].count("\0"), 11)


def test_every_script_looks_alike():
    assert features.symbols_of("Ada, 12 $") == features.symbols_of("Ωμέ, ١٢\xa0€")


ROUNDINGS = {
    "to the nearest": decimal.ROUND_HALF_UP,
    "down to": decimal.ROUND_FLOOR,
    "up to": decimal.ROUND_CEILING,
    "towards zero to": decimal.ROUND_DOWN,
    "away from zero to": decimal.ROUND_UP,
}


@quick
@given(st.decimals(-(10**6), 10**6, places=3))
def test_numbers_are_rounded_as_decimal_rounds_them(value):
    for operation in (each for each in numbers.OPERATIONS if each.direction in ROUNDINGS):
        step, scaled = decimal.Decimal(operation.step), value.scaleb(operation.power)
        expected = (scaled / step).to_integral_value(ROUNDINGS[operation.direction]) * step
        units = numbers.apply(operation, numbers.read(f"{value:f}").units)
        assert numbers.write(units, 4, 1, ",") == f"{expected + 0:,.4f}"


@pytest.mark.parametrize(
    "titled",
    [
        "King's Cross",
        "3rd Avenue",
        "O'Brien-Lee",
        "I'll Go",
        "The 1990s",
        "Noe\u0308l",
        "Élan Ωμέγα",
    ],
)
def test_title_case_begins_only_words_with_a_capital(titled):
    assert title(titled.lower()) == title(titled.upper()) == titled


@quick
@given(st.text("aßİﬁé", min_size=1, max_size=5), st.sampled_from([str.upper, str.lower]))
def test_a_letter_that_changes_its_length_shifts_nothing(word, case):
    row, output = f"x{word}y 12 {word}z", f"{case(f'{word}z')}/12/{case(f'x{word}y')}"
    found = {
        (output[each.start : each.end], row[places(each.starts)[0] : places(each.stops)[-1]])
        for each in find_pieces(row, output, [""])
    }
    assert found >= {(case(each), each) for each in row.split()}


def test_a_word_of_one_output_is_no_constant():
    examples = [("Ann Lee", "Dr. Lee"), ("Bob Ray", "Dr. Ray"), ("Cy Smith", "Dr. Smiht")]
    texts = [each.text for each in find_constants(examples)]
    assert texts[:2] == ["", "Dr. "]
    assert not [each for each in texts if "Smi" in each]


def conventions(mode, row, output):
    """All that a lattice allows for, in the order of a Program's fields."""
    if mode == choices.NUMBER:
        usual = [1900], [False], [moments.USUAL], [languages.IN_ENGLISH]
        return itertools.product(amounts.NOTATIONS, *usual, numbers.marks_in(output))
    ways = (1900, 2000), (False, True), styles_in(row), languages.names_in(output)
    return itertools.product(amounts.NOTATIONS[:1], *ways)


def places(bits):
    return [n for n in range(bits.bit_length()) if bits >> n & 1]


@pytest.mark.ci
@pytest.mark.parametrize("seed", range(4))
def test_every_option_of_every_piece_writes_its_part_of_the_output(seed):
    r, modes = random.Random(seed), set()
    for _ in range(40):
        pairs = draw_pairs(r, 3, 32)
        constants, (row, output) = [each.text for each in find_constants(pairs)], pairs[0]
        for piece in find_pieces(row, output, constants):
            allowed = (
                places(piece.options >> offset & (1 << count) - 1) or range(count)
                for offset, count in zip(choices.OFFSETS, choices.COUNTS, strict=True)
            )
            for chosen in itertools.islice(
                iter(lambda a=list(allowed): choices.Choices(*map(r.choice, a)), None), 3
            ):
                modes.add(chosen.mode)
                if chosen.mode in (choices.NUMBER, choices.DATE):
                    pointers = (((r.choice(places(piece.pointers)),) * 2,),)
                    written = {
                        Program((Slot(0, "", chosen),), *convention).run(row, pointers).text
                        for convention in conventions(chosen.mode, row, output)
                    }
                else:
                    case = list(choices.CASES.values())[chosen.case]
                    spans = zip(places(piece.starts), places(piece.stops), strict=True)
                    separator = constants[chosen.separator] if chosen.mode == choices.REPEAT else ""
                    written = {separator.join(case(row[low:high]) for low, high in spans)}
                assert output[piece.start : piece.end] in written, (row, output, chosen)
    assert modes == set(choices.MODES) - {choices.NOTHING}
