"""Remove whatever only looks nonlinear: (a + 1)²·x − a²·x is (2a + 1)·x."""

from collections.abc import Set
from functools import lru_cache

from sympy import Add, Dummy, Expr, Mul, Symbol, sift

from derive.algebra.rewriting import rebuild
from derive.algebra.verdict.cases import by_cases
from derive.algebra.verdict.expansion import Expansion, computed, substituted, tidy
from derive.algebra.verdict.separation import Terms, nonlinear_part, piecewise, separate


@lru_cache(maxsize=256)
def reduced(expr: Expr, parameters: frozenset[Symbol]) -> list[Terms]:
    """Equal forms of the expression, from the one nearest to the original; the last may be linear.

    The parts free of parameters are opened only if it helps, so that (x − 2000)³ stays whole.
    """
    blocks = Blocks()
    closed = blocks.close(expr, parameters)
    forms = []
    for attempt in dict.fromkeys((closed, expr)):
        form = by_cases(attempt)
        form = Expansion(attempt).reduce(attempt) if form is None else form
        forms.append(separate(blocks.open(tidy(form)), parameters))
        if nonlinear_part(forms[-1]) == 0:
            break
    return forms


class Blocks:
    """Puts symbols in the place of the parts of an expression that are to be kept whole."""

    def __init__(self) -> None:
        self.symbols: dict[Expr, Symbol] = {}

    def close(self, expr: Expr, names: Set[Symbol]) -> Expr:
        """Hide each largest part that is free of `names`."""
        if not isinstance(expr, Expr) or expr.is_Atom or expr.is_number:
            return expr
        if expr.free_symbols.isdisjoint(names):
            number, rest = expr.as_coeff_Mul()
            return number * self._symbol(rest)
        if expr.is_Piecewise:
            return piecewise(*[(self.close(e, names), test) for e, test in expr.args])
        if not isinstance(expr, Add | Mul):
            return computed(rebuild(expr, [self.close(part, names) for part in expr.args]))
        free, held = sift(expr.args, lambda part: part.free_symbols.isdisjoint(names), binary=True)
        return expr.func(*[self.close(part, names) for part in (expr.func(*free), *held)])

    def open(self, expr: Expr) -> Expr:
        return substituted(expr, {symbol: part for part, symbol in self.symbols.items()})

    def _symbol(self, part: Expr) -> Symbol:
        if part.is_Symbol:
            return part
        return self.symbols.setdefault(part, Dummy(f"block{len(self.symbols)}", real=True))
