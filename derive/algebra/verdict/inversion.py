"""Solve gₖ(θ) = βₖ for θ with bounded work: one unknown at a time, by undoing its operations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import sympy as sp
from sympy import Expr, Rel, S, Symbol, pi

from derive.algebra.rewriting import names, replace
from derive.algebra.verdict.expansion import Expansion, substituted
from derive.algebra.verdict.intervals import Point, enclose, middle, roots
from derive.algebra.verdict.separation import separate

MAX_OPERATIONS = 400
MAX_DEGREE = 30
MAX_ATTEMPTS = 400

# For each function: the values that it maps to v, and what v must satisfy.
_INVERSES: dict[type, Callable[[Expr], tuple[list[Expr], list[Rel]]]] = {
    sp.exp: lambda v: ([sp.log(v)], [v > 0]),
    sp.log: lambda v: ([sp.exp(v)], []),
    sp.Abs: lambda v: ([v, -v], [v >= 0]),
    sp.sin: lambda v: ([sp.asin(v), pi - sp.asin(v)], [v >= -1, v <= 1]),
    sp.cos: lambda v: ([sp.acos(v), -sp.acos(v)], [v >= -1, v <= 1]),
    sp.tan: lambda v: ([sp.atan(v), sp.atan(v) + sp.Piecewise((-pi, v > 0), (pi, True))], []),
    sp.asin: lambda v: ([sp.sin(v)], [v >= -pi / 2, v <= pi / 2]),
    sp.acos: lambda v: ([sp.cos(v)], [v >= 0, v <= pi]),
    sp.atan: lambda v: ([sp.tan(v)], [v > -pi / 2, v < pi / 2]),
    sp.sinh: lambda v: ([sp.asinh(v)], []),
    sp.cosh: lambda v: ([sp.acosh(v), -sp.acosh(v)], [v >= 1]),
    sp.tanh: lambda v: ([sp.atanh(v)], [v > -1, v < 1]),
}
_VALUE = sp.Dummy("v", real=True)

Undone = tuple[Expr, list[Expr], list[Rel]]


@dataclass(frozen=True)
class Equation:
    """left = right. It is `combined` once another equation has been put into it."""

    left: Expr
    right: Expr
    combined: bool = False


@dataclass(frozen=True)
class Plan:
    """Each equation gives its unknown once the `free` parameters and earlier unknowns are set."""

    steps: tuple[tuple[Symbol, Equation], ...]
    free: tuple[Symbol, ...]

    def conditions(self) -> Iterator[Rel]:
        """What any solution implies, as far as undoing the equations shows it."""
        for name, equation in self.steps:
            left, right = equation.left, equation.right
            while left != name and (undone := _undo(left, name)):
                left, values, tests = undone
                for test in tests:
                    if not (equation.combined and isinstance(test, sp.Ne)):
                        yield replace(test, {_VALUE: right})
                if len(values) > 1:
                    break  # from here on, a condition would bind one branch only
                right = substituted(values[0], {_VALUE: right})

    def solve(self, known: Point) -> Iterator[Point]:
        """Candidates, which the caller checks. Angles are given within one turn."""
        stack = [(0, known)]
        for _ in range(MAX_ATTEMPTS + len(self.steps)):
            if not stack:
                break
            done, point = stack.pop()
            if done == len(self.steps):
                yield point
                continue
            name, equation = self.steps[done]
            values = sorted(_solve(equation.left, equation.right, name, point), key=oddness)
            stack += [(done + 1, {**point, name: value}) for value in reversed(values)]


def plan(definitions: Mapping[Symbol, Expr], parameters: Sequence[Symbol]) -> Plan | None:
    """An order in which to solve the definitions, or None if they are too entangled."""
    pending = [Equation(g, name) for name, g in definitions.items() if g != name]
    unknown = {name: k for k, name in enumerate(parameters) if definitions.get(name) != name}
    first, last = [], []
    while pending:
        held = [sorted(unknown.keys() & names(e.left), key=unknown.__getitem__) for e in pending]
        if not all(held):
            return None
        if (k := next((k for k, some in enumerate(held) if len(some) == 1), None)) is not None:
            name = held[k][0]
            first.append((name, pending.pop(k)))
        elif elimination := next(_eliminations(pending, held), None):
            name, equation, pending = elimination
            last.append((name, equation))
        else:
            return None
        del unknown[name]
    return Plan((*first, *reversed(last)), tuple(unknown))


def _eliminations(
    pending: list[Equation], held: list[list[Symbol]]
) -> Iterator[tuple[Symbol, Equation, list[Equation]]]:
    """Ways to spend one equation on one unknown, so that no other equation holds it any more."""
    for plain in (True, False):
        for k, equation in enumerate(pending):
            for name in held[k]:
                terms = separate(equation.left, {name})
                if plain != (terms.keys() <= {name, S.One}):
                    continue
                others, (kernel, *more) = pending[:k] + pending[k + 1 :], terms.keys() - {S.One}
                if not more:
                    value = (equation.right - terms.get(S.One, 0)) / terms[kernel]
                    others = [_put(other, kernel, value) for other in others]
                if not any(name in names(other.left) for other in others):
                    yield name, equation, others
    if len(pending) == 2 and all(map(_is_small_polynomial, pending)):
        one, other = (sp.expand(equation.left - equation.right) for equation in pending)
        name = min(held[0], key=lambda name: sp.degree(one, name))
        resultant = sp.sqf_part(sp.resultant(one, other, name))
        yield name, pending[0], [Equation(resultant, S.Zero, combined=True)]


def _is_small_polynomial(equation: Equation) -> bool:
    left = equation.left
    numbers = [node for node in left.atoms(sp.Number, sp.NumberSymbol) if not node.is_Rational]
    if numbers or left.atoms(sp.Function) or sp.count_ops(left) > 30 or len(left.free_symbols) > 5:
        return False
    low = all(power.exp in (2, 3) and not power.base.has(sp.Pow) for power in left.atoms(sp.Pow))
    return low and sp.total_degree(left) <= 3


def _put(equation: Equation, kernel: Expr, value: Expr) -> Equation:
    shared = not names(kernel).isdisjoint(names(equation.left))
    if not shared or sp.count_ops(equation.left + value) > MAX_OPERATIONS:
        return equation
    left = substituted(equation.left, {kernel: value})
    for sine in left.atoms(sp.sin):
        cosine = sp.cos(*sine.args)
        if not (slope := left.xreplace({sine: sp.tan(*sine.args) * cosine})).has(cosine):
            left = slope
    return Equation(left, equation.right, combined=True)


def _undo(expr: Expr, name: Symbol) -> Undone | None:
    """If `expr` is v: a part of it that holds `name`, that part's values, and conditions on v."""
    v = _VALUE
    if expr.is_Add or expr.is_Mul:
        other, inner = expr.as_independent(name, as_Add=expr.is_Add)
        if other == expr.identity:
            return _undo_quadratic(expr, name)
        return (inner, [v - other], []) if expr.is_Add else (inner, [v / other], [_not_zero(other)])
    if expr.is_Pow and not expr.base.has(name):
        return expr.exp, [sp.log(v) / sp.log(expr.base)], [v > 0]
    if expr.is_Pow and not expr.exp.has(name):
        return _undo_power(*expr.args)
    if isinstance(expr, sp.Max | sp.Min):
        inside = [argument for argument in expr.args if argument.has(name)]
        test = sp.Ge if isinstance(expr, sp.Max) else sp.Le
        tests = [test(v, limit) for limit in expr.args if limit not in inside]
        return (inside[0], [v], tests) if len(inside) == 1 else None
    return (expr.args[0], *_INVERSES[expr.func](v)) if expr.func in _INVERSES else None


