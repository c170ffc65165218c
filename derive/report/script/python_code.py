"""Expressions, names and text as Python source. Nothing that a user wrote can become code."""

import builtins
import keyword
import re
import textwrap
from collections.abc import Iterable, Mapping
from functools import reduce

import sympy as sp
from sympy import Basic, Symbol

from derive.algebra.rewriting import rebuild
from derive.formula.text import to_text

_FUNCTIONS = {
    **{f: f"np.arc{f.__name__[1:]}" for f in (sp.asin, sp.acos, sp.atan)},
    **{f: f"np.arc{f.__name__[1:]}" for f in (sp.asinh, sp.acosh, sp.atanh)},
    sp.Abs: "np.abs",
    sp.ceiling: "np.ceil",
    sp.Max: "np.maximum",
    sp.Min: "np.minimum",
    sp.And: "np.logical_and",
    sp.Or: "np.logical_or",
    sp.Not: "np.logical_not",
    sp.erf: "np.vectorize(math.erf)",
    sp.erfc: "np.vectorize(math.erfc)",
}
_RECIPROCALS = {sp.cot: sp.tan, sp.sec: sp.cos, sp.csc: sp.sin}
_CONSTANTS = {sp.pi: "np.pi", sp.E: "np.e", sp.nan: "np.nan", sp.zoo: "np.nan"}


def identifiers(symbols: Iterable[Symbol], reserved: Iterable[str]) -> dict[Symbol, str]:
    """A distinct, harmless Python name for each symbol, as near to its own as can be."""
    taken, chosen = {*reserved, *keyword.kwlist, *dir(builtins)}, {}
    for symbol in symbols:
        name = "_".join(re.findall("[A-Za-z0-9]+", symbol.name))
        name = name if name[:1].isalpha() else f"column_{name}".rstrip("_")
        while name in taken:
            name += "_"
        taken.add(name)
        chosen[symbol] = name
    return chosen


def comment(text: str) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return "\n".join(f"# {line}" for line in textwrap.wrap(printable, 90))


def code(expr: Basic, names: Mapping[Symbol, str]) -> str:
    """NumPy code in the order typed: a formula's arithmetic is Python's, but for ^."""
    return to_text(_with_calls(expr, names)).replace("`", "").replace("^", "**")


def _with_calls(expr: Basic, names: Mapping[Symbol, str]) -> Basic:
    """Keep the arithmetic, and make anything else a symbol that is named by its code."""
    if expr.is_Rational and max(abs(expr.p), expr.q) < 2**53:
        return expr
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp not in (sp.S.Half, -sp.S.Half)):
        return rebuild(expr, [_with_calls(part, names) for part in expr.args])
    if expr.is_Pow:
        root = Symbol(f"np.sqrt({code(expr.base, names)})")
        return root if expr.exp > 0 else sp.Pow(root, -1, evaluate=False)
    return Symbol(_call(expr, names))


def _call(expr: Basic, names: Mapping[Symbol, str]) -> str:
    if expr.is_Symbol:
        return names[expr]
    if expr in _CONSTANTS:
        return _CONSTANTS[expr]
    if expr.is_Number:
        return repr(float(expr)) if expr > 0 else f"({float(expr)!r})"
    if expr.is_Piecewise:
        otherwise = "np.nan"
        for value, test in reversed(expr.args):
            on = code(value, names)
            otherwise = (
                on if test is sp.true else f"np.where({code(test, names)}, {on}, {otherwise})"
            )
        return otherwise if len(expr.args) > 1 else f"({otherwise})"
    parts = [code(part, names) for part in expr.args]
    if expr.is_Relational:
        return f" {expr.rel_op} ".join(parts)
    if expr.func in _RECIPROCALS:
        return f"(1/np.{_RECIPROCALS[expr.func].__name__}({parts[0]}))"
    function = _FUNCTIONS.get(expr.func, f"np.{expr.func.__name__}")
    if len(parts) == 1:
        return f"{function}({parts[0]})"
    return reduce(lambda first, second: f"{function}({first}, {second})", parts)
