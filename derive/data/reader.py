"""From a file, a DataFrame or a mapping of columns to a table."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pandas as pd

from derive.data.codes import code_notes
from derive.data.columns import Cells, read_column
from derive.data.decimals import settle
from derive.data.delimited import read_text
from derive.data.frames import from_frame, from_mapping
from derive.data.grid import Grid
from derive.data.headers import name_columns
from derive.data.layout import find_layout, series_in_rows
from derive.data.options import MAX_BYTES, Options
from derive.data.rows import find_totals, left_out, sort_rows
from derive.data.spelling import TEXT
from derive.data.table import Table, shorten
from derive.data.timescale import past_midnight
from derive.data.workbook import is_workbook, read_sheet
from derive.errors import InputError
from derive.messages import Message, say

Source = str | os.PathLike[str] | bytes | IO[bytes] | IO[str]
OTHER_FORMATS = re.compile(  # PDF, XML, HTML, JSON, and anything binary
    r"\s*(?:%PDF|<(?i:\?xml|!doctype|html|table)|\{\s*\"|\[\s*[{\[])|[^\0]*\0(?!\0*$)|\0"
)


def read_table(
    source: Source,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    totals: bool | None = None,
    missing: Iterable[str | float] | str | float = (),
) -> Table:
    """Read the table in a local file, in bytes, or in an open file: text or a workbook.

    A file that reads in two ways raises `AmbiguousError`, which names the keyword to give.
    `missing` lists codes, such as -999, that stand for a missing value.

    >>> read_table(b"size;price\\n48,5;131 500\\n61,25;160 250").columns["size"].tolist()
    [48.5, 61.25]
    """
    listed = isinstance(missing, Iterable) and not isinstance(missing, str)
    codes = tuple(str(code).strip() for code in (missing if listed else [missing]))  # type: ignore[union-attr]
    options = Options(sheet, separator, header, decimal, day_first, totals, codes)
    grid, notes = _grid(_content(source), options)
    if header == "column" or (header is None and series_in_rows(grid)):
        grid, options = grid.transposed(), replace(options, header=None)
        notes.append(say("Each row of the file is read as one column."))
    table = _table(grid.without(codes), options)
    return replace(table, notes=(*notes, *table.notes, *code_notes(table)))


def as_table(data: Any) -> Table:
    """A table from a table, a DataFrame, a mapping of columns, or whatever `read_table` takes."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame):
        return from_frame(data)
    if isinstance(data, Mapping):
        return from_mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return from_mapping({name: data[name] for name in data.dtype.names})
    return from_frame(data.to_pandas()) if hasattr(data, "to_pandas") else read_table(data)


def _content(source: Source) -> bytes | str:
    content: bytes | str
    if isinstance(source, str | os.PathLike):
        content = _file_content(os.fspath(source))
    elif isinstance(source, bytes | bytearray):
        content = bytes(source)
    elif hasattr(source, "read"):
        content = source.read(MAX_BYTES + 1)
    else:
        raise InputError(say("Give the data as a file, a DataFrame or a mapping of columns."))
    _check_length(len(content))
    return content


def _file_content(name: str) -> bytes:
    try:
        with Path(name).expanduser().open("rb") as file:
            _check_length(os.fstat(file.fileno()).st_size)
            return file.read(MAX_BYTES + 1)  # a pipe has no size to check first
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            say(
                "No file can be read at “{path}”: give the path of a file on this computer.",
                path=shorten(name, 200),
            )
        ) from error


def _check_length(length: int) -> None:
    if length > MAX_BYTES:
        raise InputError(
            say(
                "The file passes the limit of {size} MB: keep only the part that you need.",
                size=MAX_BYTES // 10**6,
            )
        )


def _grid(content: bytes | str, options: Options) -> tuple[Grid, list[Message]]:
    notes: list[Message] = []
    if isinstance(content, bytes) and is_workbook(content):
        grid, notes = read_sheet(content, options.sheet)
    else:
        grid = read_text(_text(content), options.separator)
    # A spreadsheet that expected another separator puts each whole line in one cell.
    used = np.flatnonzero(grid.kinds.any(1))
    if len(used) == 1 and 2 * np.count_nonzero(grid.has(TEXT)) > np.count_nonzero(grid.kinds):
        lines = grid.strings(used[0]).fill_null("").to_pylist()
        grid = read_text("\n".join(lines), options.separator)
    return grid, notes


def _text(content: bytes | str) -> str:
    if isinstance(content, bytes):
        # No sample is weighed as prose: one rich in € or − would pass for garbled UTF-8.
        match = charset_normalizer.from_bytes(
            content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0, steps=1, chunk_size=0
        ).best()
        content = "\0" if match is None else str(match)
    if OTHER_FORMATS.match(content[:1000]):
        raise InputError(say("This file is not a table of text or a workbook: save it as CSV."))
    return content


def _table(grid: Grid, options: Options) -> Table:
    layout = find_layout(grid, options.header)
    keep, notes = sort_rows(grid, layout)
    values = settle(grid, layout.numeric, keep, options.decimal)
    totals = find_totals(grid, layout.numeric, values, keep, options.totals)
    keep &= ~totals
    notes += left_out(grid, totals, say("a summary of other rows"))
    if not keep.any():
        raise InputError(say("There are no rows under the names: add some."))
    places, naming = name_columns(grid, layout, keep)
    notes += naming
    columns = {}
    for name, place in places.items():
        column, remarks = read_column(
            Cells(grid, place, keep, name), values[place], options.day_first
        )
        if (unwrapped := past_midnight(column)) is not None:
            column = unwrapped
            remarks.append(
                say("“{column}” passes midnight, and counts on from there.", column=name)
            )
        columns[name] = column
        notes += remarks
    return Table(columns, np.flatnonzero(keep) + 1, tuple(notes))
