"""Solving ∇J = 0 for a linear model, and why the solution is the minimum."""

from collections.abc import Iterator

from sympy import Expr, Ge, S, Sum, Symbol

from derive.algebra.board import Board
from derive.algebra.notation import (
    DOTS,
    Boxed,
    Call,
    Gradient,
    Inverse,
    Norm,
    System,
    Together,
    Transposed,
    add,
    column,
    equal,
    grid,
    partial,
    power,
    times,
)
from derive.algebra.rewriting import tidy
from derive.algebra.sections.by_hand import solved_steps
from derive.algebra.steps import Section, Step, result, step
from derive.messages import say

MOST_SUMS = 5
MOST_EXPANDED = 3


def solving_section(board: Board) -> Section:
    zero = equal(Gradient(board.letters.cost), 0)
    steps = (*_scalar_system(board), *_normal_equation(board), *solved_steps(board))
    task = say("Solve {equation} for the parameters.", equation=zero)
    return Section(say("Solving {equation}", equation=zero), steps, task)


def _scalar_system(board: Board) -> Iterator[Step]:
    def vanishes(theta: Symbol) -> Expr:
        return equal(board.sum(times(board.residual, board.slope(theta))), 0)

    def expanded(theta: Symbol) -> Expr:
        terms = (_scaled(other, board.product_sum(theta, other)) for other in board.parameters)
        return equal(add(*terms), board.moment(theta))

    yield step(
        say("At the bottom of the cost every slope is 0. A factor in front changes nothing, so:"),
        System(*board.each(vanishes)),
    )
    if len(board.parameters) <= MOST_EXPANDED:
        yield step(
            say("Split each sum, and take the parameters out of it. Sums run over all rows."),
            System(*board.each(expanded)),
        )


def _scaled(theta: Symbol, amount: Expr) -> Expr:
    """a·Σx, but N·b: a plain number goes before the parameter."""
    return times(theta, amount) if amount.has(Sum) else tidy(times(amount, theta))


def _gram_sums(board: Board) -> Expr:
    listed = board.listed(MOST_SUMS)
    return grid(
        [DOTS if DOTS in (j, k) else board.product_sum(j, k) for k in listed] for j in listed
    )


def normal_solution(board: Board) -> Expr:
    """(XᵀX)⁻¹XᵀY"""
    return times(Inverse(board.gram), board.moments)


def _normal_equation(board: Board) -> Iterator[Step]:
    letters = board.letters
    yield step(
        say("With matrices, the whole system is one line."),
        equal(times(Transposed(letters.design), board.misfit), 0),
    )
    yield result(
        say(
            "Multiply out, and move {y} to the right. This is the normal equation.",
            y=letters.observed,
        ),
        equal(times(board.gram, letters.theta), board.moments),
    )
    moments = column(board.each(lambda theta: board.moment(theta), MOST_SUMS))
    yield step(
        say("By the row-by-column rule, its entries are sums over the data."),
        Together(equal(board.gram, _gram_sums(board)), equal(board.moments, moments)),
    )
    yield result(
        say("If {gram} has an inverse, multiply both sides by it.", gram=board.gram),
        Boxed(equal(letters.theta, normal_solution(board))),
    )


def minimum_section(board: Board) -> Section:
    letters = board.letters
    hessian, v, theta = letters.hessian, letters.direction, letters.theta
    moved = power(Norm(times(letters.design, v)), 2)
    first = board.example
    curvature = times(board.factor(2), board.bare_sum(board.slope(first), board.slope(first)))
    steps = (
        step(
            say(
                "Differentiate again: no parameter is left. Along {theta}, the cost is a parabola.",
                theta=first,
            ),
            equal(partial(letters.cost, first, 2), curvature),
        ),
        result(
            say(
                "The Hessian holds all the second derivatives, and is the same for every {theta}.",
                theta=theta,
            ),
            Boxed(equal(hessian, times(board.factor(2), board.gram))),
        ),
        step(
            say(
                "In any direction {v} the curvature is a square, so it is never negative: "
                "the cost is convex.",
                v=v,
            ),
            Ge(
                equal(times(Transposed(v), hessian, v), times(board.factor(2), moved)),
                S.Zero,
                evaluate=False,
            ),
        ),
        result(
            say(
                "So where the gradient is 0, no move {v} can lower the cost: "
                "this is a global minimum.",
                v=v,
            ),
            equal(
                Call(letters.cost, add(theta, v)),
                add(Call(letters.cost, theta), times(board.factor(), moved)),
            ),
        ),
        result(
            say(
                "It is the only one if the columns of {x} are independent, which needs at least "
                "as many rows as parameters. If not, some {v} other than 0 has {product}: the "
                "bottom is a flat valley, and {gram} has no inverse.",
                x=letters.design,
                v=v,
                product=equal(times(letters.design, v), 0),
                gram=board.gram,
            )
        ),
    )
    task = say("Show that this solution is a minimum, and say when it is the only one.")
    return Section(say("Why that is the minimum"), steps, task)
