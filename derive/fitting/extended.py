"""Evaluate SymPy expressions to 32 digits, for the fits whose features need more than 16."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy
from sympy import Expr, Symbol

from derive.fitting import elementary
from derive.fitting.elementary import atan, cos, cosh, exp, log, sin, sinh, sqrt, where
from derive.fitting.evaluate import lambdified, whole_power
from derive.formula.evaluation import evaluated
from solvers.exact.double import Array, Double
from solvers.problem import nudges

SLOW_ROWS = 10_000  # past this, a function that only mpmath has is left in float64

OPERATIONS: dict[type, Any] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Max: lambda *values: reduce(lambda a, b: where((a - b).high < 0, b, a), values),
    sympy.Min: lambda *values: reduce(lambda a, b: where((a - b).high > 0, b, a), values),
    sympy.Abs: lambda x: x.scaled(np.sign(x.high)),
    sympy.exp: exp,
    sympy.log: log,
    sympy.sin: sin,
    sympy.cos: cos,
    sympy.tan: lambda x: sin(x) / cos(x),
    sympy.atan: atan,
    sympy.sinh: sinh,
    sympy.cosh: cosh,
    sympy.tanh: lambda x: sinh(x) / cosh(x),
    sympy.cot: lambda x: cos(x) / sin(x),
}
# Where a value jumps, float64 decides on which side a row lies: the cell 0.1 equals a typed 0.1.
JUMPS = (sympy.floor, sympy.ceiling, sympy.sign)


def extended(
    expressions: Sequence[Expr],
    inputs: Mapping[Symbol, Array],
    n_rows: int,
    blur: float = 0.0,
) -> list[Double]:
    """Each expression on these inputs, part of a table of `n_rows`, perhaps blurred."""
    known = {symbol: Double.of(values) for symbol, values in inputs.items()}
    if blur:
        moves = nudges(np.array(list(inputs.values())), blur)
        known = {symbol: known[symbol] + move for symbol, move in zip(known, moves, strict=True)}
    with np.errstate(all="ignore"):
        return list(map(_Evaluation(inputs, n_rows, blur, known).value, expressions))


@dataclass(frozen=True)
class _Evaluation:
    inputs: Mapping[Symbol, Array]
    n_rows: int
    blur: float
    known: dict[Expr, Double]

    def value(self, expression: Expr) -> Double:
        if expression not in self.known:
            value = self._compute(expression)
            # An infinity on the way, as in exp(−1/x) at 0, spoils a Double but not a float.
            if not (defined := np.isfinite(value.high)).all():
                value = where(defined, value, Double.of(self._in_float64(expression)))
            self.known[expression] = value
        return self.known[expression]

    def _in_float64(self, expression: Expr) -> Any:
        return lambdified((expression,), tuple(self.inputs))(*self.inputs.values())[0]

    def _compute(self, expression: Expr) -> Double:
        if expression.is_Atom:
            return _constant(expression)
        if expression.is_Pow:
            return self._power(*expression.args)
        if isinstance(expression, sympy.Piecewise):
            value = Double.of(np.nan)
            for branch, condition in reversed(expression.args):
                value = where(self._in_float64(condition), self.value(branch), value)
            return value
        if expression.func in OPERATIONS:
            return Double.of(OPERATIONS[expression.func](*map(self.value, expression.args)))
        if isinstance(expression, JUMPS):
            return Double.of(self._in_float64(expression))
        if self.n_rows > SLOW_ROWS and not expression.is_number:
            rough = self._in_float64(expression)
            return Double.of(rough) + nudges(rough, self.blur)
        return _by_mpmath(expression.func.__name__, self.value(expression.args[0]))

    def _power(self, base: Expr, exponent: Expr) -> Double:
        exponent = evaluated(exponent) if exponent.is_number else exponent
        if exponent.is_Rational and exponent.q <= 2 and 0 < abs(exponent.p) < 1000:
            root = self.value(base) if exponent.q == 1 else sqrt(self.value(base))
            power: Double = whole_power(root, abs(exponent.p))
            return power if exponent > 0 else 1 / power
        x, power = self.value(base), self.value(exponent)
        sign = np.sign(x.high) ** power.high  # NaN unless a negative base has a whole exponent
        return exp(power * log(x.scaled(np.sign(x.high)))).scaled(sign)


@lru_cache(maxsize=1024)
def _constant(number: Expr) -> Double:
    if not (number.is_real and abs(number) < 1e308):
        return Double.of(np.nan)
    exact = sympy.Rational(number if number.is_Rational else number.evalf(40))
    return elementary.from_exact(Fraction(exact.p, exact.q))


def _by_mpmath(name: str, x: Double) -> Double:
    exact = elementary.context()

    def one(high: float, low: float) -> tuple[float, float]:
        try:
            value = getattr(exact, name)(exact.fadd(high, low))
            return float(value), float(value - float(value))
        except (ValueError, TypeError, ArithmeticError):  # a pole, or a complex value
            return np.nan, np.nan

    return Double(*np.vectorize(one, otypes=[float, float])(x.high, x.low))
