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


class Undefined(ArithmeticError):
    """`node` has no real value at this point, or none that this precision can vouch for."""

    def __init__(self, node: Expr) -> None:
        self.node = node


def enclose(expr: Expr, point: Point, bits: int = BITS) -> Interval:
    iv = _context(bits)
    return _value(expr, {name: _fraction(iv, point[name]) for name in expr.free_symbols}, iv)


def sign_of(value: Interval) -> int | None:
    """-1, 0 or 1, or None if the interval leaves it open."""
    low, high = (libmp.mpf_sign(end) for end in value._mpi_)
    return int(low) if low == high else None


def middle(value: Interval) -> Fraction:
    """The centre of an interval, of a size that a Fraction can hold."""
    centre = value.mid._mpi_[0]
    if _size(value) > MAX_ARGUMENT_BITS:
        raise OverflowError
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


def _value(expr: Expr, known: dict[Expr, Interval], iv: MPIntervalContext) -> Interval:
    if expr not in known:
        try:
            value = _compute(expr, lambda part: _value(part, known, iv), iv)
        except (ValueError, OverflowError, ZeroDivisionError) as error:
            raise Undefined(expr) from error
        if not hasattr(value, "_mpi_") or {libmp.finf, libmp.fninf, libmp.fnan} & {*value._mpi_}:
            raise Undefined(expr)
        known[expr] = value
    return known[expr]


def _compute(expr: Expr, value: Callable[[Expr], Interval], iv: MPIntervalContext) -> Interval:
    if expr.is_Rational:
        return _fraction(iv, expr)
    if expr.is_Float:  # stands for an exact number that was too costly to keep
        return iv.make_mpf((expr._mpf_,) * 2) * (1 + iv.ldexp(iv.mpf([-1, 1]), 16 - expr._prec))
    if expr.is_Add:
        return iv.fsum(map(value, expr.args))
    if expr.is_Mul:
        return iv.fprod(map(value, expr.args))
    if expr.is_Pow:
        return _power(iv, value(expr.base), value(expr.exp))
    if expr.is_Piecewise:
        return next((value(branch) for branch, test in expr.args if _holds(test, value)), None)
    if expr.func not in _FUNCTIONS:
        raise ValueError(expr.func)
    arguments = [value(argument) for argument in expr.args]
    if any(_size(argument) > MAX_ARGUMENT_BITS for argument in arguments):
        raise OverflowError
    return _FUNCTIONS[expr.func](iv, *arguments)


def _holds(test: sp.Basic, value: Callable[[Expr], Interval]) -> bool:
    if test.is_Relational:
        return bool(test.func(_sign(value(test.lhs) - value(test.rhs)), 0))
    parts: Iterator[bool] = (_holds(part, value) for part in test.args)
    if isinstance(test, sp.And | sp.Or):
        return all(parts) if isinstance(test, sp.And) else any(parts)
    return bool(test.func(*parts))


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


def _floor(iv: MPIntervalContext, u: Interval) -> Interval:
    return iv.make_mpf(tuple(libmp.mpf_floor(end) for end in u._mpi_))


def _max(iv: MPIntervalContext, *values: Interval) -> Interval:
    return iv.mpf([max(value.a for value in values), max(value.b for value in values)])


def _atan(iv: MPIntervalContext, u: Interval) -> Interval:
    return iv.make_mpf(libmp.mpi_atan(u._mpi_, iv.prec))


def _asin(iv: MPIntervalContext, u: Interval) -> Interval:
    return 2 * _atan(iv, u / (1 + iv.sqrt(1 - u**2)))


def _erf(iv: MPIntervalContext, u: Interval) -> Interval:
    """erf rises, so its ends bound it, once widened by more than their rounding."""
    ends = iv.make_mpf(tuple(libmp.mpf_erf(end, iv.prec + 20) for end in u._mpi_))
    return ends * (1 + iv.mpf([-1, 1]) * iv.eps)


_FUNCTIONS: dict[type, Callable[..., Interval]] = {
    type(sp.pi): lambda iv: +iv.pi,
    type(sp.E): lambda iv: +iv.e,
    sp.exp: _exp,
    sp.log: lambda iv, u: iv.ln(u),
    sp.sin: lambda iv, u: iv.sin(u),
    sp.cos: lambda iv, u: iv.cos(u),
    sp.tan: lambda iv, u: iv.sin(u) / iv.cos(u),
    sp.cot: lambda iv, u: iv.cos(u) / iv.sin(u),
    sp.sec: lambda iv, u: 1 / iv.cos(u),
    sp.csc: lambda iv, u: 1 / iv.sin(u),
    sp.asin: _asin,
    sp.acos: lambda iv, u: iv.pi / 2 - _asin(iv, u),
    sp.atan: _atan,
    sp.atan2: lambda iv, u, v: iv.atan2(u, v),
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
