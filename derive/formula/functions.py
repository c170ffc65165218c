"""The functions that a formula may call. To add one, add a row to `FUNCTIONS`.

Every row builds an unevaluated expression, so that the formula can be shown as it was typed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair

add = partial(sp.Add, evaluate=False)
multiply = partial(sp.Mul, evaluate=False)
power = partial(sp.Pow, evaluate=False)
exp = partial(sp.exp, evaluate=False)
log = partial(sp.log, evaluate=False)
absolute = partial(sp.Abs, evaluate=False)
largest = partial(sp.Max, evaluate=False)
smallest = partial(sp.Min, evaluate=False)
branches = partial(sp.Piecewise, evaluate=False)


def negate(u: sp.Expr) -> sp.Expr:
    return multiply(-1, u)


def divide(u: sp.Expr, v: sp.Expr) -> sp.Expr:
    return multiply(u, power(v, -1))


def cases(*pairs: tuple[sp.Expr | int, sp.Basic | bool]) -> sp.Expr:
    """Piecewise's own constructor would unfold a test that holds branches, and can fail on it."""
    built = (sp.Basic.__new__(ExprCondPair, sp.S(value), sp.S(test)) for value, test in pairs)
    return sp.Basic.__new__(sp.Piecewise, *built)


def indicator(condition: sp.Basic) -> sp.Expr:
    """1 where the condition holds, and 0 elsewhere."""
    return branches((1, condition), (0, True))


def _logarithm(u: sp.Expr, base: sp.Expr | None = None) -> sp.Expr:
    return log(u) if base is None else divide(log(u), log(base))


def _root(u: sp.Expr, degree: sp.Expr | int = 2) -> sp.Expr:
    """An odd root of a negative number is real, which a fractional power is not."""
    n = sp.Integer(degree) if isinstance(degree, int) else degree
    if not (n.is_Integer and n > 1):
        return power(u, divide(1, n))
    if n.is_even:
        return power(u, 1 / n)
    return multiply(sp.sign(u, evaluate=False), power(absolute(u), 1 / n))


def _step(u: sp.Expr, at_zero: sp.Expr = sp.S.One) -> sp.Expr:
    if at_zero in (0, 1):
        return indicator((sp.Ge if at_zero else sp.Gt)(u, 0, evaluate=False))
    above, at = sp.Gt(u, 0, evaluate=False), sp.Eq(u, 0, evaluate=False)
    return branches((1, above), (at_zero, at), (0, True))


@dataclass(frozen=True)
class Function:
    spellings: str  # in lower case; the first is the usual one
    build: Callable[..., sp.Expr]
    fewest: int = 1  # arguments
    most: int = 1

    @property
    def name(self) -> str:
        return self.spellings.split()[0]


def _plain(spellings: str, function: Callable[..., sp.Expr]) -> Function:
    return Function(spellings, partial(function, evaluate=False))


FUNCTIONS = (
    Function("exp", exp),
    Function("ln", log),
    Function("log", _logarithm, 1, 2),
    Function("log10", lambda u: _logarithm(u, 10)),
    Function("log2", lambda u: _logarithm(u, 2)),
    Function("log1p", lambda u: log(add(1, u))),
    Function("expm1", lambda u: add(exp(u), negate(1))),
    Function("sqrt racine", _root),
    Function("cbrt", lambda u: _root(u, 3)),
    Function("nthroot", _root, 2, 2),
    Function("pow power puissance", power, 2, 2),
    Function("square", lambda u: power(u, 2)),
    _plain("sin", sp.sin),
    _plain("cos", sp.cos),
    _plain("tan tg", sp.tan),
    _plain("cot cotan", sp.cot),
    _plain("sec", sp.sec),
    _plain("csc cosec", sp.csc),
    _plain("arcsin asin", sp.asin),
    _plain("arccos acos", sp.acos),
    _plain("arctan atan arctg", sp.atan),
    _plain("sinh", sp.sinh),
    _plain("cosh", sp.cosh),
    _plain("tanh", sp.tanh),
    Function("coth", lambda u: divide(1, sp.tanh(u, evaluate=False))),
    Function("sech", lambda u: divide(1, sp.cosh(u, evaluate=False))),
    Function("csch", lambda u: divide(1, sp.sinh(u, evaluate=False))),
    _plain("arcsinh asinh arsinh argsh", sp.asinh),
    _plain("arccosh acosh arcosh argch", sp.acosh),
    _plain("arctanh atanh artanh argth", sp.atanh),
    _plain("erf", sp.erf),
    _plain("erfc", sp.erfc),
    Function("sigmoid expit logistic", lambda u: divide(1, add(1, exp(negate(u))))),
    Function("logit", lambda u: log(divide(u, add(1, negate(u))))),
    Function("abs fabs absolute", absolute),
    _plain("sign sgn", sp.sign),
    _plain("floor", sp.floor),
    _plain("ceil ceiling", sp.ceiling),
    Function("max maximum", largest, 2, 20),
    Function("min minimum", smallest, 2, 20),
    Function("relu", lambda u: largest(0, u)),
    Function("clip", lambda u, low, high: smallest(largest(u, low), high), 3, 3),
    Function("heaviside", _step, 1, 2),
    Function("where ifelse", lambda test, on, off: branches((on, test), (off, True)), 3, 3),
)
BY_SPELLING = {spelling: f for f in FUNCTIONS for spelling in f.spellings.split()}
