import datetime
import io

import numpy as np
import openpyxl
import pytest

from derive.data.files import workbook
from derive.data.options import AmbiguousError
from derive.data.reader import read_table
from derive.errors import InputError

LINE = [["x", "y"], [1, 1.234], [2, 2.345]]


def saved(edit=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_the_only_sheet_with_a_table_is_read():
    table = read_table(saved(Notes=[["About this"]], Empty=[], Data=LINE))
    assert table.numbers("y").tolist() == [1.234, 2.345]
    assert "“Data”" in str(table.notes[0])


def test_several_tables_ask_for_a_sheet():
    data = saved(A=LINE, B=[["x", "y"], [5, 6], [7, 8]])
    assert workbook.sheet_names(data) == ("A", "B")
    for sheet in (None, "C"):
        with pytest.raises(AmbiguousError) as raised:
            read_table(data, sheet=sheet)
        assert [choice.value for choice in raised.value.choices] == ["A", "B"]
    assert read_table(data, sheet="B").numbers("y").tolist() == [6, 8]


def test_typed_cells():
    day = datetime.datetime(2024, 1, 2)
    rows = [
        ["day", "clock", "lap", "ok", "v", "code"],
        [day, datetime.time(9), datetime.timedelta(hours=30), True, "1,5", 12],
        [day.replace(day=5), datetime.time(15), datetime.timedelta(hours=40), False, "#N/A", "b"],
        [day.replace(day=6), datetime.time(20), datetime.timedelta(hours=45), False, 2.125, "c"],
    ]
    table = read_table(saved(A=rows))
    numbers = [table.numbers(header) for header in table.headers[:5]]
    np.testing.assert_equal(
        numbers, [[0, 3, 4], [9, 15, 20], [0, 10, 15], [1, 0, 0], [1.5, np.nan, 2.125]]
    )
    assert table.columns["code"].tolist() == ["12", "b", "c"]


def test_whole_lines_in_one_column():
    assert read_table(saved(A=[["x;y"], ["1,5;2"], ["2,5;4"]])).numbers("x").tolist() == [1.5, 2.5]


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="past the limit"):
        read_table(saved(lambda book: book["A"].cell(1_000_000, 16_000, 1), A=LINE))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="Unpacked"):
        read_table(saved(A=LINE))


def test_a_damaged_workbook():
    data = saved(A=LINE)
    for damaged in (data[: len(data) // 2], workbook.OLD_EXCEL + bytes(600)):
        with pytest.raises(InputError, match="not a workbook"):
            read_table(damaged)