def _not_zero(factor: Expr) -> Rel:
    return sp.Ne(sp.Mul(*[f.as_base_exp()[0] for f in sp.Mul.make_args(factor)]), 0, evaluate=False)


def _undo_power(base: Expr, exponent: Expr) -> Undone:
    v, root = _VALUE, abs(_VALUE) ** (1 / exponent)
    if exponent.is_odd:
        return (
            base,
            [1 / v if exponent == -1 else sp.sign(v) * root],
            [sp.Ne(v, 0)] if exponent < 0 else [],
        )
    tests = [v > 0 if exponent.is_negative else v >= 0]
    return (
        base,
        [v ** (1 / exponent) * side for side in (1, -1)[: 1 + bool(exponent.is_even)]],
        tests,
    )


def _undo_quadratic(expr: Expr, name: Symbol) -> Undone | None:
    terms = separate(Expansion(expr).expand(expr), {name})
    if name**2 not in terms or not terms.keys() <= {name**2, name, S.One}:
        return None
    a, b, c = (terms.get(key, S.Zero) for key in (name**2, name, S.One))
    discriminant = b**2 - 4 * a * (c - _VALUE)
    values = [(-b + side * sp.sqrt(discriminant)) / (2 * a) for side in (1, -1)]
    return name, values, [sp.Ge(discriminant, 0, evaluate=False)]


def _solve(left: Expr, right: Expr, name: Symbol, point: Point) -> list[Fraction]:
    try:
        value = middle(enclose(right, point))
    except ArithmeticError:
        return []
    if left == name:
        return [value]
    point = {**point, _VALUE: value}
    if (undone := _undo(left, name)) is None:
        return _search(left - _VALUE, name, point)
    inner, values, _ = undone
    return [*{root: None for v in values for root in _solve(inner, v, name, point)}]


def _search(gap: Expr, name: Symbol, point: Point) -> list[Fraction]:
    """The zeros of an expression that cannot be undone: all of them, if it is rational."""
    top = gap.as_numer_denom()[0]
    powers = separate(Expansion(top).expand(top), {name})
    if all(g == 1 or (g.as_base_exp()[0] == name and g.is_polynomial()) for g in powers):
        with suppress(ArithmeticError):
            numbers = {g: sp.Rational(middle(enclose(c, point))) for g, c in powers.items()}
            polynomial = sum(number * g for g, number in numbers.items())
            if 0 < sp.degree(polynomial, name) <= MAX_DEGREE:
                found = sp.Poly(polynomial, name).intervals(eps=sp.Rational(1, 10**60), fast=True)
                return [Fraction(low.p, low.q) for (low, _), _ in found]
    return list(islice(roots(gap, name, point), 8))


def oddness(value: Fraction | float) -> tuple[bool, float]:
    """Positive and small values come first."""
    return value < 0, float(min(max(value, -value), 1e308))
