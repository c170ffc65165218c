"""The derivation again, with the numbers of a table."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from itertools import chain, combinations_with_replacement
from typing import Any

import numpy as np
from sympy import Expr, Integer, Matrix, Rational, Symbol, Tuple

from derive.algebra.board import Board
from derive.algebra.cost import convention, row_cost
from derive.algebra.notation import (
    DOTS,
    AtStep,
    Call,
    Gradient,
    Inverse,
    SumSign,
    Tally,
    Together,
    abridged,
    column,
    equal,
    grid,
    minus,
    times,
)
from derive.algebra.rewriting import names, replace, tidy
from derive.algebra.sections.by_hand import solved_formulas
from derive.algebra.sections.solution import normal_solution
from derive.algebra.steps import Section, Step, result, step
from derive.data.reader import as_table
from derive.errors import InputError
from derive.fitting.linear import linear_problem
from derive.fitting.observations import Observations, observe
from derive.fitting.result import Fit
from derive.fitting.teaching.worked_sums import ALL_ROWS, Numbers, Sums, number, sums_at
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import Message, say, say_count
from solvers.normal_equation import NormalEquation
from solvers.solution import Solution

MOST_ENTRIES = 6
# For each heading, its values on the first rows and its total over all of them.
Columns = dict[Expr, tuple[Numbers, Any]]


def worked(fit: Fit, cost: str = "half_mean") -> Section:
    """A fit as a student would work it out by hand; for a nonlinear one, the check at its end."""
    board = Board(fit.model, convention(cost))
    steps, task = (_linear if board.verdict.is_linear else _nonlinear)(board, fit)
    by_hand = fit.n <= ALL_ROWS and len(fit.params) <= MOST_ENTRIES
    return Section(say("With the numbers"), tuple(steps), task if by_hand else None)


def _linear(board: Board, fit: Fit) -> tuple[Iterable[Step], Message]:
    sums = sums_at(board, fit.sample, np.zeros(len(fit.params)))
    # The fit may have come from a descent that stopped short, so its Θ is not taken on trust.
    solution = NormalEquation().solve(linear_problem(fit.model, fit.sample))
    task = say(
        "Fill in the table of sums and solve the normal equation. Then take one step of gradient "
        "descent from 0, with {rate}.",
        rate=equal(board.letters.rate, Rational(_safe_rate(sums))),
    )
    steps = (
        _tables(board, sums),
        _solution(board, sums, solution),
        _first_step(board, sums, fit.sample),
    )
    return chain(*steps), task


def _nonlinear(board: Board, fit: Fit) -> tuple[Iterable[Step], Message]:
    theta = np.array([*fit.params.values()])
    values = [*map(equal, board.parameters, map(number, theta))]
    task = say("Work out the cost and its gradient at {values}.", values=values)
    return _at_theta(board, sums_at(board, fit.sample, theta)), task


def data_step(fit: Fit) -> Step:
    """The table to work on, for a fit that is short enough to do by hand."""
    model = fit.model
    rows = np.transpose([*fit.sample.inputs, fit.sample.target])
    table = Tally(
        Tuple(*model.variables, model.target), *(Tuple(*map(number, row)) for row in rows)
    )
    return step(say("The data is:"), table)


def evaluate_at(
    model: Model | str, data: Any, theta: Mapping[str, float], cost: str = "half_mean"
) -> tuple[Step, ...]:
    """J and ∇J at these values of the parameters, by way of the residuals. Any model will do."""
    table = as_table(data)
    board = Board(as_model(model, table.headers), convention(cost))
    wanted = [parameter.name for parameter in board.parameters]
    if {*theta} != {*wanted} or not np.isfinite([*map(float, theta.values())]).all():
        raise InputError(say("Give one finite value for each of {names}.", names=wanted))
    sample = observe(board.model, table)
    values = np.array([theta[name] for name in wanted], dtype=float)
    return tuple(_at_theta(board, sums_at(board, sample, values)))


def _vector(values: Numbers) -> Expr:
    return column(_cells(values))


def _cells(values: Any) -> list[Expr]:
    return [v if v is DOTS else number(v) for v in abridged(values, MOST_ENTRIES)]


def _matrix(rows: Numbers) -> Expr:
    blank = [DOTS] * len(_cells(rows[0]))
    return grid(blank if row is DOTS else _cells(row) for row in abridged(rows, MOST_ENTRIES))


def _top(sums: Sums, rows: Numbers) -> Expr:
    """The first rows of a matrix that has one for each row of data."""
    lines = [_cells(row) for row in rows]
    return grid(lines + [[DOTS] * len(lines[0])] * (len(rows) < sums.n))


def _tallies(board: Board, sums: Sums, columns: Columns) -> Iterator[Expr]:
    """Tables with a heading, the first rows and the total for each column, a few to a table."""
    count = len(sums.first_rows)
    gap = [DOTS] * (count < sums.n)
    margin = [board.letters.i, *range(1, count + 1), *gap, SumSign()]
    lines = [
        [board.at(heading), *map(number, values), *gap, number(total)]
        for heading, (values, total) in columns.items()
    ]
    for first in range(0, len(lines), MOST_ENTRIES):
        rows = zip(margin, *lines[first : first + MOST_ENTRIES], strict=True)
        yield Tally(*(Tuple(*row) for row in rows))


def _columns(board: Board, sums: Sums) -> Columns:
    """Each feature, the observed values, and the products that the normal equation needs."""
    terms = [*board.features.values(), board.observed]
    signs = np.array([1] * len(board.parameters) + [-1])
    rows, totals = sums.first_rows * signs, sums.totals * signs
    products = sums.products * np.outer(signs, signs)
    shown = [k for k in abridged(range(len(terms) - 1), MOST_ENTRIES) if k is not DOTS]
    columns = {tidy(terms[k]): (rows[:, k], totals[k]) for k in (*shown, -1)}
    for j, k in (*combinations_with_replacement(shown, 2), *((k, -1) for k in shown)):
        columns.setdefault(
            tidy(times(terms[j], terms[k])), (rows[:, j] * rows[:, k], products[j, k])
        )
    return {heading: values for heading, values in columns.items() if names(heading)}


def _tables(board: Board, sums: Sums) -> Iterator[Step]:
    letters, rows = board.letters, sums.first_rows
    count = equal(letters.n, sums.n)
    yield step(
        say_count(
            "With {count} row of data, the matrices are:",
            "With {count} rows of data, the matrices are:",
            sums.n,
            count=count,
        )
        if len(rows) == sums.n
        else say("With {count} rows of data, the matrices begin:", count=count),
        Together(
            equal(letters.design, sums.near(_top(sums, rows[:, :-1]))),
            equal(letters.observed, sums.near(_top(sums, -rows[:, -1:]))),
        ),
    )
    yield result(
        say("Fill in the table, and add up each column over all the rows."),
        *_tallies(board, sums, _columns(board, sums)),
    )
    yield result(
        say("Those sums are the entries of the normal equation."),
        Together(
            equal(board.gram, sums.near(_matrix(sums.products[:-1, :-1]))),
            equal(board.moments, sums.near(_vector(-sums.products[:-1, -1]))),
        ),
    )


def _solution(board: Board, sums: Sums, solution: Solution) -> Iterator[Step]:
    theta, factor = solution.theta, solution.covariance_factor
    if len(solution.undetermined) or factor is None:
        yield result(
            say(
                "{gram} has no inverse: this data cannot fix {names}. One solution is:",
                gram=board.gram,
                names=abridged([board.parameters[k] for k in solution.undetermined], 8),
            ),
            equal(board.theta_column(MOST_ENTRIES), sums.near(_vector(theta))),
        )
        return
    if sums.exact:
        inverse = np.array(Matrix(sums.products[:-1, :-1]).inv())
        theta = inverse @ -sums.products[:-1, -1]
    else:
        inverse = factor @ factor.T
    yield result(say("Invert the matrix."), equal(Inverse(board.gram), sums.near(_matrix(inverse))))
    yield result(
        say("Multiply.")
        if sums.exact
        else say("Multiply, keeping all the digits: those shown here are rounded."),
        equal(board.theta_column(MOST_ENTRIES), normal_solution(board), sums.near(_vector(theta))),
    )
    yield from _by_hand(board, sums, dict(zip(board.parameters, map(number, theta), strict=True)))


def _by_hand(board: Board, sums: Sums, theta: dict[Symbol, Expr]) -> Iterator[Step]:
    if formulas := solved_formulas(board):
        values = {
            board.bare_sum(h): number(total) for h, (_, total) in _columns(board, sums).items()
        }
        values |= {board.letters.n: Integer(sums.n), **theta}
        yield step(
            say("The solved formulas give the same."),
            *(
                equal(k, sums.near(replace(f, values)), sums.near(theta[k]))
                for k, f in formulas.items()
            ),
        )


def _safe_rate(sums: Sums) -> Fraction:
    """One digit, and no more than 1/λmax, so that the step cannot overshoot."""
    hessian = (2 * sums.factor * sums.products[:-1, :-1]).astype(float)
    steepest = np.linalg.eigvalsh(hessian)[-1] or 1.0
    return Fraction(Context(prec=1, rounding=ROUND_FLOOR).create_decimal_from_float(1 / steepest))


def _first_step(board: Board, sums: Sums, sample: Observations) -> Iterator[Step]:
    letters, rate = board.letters, _safe_rate(sums)
    start, after = (AtStep(letters.theta, t) for t in (0, 1))
    gradient = sums.near(_vector(sums.gradient))
    moved = sums.theta - (rate if sums.exact else float(rate)) * sums.gradient
    yield result(
        say("For gradient descent, start with every parameter at 0. The gradient there is:"),
        equal(
            Gradient(Call(letters.cost, start)), times(-1, board.factor(2), board.moments), gradient
        ),
    )
    yield result(
        say(
            "Take one step with {rate}, a rate that is safe for these unscaled features.",
            rate=equal(letters.rate, Rational(rate)),
        ),
        equal(
            after,
            minus(start, times(letters.rate, Gradient(Call(letters.cost, start)))),
            sums.near(_vector(moved)),
        ),
    )
    costs = {start: sums.cost, after: sums_at(board, sample, moved).cost}
    yield result(
        say("Compare the cost before and after."),
        Together(*(equal(Call(letters.cost, at), sums.near(number(J))) for at, J in costs.items())),
    )


def _at_theta(board: Board, sums: Sums) -> Iterator[Step]:
    letters, residuals = board.letters, sums.first_rows[:, -1]
    r, indices = letters.residual, abridged(range(len(board.parameters)), MOST_ENTRIES - 2)
    columns = {r: (residuals, sums.totals[-1]), row_cost(r): (residuals**2, sums.products[-1, -1])}

    for k in (k for k in indices if k is not DOTS and board.slope(board.parameters[k]) != 0):
        columns[times(r, board.slope(board.parameters[k]))] = (
            residuals * sums.first_rows[:, k],
            sums.products[-1, k],
        )
    yield step(
        say(
            "At these values, work out each residual, its square, "
            "and its product with each inner derivative."
        ),
        equal(board.theta_column(MOST_ENTRIES), sums.near(_vector(sums.theta))),
        *_tallies(board, sums, columns),
    )
    factor = board.factor()
    yield result(
        say("The cost comes from the sum of the squares, and the gradient from the other sums."),
        equal(
            Call(letters.cost, letters.theta),
            times(factor, board.sum(row_cost(r))),
            sums.near(number(sums.cost)),
        ),
        equal(
            board.gradient_of_theta,
            sums.near(times(board.factor(2), _vector(sums.products[-1, :-1]))),
            sums.near(_vector(sums.gradient)),
        ),
    )
