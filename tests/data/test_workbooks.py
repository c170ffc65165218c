import datetime
import io
import zipfile
from pathlib import Path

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


def test_old_excel():
    """Written by xlwt: a merged title, dates, times, durations, an error, and an empty sheet."""
    table = read_table(Path(__file__).with_name("trial.xls"))
    assert table.rows.tolist() == [4, 5, 6, 7]
    np.testing.assert_allclose(
        [table.numbers(header) for header in ("jour", "heure", "dur", "x", "ok", "err")],
        [
            *([0, 1, 2, 3], [0, 1, 2, 3], [0, 14.4, 28.8, 43.2]),
            *([1.234, 2.468, 6.17, 12.34], [1, 0, 1, 0], [0, np.nan, 2, 3]),
        ],
    )


def ods(*rows):
    """Each row is how often it repeats, and the attributes of its cells."""
    sheet = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">'
        + "".join(f"<table:table-cell {cell}/>" for cell in cells)
        + "</table:table-row>"
        for times, *cells in rows
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="A">{sheet}</table:table>')
    return file.getvalue()


def test_open_document():
    number = 'office:value-type="float" office:value="{}"'.format
    hours = 'office:value-type="time" office:time-value="PT{}H30M00S"'.format
    blanks = 'table:number-columns-repeated="{}"'.format
    rows = [(1, hours(f"{h:02}"), number(h / 8), blanks(16_382)) for h in (2, 14, 28)]
    table = read_table(ods(*rows, (1_048_573, blanks(16_384))))
    assert table.numbers("x").tolist() == [2.5, 14.5, 28.5]
    assert table.numbers("y").tolist() == [0.25, 1.75, 3.5]
    with pytest.raises(InputError, match="past the limit"):
        read_table(ods(*rows, (90_000, blanks(1024)), (1, blanks(1000), number(1))))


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
