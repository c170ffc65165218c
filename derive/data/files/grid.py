"""Every cell of a file or a sheet, with its kind and its number, before any table is found."""

import datetime
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from derive.data.files import spelling
from derive.data.files.spelling import BLANKS, COMMA, EITHER, MISSING, NUMBER, POINT, TEXT, Spelling
from derive.data.table import Floats, Indices, shorten, write_cell

Mask = NDArray[np.bool_]
Kinds = NDArray[np.uint16]

BLOCK = 32_768  # cells read at once: one odd cell slows only its own block
_TIMES_TEN = r" ?[x×*·] ?10(?:\^\(?([-+−]?\d+)\)?|([⁺⁻⁰¹²³⁴-⁹]+))"
_DURATION = re.compile(r"^PT(\d+)H(\d\d)M([\d.]+)S$")


@dataclass(frozen=True)
class Grid:
    """Arrays are indexed [column, row], and `cells` runs down each column in turn."""

    cells: pa.ChunkedArray
    kinds: Kinds
    values: Floats  # NaN but for numbers; 1,234 and 1.234 both stand as 1.234 until settled
    separator: str = ""
    widths: Indices | None = None  # the cells on each line, where lines differ in that

    def has(self, bits: int) -> Mask:
        return np.asarray(self.kinds & bits, dtype=bool)

    def strings(self, column: int) -> pa.ChunkedArray:
        height = self.kinds.shape[1]
        return self.cells.slice(column * height, height)

    def text(self, column: int, row: int) -> str:
        cell = self.cells[int(column * self.kinds.shape[1] + row)].as_py()
        return write_cell(self.values[column, row]) if cell is None else cell.strip(BLANKS)

    def line(self, row: int) -> list[str]:
        return [self.text(column, row) for column in range(len(self.kinds))]

    def excerpt(self, row: int) -> str:
        return shorten(", ".join(filter(None, self.line(row))))

    def transposed(self) -> "Grid":
        order = np.arange(self.kinds.size).reshape(self.kinds.shape).T.ravel()
        return Grid(self.cells.take(order), self.kinds.T.copy(), self.values.T.copy())

    def without(self, codes: Sequence[str]) -> "Grid":
        """This grid with the cells that hold one of the codes marked as missing."""
        if not codes:
            return self
        lower = pc.utf8_lower(pc.utf8_trim(self.cells, BLANKS))
        coded = pc.is_in(lower, pa.array([code.lower() for code in codes])).to_numpy()
        coded = coded.reshape(self.kinds.shape) | np.isin(self.values, _read(pa.array(codes))[1])
        kinds = np.where(coded, np.uint16(MISSING), self.kinds)
        return replace(self, kinds=kinds, values=np.where(coded, np.nan, self.values))


def from_strings(columns: Sequence[pa.ChunkedArray]) -> Grid:
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    height = len(columns[0])
    kinds, values = np.empty(len(cells), np.uint16), np.empty(len(cells))
    run = height if height >= BLOCK else len(cells)  # short columns share their blocks
    for top in range(0, len(cells), max(run, 1)):
        for start in range(top, top + run, BLOCK):
            block = slice(start, min(start + BLOCK, top + run))
            kinds[block], values[block] = _read(pa.concat_arrays(cells[block].chunks))
    shape = len(columns), height
    return Grid(cells, kinds.reshape(shape), values.reshape(shape))


def from_objects(columns: Iterable[Sequence[object]]) -> Grid:
    """Cells from a sheet or from Python, where a number is already a number."""
    columns = list(columns)
    texts = [pa.chunked_array([[*map(_as_text, column)]], pa.string()) for column in columns]
    grid = from_strings(texts)
    for kinds, values, strings, cells in zip(grid.kinds, grid.values, texts, columns, strict=True):
        typed = np.flatnonzero(strings.is_null().to_numpy())
        values[typed] = [cells[row] for row in typed.tolist()]
        kinds[typed] = np.where(np.isnan(values[typed]), 0, NUMBER)
    return grid


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, float):
        return None
    if isinstance(cell, str):  # an ODS sheet gives a duration of a day or more in ISO form
        return _DURATION.sub(r"\1:\2:\3", cell) if cell.startswith("PT") else cell
    if isinstance(cell, bool):
        return str(cell)
    if isinstance(cell, datetime.timedelta):
        return write_cell(np.timedelta64(cell))
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return None if isinstance(cell, Real | Decimal) else write_cell(cell)


