"""The rules of differentiation, applied one at a time as on a board.

A rule rewrites one derivative in terms of the derivatives of its parts. `differentiate` applies
rules until no derivative is left, and what it ends with is what the solvers run.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from sympy import (
    Abs,
    Dummy,
    Expr,
    Gt,
    Lt,
    Max,
    Min,
    Piecewise,
    S,
    Symbol,
    ceiling,
    floor,
    log,
    sign,
    sqrt,
)

from derive.algebra.notation import (
    Marked,
    Prime,
    add,
    equal,
    minus,
    over,
    partial,
    power,
    times,
)
from derive.algebra.rewriting import names, rebuild, replace, tidy
from derive.formula.evaluation import evaluated
from derive.formula.functions import cases
from derive.formula.model import Model
from derive.messages import Message, say

Rule = tuple[Message, Expr]
# Past this many terms, writing a 0 for each constant one hides the term that matters.
MOST_ZEROS = 5
# The letters that a rule is stated in: two functions of θ, a constant and an exponent.
U, V, C, N = (Dummy(letter, real=True) for letter in "uvcn")
_PRODUCT = equal(Prime(times(U, V)), add(times(V, Prime(U)), times(U, Prime(V))))
_QUOTIENT = equal(Prime(over(U, V)), over(minus(times(V, Prime(U)), times(U, Prime(V))), V**2))
_POWER = equal(Prime(U**N), times(N, power(U, add(N, -1)), Prime(U)))
_ROOT = equal(Prime(sqrt(U)), over(Prime(U), times(2, sqrt(U))))
_RECIPROCAL = equal(Prime(1 / U), times(-1, over(Prime(U), U**2)))
_EXPONENT = equal(Prime(C**U), times(C**U, log(C), Prime(U)))


@dataclass(frozen=True)
class Rewrite:
    """One rule applied: the expression with what changed marked, and the same tidied."""

    message: Message
    shown: Expr
    result: Expr


def differentiate(expr: Expr, theta: Symbol) -> Iterator[Rewrite]:
    """The steps from ∂expr/∂θ to its value. A step applies its rule wherever it fits."""
    current = partial(expr, theta)
    rules: dict[Expr, Rule] = {}
    while pending := list(_pending(current)):
        rules = {hole: rules.get(hole) or rule(hole.expr, theta) for hole in pending}
        message = rules[pending[0]][0]
        changes = {hole: new for hole, (sentence, new) in rules.items() if sentence == message}
        result = tidy(replace(current, changes))
        if current in changes:
            shown = changes[current]
        elif any(new == 1 for new in changes.values()):
            shown = result
        else:
            shown = replace(current, {hole: Marked(new) for hole, new in changes.items()})
        yield Rewrite(message, shown, result)
        current = result


@lru_cache(maxsize=1024)
def derivative(expr: Expr, theta: Symbol) -> Expr:
    """The last line of `differentiate`, still as written."""
    *_, last = differentiate(expr, theta)
    return last.result


@lru_cache(maxsize=64)
def partials(model: Model) -> tuple[Expr, ...]:
    """Each ∂f/∂θ, as the rules find it."""
    return tuple(evaluated(derivative(model.written, theta)) for theta in model.parameters)


def _pending(expr: Expr) -> Iterator[Expr]:
    """The derivatives still to do. Rules leave them only in sums, products and branches."""
    if expr.is_Derivative:
        yield expr
    elif not expr.is_Pow and (expr.is_Piecewise or not expr.is_Function):
        for arg in expr.args:
            yield from _pending(arg)


def _d(expr: Expr, theta: Symbol) -> Expr:
    """The derivative of a part: left for a later step, unless it is plainly 0 or 1."""
    if theta not in names(expr):
        return S.Zero
    return S.One if expr == theta else partial(expr, theta)


def rule(expr: Expr, theta: Symbol) -> Rule:
    """The rule that the outermost operation calls for, and what it makes of ∂expr/∂θ."""
    if theta not in names(expr):
        return say("Nothing here depends on {theta}, so the derivative is 0.", theta=theta), S.Zero
    if expr == theta:
        return say("The derivative of {theta} with respect to itself is 1.", theta=theta), S.One
    if expr.is_Add:
        return _sum(expr, theta)
    if expr.is_Mul:
        return _product(expr, theta)
    if expr.is_Pow:
        return _power(expr.base, expr.exp, theta)
    if isinstance(expr, Piecewise):
        return _branches(expr, theta)
    if isinstance(expr, Abs | Max | Min):
        return _kink(expr, theta)
    if isinstance(expr, floor | ceiling | sign):
        return say("A staircase is flat between its jumps, and has no derivative at them."), S.Zero
    return _function(expr, theta)


def _sum(expr: Expr, theta: Symbol) -> Rule:
    held = [term for term in expr.args if theta in names(term)]
    terms = [_signed(term, theta) for term in (held if len(expr.args) > MOST_ZEROS else expr.args)]
    if len(held) == len(expr.args):
        return say("Sum rule: differentiate term by term."), add(*terms)
    message = say(
        "Sum rule: differentiate term by term. A term without {theta} gives 0.", theta=theta
    )
    return message, add(*terms)


def _signed(term: Expr, theta: Symbol) -> Expr:
    if term.is_Mul and term.args[0] == -1:
        return times(-1, _d(times(*term.args[1:]), theta))
    return _d(term, theta)


def _product(expr: Expr, theta: Symbol) -> Rule:
    constant = [factor for factor in expr.args if theta not in names(factor)]
    held = [factor for factor in expr.args if theta in names(factor)]
    if held == [theta]:
        message = say("The derivative of {theta} times a constant is that constant.", theta=theta)
        return message, times(*constant)
    if constant:
        message = say("Constant factor: what is free of {theta} stays in front.", theta=theta)
        return message, times(*constant, _d(times(*held), theta))
    above = times(*(factor for factor in held if not _divides(factor)))
    below = times(*(factor.base for factor in held if _divides(factor)))
    if above != 1 and below != 1:
        slope = minus(times(below, _d(above, theta)), times(above, _d(below, theta)))
        return say("Quotient rule: {law}.", law=_QUOTIENT), over(slope, power(below, 2))
    terms = (times(*held[:k], *held[k + 1 :], _d(factor, theta)) for k, factor in enumerate(held))
    return say("Product rule, one factor at a time: {law}.", law=_PRODUCT), add(*terms)


def _divides(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp == -1)


def _power(base: Expr, exponent: Expr, theta: Symbol) -> Rule:
    if theta not in names(exponent):
        return _fixed_power(base, exponent, theta)
    growth = times(log(base, evaluate=False) if base != S.Exp1 else 1, _d(exponent, theta))
    if theta not in names(base):
        message = say("Exponent rule: {law}.", law=_EXPONENT)
        if not base.is_number:
            message = say("Exponent rule: {law}. Where {c} is 0, we take 0.", law=_EXPONENT, c=C)
        return message, times(power(base, exponent), growth)
    message = say("Base and exponent both vary: apply the power and exponent rules, and add.")
    as_power = _fixed_power(base, exponent, theta)[1]
    return message, add(as_power, times(power(base, exponent), growth))


def _fixed_power(base: Expr, exponent: Expr, theta: Symbol) -> Rule:
    inner = _d(base, theta)
    if exponent == S.Half:
        slope = times(power(2, -1), power(power(base, exponent), -1))
        return say("Root rule: {law}.", law=_ROOT), times(slope, inner)
    if exponent == -1:
        slope = times(-1, power(base, -2))
        return say("Reciprocal rule: {law}.", law=_RECIPROCAL), times(slope, inner)
    number = evaluated(exponent)
    lower = number - 1 if number.is_Rational else add(exponent, -1)
    slope = times(exponent, base if lower == 1 else 1 if lower == 0 else power(base, lower))
    return say("Power rule: {law}.", law=_POWER), times(slope, inner)


def _branches(expr: Piecewise, theta: Symbol) -> Rule:
    slopes = rebuild(expr, [rebuild(b, (_d(b.expr, theta), b.cond)) for b in expr.args])
    if all(theta not in names(branch.cond) for branch in expr.args):
        return say("Differentiate each branch where it applies."), slopes
    message = say(
        "Differentiate each branch. {theta} also moves the threshold: a row that lies on it may "
        "have no derivative, and no other row feels the move.",
        theta=theta,
    )
    return message, slopes


def _kink(expr: Expr, theta: Symbol) -> Rule:
    first, *others = expr.args
    if isinstance(expr, Abs):
        sides = [(1, _exceeds(first, S.Zero)), (-1, _exceeds(S.Zero, first)), (0, True)]
        message = say("An absolute value has slope 1 or −1. Its kink has none, and we take 0.")
        return message, times(cases(*sides), _d(first, theta))
    rival = others[0] if len(others) == 1 else expr.func(*others, evaluate=False)
    # At a tie the constant side is the safe one: its slope stays 0 under a root.
    if theta not in names(first):
        first, rival = rival, first
    wins = _exceeds(first, rival) if isinstance(expr, Max) else _exceeds(rival, first)
    message = say("Differentiate the side that is picked. A tie is a kink: we take the last line.")
    return message, cases((_d(first, theta), wins), (_d(rival, theta), True))


def _exceeds(left: Expr, right: Expr) -> Expr:
    if left.is_Number:
        return Lt(right, left, evaluate=False)
    return Gt(left, right, evaluate=False)


def _function(expr: Expr, theta: Symbol) -> Rule:
    """The chain rule, with SymPy giving the function's own derivative."""
    (inner,) = expr.args
    slope = expr.func(U).diff(U)
    law = equal(Prime(expr.func(U)), tidy(times(slope, Prime(U))))
    chained = times(replace(slope, {U: inner}), _d(inner, theta))
    return say("Chain rule: {law}.", law=law), chained
