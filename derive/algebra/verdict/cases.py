"""Take thresholds, absolute values, maxima and minima apart, case by case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, islice

import sympy as sp
from sympy import Basic, Expr, S
from sympy.functions.elementary.piecewise import ExprCondPair

from derive.algebra.rewriting import rebuild
from derive.algebra.verdict.expansion import MAX_HEIGHT, Expansion, computed, factored, height, size
from derive.algebra.verdict.separation import piecewise

MAX_SWITCHES = 16
MAX_CASES = 90
MAX_WORK = 4000  # nodes visited and products formed

_UNDEFINED = (S.NaN, S.ComplexInfinity)
_ABOVE_ONE = 1 + sp.Rational(1, 10**30)
_SWITCHES = (sp.Rel, sp.Abs, sp.sign, sp.Max, sp.Min)


@dataclass(frozen=True)
class _Region:
    """Where each axis, a sum with no constant term, lies: inside (low, high), or at low == high."""

    ranges: Mapping[Expr, tuple[Expr, Expr]] = field(default_factory=dict)

    def sign(self, edge: Expr) -> int | None:
        scale, axis, cut = _along_axis(edge)
        low, high = self.ranges.get(axis, _natural_range(axis))
        if low == high == cut:
            return 0
        side = 1 if (low - cut).is_nonnegative else -1 if (high - cut).is_nonpositive else None
        return side and side * (1 if scale > 0 else -1)

    def split(self, axis: Expr, cut: Expr) -> list["_Region"]:
        low, high = self.ranges.get(axis, _natural_range(axis))
        parts = [(low, cut), (cut, cut), (cut, high)]
        return [_Region({**self.ranges, axis: part}) for part in parts]


def by_cases(expr: Expr) -> Expr | None:
    """The expression reduced in each case, with the cases that agree joined again.

    None if there are too many cases.
    """
    try:
        return _Joining().join(expr, _Region()) if all_cases(expr) else None
    except _TooManyCases:
        return None


def all_cases(expr: Basic) -> list[Basic]:
    """What the expression is in each case; an empty list if there are too many."""
    if len(expr.atoms(*_SWITCHES)) > MAX_SWITCHES or height(expr) > 2 * MAX_HEIGHT:
        return []
    try:
        found = list(islice(_cases(expr, _Region(), 2 * MAX_SWITCHES), MAX_CASES + 1))
    except _TooManyCases:
        return []
    return found if len(found) <= MAX_CASES else []


def _cases(expr: Basic, region: _Region, splits: int) -> Iterator[Basic]:
    if splits < 0:  # an edge that is undefined in this region is never decided
        raise _TooManyCases
    expr = _settle(expr, region)
    if (edge := _first_edge(expr)) is None:
        yield expr
        return
    _, axis, cut = _along_axis(edge)
    below, at, above = region.split(axis, cut)
    yield from _cases(expr, below, splits - 1)
    yield from _cases(_pin(_settle(expr, at), axis, cut), at, splits - 1)
    yield from _cases(expr, above, splits - 1)


class _TooManyCases(Exception):
    pass


class _Joining:
    """Comparing two cases can open further ones, so the work is counted."""

    def __init__(self) -> None:
        self.work = 0

    def join(self, expr: Expr, region: _Region) -> Expr:
        self.work += size(expr)
        if self.work > MAX_WORK and region.ranges:
            raise _TooManyCases
        expr = _settle(expr, region)
        if (edge := _first_edge(expr)) is None:
            return self._reduce(expr, region)
        _, axis, cut = _along_axis(edge)
        parts = region.split(axis, cut)
        below, border, above = (self.join(expr, part) for part in parts)
        at = _pin(border, axis, cut)
        before, up_to, after = (test(axis, cut, evaluate=False) for test in (sp.Lt, sp.Le, sp.Gt))
        if at.has(*_UNDEFINED) or self.join(_pin(border - below, axis, cut), parts[1]) == 0:
            return piecewise((below, up_to), (above, S.true))
        if self.join(_pin(border - above, axis, cut), parts[1]) == 0:
            return piecewise((below, before), (above, S.true))
        return piecewise((below, before), (above, after), (at, S.true))

    def _reduce(self, expr: Expr, region: _Region) -> Expr:
        expansion = Expansion(expr)
        budget, form = expansion.products_left, expansion.reduce(expr)
        self.work += 3 * (budget - expansion.products_left)
        return expansion.expand(_settle(form, region)) if form.has(sp.Abs) else form  # from √(u²)


@lru_cache(maxsize=512)
def _along_axis(edge: Expr) -> tuple[Expr, Expr, Expr]:
    """Write an edge as scale·(axis − cut), so that x > 3 and 6 ≥ 2x are seen to share an axis."""
    edge = Expansion(edge, max_products=100).reduce(edge)
    constant, moving = edge.as_independent(*edge.free_symbols, as_Add=True)
    if moving == 0:
        return S.One, S.Zero, -constant
    scale, axis = moving.as_content_primitive()
    if axis.could_extract_minus_sign():
        scale, axis = -scale, -axis
    return scale, axis, -constant / scale


def _natural_range(axis: Expr) -> tuple[Expr, Expr]:
    if axis == 0:
        return S.Zero, S.Zero
    if isinstance(axis, sp.sin | sp.cos | sp.tanh | sp.erf):
        return -_ABOVE_ONE, _ABOVE_ONE
    return S.Zero if axis.is_positive else -S.Infinity, S.Infinity


def _edge(switch: Basic) -> Expr:
    if switch.is_Relational or isinstance(switch, sp.Max | sp.Min):
        return switch.args[0] - switch.args[1]
    return switch.args[0]


def _first_edge(expr: Basic) -> Expr | None:
    """The edge of an innermost switch."""
    switches = (node for node in sp.postorder_traversal(expr) if isinstance(node, _SWITCHES))
    return next((edge for edge in map(_edge, switches) if not edge.has(*_UNDEFINED)), None)


def _settle(expr: Basic, region: _Region) -> Basic:
    """Replace each switch that the region decides."""
    if not expr.has(*_SWITCHES):
        return expr
    arguments = tuple(_settle(argument, region) for argument in expr.args)
    if isinstance(expr, sp.Max | sp.Min):
        return _extreme(expr.func, arguments, region)
    if isinstance(expr, sp.Tuple):
        return sp.Tuple(*arguments)
    if isinstance(expr, _SWITCHES):
        edge = arguments[0] - arguments[1] if expr.is_Relational else arguments[0]
        if (sign := region.sign(edge)) is not None:
            if isinstance(expr, sp.Abs):
                return sign * edge
            return expr.func(sign, 0) if expr.is_Relational else sp.Integer(sign)
        if isinstance(expr, sp.Lt | sp.Ge) and edge.is_nonnegative:
            return expr.func(1, 0)
        if (split := factored(expr)) != expr:
            return _settle(split, region)
    changed = rebuild(expr, arguments)
    return changed if changed is expr or isinstance(expr, ExprCondPair) else computed(changed)


def _extreme(which: type, arguments: tuple[Expr, ...], region: _Region) -> Expr:
    left = list(dict.fromkeys(arguments))
    for one, other in combinations(list(left), 2):
        if one in left and other in left and (sign := region.sign(one - other)) is not None:
            left.remove(other if (sign >= 0) == (which is sp.Max) else one)
    return which(*left, evaluate=False) if len(left) > 1 else left[0]


def _pin(expr: Basic, axis: Expr, cut: Expr) -> Basic:
    """Use axis = cut to remove one of its terms, outside functions, where nothing can grow huge."""
    term = min(sp.Add.make_args(axis), key=sp.count_ops)
    weight, product = term.as_coeff_Mul()
    return _put(expr, product, (cut - axis + term) / weight)


def _put(expr: Basic, product: Expr, value: Expr) -> Basic:
    factors = sp.Mul.make_args(product)
    if expr == product or (expr.is_Mul and {*factors} <= {*expr.args}):
        return sp.Mul(value, *[f for f in sp.Mul.make_args(expr) if f not in factors])
    if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= 64:
        return computed(sp.Pow(_put(expr.base, product, value), expr.exp, evaluate=False))
    if expr.is_Piecewise:
        return piecewise(*[(_put(branch, product, value), test) for branch, test in expr.args])
    if expr.is_Add or expr.is_Mul or isinstance(expr, sp.Tuple):
        return expr.func(*[_put(argument, product, value) for argument in expr.args])
    return expr
