"""The only place where SymPy expressions become NumPy functions."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from sympy import Basic, Expr, S, Symbol, lambdify
from sympy.printing.numpy import SciPyPrinter

Function = Callable[..., list[Any]]


@lru_cache(maxsize=256)
def lambdified(
    expressions: tuple[Expr, ...],
    arguments: tuple[Symbol, ...],
    out_of_range: Literal["ignore", "raise"] = "ignore",
) -> Function:
    """A function of one array or number per argument, giving one per expression.

    Arguments broadcast, and a constant stays a number. Where an expression is undefined its
    value is NaN or infinite, without a warning. No name that a user chose reaches the code.

    >>> x = Symbol("floor area", real=True)
    >>> lambdified((x**2, 1 / x), (x,))(np.array([0, 2]))
    [array([0., 4.]), array([inf, 0.5])]
    """
    names = {argument: f"v{index}" for index, argument in enumerate(arguments)}
    shared = {part: f"t{index}" for index, part in enumerate(_repeated(expressions))}
    function = lambdify(
        [Symbol(f"v{index}") for index in range(len(arguments))],
        list(expressions),
        modules=[{"number": np.float64, "whole_power": whole_power}, "scipy", "numpy"],
        printer=_Printer(names, shared),
        use_imps=False,
        cse=lambda whole: ([(Symbol(name), part) for part, name in shared.items()], whole),
        docstring_limit=0,
    )

    def evaluate(*values: Any) -> list[Any]:
        with np.errstate(all="ignore", under=out_of_range, over=out_of_range):
            return list(function(*[np.asarray(value, dtype=float) for value in values]))

    return evaluate


def whole_power(base: Any, exponent: int) -> Any:
    """By squaring, which is several times as fast as `pow`, and suits any kind of number."""
    if exponent == 1:
        return base
    square = whole_power(base * base, exponent // 2)
    return square * base if exponent % 2 else square


def _repeated(expressions: Iterable[Expr]) -> list[Expr]:
    """The parts that occur twice, inner ones first. `sympy.cse` would rebuild what was typed."""
    twice: dict[Basic, bool] = {}

    def visit(part: Basic) -> None:
        if part not in twice:
            for argument in part.args:
                visit(argument)
        twice[part] = part in twice

    for expression in expressions:
        visit(expression)
    wanted = (part for part in twice if twice[part] and part.args and isinstance(part, Expr))
    return [part for part in wanted if not _is_divisor(part)]


def _is_divisor(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_Number and factor.exp < 0)


class _Printer(SciPyPrinter):  # type: ignore[misc]
    """Writes the operations as they stand, in floats, so that nothing raises or turns complex."""

    def __init__(self, names: Mapping[Expr, str], shared: Mapping[Expr, str]) -> None:
        super().__init__({"fully_qualified_modules": False, "inline": True})
        self._names, self._shared = dict(names), shared

    def doprint(self, expression: Expr) -> str:
        """Write a whole line. From then on, a shared part goes by the name that line gave it."""
        code = self._print(expression)
        if expression in self._shared:
            self._names[expression] = self._shared[expression]
        return code

    def _print(self, part: Any, **options: Any) -> str:
        return self._names.get(part) or str(super()._print(part, **options))

    def _print_Symbol(self, symbol: Symbol) -> str:
        return next(name for name in self._shared.values() if name == symbol.name)

    def _print_Number(self, number: Expr) -> str:
        value = float(number) if number.is_extended_real else np.nan
        return f"({value!r})" if np.isfinite(value) else f"number('{value}')"

    _print_Integer = _print_Zero = _print_Rational = _print_Half = _print_Number
    _print_Float = _print_ImaginaryUnit = _print_ComplexInfinity = _print_Number

    def _print_Add(self, terms: Expr) -> str:
        return f"({' + '.join(map(self._print, terms.args))})"

    def _print_Mul(self, factors: Expr) -> str:
        """A quotient is divided, since 49·(1/49) is less than 1 and `floor` would show it."""
        above, below = [], []
        for factor in factors.args:
            if factor.is_Rational and 1 < factor.q < 2**53 and abs(factor.p) < 2**10:
                above += [S(factor.p)] * (factor.p != 1)
                below.append(self._print(S(factor.q)))
            elif _is_divisor(factor):
                below.append(self._power(factor.base, -factor.exp))
            else:
                above.append(factor)
        return f"({'/'.join(['*'.join(map(self._print, above)) or '1.0', *below])})"

    def _print_Pow(self, power: Expr) -> str:
        if _is_divisor(power):
            return f"(1.0/{self._power(power.base, -power.exp)})"
        return self._power(*power.args)

    def _power(self, base: Expr, exponent: Expr) -> str:
        code = f"number({self._print(base)})" if base.is_number else self._print(base)
        if exponent.is_Integer and 0 < exponent <= 16:
            return code if exponent == 1 else f"whole_power({code}, {exponent})"
        return f"sqrt({code})" if exponent == S.Half else f"power({code}, {self._print(exponent)})"

    def _print_Piecewise(self, branches: Expr) -> str:
        code = "number('nan')"
        for value, condition in reversed(branches.args):
            chosen = self._print(value)
            otherwise = condition is S.true
            code = chosen if otherwise else f"where({self._print(condition)}, {chosen}, {code})"
        return code

    def _fold(self, operation: Expr) -> str:
        """Two operands at a time: NumPy's `reduce` would need them all of one shape."""
        name = {"And": "logical_and", "Or": "logical_or", "Max": "maximum", "Min": "minimum"}
        code, *rest = map(self._print, operation.args)
        for operand in rest:
            code = f"{name[operation.func.__name__]}({code}, {operand})"
        return code

    _print_And = _print_Or = _print_Max = _print_Min = _fold

    def _reciprocal(self, function: Expr) -> str:
        name = {"cot": "tan", "sec": "cos", "csc": "sin"}[function.func.__name__]
        return f"(1.0/{name}({self._print(function.args[0])}))"

    _print_cot = _print_sec = _print_csc = _reciprocal
