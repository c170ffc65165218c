"""Evaluate an expression to an interval that is certain to hold its value.

An interval that leaves out zero proves that a value is not zero, however small it is.
"""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

import sympy as sp
from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext
from sympy import Expr, Symbol

Interval = Any
Point = Mapping[Symbol, Fraction]

BITS = 256
# Past these sizes, in bits, a single exponential or sine could take any time.
MAX_ARGUMENT_BITS = 2048
MAX_EXPONENT_BITS = 64
_UNBOUNDED = {libmp.finf, libmp.fninf, libmp.fnan}


class Undefined(ArithmeticError):
    """`node` has no real value at this point, or none that this precision can vouch for."""

    def __init__(self, node: Expr) -> None:
        self.node = node


def enclose(expr: Expr, point: Point, bits: int = BITS) -> Interval:
    return _Evaluation(point, _context(bits)).value(expr)


def sign_of(value: Interval) -> int | None:
    """-1, 0 or 1, or None if the interval leaves it open."""
    low, high = (libmp.mpf_sign(end) for end in value._mpi_)
    return int(low) if low == high else None


def middle(value: Interval) -> Fraction:
    """The centre of an interval, of a size that a Fraction can hold."""
    centre = _moderate(value).mid._mpi_[0]
    return Fraction(*libmp.to_rational(centre)) if _size(value) > -4 * BITS else Fraction(0)


@lru_cache(maxsize=8)
def _context(bits: int) -> MPIntervalContext:
    """A context of our own: the precision of mpmath's is shared between threads."""
    iv = MPIntervalContext()
    iv.prec = bits
    return iv


def _fraction(iv: MPIntervalContext, number: Fraction | sp.Rational) -> Interval:
    ends = [libmp.from_rational(number.numerator, number.denominator, iv.prec, to) for to in "fc"]
    return iv.make_mpf(tuple(ends))


def _size(value: Interval) -> int:
    """The binary logarithm of the larger end, roughly."""
    return max((exponent + bits for _, digits, exponent, bits in value._mpi_ if digits), default=0)


class _Evaluation:
    def __init__(self, point: Point, iv: MPIntervalContext) -> None:
        self.point, self.iv = point, iv
        self.known: dict[Expr, Interval] = {}

    def value(self, expr: Expr) -> Interval:
        if expr not in self.known:
            try:
                value = self._compute(expr)
            except (ValueError, OverflowError, ZeroDivisionError) as error:
                raise Undefined(expr) from error
            if not hasattr(value, "_mpi_") or not _UNBOUNDED.isdisjoint(value._mpi_):
                raise Undefined(expr)
            self.known[expr] = value
        return self.known[expr]

    def _compute(self, expr: Expr) -> Interval:
        iv = self.iv
        if expr.is_Symbol or expr.is_Rational:
            return _fraction(iv, self.point.get(expr, expr))
        if expr.is_Float:  # stands for an exact number that was too costly to keep
            error = iv.ldexp(iv.mpf([-1, 1]), 16 - expr._prec)
            return iv.make_mpf((expr._mpf_, expr._mpf_)) * (1 + error)
        if expr.is_Piecewise:
            return next((self.value(e) for e, test in expr.args if self._holds(test)), None)
        if expr.func not in _FUNCTIONS:
            raise ValueError(expr.func)
        return _FUNCTIONS[expr.func](iv, *map(self.value, expr.args))

    def _holds(self, test: sp.Basic) -> bool:
        if not test.is_Relational:
            return bool(test.func(*map(self._holds, test.args)))
        if all(side.is_Symbol or side.is_Rational for side in test.args):
            left, right = (self.point.get(side) if side.is_Symbol else side for side in test.args)
            return bool(test.func(left, right))  # exactly, so that x = 0.1 can be met
        return bool(test.func(_sign(self.value(test.lhs) - self.value(test.rhs)), 0))


def _moderate(u: Interval) -> Interval:
    if _size(u) > MAX_ARGUMENT_BITS:
        raise OverflowError
    return u


def _sign(value: Interval) -> int:
    if (sign := sign_of(value)) is None:
        raise ValueError("too close to call")
    return sign


def _power(iv: MPIntervalContext, base: Interval, exponent: Interval) -> Interval:
    if _size(exponent) > MAX_EXPONENT_BITS or abs(_size(base)).bit_length() > MAX_EXPONENT_BITS:
        raise OverflowError
    if iv.isint(exponent):
        return base ** int(exponent)
    if _sign(base) == 0:
        return base if _sign(exponent) > 0 else None
    return iv.sqrt(base) if exponent == 0.5 else _exp(iv, exponent * iv.ln(base))


def _exp(iv: MPIntervalContext, u: Interval) -> Interval:
    if _size(u) > MAX_EXPONENT_BITS:
        raise OverflowError
    return iv.exp(u)


def _sin(iv: MPIntervalContext, u: Interval) -> Interval:
    return iv.sin(_moderate(u))


