"""The elementary functions of `Double` arrays, to about 30 digits."""

from fractions import Fraction
from functools import cache
from math import factorial
from typing import Any

import mpmath
import numpy as np

from solvers.exact.double import Double

STEPS = 1024  # exp's table has this many entries to each doubling


def context() -> Any:
    """A private mpmath, since the shared one's precision is global to every thread."""
    private = mpmath.MPContext()
    private.prec = 160
    return private


def from_exact(values: Any) -> Double:
    """From a Fraction or an mpmath number, or an array of them."""
    exact = np.asarray(values, dtype=object)
    high = exact.astype(float)
    low = [value - type(value)(head) for value, head in zip(exact.flat, high.flat, strict=True)]
    return Double(high, np.array(low, dtype=float).reshape(high.shape))


def where(condition: Any, chosen: Double, other: Double) -> Double:
    high, low = (
        np.where(condition, chosen.high, other.high),
        np.where(condition, chosen.low, other.low),
    )
    return Double(high, low)


def sqrt(x: Double) -> Double:
    """One step of Newton's method doubles float64's digits."""
    root = Double.of(np.sqrt(x.high))
    return root + (x - root * root).high / np.where(x.high == 0, 1, 2 * root.high)


def exp(x: Double) -> Double:
    """A power of 2^(1/STEPS) from a table, times a short series for what is left."""
    step, table = _exp_table()
    count = np.rint(np.clip(x.high, -800, 800) / step.high)
    rest = x - step * count
    r = rest.high
    tail = r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040 + r / 40320))))
    series = 1 + rest * (1 + rest * (0.5 + rest * (_INVERSE_FACTORIALS[3] + tail)))
    doublings, index = np.divmod(count.astype(np.int64), STEPS)
    return (series * table[index]).scaled(np.ldexp(1.0, doublings))


def log(x: Double) -> Double:
    guess = Double.of(np.log(x.high))
    excess = (x * exp(-guess) - 1).high
    return guess + excess - excess * excess / 2


def sin(x: Double, quarter_turns: int = 0) -> Double:
    """Taylor's series, within a quarter turn of the nearest multiple of π."""
    turns = np.rint(x.high / np.pi + quarter_turns / 2)
    rest = x
    for part in _PI:  # each product is exact, so a large angle keeps its digits
        rest = rest - Double.of(part) * (turns - quarter_turns / 2)
    square, series = -rest * rest, _INVERSE_FACTORIALS[33]
    for order in range(31, 0, -2):
        series = series * square + _INVERSE_FACTORIALS[order]
    return (series * rest).scaled(1 - 2 * (turns % 2))


def cos(x: Double) -> Double:
    return sin(x, quarter_turns=1)


def atan(x: Double) -> Double:
    guess = Double.of(np.arctan(x.high))
    sine, cosine = sin(guess), cos(guess)
    return guess + (x * cosine - sine).high / (cosine.high + x.high * sine.high)


def sinh(x: Double) -> Double:
    """Near 0 the exponentials cancel, and the series is short."""
    near = x + x * x * x * (_INVERSE_FACTORIALS[3] + x.high**2 / 120)
    return where(np.abs(x.high) < 1e-5, near, (exp(x) - exp(-x)).scaled(0.5))


def cosh(x: Double) -> Double:
    return (exp(x) + exp(-x)).scaled(0.5)


@cache
def _exp_table() -> tuple[Double, Double]:
    exact = context()
    step = exact.ln2 / STEPS
    return from_exact(step), from_exact([exact.exp(step * index) for index in range(STEPS)])


_INVERSE_FACTORIALS = from_exact([Fraction(1, factorial(order)) for order in range(34)])
_PI = (3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33)
