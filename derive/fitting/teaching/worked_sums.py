"""The sums behind a worked example: exact for a small table of integers, in floats otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import isclose
from typing import Any

import numpy as np
from sympy import Expr, Float, Integer, Rational

from derive.algebra.board import Board
from derive.algebra.notation import Rounded, fraction
from derive.errors import InputError
from derive.fitting.linear import linear_problem, solver_errors
from derive.fitting.nonlinear.fit import nonlinear_problem
from derive.fitting.observations import Observations
from derive.messages import say

# Floats, or Fractions in an array of objects: NumPy's operators work on both.
Numbers = np.ndarray[Any, Any]

DIGITS = 6
MOST_EXACT_ROWS = 20
MOST_EXACT_PARAMETERS = 6
ALL_ROWS, FIRST_ROWS = 12, 4


@dataclass(frozen=True, eq=False)
class Sums:
    """Of the columns ∂f/∂θ and, last, the residuals, all at `theta`.

    At Θ = 0 the columns of a linear model are X and −Y.
    """

    theta: Numbers
    n: int
    first_rows: Numbers
    totals: Numbers
    products: Numbers
    factor: Any

    @property
    def exact(self) -> bool:
        return bool(self.products.dtype == object)

    @property
    def cost(self) -> Any:
        return self.factor * self.products[-1, -1]

    @property
    def gradient(self) -> Numbers:
        return np.asarray(2 * self.factor * self.products[-1, :-1])

    def near(self, expr: Expr) -> Expr:
        """`expr` as a side of an equation, which holds only nearly if numbers were rounded."""
        return Rounded(expr) if expr.has(Float) else expr


def sums_at(board: Board, sample: Observations, theta: Numbers) -> Sums:
    n = len(sample)
    blocks = _blocks(board, sample, theta)
    with np.errstate(all="ignore"):
        block = next(blocks)
        first_rows = block.T[: n if n <= ALL_ROWS else FIRST_ROWS].copy()
        totals, products = block.sum(axis=1), block @ block.T
        for block in blocks:
            totals, products = totals + block.sum(axis=1), products + block @ block.T
    if not np.isfinite(products.astype(float)).all():
        raise InputError(
            say("At these values the model is undefined or too large on some row: try others.")
        )
    exact = products.dtype == object
    factor = board.convention.factor(Fraction(n) if exact else n)
    theta = _fractions(theta) if exact else theta
    return Sums(theta, n, first_rows, totals, products, factor)


def _blocks(board: Board, sample: Observations, theta: Numbers) -> Iterator[Numbers]:
    if not board.verdict.is_linear:
        problem = nonlinear_problem(board.model, sample, board.convention)
        yield from (block[0] for block in problem.blocks(theta[None], tuple(range(len(theta)))))
        return
    linear = linear_problem(board.model, sample, board.convention)
    for rows in linear.blocks():
        with solver_errors(linear):
            block = linear.finite_columns(rows)
        if _are_simple(theta) and (exact := _exactly(block, sample)) is not None:
            block, values = exact, _fractions(theta)
        else:
            values = theta.astype(float)
        yield np.vstack([block[:-1], values @ block[:-1] - block[-1]])


def _exactly(block: Numbers, sample: Observations) -> Numbers | None:
    """[X Y]ᵀ as fractions, if the table is small and whole and its features are rational."""
    if len(sample) > MOST_EXACT_ROWS or len(block) > MOST_EXACT_PARAMETERS + 1:
        return None
    whole = all((column == np.round(column)).all() for column in (*sample.inputs, sample.response))
    if not (whole and (abs(block) < 1e9).all()):
        return None
    exact = np.array([[Fraction(v).limit_denominator(100) for v in column] for column in block])
    return exact if (exact.astype(float) == block).all() else None


def _are_simple(values: Numbers) -> bool:
    return all(max(abs(v.numerator), v.denominator) < 10**6 for v in _fractions(values))


def _fractions(values: Any) -> Numbers:
    """Each number as it was typed: 0.1 is a tenth."""
    return np.array([Fraction(str(value)) for value in values])


def number(value: Any, digits: int = DIGITS) -> Expr:
    """A fraction as it is, and a float in full if it is short, else rounded."""
    if isinstance(value, Fraction | Rational):
        return fraction(Rational(value))
    if value == round(value) and abs(value) < 1e12:
        return Integer(int(value))
    rounded = f"{value:.{digits}g}"
    return (
        Rational(rounded)
        if isclose(float(rounded), value, rel_tol=1e-14)
        else Float(rounded, digits)
    )
