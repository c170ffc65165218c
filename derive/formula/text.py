"""An expression as plain text that `parse` reads back, in the order of its arguments."""

import re
from decimal import Decimal

import sympy as sp

from derive.formula.functions import BY_SPELLING
from derive.formula.names import GREEK, category_of

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_SPELLINGS = {sp.asin: "arcsin", sp.acos: "arccos", sp.atan: "arctan"}
_SPELLINGS |= {sp.asinh: "arcsinh", sp.acosh: "arccosh", sp.atanh: "arctanh"}


def to_text(expression: sp.Basic) -> str:
    """
    >>> to_text(sp.Symbol("floor area") ** 2 / 3)
    '`floor area`^2/3'
    """
    return _text(expression)[0]


def _within(expression: sp.Basic, level: int) -> str:
    text, binding = _text(expression)
    return text if binding >= level else f"({text})"


def _text(e: sp.Basic) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    if e.is_Symbol:
        return _name(e.name), _ATOM
    if e.is_Number:
        return _number(e)
    if e.is_Add:
        terms = [_within(term, _SUM if not term.is_Add else _PRODUCT) for term in e.args]
        rest = (f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in terms[1:])
        return terms[0] + "".join(rest), _SUM
    if e.is_Mul or _is_reciprocal(e):
        return _product(sp.Mul.make_args(e))
    if e.is_Pow:
        return _power(e.base, e.exp)
    if isinstance(e, sp.Piecewise):
        return _branches(e.args), _ATOM
    if e.is_Relational:
        return f"{to_text(e.lhs)} {e.rel_op} {to_text(e.rhs)}", _SUM
    if isinstance(e, sp.And | sp.Or):
        word = f" {type(e).__name__.lower()} "
        return word.join(f"({to_text(test)})" for test in e.args), _SUM
    if not e.args:
        return {sp.E: "exp(1)", sp.true: "0 < 1", sp.false: "1 < 0"}.get(e, str(e)), _ATOM
    name = _SPELLINGS.get(e.func, e.func.__name__.lower())
    return f"{name}({', '.join(map(to_text, e.args))})", _ATOM


def _name(name: str) -> str:
    column, category = category_of(name)
    if category is not None:
        return f'({_name(column)} == "{category}")'
    stem = re.sub("_?[0-9]+$", "", name)
    letter = re.fullmatch("[a-zA-Z]", stem) or (stem in GREEK and stem not in _SPECIAL)
    # A longer word could be read as a product, a function or noise, unless it is plainly none.
    word = re.fullmatch("[a-z]{4,}", name) and not re.search(_RISKY, name)
    plain = letter or (word and name not in BY_SPELLING)
    return name if plain and name != "e" else f"`{name}`"


_SPECIAL = ("pi", "Pi", "xi", "epsilon")
_RISKY = "x|sin|cos|tan|log|ln|abs|sqrt|^pi|else|noise|err|bruit|" + "|".join(
    name for name in GREEK if len(name) > 3
)


def _number(n: sp.Number) -> tuple[str, int]:
    if n.is_Rational and n.q > 1:
        digits = len(str(n.q))
        if 10 ** (4 * digits) % n.q or digits > 25:
            return f"{n.p}/{n.q}", _SUM if n < 0 else _PRODUCT
        scale = next(k for k in range(4 * digits + 1) if 10**k % n.q == 0)
        text = str(Decimal(f"{n.p * 10**scale // n.q}e-{scale}")).lower()
    else:
        text = re.sub(r"(?<=[1-9])0{20,}$", lambda zeros: f"e{len(zeros[0])}", str(n))
    return text, _SUM if n < 0 else _ATOM


def _is_reciprocal(e: sp.Basic) -> bool:
    return bool(e.is_Pow and e.exp.is_Rational and e.exp < 0)


def _product(factors: tuple[sp.Expr, ...]) -> tuple[str, int]:
    lead = factors[0]
    if lead.is_Number and lead < 0:
        rest = factors[1:] if lead == -1 else (-lead, *factors[1:])
        return f"-{_within(sp.Mul(*rest, evaluate=False), _PRODUCT)}", _SUM
    if lead.is_Rational and _number(lead)[1] == _PRODUCT:
        top = () if lead.p == 1 else (sp.Integer(lead.p),)
        factors = (*top, *factors[1:], sp.Pow(lead.q, -1, evaluate=False))
    text = ""
    for factor in factors:
        if _is_reciprocal(factor):
            below = factor.base
            below = below if factor.exp == -1 else sp.Pow(below, -factor.exp, evaluate=False)
            text += f"/{_within(below, _POWER)}"
        else:
            text += f"*{_within(factor, _PRODUCT)}"
    return (f"1{text}" if text.startswith("/") else text[1:]), _PRODUCT


def _power(base: sp.Expr, exponent: sp.Expr) -> tuple[str, int]:
    if exponent is sp.S.Half:
        return f"sqrt({to_text(base)})", _ATOM
    raised = "(1)" if exponent == 1 else _within(exponent, _ATOM)  # x^1/2 would be asked about.
    return f"{_within(base, _ATOM)}^{raised}", _POWER


def _branches(pairs: tuple[sp.Tuple, ...]) -> str:
    (value, test), rest = pairs[0], pairs[1:]
    if test is sp.true:
        return to_text(value)
    otherwise = _branches(rest) if rest else "0"
    if value == 1 and otherwise == "0":
        return f"({to_text(test)})"
    return f"where({to_text(test)}, {to_text(value)}, {otherwise})"
