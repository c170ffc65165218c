import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from derive.data.reader import as_table
from derive.errors import InputError


@pytest.mark.parametrize(
    "cells",
    [
        [1, None, 0],
        (1.0, float("nan"), 0.0),
        [True, None, False],
        [Decimal(1), pd.NA, np.int8(0)],
        ["1", "", "0.0"],
        {"a": 1, "b": None, "c": 0}.values(),
        [1, "n/a", "0"],
        np.ma.masked_equal([1, 7, 0], 7),
        np.array([[1], [np.nan], [0]], np.float32),
        pd.array([1, None, 0], "Int64"),
        pd.array([1, None, 0], "Float64"),
        pd.array([True, None, False], "boolean"),
        pd.array([1, None, 0], "int64[pyarrow]"),
        pd.array(["1", None, "0"], "string"),
        pd.Categorical([1, None, 0]),
    ],
    ids=repr,
)
def test_numbers_of_any_type(cells):
    np.testing.assert_equal(as_table({"v": cells}).numbers("v"), [1, np.nan, 0])
    if np.ndim(cells) == 1:
        np.testing.assert_equal(as_table(pd.DataFrame({"v": cells})).numbers("v"), [1, np.nan, 0])


def test_float64_is_not_copied():
    frame = pd.DataFrame({"x": np.arange(5.0), "name": [*"abcde"]})
    x = np.arange(5.0)
    assert np.shares_memory(as_table(frame).numbers("x"), frame["x"].to_numpy())
    assert as_table({"x": x}).numbers("x") is x


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_text(dtype):
    table = as_table(pd.DataFrame({"v": pd.Series(["a", None, "b"], dtype=dtype)}))
    np.testing.assert_equal(table.numbers("v", "b"), [0, np.nan, 1])
    with pytest.raises(InputError, match="Row 1 of “v” holds “a”"):
        table.numbers("v")


@pytest.mark.parametrize("cells", [["1,234", "2,345"], ["01/02/2024", "01/03/2024"]])
def test_text_that_reads_two_ways_stays_text(cells):
    assert as_table({"v": cells}).columns["v"].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_datetime(["2024-01-01", None, "2024-02-01"]),
        pd.to_datetime(["2024-01-01 01:00", None, "2024-02-01 01:00"]).tz_localize("Europe/Paris"),
        pd.PeriodIndex(["2024-01", None, "2024-02"], freq="M"),
        np.array(["2024-01", "NaT", "2024-02"], "M8[M]"),
        [datetime.date(2024, 1, 1), None, pd.Timestamp("2024-02-01")],
        ["2024-01-01", None, "1 Feb 2024"],
    ],
)
def test_dates(cells):
    table = as_table({"t": cells})
    np.testing.assert_equal(table.numbers("t"), [0, np.nan, 31])
    assert "days since 2024-01-01" in str(table.describe("t"))


@pytest.mark.parametrize(
    "new", ["2024-01-11", datetime.date(2024, 1, 11), np.datetime64("2024-01-11"), 10]
)
def test_new_dates_count_from_the_fitted_origin(new):
    fitted = as_table({"t": pd.date_range("2024-01-01", periods=5)}).take([3, 4])
    assert as_table({"t": [new]}).like(fitted).numbers("t").tolist() == [10]


def test_a_date_is_refused_where_numbers_were_fitted():
    with pytest.raises(InputError, match="same form"):
        as_table({"t": ["2024-01-11"]}).like(as_table({"t": [1, 2]})).numbers("t")


def test_headers_become_distinct_text():
    frame = pd.DataFrame([[1, 2, 3, 4, 5]], columns=[0, "x", "x", "x_2", ("a", "b")])
    table = as_table(frame)
    assert table.headers == ("0", "x", "x_3", "x_2", "a b")
    assert [table.numbers(header)[0] for header in table.headers] == [1, 2, 3, 4, 5]


def test_a_named_index_is_a_column():
    frame = pd.DataFrame({"year": [2001, 2002], "y": [1, 2]}).set_index("year")
    assert as_table(frame).numbers("year").tolist() == [2001, 2002]
    assert as_table(frame["y"]).headers == ("year", "y")


def test_single_values_repeat_and_iterators_are_read():
    table = as_table({"x": (k for k in range(3)), "z": 7, "side": "north"})
    assert table.numbers("z").tolist() == [7, 7, 7]
    assert pickle.loads(pickle.dumps(table)).numbers("side", "north").tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"x": [1, 2, 3], "y": [1, 2]}, "3 values, but not “y”"),
        ({"x": [[1, 2], [3, 4]]}, "one real number"),
        ({"x": [[1, 2], [3]]}, "one real number"),
        ({"x": pd.Series([1, 2]), "y": pd.Series([5, 3], [1, 0])}, "label their rows differently"),
        ({"x": {"a": 1, "b": 2}, "y": {"b": 5, "a": 3}}, "label their rows differently"),
        ({"x": [1j, 2]}, "one real number"),
        ({"y": [1]}, "no column “x”: choose among “y”"),
        ([[1, 2]], "Give the data as"),
        (None, "Give the data as"),
    ],
)
def test_refusals(data, cause):
    with pytest.raises(InputError, match=cause):
        as_table(data).numbers("x")
