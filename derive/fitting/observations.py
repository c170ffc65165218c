"""The rows of a table that a model can use, read without copying the table."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dnrm2 as norm
from sympy import Expr, Symbol

from derive.data.table import Table
from derive.errors import InputError
from derive.fitting.evaluate import lambdified
from derive.formula.model import Model
from derive.messages import say
from solvers.exact.double import Array
from solvers.problem import Rows

BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows with no empty cell. Whole arrays are made only when they are asked for."""

    model: Model
    table: Table
    columns: tuple[Array, ...]  # over the whole table: each variable, then the target
    gaps: NDArray[np.intp]  # for each dropped row, how many usable rows come before it

    def __len__(self) -> int:
        return len(self.table) - self.dropped

    @property
    def dropped(self) -> int:
        return len(self.gaps)

    def positions(self, rows: Rows) -> Rows:
        """Where these usable rows are in the table."""
        if not self.dropped:
            return rows
        indices = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return indices + np.searchsorted(self.gaps, indices, side="right")

    def at(self, rows: Rows) -> list[Array]:
        """Each variable, then the target, at some of the usable rows."""
        positions = self.positions(rows)
        return [column[positions] for column in self.columns]

    def take(self, rows: Any) -> "Observations":
        positions = self.positions(rows if isinstance(rows, slice) else np.arange(len(self))[rows])
        columns = tuple(column[positions] for column in self.columns)
        return Observations(self.model, self.table.take(positions), columns, self.gaps[:0])

    @cached_property
    def _whole(self) -> list[Array]:
        return self.at(slice(None))

    @property
    def inputs(self) -> tuple[Array, ...]:
        return tuple(self._whole[:-1])

    @property
    def target(self) -> Array:
        return self._whole[-1]

    @cached_property
    def response(self) -> Array:
        """The values of the formula's left side."""
        values = self._response_at(slice(None))
        if not (defined := np.isfinite(values)).all():
            raise self.undefined(self.model.response, int(defined.argmin()))
        return values

    def response_norm(self, centred: bool) -> float:
        """The root of the left side's sum of squares, about its mean or about 0."""
        blocks = [slice(first, first + BLOCK) for first in range(0, len(self), BLOCK)]
        origin = mean = 0.0
        if centred:  # measured from one of the values, a constant comes to exactly 0
            origin = self._response_at(slice(1))[0]
            mean = sum((self._response_at(rows) - origin).sum() for rows in blocks) / len(self)
        return math.hypot(*[norm(self._response_at(rows) - origin - mean) for rows in blocks])

    def _response_at(self, rows: slice) -> Array:
        function = lambdified((self.model.response,), (self.model.target,))
        return np.asarray(function(self.columns[-1][self.positions(rows)])[0])

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """Each row's number in its source."""
        return self.table.rows[self.positions(slice(None))]

    def undefined(self, term: Expr, row: int) -> InputError:
        """The error for a term that has no finite value on this usable row."""
        model = self.model
        cells = zip((*model.variables, model.target), self.at(slice(row, row + 1)), strict=True)
        where = [
            say("{name} = {value}", name=name, value=float(cell[0]))
            for name, cell in cells
            if term.has(name)
        ]
        if not where:
            return InputError(say("{term} is not a finite number: change it.", term=term))
        return InputError(
            say(
                "{term} has no finite value on row {row}, where {cells}: "
                "remove that row or change the term.",
                term=term,
                row=str(self.rows[row]),
                cells=where,
            )
        )


def observe(model: Model, table: Table) -> Observations:
    symbols = (*model.variables, model.target)
    columns = tuple(read_column(model, table, symbol) for symbol in symbols)
    with np.errstate(all="ignore"):
        suspect = [
            (model.source(symbol).column, column)
            for symbol, column in zip(symbols, columns, strict=True)
            if not np.isfinite(column @ column)  # the quickest look at every cell
        ]
    empty = _empty_rows(table, suspect)
    if len(empty) == len(table):
        raise InputError(
            say(
                "No row has a value for all of {names}: fill in the data or change the formula.",
                names=list(symbols),
            )
        )
    return Observations(model, table, columns, empty - np.arange(len(empty)))


def read_column(model: Model, table: Table, symbol: Symbol) -> Array:
    source = model.source(symbol)
    return table.numbers(source.column, source.equals)


def _empty_rows(table: Table, columns: list[tuple[str, Array]]) -> NDArray[np.intp]:
    found = [np.empty(0, np.intp)]
    for first in range(0, len(table) if columns else 0, BLOCK):
        cells = np.array([column[first : first + BLOCK] for _, column in columns])
        empty = np.isnan(cells).any(axis=0)
        if (infinite := np.isinf(cells) & ~empty).any():
            row, column = np.argwhere(infinite.T)[0]
            raise InputError(
                say(
                    "Row {row} of “{column}” is infinite: correct the cell or empty it.",
                    row=str(table.rows[first + row]),
                    column=columns[column][0],
                )
            )
        found.append(first + empty.nonzero()[0])
    return np.concatenate(found)
