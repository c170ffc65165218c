"""Each partial derivative of the cost, rule by rule."""

from collections.abc import Collection, Iterator
from itertools import islice, takewhile

from sympy import Derivative, Expr, Symbol

from derive.algebra.board import Board
from derive.algebra.cost import row_cost
from derive.algebra.notation import (
    DOTS,
    Boxed,
    Call,
    Marked,
    Prime,
    abridged,
    equal,
    partial,
    times,
)
from derive.algebra.rewriting import leaves, replace
from derive.algebra.rules import C, N, Rewrite, U, V, differentiate, rule
from derive.algebra.steps import Section, Step, result, step
from derive.formula.evaluation import evaluated
from derive.messages import Message, say

# A line with more names and numbers than this fills a screen, and teaches nothing.
MOST_LEAVES = 400
MOST_REWRITES = 40
MOST_RESULTS = 24


def partials_section(board: Board, opened: Collection[Symbol]) -> Section:
    """The steps for each parameter in `opened`, and the result alone for the others."""
    steps = [partial_step(board, theta) for theta in board.parameters if theta in opened]
    rest = [theta for theta in board.parameters if theta not in opened]
    if not board.verdict.is_linear:  # each result may then be as long as the model
        rest = abridged(rest, MOST_RESULTS)
    if others := [DOTS if theta is DOTS else _outcome(board, theta) for theta in rest]:
        if steps:
            message = say("The same steps give the others. Only the inner derivative changes.")
        else:
            message = say("By the chain rule, each sums the residual times an inner derivative.")
        steps.append(result(message, *others))
    task = say("Work out each partial derivative of {cost}.", cost=board.letters.cost)
    return Section(say("Each partial derivative"), tuple(steps), task)


def _outcome(board: Board, theta: Symbol) -> Expr:
    return equal(partial(board.letters.cost, theta), board.partial(theta))


def partial_step(board: Board, theta: Symbol) -> Step:
    """∂J/∂θ, rule by rule."""
    chained = replace(rule(row_cost(board.difference), theta)[1], _shortened(board, theta))
    steps = (
        _through_the_sum(board, theta),
        _chain_rule(board, theta, chained),
        Step(say("Now the inner derivative."), steps=tuple(_inner_steps(board, theta))),
        *_finish(board, theta, chained),
    )
    if len(board.parameters) == 1:
        return Step(say("With respect to {theta}", theta=theta), steps=steps)
    return Step(say("With respect to {theta}, holding the others fixed", theta=theta), steps=steps)


def _line(board: Board, theta: Symbol, term: Expr, *before: Expr) -> Expr:
    """∂J/∂θ, as the cost's factor times the sum of `term`."""
    summed = times(board.factor(), board.sum(term))
    return equal(partial(board.letters.cost, theta), *before, summed)


def _through_the_sum(board: Board, theta: Symbol) -> Step:
    share = Marked(partial(row_cost(board.at(board.residual)), theta))
    return step(
        say("The derivative of a sum is the sum of the derivatives.")
        if board.factor() == 1
        else say(
            "The factor stays in front. The derivative of a sum is the sum of the derivatives."
        ),
        _line(board, theta, share, partial(board.cost(board.residual), theta)),
    )


def _chain_rule(board: Board, theta: Symbol, chained: Expr) -> Step:
    g, u = board.letters.outer, board.letters.inner
    return step(
        say(
            "Chain rule, {law}: the square gives twice its inside, times the inner derivative.",
            law=equal(Prime(Call(g, u)), times(Call(Prime(g), u), Prime(u))),
        ),
        _line(board, theta, Marked(chained)),
    )


def _shortened(board: Board, theta: Symbol) -> dict[Expr, Expr]:
    short = board.at(board.residual)
    return {board.difference: short, partial(board.difference, theta): partial(short, theta)}


def _inner_steps(board: Board, theta: Symbol) -> Iterator[Step]:
    left = partial(board.at(board.letters.residual), theta)
    difference = board.at(board.difference)
    slope = board.at(board.slope(theta))
    rewrites = list(islice(takewhile(_legible, differentiate(difference, theta)), MOST_REWRITES))
    start = [partial(difference, theta)]
    for rewrite in rewrites:
        tidied = not rewrite.result.has(Derivative) and leaves(rewrite.shown) != leaves(
            rewrite.result
        )
        sides = *start, rewrite.shown, *[rewrite.result] * tidied
        yield step(_lettered(board, rewrite.message), equal(left, *sides))
        start = []
    if not rewrites or rewrites[-1].result.has(Derivative):
        yield step(say("The same rules, over lines too long to show, end in:"), equal(left, slope))
    elif evaluated(slope) != evaluated(rewrites[-1].result):
        yield step(say("Simplify."), equal(left, Marked(slope)))


def _legible(rewrite: Rewrite) -> bool:
    return len(leaves(rewrite.result)) <= MOST_LEAVES


def _lettered(board: Board, message: Message) -> Message:
    """State a rule in letters that the model leaves free."""
    letters = board.letters
    free = {U: letters.inner, V: letters.direction, C: letters.constant, N: letters.exponent}
    return Message(message.template, tuple((key, replace(v, free)) for key, v in message.values))


def _finish(board: Board, theta: Symbol, chained: Expr) -> Iterator[Step]:
    slope, outcome = board.at(board.slope(theta)), Boxed(_outcome(board, theta))
    if slope == 0:
        message = say(
            "Every term is 0: the gradient cannot say where to move {theta}.", theta=theta
        )
        yield result(message, outcome)
        return
    found = Marked(slope) if slope != 1 else slope
    filled = times(*(found if factor.is_Derivative else factor for factor in chained.args))
    yield step(say("Put it back in the sum."), _line(board, theta, filled))
    if board.convention.halved:
        yield result(say("The 2 comes out of the sum and cancels the ½."), outcome)
    else:
        yield result(say("The 2 comes out of the sum."), outcome)
