"""A workbook's sheet to a grid of cells."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from derive.data.files.grid import Grid, from_objects
from derive.data.files.spelling import VALUE
from derive.data.options import MAX_UNPACKED_BYTES, AmbiguousError, Choice, check_size
from derive.data.table import quoted
from derive.errors import InputError
from derive.messages import Message, say

ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Judged by content, since text is often saved under a workbook's extension."""
    return data.startswith((ZIP, OLD_EXCEL))


def sheet_names(data: bytes) -> tuple[str, ...]:
    """The sheets on show in a workbook; none for any other file."""
    if not is_workbook(data):
        return ()
    with _opened(data) as book:
        return _visible(book)


def read_sheet(data: bytes, sheet: str | None) -> tuple[Grid, list[Message]]:
    """The named sheet, or else the only one that holds a table."""
    with _opened(data) as book:
        names = _visible(book)
        if sheet is not None and sheet not in book.sheet_names:
            cause = say(
                "There is no sheet “{name}”: choose among {known}.", name=sheet, known=quoted(names)
            )
            raise _which_sheet(cause, names)
        grids = ((name, _grid(book, name)) for name in (names if sheet is None else [sheet]))
        if sheet is None and len(names) > 1:
            grids = ((name, grid) for name, grid in grids if grid.has(VALUE).any(0).sum() > 1)
        found = list(islice(grids, 2))
    if len(found) != 1:
        raise _which_sheet(
            say("This workbook has the sheets {names}: choose one.", names=quoted(names)), names
        )
    name, grid = found[0]
    return grid, [say("Read the sheet “{name}”.", name=name)] if len(names) > 1 else []


@contextmanager
def _opened(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if data.startswith(ZIP):
            _check_archive(zipfile.ZipFile(io.BytesIO(data)))
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            if not _visible(book):
                raise _unreadable()
            yield book
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise _unreadable() from error


def _check_archive(archive: zipfile.ZipFile) -> None:
    if not {"xl/workbook.xml", "content.xml"} & {*archive.namelist()}:
        raise _unreadable()
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            say(
                "Unpacked, this workbook passes the limit of {size} MB: save the sheet as CSV.",
                size=MAX_UNPACKED_BYTES // 10**6,
            )
        )
    # Calamine lays out a sheet's whole rectangle: one cell in a far corner would fill memory.
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            _check_xlsx_span(archive.read(name))
        elif name == "content.xml":
            for sheet in archive.read(name).split(b"</table:table>"):
                _check_ods_span(sheet)


def _check_xlsx_span(xml: bytes) -> None:
    """Up to column Z, even the last row of a sheet is within the limit."""
    if far := {*re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml)}:
        rows = re.findall(rb' r="[A-Z]+(\d{1,9})"[^>/]*>', xml)
        widths = (reduce(lambda n, letter: 26 * n + letter - 64, c, 0) for c in far)
        check_size(max(map(int, rows), default=0), max(widths))


def _check_ods_span(xml: bytes) -> None:
    """Rows and cells state how often they repeat. Those after the last value do not count."""
    height = width = 0
    for row in re.split(rb"<table:table-row(?=[ >/])", xml)[1:]:
        height += int(many[1]) if (many := re.search(rb'rows-repeated="(\d{1,18})"', row)) else 1
        if (last := row.rfind(b"office:value-type")) >= 0:
            cells = row[: row.find(b">", last)]
            repeats = re.findall(rb'columns-repeated="(\d{1,18})"', cells)
            width = max(width, cells.count(b"<table:table-cell") + sum(int(n) - 1 for n in repeats))
            check_size(height, width)


def _visible(book: CalamineWorkbook) -> tuple[str, ...]:
    return tuple(
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    )


def _grid(book: CalamineWorkbook, name: str) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    check_size(last_row + 1, last_column + 1)
    rows = sheet.to_python(skip_empty_area=False)
    filled = zip(*(row for row in rows if row.count("") < len(row)), strict=True)
    used = [place for place, cells in enumerate(filled) if cells.count("") < len(cells)]
    return from_objects([[row[place] for row in rows] for place in used] or [[""]])


def _which_sheet(cause: Message, names: tuple[str, ...]) -> AmbiguousError:
    return AmbiguousError(cause, "sheet", (Choice(n, say("Sheet “{name}”", name=n)) for n in names))


def _unreadable() -> InputError:
    return InputError(
        say("This is not a workbook that can be opened: save it as XLSX or CSV, with no password.")
    )
