"""The matrix form of a linear model, and where its transpose comes from."""

from collections.abc import Iterator

from sympy import Expr, Symbol

from derive.algebra.board import Board, entry
from derive.algebra.notation import (
    BareSum,
    Boxed,
    Call,
    Entry,
    Marked,
    Norm,
    Shape,
    Together,
    Transposed,
    add,
    column,
    equal,
    minus,
    power,
    times,
    total,
)
from derive.algebra.rewriting import tidy
from derive.algebra.steps import Section, Step, result, step
from derive.messages import say

MOST_COLUMNS = 6


def _columns(board: Board) -> list[Expr]:
    """The columns of X, as many as a line can hold."""
    return board.each(board.slope, MOST_COLUMNS)


def matrix_section(board: Board) -> Section:
    letters = board.letters
    task = say(
        "Write the matrices {x}, {theta} and {y} with their shapes, and the cost in matrix form.",
        x=letters.design,
        theta=letters.theta,
        y=letters.observed,
    )
    return Section(say("The matrix form"), (*_definitions(board), *_matrix_cost(board)), task)


def _definitions(board: Board) -> Iterator[Step]:
    letters, count = board.letters, len(board.parameters)
    x, theta, y = letters.design, letters.theta, letters.observed
    yield result(
        say("{x} has one row for each row of data, and one column for each feature.", x=x),
        equal(x, board.by_row(*_columns(board))),
    )
    if board.verdict.offset == 0:
        message = say(
            "{theta} holds the parameters, and {y} the observed values.", theta=theta, y=y
        )
    else:
        message = say(
            "{theta} holds the parameters. None of them multiplies {offset}, so that term moves "
            "into {y}, where it is taken from the observed values.",
            theta=theta,
            y=y,
            offset=board.verdict.offset,
        )
    yield result(
        message,
        Together(equal(theta, board.theta_column()), equal(y, board.by_row(board.observed))),
    )
    yield step(
        say("Their shapes, in rows by columns:"),
        Together(Shape(x, letters.n, count), Shape(theta, count, 1), Shape(y, letters.n, 1)),
    )


def _matrix_cost(board: Board) -> Iterator[Step]:
    letters = board.letters
    product = times(letters.design, letters.theta)
    cost = Call(letters.cost, letters.theta)
    terms = board.each(lambda theta: tidy(times(theta, board.slope(theta))), 4)
    yield result(
        say(
            "Each row of {x} times {theta} is that row's prediction.",
            x=letters.design,
            theta=letters.theta,
        )
        if board.verdict.offset == 0
        else say(
            "Each row of {x} times {theta} is that row's prediction, without that term.",
            x=letters.design,
            theta=letters.theta,
        ),
        equal(letters.predicted, product, board.by_row(add(*terms))),
    )
    yield step(
        say("Taking away {y} leaves the residuals.", y=letters.observed),
        equal(board.misfit, board.by_row(board.residual)),
    )
    yield result(
        say("A vector's squared length is the sum of its squared entries, so the cost is:"),
        Boxed(equal(cost, times(board.factor(), power(Norm(board.misfit), 2)))),
    )
    gap = minus(Entry(product, letters.i), Entry(letters.observed, letters.i))
    yield step(
        say("The same, with its index written:"),
        equal(cost, times(board.factor(), board.sum(power(gap, 2)))),
    )


def transpose_section(board: Board) -> Section:
    letters = board.letters
    transposed = Transposed(letters.design)
    sums = column(board.each(lambda theta: _gradient_sum(board, theta)))
    rows = board.by_column(*_columns(board))
    residuals = board.by_row(letters.residual)
    steps = (
        step(
            say("Each entry of the gradient adds up one feature times the residual, row by row."),
            equal(board.gradient_of_theta, times(board.factor(2), sums)),
        ),
        _row_by_column(board),
        _one_row(board),
        step(
            say(
                "Stack one such row for each feature. These rows are the columns of {x}: together "
                "they are its transpose.",
                x=letters.design,
            ),
            equal(transposed, rows),
        ),
        step(
            say("One product then gives all the sums at once."),
            equal(sums, times(Marked(transposed), residuals)),
        ),
        result(
            say("The column of residuals is {misfit}, so the gradient is:", misfit=board.misfit),
            Boxed(equal(board.gradient_of_theta, board.matrix_gradient)),
        ),
    )
    task = say(
        "Write the gradient as a product of matrices, and say why {xt} appears.", xt=transposed
    )
    return Section(say("Where {xt} comes from", xt=transposed), steps, task)


def _gradient_sum(board: Board, theta: Symbol) -> Expr:
    term = board.at(times(board.slope(theta), board.residual))
    return total(term, board.letters.i, board.letters.n, BareSum)


def _row_by_column(board: Board) -> Step:
    letters = board.letters
    left, right, j, k, i = letters.left, letters.right, letters.row, letters.column, letters.i
    products = board.sum(times(entry(left, j, i), entry(right, i, k)))
    return step(
        say(
            "A matrix product does just that. Its entry in row {j} and column {k} is row {j} of "
            "the first matrix times column {k} of the second, term by term, added up.",
            j=j,
            k=k,
        ),
        equal(Entry(times(left, right), j, k), products),
    )


def _one_row(board: Board) -> Step:
    theta = board.example
    row = board.by_column(board.slope(theta))
    return step(
        say(
            "So the sum for {theta} is its feature, laid in a row, times the residuals.",
            theta=theta,
        ),
        equal(_gradient_sum(board, theta), times(row, board.by_row(board.letters.residual))),
    )
