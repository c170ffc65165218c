"""A model that is not linear: where the matrix form fails, and what takes its place."""

from collections.abc import Iterator
from itertools import accumulate

from sympy import Expr, Symbol

from derive.algebra.board import Board
from derive.algebra.notation import (
    About,
    Boxed,
    Call,
    Marked,
    Together,
    Transposed,
    Update,
    abridged,
    add,
    equal,
    partial,
    times,
)
from derive.algebra.rewriting import names, replace
from derive.algebra.steps import Section, Step, result, step
from derive.formula.latex import to_latex
from derive.formula.lettering import width
from derive.messages import say

MOST_COLUMNS = 4


def breakdown_section(board: Board) -> Section:
    letters = board.letters
    product = times(letters.design, letters.theta)
    goal = step(
        say(
            "The next step would be to write the predictions as {product}, with {x} made of the "
            "data alone. Each inner derivative would be a column of {x}.",
            product=product,
            x=letters.design,
        )
    )
    task = say("Say why the predictions cannot be written as {product}.", product=product)
    return Section(
        say("Where the matrix form breaks down"),
        (goal, *_obstacle(board)),
        None if board.verdict.is_linear is None else task,
    )


def _obstacle(board: Board) -> Iterator[Step]:
    if board.verdict.is_linear is None:
        yield result(
            say("Algebra could not show that they are free of the parameters, so we stop here.")
        )
        return
    parameters = frozenset(board.parameters)
    culprit = next((k for k in board.parameters if names(board.slope(k)) & parameters), None)
    if culprit is None:
        yield result(
            say("But the prediction jumps as a parameter moves, which no such product does.")
        )
    else:
        slope = board.at(board.slope(culprit))
        held = [theta for theta in board.parameters if theta in names(slope)]
        yield result(
            say(
                "But the one for {theta} still holds {held}.", theta=culprit, held=abridged(held, 6)
            ),
            equal(_inner(board, culprit), replace(slope, {theta: Marked(theta) for theta in held})),
        )
    yield result(
        say(
            "So there is no fixed matrix of features and no normal equation. "
            "The minimum must be found step by step."
        )
    )


def _inner(board: Board, theta: Symbol) -> Expr:
    return partial(board.at(board.letters.residual), theta)


def gauss_newton_section(board: Board) -> Section:
    letters = board.letters
    d, theta, shift, r = letters.jacobian, letters.theta, letters.shift, letters.residuals
    slopes = board.each(board.slope, MOST_COLUMNS)
    symbolic = board.each(lambda k: partial(letters.residual, k), MOST_COLUMNS)
    steps = (
        result(
            say(
                "The Jacobian {d} has a row for each row of data and a column for each inner "
                "derivative. It changes with {theta}. {r} is the column of residuals.",
                d=d,
                theta=theta,
                r=r,
            ),
            Together(
                equal(d, board.by_row(*(slopes if _narrow(slopes) else symbolic))),
                equal(r, board.by_row(letters.residual)),
            ),
        ),
        step(
            say("Each sum in the gradient is a column of {d} times the residuals.", d=d),
            equal(board.gradient_of_theta, times(board.factor(2), Transposed(d), r)),
        ),
        step(
            say("For a small move {shift}, each residual follows its tangent.", shift=shift),
            About(Call(r, add(theta, shift)), add(Call(r, theta), times(d, shift))),
        ),
        result(
            say(
                "That is linear in {shift}. So the best move solves the normal equation, with the "
                "Jacobian as its matrix of features.",
                shift=shift,
            ),
            Boxed(equal(times(Transposed(d), d, shift), times(-1, Transposed(d), r))),
        ),
        result(
            say(
                "Move, work out {d} and {r} again, and repeat: this is the Gauss-Newton method.",
                d=d,
                r=r,
            ),
            Update(theta, add(theta, shift)),
        ),
        step(
            say(
                "Far from the minimum the tangents mislead. Levenberg-Marquardt then adds to the "
                "diagonal of {gram}, which shortens the move and turns it downhill.",
                gram=times(Transposed(d), d),
            )
        ),
    )
    task = say("Write the Jacobian and one Gauss-Newton step.")
    return Section(say("The Jacobian and the Gauss-Newton step"), steps, task)


def _narrow(cells: list[Expr]) -> bool:
    """Whether the derivatives fit side by side, written out."""
    return all(used <= 40 for used in accumulate(width(to_latex(cell)) + 3 for cell in cells))
