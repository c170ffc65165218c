"""The usual slips in ∂J/∂θ. Each is made on purpose, to see if it gives the student's answer."""

from collections.abc import Iterator
from itertools import islice

from sympy import Add, Expr, Piecewise, S, Symbol, exp, log, preorder_traversal

from derive.algebra.board import Board
from derive.algebra.notation import add, minus, over, power, times
from derive.algebra.rewriting import names, rebuild, replace
from derive.algebra.rules import derivative
from derive.formula.grammar.builder import RowSum
from derive.formula.latex import negated
from derive.formula.model import symbol
from derive.messages import Message, say

Slip = tuple[Message, Expr]
MOST_TRIED = 12  # other names, and parts of the model
_HOLE = symbol("`u`")


def wrong_factors(board: Board, theta: Symbol) -> Iterator[Slip]:
    """What a slip in the factor multiplies the right answer by."""
    n = board.letters.n
    sign = say("The sign is wrong: the residual is the prediction minus the observed value.")
    if negated(board.slope(theta)) is not None:
        sign = both(sign, say("The inner derivative has a minus of its own."))
    lost_two = say("A factor of 2 is lost: differentiating the square brings down a 2.")
    extra_two = say("There is a 2 too many: the 2 from the square cancels the cost's ½.")
    lost_n = say("The factor {factor} is lost: it stays in front of the sum.", factor=over(1, n))
    extra_n = say("There is a factor {factor} too many: this cost is no mean.", factor=over(1, n))
    other = say(
        "The factor in front is wrong: that of the cost is {factor}.", factor=board.factor()
    )
    sizes = [
        (lost_two, S.Half),
        (extra_two if board.convention.halved else other, S(2)),
        (lost_n if board.convention.averaged else other, n),
        (other if board.convention.averaged else extra_n, 1 / n),
        *((other, size) for size in (2 * n, n / 2, 2 / n, 1 / (2 * n), S(4), S.Half / 2)),
    ]
    yield sign, S.NegativeOne
    yield from sizes
    yield from ((both(sign, message), -size) for message, size in sizes)


def both(first: Message, second: Message) -> Message:
    return say("{first} {second}", first=first, second=second)


def wrong_sums(board: Board, theta: Symbol) -> Iterator[Slip]:
    """What a slip puts in the place of Σ r·∂f/∂θ."""
    r, slope = board.difference, derivative(board.model.written, theta)
    for message, wrong in _wrong_slopes(board, theta, slope):
        if wrong != 0:
            yield message, RowSum(times(r, wrong))
    apart = say("A product of sums is not a sum of products: keep both factors in one sum.")
    yield apart, times(RowSum(r), RowSum(slope))
    yield apart, over(times(RowSum(r), RowSum(slope)), board.letters.n)
    no_residual = say(
        "The residual is missing: by the chain rule, the square gives twice its inside."
    )
    yield no_residual, RowSum(slope)
    squared = say("The residual is still squared: the derivative of u² is 2 u u′.")
    yield squared, RowSum(times(power(r, 2), slope))
    yield squared, RowSum(power(r, 2))
    whole = say(
        "The residual is the prediction minus the observed value: keep both, and the minus."
    )
    for part in (board.model.written, board.model.response):
        yield whole, RowSum(times(part, slope))
    yield whole, RowSum(times(add(board.model.written, board.model.response), slope))
    first, *others = Add.make_args(board.model.written)
    if others:
        brackets = say("A minus before the prediction changes the sign of each of its terms.")
        yield brackets, RowSum(times(minus(first, add(*others, board.model.response)), slope))


