"""Changes to an expression that leave the rest of it as it was written."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from sympy import Add, Basic, Derivative, Expr, Mul, Piecewise, S, Symbol, Tuple
from sympy.functions.elementary.piecewise import ExprCondPair

from derive.algebra.notation import Node, Prime, add, power, times


@lru_cache(maxsize=8192)
def names(expr: Basic) -> frozenset[Symbol]:
    """The symbols in `expr`. The rules ask at every node, so the answer is kept."""
    return frozenset([expr]) if expr.is_Symbol else frozenset().union(*map(names, expr.args))


def rebuild(expr: Basic, args: Sequence[Basic]) -> Basic:
    if all(new == old for new, old in zip(args, expr.args, strict=True)):
        return expr
    if isinstance(expr, Derivative | ExprCondPair | Node | Piecewise | Tuple):
        return Basic.__new__(type(expr), *args)
    return expr.func(*args, evaluate=False)


def replace(expr: Basic, changes: Mapping[Basic, Basic]) -> Basic:
    # A derivative repeats the same parts many times over, so each is visited once.
    done = dict(changes)

    def visit(part: Basic) -> Basic:
        if part not in done:
            done[part] = part if part.is_symbol else rebuild(part, [*map(visit, part.args)])
        return done[part]

    return visit(expr)


def leaves(expr: Basic) -> list[Basic]:
    """The names and numbers in reading order, which marks and brackets do not change."""
    return [leaf for arg in expr.args for leaf in leaves(arg)] or [expr]


def tidy(expr: Expr) -> Expr:
    """Do what a writer does unasked: drop 0 and 1, and bring signs and numbers to the front."""
    if expr.is_Add:
        terms = [part for term in map(tidy, expr.args) for part in Add.make_args(term) if part != 0]
        return add(*terms)
    if expr.is_Mul:
        return _product([part for factor in map(tidy, expr.args) for part in Mul.make_args(factor)])
    if isinstance(expr, Piecewise):
        branches = [rebuild(branch, (tidy(branch.expr), branch.cond)) for branch in expr.args]
        alike = len({branch.expr for branch in branches}) == 1 and expr.args[-1].cond is S.true
        return branches[0].expr if alike else rebuild(expr, branches)
    return expr


def _product(factors: list[Expr]) -> Expr:
    coefficient = S.One
    exponents: dict[Expr, Expr] = {}
    for factor in factors:
        base, exponent = (
            factor.args if factor.is_Pow and factor.exp.is_Rational else (factor, S.One)
        )
        if base.is_Rational and abs(exponent) == 1:
            coefficient *= base**exponent
        else:
            exponents[base] = exponents.get(base, S.Zero) + exponent
    if coefficient == 0:
        return S.Zero
    powers = [base if n == 1 else power(base, n) for base, n in exponents.items() if n != 0]
    # Halves and thirds read best as a fraction bar; a typed 0.37 reads best as it was typed.
    front = [coefficient.p, power(coefficient.q, -1)] if 1 < coefficient.q < 5 else [coefficient]
    return times(*front, *sorted(powers, key=_place))


def _place(factor: Expr) -> int:
    """Letters come first, as in a·x·cos(ax); what is still to be differentiated comes last."""
    if factor.is_Derivative or isinstance(factor, Prime):
        return 3
    base = factor.base if factor.is_Pow and factor.exp.is_Number else factor
    return 0 if base.is_Symbol or base.is_NumberSymbol else 1 if base.is_symbol else 2
