"""Least squares that is linear in Θ: minimise J(Θ) = c·‖XΘ − Y‖²."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from solvers.exact.double import Array, Double

Rows = slice | NDArray[np.intp]


class ProblemError(ValueError):
    """Arrays or settings that a solver cannot use."""


class SettingError(ProblemError):
    """A setting outside its range."""

    def __init__(self, name: str, value: object, allowed: str) -> None:
        super().__init__(f"{name} cannot be {value!r}: give {allowed}.")
        self.name, self.value = name, value


class UndefinedError(ProblemError):
    """X or Y holds NaN or an infinity. Y counts as the column after X's last."""

    def __init__(self, row: int, column: int) -> None:
        super().__init__(
            f"[X Y] is not finite at row {row}, column {column}: mend or drop the row."
        )
        self.row, self.column = row, column


class Problem(ABC):
    """Gives [X Y] a block of rows at a time, so that X need never be whole in memory."""

    n_rows: int
    n_parameters: int
    cost_factor: float

    @abstractmethod
    def columns(self, rows: Rows) -> Array:
        """[X Y]ᵀ at these rows."""

    @abstractmethod
    def extended_columns(self, rows: Rows, blur: float = 0.0) -> Double:
        """The same to 32 digits. `blur` first moves the data by that share, at random."""

    @abstractmethod
    def intercept(self) -> int | None:
        """The first column of X that is constant and not zero."""

    def blocks(self) -> Iterator[slice]:
        """Runs of rows few enough to stay in the processor's cache."""
        size = min(max(2**16 // (self.n_parameters + 1), 1024), 8192)
        return (slice(first, first + size) for first in range(0, self.n_rows, size))

    def finite_columns(self, rows: slice) -> Array:
        columns = self.columns(rows)
        if not np.isfinite(columns).all():
            row, column = np.argwhere(~np.isfinite(columns.T))[0]
            raise UndefinedError(rows.start + int(row), int(column))
        return columns


class LinearProblem(Problem):
    """X, dense or SciPy sparse, and Y. The cost's factor c is 1/(2N) unless it is given."""

    def __init__(self, X: Any, y: Any, cost_factor: float | None = None) -> None:
        self.is_sparse = sparse.issparse(X)
        self.X: Any = sparse.csr_array(X, dtype=float) if self.is_sparse else np.asarray(X, float)
        self.y = np.asarray(y, dtype=float)
        if self.X.ndim != 2 or self.y.shape != self.X.shape[:1] or 0 in self.X.shape:
            raise ProblemError(
                f"X has shape {self.X.shape} and y {self.y.shape}: give a matrix that is not "
                "empty, and one value of y for each of its rows."
            )
        self.n_rows, self.n_parameters = self.X.shape
        self.cost_factor = 1 / (2 * self.n_rows) if cost_factor is None else cost_factor

    def columns(self, rows: Rows) -> Array:
        X, y = self.X[rows], self.y[rows]
        columns = np.empty((self.n_parameters + 1, len(y)))
        columns[:-1], columns[-1] = (X.toarray() if self.is_sparse else X).T, y
        return columns

    def extended_columns(self, rows: Rows, blur: float = 0.0) -> Double:
        columns = Double.of(self.columns(rows))
        return columns + nudges(columns.high, blur) if blur else columns

    def intercept(self) -> int | None:
        ends = self.columns(np.array([0, -1]))[:-1]
        for j in np.flatnonzero((ends[:, 0] == ends[:, 1]) & (ends[:, 0] != 0)):
            column = self.X[:, [j]]
            if column.min() == column.max():
                return int(j)
        return None


def nudges(values: Array, blur: float) -> Array:
    """Random errors of relative size `blur`, the same at every call."""
    return values * (blur * np.random.default_rng(0).standard_normal(values.shape))