def _wrong_slopes(board: Board, theta: Symbol, slope: Expr) -> Iterator[Slip]:
    model = board.model
    no_inner = say(
        "The inner derivative is missing: the chain rule also differentiates the residual."
    )
    place = model.parameters.index(theta)
    for other in islice(model.parameters[max(0, place - MOST_TRIED // 2) :], MOST_TRIED):
        if other != theta:
            mistaken = say(
                "This is the derivative for the wrong parameter: hold {other}, and vary {theta}.",
                other=other,
                theta=theta,
            )
            wrong = derivative(model.written, other)
            yield (both(no_inner, mistaken) if wrong == 1 else mistaken), wrong
    yield no_inner, S.One
    for node in islice(_parts_holding(model.written, theta), MOST_TRIED):
        around = replace(derivative(replace(model.written, {node: _HOLE}), _HOLE), {_HOLE: node})
        for message, wrong in _wrong_rules(node, theta):
            yield message, add(slope, times(around, minus(wrong, derivative(node, theta))))
    for variable in model.variables[:MOST_TRIED]:
        message = say(
            "This differentiates in {variable}: hold the data fixed, and vary {theta}.",
            variable=variable,
            theta=theta,
        )
        yield message, derivative(model.written, variable)
    kept = say("A factor {theta} is left over: its own derivative is 1.", theta=theta)
    yield kept, times(theta, slope)
    for factor in slope.args[:MOST_TRIED] if slope.is_Mul else ():
        lost = say("The inner derivative has lost its factor {factor}.", factor=factor)
        yield lost, over(slope, factor)


def _parts_holding(expr: Expr, theta: Symbol) -> Iterator[Expr]:
    parts = (node for node in preorder_traversal(expr) if isinstance(node, Expr) and node.args)
    return (n for n in parts if theta in names(n) and not isinstance(n, Piecewise) and not n.is_Add)


def _wrong_rules(node: Expr, theta: Symbol) -> Iterator[Slip]:
    """Wrong derivatives of one part of the model."""
    held = [part for part in node.args if theta in names(part)]
    if node.is_Mul:
        yield from _wrong_products(node, held, theta)
        return
    if len(held) > 1:
        return
    inner = derivative(held[0], theta)
    hollow = rebuild(node, [_HOLE if part == held[0] else part for part in node.args])
    outer = replace(derivative(hollow, _HOLE), {_HOLE: held[0]})
    message = say(
        "An inner derivative is missing: in {part}, the chain rule also differentiates {inside}.",
        part=node,
        inside=held[0],
    )
    yield message, outer
    if node.is_Pow or isinstance(node, exp):
        yield from _wrong_powers(node, theta, inner)
    message = say("The wrong rule is used for {part}: look up its derivative again.", part=node)
    yield from ((message, times(wrong, inner)) for wrong in (node, S.One, times(-1, outer)))


def _wrong_products(node: Expr, held: list[Expr], theta: Symbol) -> Iterator[Slip]:
    if len(held) < 2:
        return
    constant = [factor for factor in node.args if factor not in held]
    divides = [factor.is_Pow and factor.exp == -1 for factor in held]
    message = (
        say("The wrong rule is used for {part}: (u/v)′ is (v u′ − u v′)/v².", part=node)
        if any(divides)
        else say("The wrong rule is used for {part}: (u v)′ is u′ v + u v′.", part=node)
    )
    slopes = [derivative(factor, theta) for factor in held]
    apart = (
        over(1, derivative(factor.base, theta)) if below else slope
        for factor, slope, below in zip(held, slopes, divides, strict=True)
    )
    yield message, times(*constant, *apart)
    for k, slope in enumerate(slopes[:3]):
        yield message, times(*constant, *held[:k], slope, *held[k + 1 :])


def _wrong_powers(node: Expr, theta: Symbol, inner: Expr) -> Iterator[Slip]:
    base, n = node.args if node.is_Pow else (S.Exp1, node.args[0])
    lowered = power(base, add(n, -1))
    if theta in names(n):
        message = say(
            "The wrong rule is used for {part}: {theta} is in the exponent, "
            "and the derivative of cᵘ is cᵘ log(c) u′.",
            part=node,
            theta=theta,
        )
        wrongs = (times(n, lowered), times(n, node), node)
    else:
        message = say("The wrong rule is used for {part}: (uⁿ)′ is n uⁿ⁻¹ u′.", part=node)
        wrongs = (times(n, node), lowered, times(node, log(base, evaluate=False)))
    for wrong in wrongs:
        yield message, times(wrong, inner)
        yield message, wrong
