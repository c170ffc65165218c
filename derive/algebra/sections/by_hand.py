"""The normal equation solved by hand, for one or two parameters."""

from collections.abc import Iterator

from sympy import Expr, Symbol

from derive.algebra.board import Board
from derive.algebra.notation import (
    Covariance,
    Marked,
    Mean,
    Variance,
    add,
    equal,
    minus,
    over,
    power,
    times,
)
from derive.algebra.rewriting import tidy
from derive.algebra.steps import Step, result, step
from derive.messages import say


def solved_formulas(board: Board) -> dict[Symbol, Expr]:
    """Each parameter in terms of sums, and of those before it. Empty where that is impractical."""
    parameters = board.parameters
    if len(parameters) > 2 or board.verdict.dependent:
        return {}
    if len(parameters) == 1:
        return {k: over(board.moment(k), board.product_sum(k, k)) for k in parameters}
    if (line := _line(board)) is None:
        first, second = parameters
        return {first: _cramer(board, first, second), second: _cramer(board, second, first)}
    a, b = line
    rest = minus(board.moment(b), times(a, board.product_sum(a, b)))
    return {a: _cramer(board, a, b), b: over(rest, board.letters.n)}


def _line(board: Board) -> tuple[Symbol, Symbol] | None:
    """The slope and the intercept, if the model is a straight line in its one feature."""
    slope, intercept = sorted(board.parameters, key=lambda theta: board.slope(theta) == 1)
    return (slope, intercept) if board.slope(intercept) == 1 else None


def _cramer(board: Board, theta: Symbol, other: Symbol) -> Expr:
    cross, square = board.product_sum(theta, other), board.product_sum(other, other)
    above = minus(times(square, board.moment(theta)), times(cross, board.moment(other)))
    return over(above, minus(times(square, board.product_sum(theta, theta)), power(cross, 2)))


def solved_steps(board: Board) -> Iterator[Step]:
    formulas = solved_formulas(board)
    equations = [equal(theta, formula) for theta, formula in formulas.items()]
    if board.verdict.dependent:
        yield result(
            say(
                "Here it has none, whatever the data, because the features depend on one another. "
                "Many values of {theta} solve the normal equation, all with the same predictions.",
                theta=board.letters.theta,
            )
        )
    elif len(formulas) == 1:
        yield result(say("With one parameter, that is a division."), *equations)
    elif formulas and _line(board):
        yield from _line_steps(board, formulas)
    elif formulas:
        yield result(say("With two parameters, Cramer's rule solves it by hand."), *equations)


def _line_steps(board: Board, formulas: dict[Symbol, Expr]) -> Iterator[Step]:
    a, b = formulas
    n, x, y = board.letters.n, board.slope(a), board.observed
    yield result(
        say("Two parameters can also be found by hand. The equation for {b} gives:", b=b),
        equal(b, formulas[b]),
    )
    own, shared = board.product_sum(a, a), board.product_sum(a, b)
    yield step(
        say("Put that into the equation for {a}.", a=a),
        equal(add(times(a, own), times(Marked(formulas[b]), shared)), board.moment(a)),
    )
    yield result(
        say("Solving for {a}, with the fraction cleared, gives:", a=a), equal(a, formulas[a])
    )
    above = minus(Mean(tidy(times(x, y))), times(Mean(x), Mean(y)))
    below = minus(Mean(tidy(times(x, x))), power(Mean(x), 2))
    yield result(
        say("Divide above and below by {n}. The sums become means, shown by a bar.", n=power(n, 2)),
        equal(a, over(above, below), over(Covariance(x, y), Variance(x))),
    )
    yield result(
        say("And the equation for {b} says that the fit passes through the mean point.", b=b),
        equal(Mean(y), add(times(a, Mean(x)), b)),
    )
