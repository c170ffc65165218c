"""Each partial derivative of the cost, rule by rule."""

from collections.abc import Collection, Iterator

from sympy import Expr, Symbol

from derive.algebra.board import Board
from derive.algebra.cost import row_cost
from derive.algebra.notation import (
    Boxed,
    Marked,
    equal,
    partial,
    times,
)
from derive.algebra.rewriting import replace, unmarked
from derive.algebra.rules import differentiate, rule
from derive.algebra.steps import Section, Step, result, step
from derive.formula.evaluation import evaluated
from derive.messages import say


def partials_section(board: Board, opened: Collection[Symbol]) -> Section:
    """The steps for each parameter in `opened`, and the result alone for the others."""
    parameters = board.model.parameters
    steps = [partial_step(board, theta) for theta in parameters if theta in opened]
    if others := [theta for theta in parameters if theta not in opened]:
        message = say("The same steps give the others. Only the inner derivative changes.")
        steps.append(result(message, *(_outcome(board, theta) for theta in others)))
    task = say("Work out each partial derivative of {cost}.", cost=board.letters.cost)
    return Section(say("Each partial derivative"), tuple(steps), task)


def _outcome(board: Board, theta: Symbol) -> Expr:
    return equal(partial(board.letters.cost, theta), board.partial(theta))


def partial_step(board: Board, theta: Symbol) -> Step:
    """∂J/∂θ, rule by rule."""
    left, factor = partial(board.letters.cost, theta), board.factor()
    residual = board.at(board.residual)
    share, inner = row_cost(residual), partial(residual, theta)
    chained = replace(rule(row_cost(board.difference), theta)[1], _shortened(board, theta))

    def summed(term: Expr) -> Expr:
        return times(factor, board.sum(term))

    steps = (
        step(
            say("The derivative of a sum is the sum of the derivatives.")
            if factor == 1
            else say(
                "The factor stays in front. The derivative of a sum is the sum of the derivatives."
            ),
            equal(left, partial(summed(share), theta), summed(Marked(partial(share, theta)))),
        ),
        step(
            say(
                "Chain rule, (g∘u)′ = g′(u) u′: the square gives twice its inside, "
                "times the inner derivative."
            ),
            equal(left, summed(Marked(chained))),
        ),
        Step(say("Now the inner derivative."), steps=tuple(_inner_steps(board, theta))),
        *_finish(board, theta, chained, inner),
    )
    if len(board.model.parameters) == 1:
        return Step(say("With respect to {theta}", theta=theta), steps=steps)
    return Step(say("With respect to {theta}, holding the others fixed", theta=theta), steps=steps)


def _shortened(board: Board, theta: Symbol) -> dict[Expr, Expr]:
    short = board.at(board.residual)
    return {board.difference: short, partial(board.difference, theta): partial(short, theta)}


def _inner_steps(board: Board, theta: Symbol) -> Iterator[Step]:
    left = partial(board.at(board.letters.residual), theta)
    difference = board.at(board.difference)
    *early, last = differentiate(difference, theta)
    start = [partial(difference, theta)]
    for rewrite in early:
        yield step(rewrite.message, equal(left, *start, rewrite.shown))
        start = []
    same = unmarked(last.shown) == last.result
    yield step(last.message, equal(left, *start, last.shown, *([] if same else [last.result])))
    slope = board.at(board.slopes[theta])
    if evaluated(slope) != evaluated(last.result):
        yield step(say("Simplify."), equal(left, Marked(slope)))


def _finish(board: Board, theta: Symbol, chained: Expr, inner: Expr) -> Iterator[Step]:
    left, slope = partial(board.letters.cost, theta), board.at(board.slopes[theta])
    if slope == 0:
        message = say(
            "Every term is 0: the gradient cannot tell which way to move {theta}.", theta=theta
        )
        yield result(message, Boxed(_outcome(board, theta)))
        return
    filled = times(
        *(Marked(slope) if f == inner else f for f in chained.args if (f, slope) != (inner, 1))
    )
    yield step(
        say("Put it back in the sum."), equal(left, times(board.factor(), board.sum(filled)))
    )
    if board.convention.halved:
        message = say("The 2 comes out of the sum and cancels the ½.")
    else:
        message = say("The 2 comes out of the sum.")
    yield Step(message, (Boxed(_outcome(board, theta)),), is_result=True)
