from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from workbench.text.compare import same_value
from workbench.text.differences import differences
from workbench.text.occurrences import Searchable

SAME = [
    ("Acme  Trading", "ACME TRADING"),
    ("Straße 5", "STRASSE 5"),
    ("ＡＢＣ１２３", "abc123"),  # noqa: RUF001
    ("ｶﾞｽ", "ガス"),
    ("oﬃce", "office"),
    ("12.5", "12,50 €"),
    ("12", "$12.00"),
    ("1234.50", "1.234,50"),
    ("1234.50", "1 234,50 EUR"),
    ("1234.50", "CHF 1'234.50"),
    ("123456.00", "1,23,456.00"),
    ("12000", "Rp 12.000"),
    ("1200", "1,200円"),
    ("9.00", "RM9.00"),
    ("0.5", ".50"),
    ("-12.00", "(12.00)"),
    ("-12.00", "$(12.00)"),
    ("-12.00", "12.00-"),
    ("-$12.00", "$−12.00"),
    ("-500", "▲500"),
    ("+12", "12"),
    ("12", "12,- €"),
    ("Total: 1,200.00", "TOTAL 1200,00"),
    ("(212) 555-0147", "2125550147"),
    ("DE89 3704 0044 0532", "DE89370400440532"),
    ("INV-0042", "inv 0042"),
    ("Rounding -0.02", "ROUNDING - 0.02"),
    ("2 x 4.50", "2×4.50"),
    ("2024-03-14", "March 14th, 2024"),
    ("2024-03-14", "14. März 2024"),
    ("2024-03-14", "14-Mar-24"),
    ("2024-03-14", "14 de marzo de 2024"),
    ("2024-03-14", "2024年3月14日"),
    ("2024-03-14", "令和6年3月14日"),
    ("14/03/2024", "3/14/24"),
    ("01/02/2024", "1-2-24"),
    ("2024-02-01", "01/02/2024"),
    ("2024-01-02", "01/02/2024"),
    ("Москва 12", "Москва 12".upper()),
    ("-", "–"),
]
DIFFERENT = [
    *(
        ("12.00", other)
        for other in ("112.00", "-12.00", "(12.00)", "12.00-", "1200", "12.001", "12 00", "12.00%")
    ),
    ("112.00", "1 12.00"),
    ("12", "1 2"),
    ("12", "12.000"),
    ("125", "0.125"),
    ("50", ".50"),
    ("0042", "42"),
    ("12", "1/2"),
    ("122", "12²"),
    ("12:30", "1230"),
    ("12 USD", "12 EUR"),
    ("<5", ">5"),
    ("Tax 1.50", "Tax 150"),
    ("Tax 1.50", "Tax -1.50"),
    ("Tax 1.50", "Tax (1.50)"),
    ("Tax 1.50", "Tax-1.50"),
    ("Tax 1.50", "Tax: -$1.50"),
    ("Python 3.1", "Python 3.10"),
    ("1.2.10", "1.21.0"),
    ("01/02/2024", "02/01/2024"),
    ("2024-01-02", "01.02.2024"),
    ("Due 2024-1-12", "Due 2024-11-2"),
    ("2024-03-14", "14 May 2024"),
    ("Johnson", "Johnsen"),
    ("Müller", "Muller"),
    ("INV-O01", "INV-001"),
    ("A+", "A-"),
    ("バス", "パス"),
    ("서울 12", "부산 12"),
    ("12345678901234567890123456789012", "12345678901234567890123456789013"),
    ("", "-"),
]
cents = st.integers(-(10**10), 10**10).map(lambda number: Decimal(number) / 100)
locales = st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "sv_SE", "pt_BR"])
anything = st.text("0123456789 .,-/()$€%:'aAßé年\n\t²", max_size=12) | st.text(max_size=8)


@pytest.mark.parametrize(("a", "b"), SAME)
def test_spellings_of_one_value(a, b):
    assert same_value(a, b)
    assert same_value(b, a)
    assert len(Searchable(f"see\t{b}\there").find(a)) == 1


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_different_values(a, b):
    assert not same_value(a, b)
    assert not same_value(b, a)


@given(cents, cents, locales)
def test_amounts_are_the_same_only_when_equal(a, b, locale):
    printed = format_decimal(a, "#,##0.00", locale=locale)
    assert same_value(str(a), printed)
    assert same_value(f"{b:.2f}", printed) == (a == b)
    assert not same_value(f"{a * 10 + 1:.2f}", printed) or a * 10 + 1 == a


