"""Whether two expressions with sums over the rows agree, tried on small made-up tables.

Interval arithmetic proves each difference that it finds, so a right answer is never marked wrong.
"""

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from sympy import Expr, Integer, Piecewise, Symbol, Tuple

from derive.algebra.notation import add, minus
from derive.algebra.rewriting import names, rebuild, replace
from derive.algebra.verdict.counterexample import defined_points
from derive.algebra.verdict.intervals import Point, Undefined, enclose, sign_of
from derive.formula.grammar.builder import RowSum
from derive.formula.model import symbol
from derive.formula.names import category_of

# Rows and trials. The first table goes to each threshold; the others tell N from a number.
TABLES = ((2, 150), (3, 6), (5, 2))
_NUDGE = Fraction(1, 2**140)


@dataclass(frozen=True)
class Trials:
    columns: Collection[Symbol]
    count: Symbol  # of rows

    def written_out(self, expr: Expr, n: int) -> Expr:
        """`expr` on a table of n rows, with a symbol for each cell."""
        if expr == self.count:
            return Integer(n)
        inside = [self.written_out(part, n) for part in expr.args]
        if not isinstance(expr, RowSum):
            return rebuild(expr, inside)
        columns = [name for name in names(inside[0]) if name in self.columns]
        return add(*(replace(inside[0], {c: _cell(c, k) for c in columns}) for k in range(n)))

    def outside_sums(self, expr: Expr) -> list[Symbol]:
        """The columns that stand outside every sum, where they have no one value."""
        return sorted(names(self.written_out(expr, 1)).intersection(self.columns), key=str)

    def agree(self, one: Expr, other: Expr) -> bool:
        """Whether they have values together somewhere, and are nowhere found to differ."""
        compared = False
        for n, trials in TABLES:
            pair = Tuple(self.written_out(one, n), self.written_out(other, n))
            for point in defined_points(pair, trials):
                if sign := _sign(minus(*pair), point):
                    return False
                compared |= sign is not None
        return compared

    def lacks_a_guard(self, answer: Expr, right: Expr) -> bool:
        """Whether the answer has no value where a threshold keeps the right one defined."""
        n, trials = TABLES[0]
        answer, right = self.written_out(answer, n), self.written_out(right, n)
        if not right.has(Piecewise) or not names(answer) <= names(right):
            return False
        points = defined_points(Tuple(right), trials)
        return any(_sign(answer, p) is None and _sign(right, p) is not None for p in points)


def _cell(column: Symbol, row: int) -> Symbol:
    return symbol(f"`{row}`{column.name}")  # No typed name holds a backtick.


def _sign(expr: Expr, point: Point) -> int | None:
    """0 where the sign cannot be proved, and None where there is no value."""
    try:
        return sign_of(enclose(expr, _realistic(point))) or 0
    except Undefined as fault:
        return 0 if isinstance(fault.__cause__, OverflowError) else None


def _realistic(point: Point) -> Point:
    """Categories are 0 or 1. Parameters step off any kink, where no convention is the right one."""
    moved = dict(point)
    for k, (name, value) in enumerate(point.items(), 1):
        cell, _, column = name.name.rpartition("`")
        if not cell:
            moved[name] = value + k * _NUDGE
        elif category_of(column)[1] is not None:
            moved[name] = Fraction(value > Fraction(1, 2))
    return moved
