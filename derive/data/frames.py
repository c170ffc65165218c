"""A DataFrame or a mapping of columns as a table. Columns of float64 are not copied."""

from collections.abc import Iterator, Mapping, Sized, ValuesView
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from derive.data.files.columns import Cells, read_column
from derive.data.files.decimals import settle
from derive.data.files.grid import from_objects
from derive.data.files.headers import distinct
from derive.data.options import AmbiguousError
from derive.data.table import Column, LazyColumns, Table, quoted
from derive.errors import InputError
from derive.messages import say


def from_frame(frame: pd.DataFrame) -> Table:
    """The frame's columns, and its index where that has a name."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    labels = frame.columns.tolist()
    places = {name: place for place, name in enumerate(distinct(map(_header, labels)))}

    def column(header: str) -> Column:
        place = places[header]
        unique = frame.columns.is_unique and isinstance(labels[place], str)
        return _column(header, frame[labels[place]] if unique else frame.iloc[:, place])

    return Table(LazyColumns(places, column), range(1, len(frame) + 1))


def from_mapping(mapping: Mapping[Any, Any]) -> Table:
    """Columns by name. A single value stands for a column that repeats it."""
    _check_labels(mapping)
    given = dict(zip(distinct(map(_header, mapping)), map(_listed, mapping.values()), strict=True))
    lengths = {header: len(cells) for header, cells in given.items() if not _is_single(cells)}
    n = max(lengths.values(), default=1 if given else 0)
    if short := [header for header, length in lengths.items() if length < n]:
        raise InputError(
            say(
                "The longest column has {n} values, but not {names}: write None for a missing one.",
                n=n,
                names=quoted(short),
            )
        )

    def column(header: str) -> Column:
        if header in lengths:
            return _column(header, given[header])
        return _column(header, [given[header]]).repeat(n)

    return Table(LazyColumns(given, column), range(1, n + 1))


def _check_labels(mapping: Mapping[Any, Any]) -> None:
    """Values are paired by position, which is wrong where their labels pair them otherwise."""
    labels = {
        _header(name): cells.index if isinstance(cells, pd.Series) else pd.Index([*cells])
        for name, cells in mapping.items()
        if isinstance(cells, pd.Series | Mapping)
    }
    for one, other in pairwise(labels):
        if not labels[one].equals(labels[other]):
            raise InputError(
                say(
                    "{names} label their rows differently: "
                    "join them in a DataFrame, or give lists to pair them in order.",
                    names=quoted([one, other]),
                )
            )


def _header(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(map(str, parts)).strip()


def _is_single(cells: object) -> bool:
    return (
        isinstance(cells, str | bytes)
        or not isinstance(cells, Sized)
        or getattr(cells, "ndim", 1) == 0
    )


def _listed(cells: Any) -> Any:
    cells = cells.values() if isinstance(cells, Mapping) else cells
    return [*cells] if isinstance(cells, Iterator | ValuesView) else cells


def _column(header: str, cells: Any) -> Column:
    try:
        array = _array(cells)
        if array.ndim != 1 or array.dtype.kind == "c":
            raise TypeError(array.dtype)
        if array.dtype.kind in "biuf":
            return np.asarray(array, np.float64)
        if array.dtype.kind in "Mm":
            coarse = np.datetime_data(array.dtype)[0] in ("Y", "M", "generic")
            return array.astype(f"{array.dtype.kind}8[s]") if coarse else array
        return _from_objects(header, array)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            say("“{column}” must hold one real number, date or text per row.", column=header)
        ) from error


def _array(cells: Any) -> Column:
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, pd.DatetimeTZDtype):
        cells = pd.DatetimeIndex(cells).tz_convert(None)
    elif isinstance(dtype, pd.PeriodDtype):
        cells = pd.PeriodIndex(cells).to_timestamp()
    elif isinstance(cells, np.ma.MaskedArray):
        cells = cells.tolist()
    array = np.asarray(cells.array if isinstance(cells, pd.Series) else cells)
    if array.dtype.kind in "US":  # NumPy has turned any numbers among the text into text
        array = np.array(cells, dtype=object)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _from_objects(header: str, cells: Column) -> Column:
    """Read each distinct value as a file's cell is read. What reads two ways stays text."""
    which, values = pd.factorize(cells)
    grid = replace(from_objects([[*values, None]]), separator=",")  # a missing cell is number −1
    keep = np.ones(len(values) + 1, bool)
    try:
        numbers = settle(grid, keep[:1], keep, None)[0]
        column, _ = read_column(Cells(grid, 0, keep, header), numbers, None)
    except AmbiguousError:
        column = np.array([*map(str, values), None], dtype=object)
    return np.asarray(column[which])
