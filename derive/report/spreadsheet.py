"""Predictions and residuals as CSV, with text that a spreadsheet cannot take for a formula."""

import io
import re
from typing import Any

import pyarrow as pa
from pyarrow import compute, csv

from derive.data.table import Column, write_cell
from derive.fitting.judging.bands import Band, Spread
from derive.fitting.judging.intervals import in_original_units
from derive.fitting.result import Fit
from derive.messages import format_number, say
from derive.report.figures import response_title

# A spreadsheet set to another separator starts a cell after any of these, whatever the quotes.
FORMULA_START = r"""(^|[,;\t\r\n])([\s"]*[-=+@＝＋－＠])"""


def to_csv(fit: Fit, *, lang: str = "en", level: float = 0.95) -> bytes:
    """Each fitted row with its prediction, residual and intervals, in full precision.

    A language with decimal commas gets semicolons between cells, as its spreadsheets expect.
    """
    titles, columns = zip(*_columns(fit, lang, level), strict=True)
    mark = format_number(0.5, lang)[1]
    names = [re.sub(FORMULA_START, r"\1'\2", title) for title in titles]
    table, file = pa.table([_cells(column, mark) for column in columns], names), io.BytesIO()
    file.write("\N{BYTE ORDER MARK}".encode())  # without it, Excel garbles accents
    csv.write_csv(table, file, csv.WriteOptions(delimiter="," if mark == "." else ";"))
    return file.getvalue()


def _columns(fit: Fit, lang: str, level: float) -> list[tuple[str, Column]]:
    model, sample = fit.model, fit.sample
    used = dict.fromkeys(model.source(name).column for name in (*model.variables, model.target))
    columns = [(say("row").render(lang), sample.rows)]
    columns += [(name, sample.table.columns[name][sample.positions(slice(None))]) for name in used]
    band = Spread(fit).band(sample.inputs, level).repeated(fit.n)
    predicted, *limits = _named(band, response_title(model), lang, level)
    columns += [predicted, (say("observed − predicted").render(lang), fit.residuals), *limits]
    if (original := in_original_units(fit, band)) is not None:
        columns += _named(original, model.source(model.target).column, lang, level)
    return columns


def _named(band: Band, name: str, lang: str, level: float) -> list[tuple[str, Column]]:
    values = {"name": name, "level": 100 * level}
    titles = (
        say("predicted {name}", name=name),
        say("{name}: {level} % confidence, low", **values),
        say("{name}: {level} % confidence, high", **values),
        say("{name}: {level} % prediction, low", **values),
        say("{name}: {level} % prediction, high", **values),
    )
    columns = band.value, *band.confidence, *band.prediction
    return [(title.render(lang), column) for title, column in zip(titles, columns, strict=True)]


def _cells(column: Column, mark: str) -> Any:
    if column.dtype.kind in "Mm":
        return pa.array(map(write_cell, column))
    cells = pa.array(column, from_pandas=True)
    if column.dtype == object:
        return compute.replace_substring_regex(cells, FORMULA_START, r"\1'\2")
    return cells if mark == "." else compute.replace_substring(cells.cast("string"), ".", mark)