@given(
    st.dates().filter(lambda day: day.year > 1000),
    st.sampled_from(["en_US", "en_GB", "de", "fr", "it", "ja"]),
)
def test_dates_as_each_country_writes_them(day, locale):
    for width in ("medium", "long"):
        printed = format_date(day, width, locale=locale)
        assert same_value(day.isoformat(), printed)
        assert not same_value(day.replace(day=day.day % 28 + 1).isoformat(), printed)


@given(st.sampled_from([pair for pair in SAME if any(map(str.isdigit, pair[0]))]), st.data())
def test_a_changed_digit_is_never_found(pair, data):
    value, printed = pair
    at = data.draw(st.sampled_from([at for at, character in enumerate(value) if character.isdigit()]))
    digit = data.draw(st.integers(0, 9).filter(lambda digit: digit != int(value[at])))
    changed = f"{value[:at]}{digit}{value[at + 1 :]}"
    assert not same_value(changed, printed)
    assert not Searchable(printed).find(changed)


@given(anything, anything)
def test_laws_for_any_strings(a, b):
    assert same_value(a, a)
    assert same_value(a, b) == same_value(b, a)
    in_a, in_b = differences(a, b)
    assert bool(in_a or in_b) != same_value(a, b)
    assert all(0 <= start < end <= len(a) for start, end in in_a)
    assert all(0 <= each.start < each.end <= len(b) for each in Searchable(b).find(a))


@pytest.mark.parametrize(
    ("claimed", "found", "in_claimed", "in_found"),
    [
        ("1284.50", "$1,234.50", ["8"], ["3"]),
        ("12.00", "112.00", [], ["1"]),
        ("1200", "12.00", [], ["."]),
        ("12.00", "(12.00)", [], ["(", ")"]),
        ("12.5", "13,50 €", ["2"], ["3"]),
        ("acme ltd", "ACNE  LTD.", ["m"], ["N"]),
        ("2024-03-15", "14 March 2024", ["15"], ["14"]),
    ],
)
def test_only_real_differences_are_marked(claimed, found, in_claimed, in_found):
    ours, theirs = differences(claimed, found)
    assert [claimed[slice(*span)] for span in ours] == in_claimed
    assert [found[slice(*span)] for span in theirs] == in_found


@pytest.mark.parametrize(
    ("value", "line"),
    [
        ("12.00", "Total 112.00"),
        ("12.00", "Total 1,012.00"),
        ("12.00", "Total -$12.00"),
        ("12.00", "Total ($12.00)"),
        ("12.00", "Total:-12.00"),
        ("12.00", "Total-12.00"),
        ("12", "Total 12.50"),
        ("50", "Total 12.50"),
        ("42", "No. 0042"),
        ("200", "1 200,00"),
        ("200,00", "1 200,00"),
        ("2024", "INV-2024-001"),
        ("4711", "A4711"),
        ("12", "12万円"),
        ("Smith", "Smithson"),
        ("INV-004", "INV-0042"),
        ("Tax 1.5", "Tax 1.55"),
        ("1.50 Tax", "(1.50) Tax"),
        ("Tax 1.50", "Tax 1.50-"),
        ("12.00 USD", "12.00 EUR"),
        ("1/2/2024", "11/2/2024"),
    ],
)
def test_a_part_of_something_else_does_not_stand_alone(value, line):
    assert all(each.attached or each.doubt for each in Searchable(line).find(value))


@pytest.mark.parametrize(
    ("value", "line", "span"),
    [
        ("12.00", "2 x 12.00SR", "12.00"),
        ("12.00", "Total.....12.00", "12.00"),
        ("12.00", "Total-----12.00", "12.00"),
        ("$12.00", "Total: $12.00.", "$12.00"),
        ("123", "No.123", "123"),
        ("10", "10kg", "10"),
        ("200.00", "1\t200.00", "200.00"),
        ("2024-03-14", "Date:14/03/2024 10:15", "14/03/2024"),
        ("山田", "担当山田様", "山田"),
        ("1200", "합계 1,200원", "1,200"),
    ],
)
def test_a_value_that_is_part_of_a_line(value, line, span):
    (found,) = Searchable(line).find(value)
    assert (line[found.start : found.end], found.attached, found.doubt) == (span, (), "")