def _bytes(cells: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The cells' text end to end, and where each cell starts in it."""
    _, starts, data = cells.buffers()
    offsets = np.frombuffer(starts, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def _strings(data: Any, offsets: NDArray[np.int32]) -> pa.Array:
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def digits_of(cells: pa.Array) -> NDArray[np.uint8]:
    """The digit characters of all the cells, end to end."""
    data, _ = _bytes(cells)
    return data[data - np.uint8(ord("0")) < 10]


def shapes_of(cells: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct shapes, and which of them each cell has."""
    data, offsets = _bytes(cells)
    encoded = _strings(data.tobytes().translate(spelling.SHAPE), offsets).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _with_points(cells: pa.Array) -> pa.Array:
    valid, offsets, data = cells.buffers()
    points = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",", b".")))
    return pa.StringArray.from_buffers(len(cells), offsets, points, valid, offset=cells.offset)


def _read(cells: pa.Array) -> tuple[Kinds, Floats]:
    """Each cell's kind and its number. Arrow's conversion is correctly rounded."""
    probe = {spelling.spell(cell).kind for cell in cells[:12].to_pylist() if cell}
    kind = next((NUMBER | mark for mark in (POINT, COMMA) if NUMBER | mark in probe), NUMBER)
    if probe <= {NUMBER, kind, kind | EITHER} and (
        kind & POINT or ord(".") not in _bytes(cells)[0]
    ):
        with suppress(pa.ArrowInvalid):
            plain = _with_points(cells) if kind & COMMA else cells
            values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
            kinds = np.where(np.isnan(values), np.uint16(MISSING), np.uint16(kind))
            if cells.null_count:
                kinds[cells.is_null().to_numpy(zero_copy_only=False)] = 0
            return kinds, values
    return _read_by_shape(cells)


def _read_by_shape(cells: pa.Array) -> tuple[Kinds, Floats]:
    shapes, which = shapes_of(cells)
    if re.search("[x×*·] ?99[⁺⁻⁰¹²³⁴-⁹^]|[０-９]", _bytes(shapes)[0].tobytes().decode()):
        wide = pc.match_substring_regex(cells, "^[-+.,0-9－＋．，０-９]+$")
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
        cells = pc.replace_substring_regex(cells, _TIMES_TEN, r"e\1\2")
        shapes, which = shapes_of(cells)
    spelled = _spellings(shapes)
    kinds = np.array([s.kind for s in spelled], np.uint16)[which]
    values = np.full(len(cells), np.nan)
    if (numeric := (kinds & NUMBER).astype(bool)).any():
        plain, offsets = _bytes(pa.array([s.plain for s in spelled]).take(which[numeric]))
        plain = plain.copy()
        plain[plain == ord("#")] = digits_of(cells.filter(numeric))
        values[numeric] = _strings(plain, offsets).cast(pa.float64()).to_numpy()
        # No group of thousands follows a lone zero.
        one = np.array([0.01 if s.unit == "%" else 1 for s in spelled])[which]
        kinds[abs(values) < one] &= ~np.uint16(EITHER)
    return kinds, values


def _spellings(shapes: pa.Array) -> list[Spelling]:
    notable = np.ones(len(shapes), bool)
    if len(shapes) > 500:  # names or free text: let Arrow pass over most of them
        matched = pc.match_substring_regex(
            pc.utf8_trim(shapes, BLANKS), f"^(?:{spelling.NOTABLE})$"
        )
        notable = matched.to_numpy(zero_copy_only=False)
    spelled = [Spelling(TEXT)] * len(shapes)
    for index, shape in zip(
        np.flatnonzero(notable), shapes.filter(notable).to_pylist(), strict=True
    ):
        spelled[index] = spelling.spell_shape(shape)
    return spelled
