"""Numbers are read whole and rightly, however a locale writes them."""

from decimal import Decimal

import pytest
from babel import localedata
from babel.numbers import format_currency, format_decimal, format_scientific, get_decimal_symbol
from hypothesis import given, settings
from hypothesis import strategies as st

from lpn.domains.text import amounts, numbers

seeded = settings(max_examples=150, deadline=None, derandomize=True)
values = st.decimals(-(10**12), 10**12, places=2).filter(bool)
# Toki Pona groups digits in twos, and so cannot be told from a list.
locales = st.sampled_from(sorted(set(localedata.locale_identifiers()) - {"tok", "tok_001"}))


def value_of(cell, mark="."):
    amount = amounts.only(cell, amounts.Notation("," if mark == "," else "."))
    return amount and Decimal(numbers.write(amount.number.units, 0, 1, ""))


@seeded
@given(values, locales, st.sampled_from([format_decimal, format_scientific]))
def test_babels_numbers_are_read_back(value, locale, written):
    cell = written(value, locale=locale, decimal_quantization=False)
    assert value_of(cell, get_decimal_symbol(locale)) == value


@seeded
@given(
    values,
    locales,
    st.sampled_from(["USD", "EUR", "CHF", "INR", "SEK", "BRL", "PLN", "AED"]),
    st.sampled_from(["standard", "accounting"]),
)
def test_babels_amounts_of_money_are_read_back(value, locale, currency, kind):
    cell = format_currency(value, currency, locale=locale, format_type=kind)
    assert value_of(cell, get_decimal_symbol(locale)) == value


@seeded
@given(values, st.sampled_from(["en", "de", "fr", "ru", "en_IN", "en_ZA", "pt_BR"]))
def test_numbers_are_written_and_found_again_as_babel_writes_them(value, locale):
    expected, units = format_decimal(value, locale=locale), numbers.Number.of(value).units
    assert expected in [numbers.write(units, 0, 1, ",", m) for m in numbers.marks_in(expected)]
    found = numbers.written_in(expected.replace("\u2212", "-"))
    assert units in [numbers.read(usual).units for *_, usual in found]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (".5", "0.5"),
        ("-.75", "-0.75"),
        ("-$5.50", "-5.5"),
        ("($300.00)", "-300"),
        ("3.456-", "-3.456"),
        ("\u22123.456", "-3.456"),
        ("1.23457E+11", "123457000000"),
        ("1e6", "1000000"),
        (str(1e16), "10000000000000000"),
        (str(5e-5), "0.00005"),
        ("1 234.5", "1234.5"),
        ("1.234,20", "1234.2"),
        ("12,34,567.5", "1234567.5"),
        ("Rs.50", "50"),
        ("5,-", "5"),
        ("Tea - $5", "5"),
        ("ID-12", "12"),
        ("python-3.11", "3.11"),
        ("Titanic (1997)", "1997"),
        ("5-star", "5"),
    ],
)
def test_a_number_is_read_with_all_that_belongs_to_it_and_no_more(cell, value):
    assert value_of(cell) == Decimal(value)


@pytest.mark.parametrize(
    ("cell", "texts"),
    [
        ("$5-$10", ["5", "10"]),
        ("2024-03-05", ["2024", "03", "05"]),
        ("(425) 555-0100", ["425", "555", "0100"]),
        ("paid -$1,200.50 on 3 May", ["-1,200.50", "3"]),
    ],
)
def test_what_stands_between_numbers_is_no_sign(cell, texts):
    assert [each.text for each in amounts.find(cell, amounts.Notation())] == texts
