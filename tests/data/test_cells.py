"""Numbers, missing values, categories and times, as people write them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.data.axes import default_axes
from derive.data.files import grid
from derive.data.options import AmbiguousError
from derive.data.reader import read_table
from derive.errors import InputError


def table_of(*cells, **options):
    lines = [f"{row}\t{cell}" for row, cell in enumerate(cells, 10)]
    return read_table("\n".join(["n\tv", *lines]).encode(), **options)


def column_of(*cells, **options):
    return table_of(*cells, **options).columns["v"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("−1.5", -1.5), ("+.5", 0.5), ("5.", 5), (",5", 0.5), ("007", 7), ("1.5-", -1.5)],
        *[("1,234,567", 1234567), ("1.234.567", 1234567), ("1 234", 1234), ("1’234.5", 1234.5)],
        *[
            ("1,31,500.5", 131500.5),
            ("0,123", 0.123),
            ("1234,567", 1234.567),
            ("3.141 592", 3.141592),
        ],
        *[("($1,234.50)", -1234.5), ("$(12.50)", -12.5), ("-$5", -5), ("$-5", -5), ("12,- €", 12)],
        *[("R$ 5,5", 5.5), ("12.3%", 0.123), ("7 %", 0.07), ("-0,7%", -0.007), ("9.81 m/s²", 9.81)],
        *[("1,234E+03", 1234), ("1.5×10^3", 1500), ("2 x 10⁻³", 0.002), ("1e−2", 0.01)],
        *[(" $ -   ", 0), ("-   €", 0), ("－１２．５", -12.5)],
        *[("inf", np.inf), ("-Infinity", -np.inf), ("\u200b12\u00a0", 12), ("5e-324", 5e-324)],
    ],
)
def test_spellings_of_a_number(cell, value):
    assert column_of(cell, cell).tolist() == [value, value]


@pytest.mark.parametrize(
    "cell",
    [
        "<5",
        "1/2",
        "1-2",
        "1,2,3",
        "12 34",
        "1.2.3.4",
        "5k",
        "3A",
        "10³",
        "0x1F",
        "--5",
        "(5",
        "2x11^3",
    ],
)
def test_text_is_not_forced_into_a_number(cell):
    table = table_of("1", cell, "3")
    assert table.numbers("n").tolist() == [10, 11, 12]
    with pytest.raises(InputError, match="Row 3 of “v”"):
        table.numbers("v")


@pytest.mark.parametrize(
    "cells", [("1 kg", "500 g", "2 kg"), ("5%", "7", "9%"), ("$1", "€2", "$3")]
)
def test_mixed_units_name_the_odd_cell(cells):
    with pytest.raises(InputError, match=f"Row 3 of “v” holds “{cells[1]}”"):
        table_of(*cells).numbers("v")


def test_neighbours_settle_a_doubtful_mark():
    assert column_of("1,234", "2.5").tolist() == [1234, 2.5]
    assert column_of("1,234", "2,5").tolist() == [1.234, 2.5]
    assert column_of("1.234", "0.125").tolist() == [1.234, 0.125]
    assert read_table(b"x;y\n1,5;131.500\n2;160.250\n").numbers("y").tolist() == [131500, 160250]
    assert read_table(b"x,y\n1,1.234\n2,2.345\n").numbers("y").tolist() == [1.234, 2.345]
    with pytest.raises(AmbiguousError):
        column_of("1,234", "2,5", "3.5")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=30))
def test_numbers_are_correctly_rounded(values):
    cells = [f"{value:.25e}" for value in values]
    assert column_of(*cells, totals=False).tolist() == values
    assert column_of(*(f"{c.replace('.', ',')} €" for c in cells), totals=False).tolist() == values


@pytest.mark.parametrize("marks", [",.", ".,"])
def test_long_files_read_like_short_ones(marks, monkeypatch):
    rng = np.random.default_rng(0)
    cells = [
        repr(value)
        for value in (rng.normal(size=900) * 10.0 ** rng.integers(-30, 30, 900)).tolist()
    ]
    expected = np.array([float(cell) for cell in cells])
    for row, cell in {300: "", 420: "n/a", 421: "nan", 610: "NaN"}.items():
        cells[row], expected[row] = cell, np.nan
    cells[750], expected[750] = "1,234.5", 1234.5
    cells = [cell.translate(str.maketrans(",.", marks)) for cell in cells]
    monkeypatch.setattr(grid, "BLOCK", 64)
    np.testing.assert_equal(column_of(*cells), expected)


@pytest.mark.parametrize(
    "cell",
    [
        "",
        " ",
        "NA",
        "N/A",
        "n.a.",
        "NaN",
        "null",
        "None",
        "-",
        "—",
        "--",
        "---",
        "?",
        ".",
        "#N/A",
        "#DIV/0!",
        "#VALEUR!",
        "n.d.",
        "<NA>",
        "\\N",
        "missing",
    ],
)
def test_spellings_of_a_missing_value(cell):
    np.testing.assert_equal(
        column_of(cell, "1.5", cell, "2", cell), [np.nan, 1.5, np.nan, 2, np.nan]
    )


def test_a_likely_code_is_pointed_out_and_can_be_declared():
    cells = ("12.5", "-999", "14", "−999.0", "broken")
    assert "holds -999" in str(table_of(*cells[:4]).notes[0])
    table = table_of(*cells, "3", missing=[-999, "Broken"])
    np.testing.assert_equal(table.numbers("v"), [12.5, np.nan, 14, np.nan, np.nan, 3])
    assert not table_of("120", "999", "640").notes


def test_short_utf_8_that_is_rich_in_signs():
    assert column_of("−1", "2 €").tolist() == [-1, 2]


def test_a_year_that_may_come_first_is_not_taken_for_a_day():
    with pytest.raises(InputError, match="24-01-05"):
        table_of("24-01-05", "24-01-06").numbers("v")


def test_huge_numbers_raise_no_warning():
    assert column_of(*["1e308"] * 5, "-999").tolist() == [1e308] * 5 + [-999]


def test_categories():
    table = table_of("north", " south ", "", "NA", "N/A", "north")
    np.testing.assert_equal(table.numbers("v", "north"), [1, 0, np.nan, 0, np.nan, 1])
    assert table.categories("v") == ("north", "south", "NA")
    assert table.numbers("n", "11").tolist() == [0, 1, 0, 0, 0, 0]
    assert table.take([1]).numbers("v", "north").tolist() == [0]
    with pytest.raises(InputError, match="No row of “v” holds “nroth”: choose among “north”"):
        table.numbers("v", "nroth")


def test_a_category_is_one_however_it_is_typed():
    table = table_of("été chaud", "ÉTÉ  CHAUD.", "e\u0301te\u0301 chaud\0", "Aa", "AA")
    assert table.numbers("v", "Été chaud").tolist() == [1, 1, 1, 0, 0]
    assert table.numbers("v", "Aa").tolist() == [0, 0, 0, 1, 0]


def test_much_distinct_text_is_sorted_like_a_little():
    names = ["".join(chr(97 + int(d)) for d in f"{k:04}") for k in range(700)]
    cells = column_of(*names, "N/A", "")
    assert cells.tolist() == [*names, None, None]


def test_truth_values_are_ones_and_zeros():
    table = table_of("TRUE", "False", "")
    np.testing.assert_equal(table.numbers("v"), [1, 0, np.nan])
    np.testing.assert_equal(table.numbers("v", "false"), [0, 1, np.nan])


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        *[(cell, "2024-03-25") for cell in ("2024-03-25", "2024/3/25", "25/03/2024", "3/25/24")],
        *[(cell, "2024-03-25") for cell in ("25.03.2024", "25-Mar-24", "March 25, 2024")],
        *[(cell, "2024-03-25") for cell in ("25 mars 2024", "25. März 2024", "Mon, 25th Mar 2024")],
        *[(cell, "2024-03-01") for cell in ("2024-03", "03/2024", "Mar 2024")],
        *[
            ("2024-03-25T14:05:06.25", "2024-03-25T14:05:06.25"),
            ("3/25/2024 12:05 AM", "2024-03-25T00:05"),
        ],
        *[
            ("2024-03-25 14:05:00+02:00", "2024-03-25T12:05"),
            ("2024-03-25T14:05Z", "2024-03-25T14:05"),
        ],
    ],
)
def test_spellings_of_a_date(cell, time):
    assert (column_of(cell, cell) == np.datetime64(time)).all()


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("14:05", 50700),
        ("2:05:06 pm", 50706),
        ("14h05", 50700),
        ("26:00:00", 93600),
        ("01:23.5", 83.5),
    ],
)
def test_spellings_of_a_clock_time(cell, seconds):
    assert (column_of(cell, cell) / np.timedelta64(1, "s")).tolist() == [seconds, seconds]


def test_day_or_month_first():
    cells = ("01/02/2024", "01/03/2024")
    with pytest.raises(AmbiguousError, match="01/02/2024") as raised:
        table_of(*cells).take([1]).numbers("v")
    assert raised.value.option == "day_first"
    assert [choice.value for choice in raised.value.choices] == [True, False]
    assert table_of(*cells, day_first=True).numbers("v").tolist() == [0, 29]
    assert table_of(*cells, day_first=False).numbers("v").tolist() == [0, 1]
    assert table_of(*cells, "13/03/2024").numbers("v").tolist() == [0, 29, 41]


def test_dates_that_read_two_ways_do_not_stop_the_numbers():
    table = read_table(b"a,b,day\n1,3,01/02/2024\n2,5,01/03/2024\n4,9,01/04/2024")
    assert table.numbers("b").tolist() == [3, 5, 9]
    assert table.numbers("day", "01/03/2024").tolist() == [0, 1, 0]
    assert default_axes(table, {}) == {"x": "a", "y": "b"}
    assert [*table.questions] == ["day"] and "day or the month" in str(table.notes[0])


@pytest.mark.parametrize("cell", ["2024-02-30", "soon", "12:30", "17"])
def test_a_cell_that_is_no_date_is_named(cell):
    with pytest.raises(InputError, match=f"Row 3 of “v” holds “{cell}”"):
        table_of("2024-02-01", cell, "2024-03-01").numbers("v")


@pytest.mark.parametrize(
    ("cells", "numbers", "scale"),
    [
        (("2024-01-03", "2024-01-01", ""), [2, 0, np.nan], "days since 2024-01-01"),
        (("2024-01-01 08:00", "2024-01-01 14:30"), [0, 6.5], "hours since 2024-01-01 08:00"),
        (("14:00:10", "14:00:40"), [0, 30], "seconds since 14:00:10"),
        (("00:01:00", "00:10:30"), [1, 10.5], "minutes since 00:00:00"),
        (("23:50", "23:55", "00:00", "00:05"), [0, 5, 10, 15], "minutes since 23:50:00"),
        (("18:00", "06:00", "12:00"), [18, 6, 12], "hours since 00:00:00"),
    ],
)
def test_time_has_a_stated_origin_and_unit(cells, numbers, scale):
    table = table_of(*cells)
    np.testing.assert_equal(table.numbers("v"), numbers)
    assert str(table.describe("v")) == f"“v” counts {scale}."
    np.testing.assert_equal(table.take([1, 0]).take([0]).numbers("v"), numbers[1:2])


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*'0125,.;\t \n\n\r"#-:/%€ex', "NA", "Total", "2024"]), max_size=40),
    st.sampled_from([None, "row", "none", "column"]),
)
def test_any_text_is_read_or_refused(pieces, header):
    try:
        table = read_table("".join(pieces).encode(), header=header)
    except InputError as error:
        assert str(error)
    else:
        assert {len(column) for column in table.columns.values()} == {len(table)} != {0}
