"""The short way through a long, regular file.

Its first lines are read with care, which gives the layout. pandas then reads all the rows in that
layout, on every core. At anything that those lines did not announce, the long way is taken.
"""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from derive.data.files.columns import Cells, read_column
from derive.data.files.grid import from_strings
from derive.data.files.headers import counts_rows
from derive.data.files.layout import series_in_rows
from derive.data.files.region import Region, find_region
from derive.data.files.rows import empty_rows
from derive.data.files.source import read_grid, size_of
from derive.data.files.spelling import (
    COMMA,
    COMMENT,
    EITHER,
    NUMBER,
    POINT,
    SUMMARY,
    TEXT,
    TIME,
    UNIT,
)
from derive.data.files.totals import close_to
from derive.data.options import MAX_CELLS, Options
from derive.data.table import Column, Table
from derive.messages import Message

LONG = 1_000_000  # bytes
FIRST_LINES, LAST_BYTES = 20, 2000
BLANK = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "#N/A"]
STRINGS = pd.ArrowDtype(pa.string())


class IrregularError(ValueError):
    """The file needs the long way."""


def read_regular(content: Path | bytes, options: Options) -> Table | None:
    """The table that the long way would give, or None."""
    if size_of(content) < LONG or options.missing or options.totals or options.header == "column":
        return None
    with suppress(ValueError):  # from pandas, from Arrow, or a question that needs every row
        head, tail = _ends(content)
        grid, _ = read_grid(head, options)
        _require(grid.kinds.size * size_of(content) / len(head) < 2 * MAX_CELLS)
        _require(not series_in_rows(grid))
        region = find_region(grid, replace(options, totals=False))
        if tail:
            _parse(io.BytesIO(head + tail), region)  # a footer fails here, and cheaply
        frame = _parse(content if isinstance(content, Path) else io.BytesIO(content), region)
        _require(frame.size <= MAX_CELLS)
        return _table(frame, region, options)
    return None


def _require(condition: object) -> None:
    if not condition:
        raise IrregularError


def _ends(content: Path | bytes) -> tuple[bytes, bytes]:
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
        head = b"".join(file.readline(LONG // 4) for _ in range(FIRST_LINES))
        _require(head.endswith(b"\n"))
        file.seek(max(len(head), size_of(content) - LAST_BYTES))
        return head, file.read().partition(b"\n")[2]


def _kinds(region: Region) -> np.ndarray:
    return np.asarray(np.bitwise_or.reduce(region.grid.kinds[:, region.keep], 1))


def _decimal(region: Region) -> str:
    kinds = region.grid.kinds[:, region.keep]
    shown = np.bitwise_or.reduce(kinds[kinds & EITHER == 0]) & (POINT | COMMA)
    _require(shown in (POINT, COMMA) or (not shown and region.grid.separator in (",", " ")))
    return "," if shown == COMMA else "."


def _parse(file: Path | IO[bytes], region: Region) -> pd.DataFrame:
    start, kinds = int(region.keep.argmax()), _kinds(region)
    _require(region.keep[start:].all() and region.grid.separator and not (kinds & UNIT).any())
    numeric = kinds & (NUMBER | TEXT | TIME) == NUMBER
    types = {place: float if is_number else STRINGS for place, is_number in enumerate(numeric)}
    frame = pd.read_csv(
        file,
        sep=region.grid.separator.replace(" ", r"\s+"),
        decimal=_decimal(region),
        header=None,
        skiprows=start,
        skip_blank_lines=False,
        dtype=float if numeric.all() else types,
        na_values=BLANK if numeric.all() else {p: BLANK if numeric[p] else [""] for p in types},
        keep_default_na=False,
        compression=None,
    )
    _require(frame.shape[1] == len(numeric))
    return frame


def _agrees(numbers: dict[Any, Column], region: Region) -> bool:
    expected = region.values[[*numbers]][:, region.keep]
    first = [column[: expected.shape[1]] for column in numbers.values()]
    return np.array_equal(first, expected, equal_nan=True)


def _table(frame: pd.DataFrame, region: Region, options: Options) -> Table:
    numbers = {place: cells.to_numpy() for place, cells in frame.items() if cells.dtype == float}
    _require(_agrees(numbers, region))
    for place in {*frame.columns} - {*region.places.values()}:  # an index, or empty
        _require(counts_rows(numbers.pop(place)) if place in numbers else not frame[place].count())
    empty = _empty_rows(frame, [*numbers.values()], region.grid.separator)
    rows = range(int(region.keep.argmax()) + 1, int(region.keep.argmax()) + 1 + len(frame))
    keep = np.delete(np.arange(len(frame)), empty) if len(empty) else slice(None)
    numbers = {place: column[keep] for place, column in numbers.items()}
    _require(options.totals is False or not _may_end_in_total([*numbers.values()]))
    columns, notes = {}, [*region.notes]
    if not isinstance(keep, slice):
        notes += empty_rows(int(np.count_nonzero(empty < keep[-1])))
    for name, place in region.places.items():
        if place in numbers:
            columns[name] = numbers[place]
        else:
            columns[name], remarks = _words(name, pa.table(frame.iloc[keep, [place]])[0], options)
            notes += remarks
    return Table(columns, rows if isinstance(keep, slice) else keep + rows.start, tuple(notes))


def _empty_rows(frame: pd.DataFrame, numbers: list[Column], separator: str) -> np.ndarray:
    """Rows with no number must be wholly empty, as text alone could be a remark."""
    _require(numbers)
    rows = np.flatnonzero(np.isnan(numbers[0]))
    for column in numbers[1:]:
        rows = rows[np.isnan(column[rows])]
    _require(not len(rows) or not frame.iloc[rows].count().any())
    if separator == " ":  # a short line there does not say which cell it lacks
        _require(frame.count().min() == len(frame) - len(rows))
    return rows


def _may_end_in_total(numbers: list[Column]) -> bool:
    for column in numbers:
        total = column[:-1].sum()
        total = np.nansum(column[:-1]) if np.isnan(total) else total
        if np.isfinite(column[-1]) and not close_to(column[-1], total):
            return False
    return True


def _words(name: str, strings: pa.ChunkedArray, options: Options) -> tuple[Column, list[Message]]:
    """A column of ISO dates at once, and any other through its distinct cells."""
    with suppress(pa.ArrowInvalid):
        strings[:FIRST_LINES].cast(pa.timestamp("us"))
        return strings.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False), []
    encoded = strings.combine_chunks().dictionary_encode("encode")
    grid = from_strings([pa.chunked_array([encoded.dictionary])])
    broken = pc.any(pc.match_substring_regex(grid.cells, "[\r\n]")).as_py()
    _require(not broken and not grid.has(NUMBER | SUMMARY | COMMENT).any())
    cells = Cells(grid, 0, np.ones(len(grid.cells), bool), name)
    column, notes = read_column(cells, grid.values[0], options.day_first)
    _require(column.dtype != object or not grid.has(TIME).any())  # its note would name a row
    return column[encoded.indices.to_numpy()], notes
