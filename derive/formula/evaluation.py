"""From an expression as written to SymPy's evaluated form, within the limits and on the reals."""

from functools import lru_cache

import sympy as sp
from sympy.core.evalf import PrecisionExhausted
from sympy.core.relational import Relational

from derive.errors import InputError
from derive.formula.functions import cases
from derive.formula.limits import MAX_CONSTANT_NESTING, MAX_EXPONENT, MAX_MAGNITUDE, too_large
from derive.messages import Message, say

_LARGEST = 10**MAX_MAGNITUDE
_EXACT_BITS = 4000  # Longer fractions cost time, and Python refuses to print them.
_FACTORED_BITS = 256
_DIGITS = 50


class Unusable(InputError):
    """A `part` of an expression that has no real value, or a value past the limits."""

    def __init__(self, message: Message, part: sp.Basic) -> None:
        super().__init__(message)
        self.part = part


@lru_cache(maxsize=4096)
def evaluated(written: sp.Basic) -> sp.Expr:
    """Evaluate from the leaves up. Unlike `doit`, this takes bounded time and adds no `re` or `im`.

    A threshold takes the factors that it guards into its branch, so it is 0 wherever it is off.
    """
    if not written.args:
        return written
    if isinstance(written, sp.Piecewise):
        return _piecewise([(evaluated(value), evaluated(test)) for value, test in written.args])
    arguments = [evaluated(argument) for argument in written.args]
    try:
        result = _apply(written, arguments)
        if isinstance(result, sp.Expr):
            _check(result, written)
    except OverflowError:
        raise Unusable(too_large(), written) from None
    except (PrecisionExhausted, TypeError, AttributeError):
        # The ways in which SymPy gives up on a constant, such as acos(cos(1e300)).
        raise Unusable(
            say("This constant cannot be worked out: type its value."), written
        ) from None
    return result


def _apply(written: sp.Basic, arguments: list[sp.Expr]) -> sp.Expr:
    head = written.func
    if head is sp.Mul:
        if sum(map(_coefficient_bits, arguments)) > _EXACT_BITS:
            raise OverflowError
        return _product(arguments)
    if head is sp.Pow:
        return _power(arguments[0], arguments[1], written)
    if head is sp.Sum:  # Its constructor would unfold every branch of its term.
        total = sp.Expr.__new__(sp.Sum, *arguments)
        total.is_commutative = True
        return total
    if head is sp.exp:
        return sp.exp(_tamed(arguments[0]))
    if head in (sp.Max, sp.Min) or isinstance(written, Relational):
        # To order symbolic arguments SymPy factors them, which can take minutes.
        return head(*arguments, evaluate=all(argument.is_number for argument in arguments))
    if head in (sp.Abs, sp.sign) and not arguments[0].is_extended_real:
        # SymPy allows that log(x) may be complex, and would split it into two parts.
        return head(*arguments, evaluate=False)
    return head(*arguments)


def _piecewise(pairs: list[tuple[sp.Expr, sp.Basic]]) -> sp.Expr:
    possible = [(value, test) for value, test in pairs if test is not sp.false]
    last = next((k for k, (_, test) in enumerate(possible) if test is sp.true), len(possible))
    return possible[0][0] if last == 0 else cases(*possible[: last + 1])


def _is_threshold(factor: sp.Expr) -> bool:
    return isinstance(factor, sp.Piecewise) and any(value == 0 for value, _ in factor.args)


def _product(factors: list[sp.Expr]) -> sp.Expr:
    thresholds = [factor for factor in factors if _is_threshold(factor)]
    guarded = sp.Mul(*(factor for factor in factors if not _is_threshold(factor)))
    gates = [t for t in thresholds if len(t.args) == 2 and t.args[1] == (0, True)]
    others = [t for t in thresholds if t not in gates]
    guarded = sp.Mul(guarded, *(gate.args[0].expr for gate in gates), *others[1:])
    if others:
        guarded = cases(*((value * guarded, test) for value, test in others[0].args))
    if not gates:
        return guarded
    return _piecewise(
        [(guarded, sp.And(*(gate.args[0].cond for gate in gates))), (sp.S.Zero, sp.true)]
    )


def _bits(number: sp.Rational) -> int:
    return int(max(abs(number.p), number.q).bit_length())


def _coefficient_bits(product: sp.Expr) -> int:
    numbers = (f.base if f.is_Pow else f for f in sp.Mul.make_args(product))
    return sum(_bits(n) for n in numbers if n.is_Rational and abs(n) != 1)


def _is_costly(base: sp.Expr, exponent: sp.Rational) -> bool:
    """SymPy works out 12^(p/q) exactly: it factors 12, and makes integers as long as 12^p."""
    bits, size = _coefficient_bits(base), int(max(abs(exponent.p), exponent.q))
    return bits * size > _EXACT_BITS or (exponent.q > 1 and bits > _FACTORED_BITS)


def affordable(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """The exponent, as a long decimal if the exact power would be too costly."""
    costly = exponent.is_Rational and _is_costly(base, exponent)
    return sp.Float(exponent, _DIGITS) if costly else exponent


def _power(base: sp.Expr, exponent: sp.Expr, written: sp.Basic) -> sp.Expr:
    if base == 0 and exponent.is_negative:
        raise Unusable(say("This divides by zero: change the denominator."), written)
    exponent = _tamed(affordable(base, exponent))
    result = sp.Pow(base, exponent)
    return sp.Pow(base, exponent, evaluate=False) if result.has(sp.re, sp.im, sp.arg) else result


def _tamed(exponent: sp.Expr) -> sp.Expr:
    """In an exponent SymPy turns c·log(u) into u^c, so a costly c gives up being exact."""
    if not exponent.has(sp.log):
        return exponent
    inexact = {}
    for product in exponent.atoms(sp.Mul):
        c, rest = product.as_coeff_Mul(rational=True)
        if any(_is_costly(inner.args[0], c) for inner in rest.atoms(sp.log)):
            inexact[product] = sp.Float(c, _DIGITS) * rest
    return exponent.xreplace(inexact)


def _check(result: sp.Expr, written: sp.Basic) -> None:
    """Check what this step can have made: its factors, and the coefficients of its terms."""
    factors = [f for term in sp.Add.make_args(result) for f in sp.Mul.make_args(term)]
    for part in (*factors, result):
        if part.is_number or isinstance(part, sp.AccumBounds):
            _check_constant(part, written)
        elif part.is_Pow and part.exp.is_number and abs(float(part.exp)) > MAX_EXPONENT:
            message = say("This exponent is too large: keep it within {n}.", n=MAX_EXPONENT)
            raise Unusable(message, written)


def _depth(expression: sp.Basic) -> int:
    return 1 + max(map(_depth, expression.args), default=0)


def _check_constant(number: sp.Expr, written: sp.Basic) -> None:
    if _depth(number) > MAX_CONSTANT_NESTING:
        raise Unusable(say("This constant is nested too deeply: type its value."), written)
    value = number if number.is_Number else number.evalf(15, strict=True)
    if not (value.is_Number and value.is_finite):
        raise Unusable(say("This is undefined or not a real number: change it."), written)
    if number.is_Rational:
        p, q = abs(number.p), number.q
        usable = p <= q * _LARGEST and (q <= p * _LARGEST or not p) and _bits(number) <= _EXACT_BITS
    else:
        usable = not value or 1 / (1.001 * _LARGEST) <= float(abs(value)) <= 1.001 * _LARGEST
    if not usable:
        raise Unusable(too_large(), written)