def _cos(iv: MPIntervalContext, u: Interval) -> Interval:
    return iv.cos(_moderate(u))


def _floor(iv: MPIntervalContext, u: Interval) -> Interval:
    return iv.make_mpf(tuple(libmp.mpf_floor(end) for end in _moderate(u)._mpi_))


def _max(iv: MPIntervalContext, *values: Interval) -> Interval:
    return iv.mpf([max(value.a for value in values), max(value.b for value in values)])


def _atan(iv: MPIntervalContext, u: Interval) -> Interval:
    return iv.make_mpf(libmp.mpi_atan(_moderate(u)._mpi_, iv.prec))


def _asin(iv: MPIntervalContext, u: Interval) -> Interval:
    return 2 * _atan(iv, u / (1 + iv.sqrt(1 - u**2)))


def _erf(iv: MPIntervalContext, u: Interval) -> Interval:
    """erf rises, so its ends bound it, once widened by more than their rounding."""
    ends = iv.make_mpf(tuple(libmp.mpf_erf(end, BITS + 20) for end in _moderate(u)._mpi_))
    return ends * (1 + iv.ldexp(iv.mpf([-1, 1]), -BITS))


_FUNCTIONS: dict[type, Callable[..., Interval]] = {
    type(sp.pi): lambda iv: +iv.pi,
    type(sp.E): lambda iv: +iv.e,
    sp.Add: lambda iv, *terms: iv.fsum(terms),
    sp.Mul: lambda iv, *factors: iv.fprod(factors),
    sp.Pow: _power,
    sp.exp: _exp,
    sp.log: lambda iv, u: iv.ln(u),
    sp.sin: _sin,
    sp.cos: _cos,
    sp.tan: lambda iv, u: _sin(iv, u) / _cos(iv, u),
    sp.cot: lambda iv, u: _cos(iv, u) / _sin(iv, u),
    sp.sec: lambda iv, u: 1 / _cos(iv, u),
    sp.csc: lambda iv, u: 1 / _sin(iv, u),
    sp.asin: _asin,
    sp.acos: lambda iv, u: iv.pi / 2 - _asin(iv, u),
    sp.atan: _atan,
    sp.sinh: lambda iv, u: (_exp(iv, u) - _exp(iv, -u)) / 2,
    sp.cosh: lambda iv, u: (_exp(iv, u) + _exp(iv, -u)) / 2,
    sp.tanh: lambda iv, u: 1 - 2 / (_exp(iv, 2 * u) + 1),
    sp.coth: lambda iv, u: 1 + 2 / (_exp(iv, 2 * u) - 1),
    sp.asinh: lambda iv, u: iv.ln(u + iv.sqrt(u**2 + 1)),
    sp.acosh: lambda iv, u: iv.ln(u + iv.sqrt(u**2 - 1)),
    sp.atanh: lambda iv, u: iv.ln((1 + u) / (1 - u)) / 2,
    sp.erf: _erf,
    sp.erfc: lambda iv, u: 1 - _erf(iv, u),
    sp.Abs: lambda iv, u: abs(u),
    sp.sign: lambda iv, u: iv.mpf(_sign(u)),
    sp.Max: _max,
    sp.Min: lambda iv, *values: -_max(iv, *[-value for value in values]),
    sp.floor: _floor,
    sp.ceiling: lambda iv, u: -_floor(iv, -u),
}

_NEAR = [*(Fraction(k, 4) for k in range(1, 17)), *(2**k for k in range(3, 12))]
_FAR = [2**k for k in (4, 8, 16, 24, 32, 63, 128, 400, 1100)]
_GRID = sorted({Fraction(size) for size in (*_NEAR, *_FAR, *(Fraction(1, far) for far in _FAR))})


def roots(expr: Expr, name: Symbol, point: Point) -> Iterator[Fraction]:
    """Where `expr` is zero or changes sign as `name` alone moves, nearest to zero first."""

    def sign_at(value: Fraction) -> int | None:
        try:
            return sign_of(enclose(expr, {**point, name: value})) or 0
        except Undefined:
            return None

    last = dict.fromkeys((1, -1), (Fraction(0), sign_at(Fraction(0))))
    if last[1][1] == 0:
        yield Fraction(0)
    for size, side in product(_GRID, (1, -1)):
        (near, before), far = last[side], side * size
        last[side] = far, after = far, sign_at(far)
        if after == 0 and before != 0:
            yield far
        elif before and after == -before:
            yield _bisect(sign_at, near, far, before)


def _bisect(
    sign_at: Callable[[Fraction], int | None], near: Fraction, far: Fraction, near_sign: int
) -> Fraction:
    for _ in range(140):
        ratio = int(far / near).bit_length() if near else 0
        centre = near * 2 ** (ratio // 2) if ratio > 3 else (near + far) / 2
        if not (sign := sign_at(centre)):
            return centre
        near, far = (centre, far) if sign == near_sign else (near, centre)
    return near
