"""From a file, a DataFrame or a mapping of columns to a table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from derive.data.codes import code_notes
from derive.data.files.layout import series_in_rows
from derive.data.files.region import find_region
from derive.data.files.regular import read_regular
from derive.data.files.source import Content, Source, open_source, read_grid
from derive.data.frames import from_frame, from_mapping
from derive.data.options import Options
from derive.data.table import Table
from derive.data.timescale import past_midnight
from derive.messages import say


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
    codes = [missing] if isinstance(missing, str) or not isinstance(missing, Iterable) else missing
    texts = tuple(str(code).strip() for code in codes)
    options = Options(sheet, separator, header, decimal, day_first, totals, texts)
    content = open_source(source)
    with np.errstate(over="ignore", invalid="ignore"):  # sums of cells such as 1e308
        table = None if isinstance(content, str) else read_regular(content, options)
        table = _across_midnight(_read_every_cell(content, options) if table is None else table)
        return replace(table, notes=(*table.notes, *code_notes(table)))


def as_table(data: Any) -> Table:
    """A table from a table, a DataFrame, a mapping of columns, or whatever `read_table` takes."""
    if isinstance(data, Table):
        return data
    if isinstance(data, pd.DataFrame | pd.Series):
        return from_frame(data.to_frame() if isinstance(data, pd.Series) else data)
    if isinstance(data, Mapping):
        return from_mapping(data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return from_mapping({name: data[name] for name in data.dtype.names})
    return from_frame(data.to_pandas()) if hasattr(data, "to_pandas") else read_table(data)


def _read_every_cell(content: Content, options: Options) -> Table:
    grid, notes = read_grid(content, options)
    if options.header == "column" or (options.header is None and series_in_rows(grid)):
        grid, options = grid.transposed(), replace(options, header=None)
        notes.append(say("Each row of the file is read as one column."))
    table = find_region(grid.without(options.missing), options).table(options.day_first)
    return replace(table, notes=(*notes, *table.notes))


def _across_midnight(table: Table) -> Table:
    columns, notes = dict(table.columns), [*table.notes]
    for name, column in table.columns.items():
        if (unwrapped := past_midnight(column)) is not None:
            columns[name] = unwrapped
            notes.append(say("“{column}” passes midnight, and counts on from there.", column=name))
    return replace(table, columns=columns, notes=tuple(notes))
