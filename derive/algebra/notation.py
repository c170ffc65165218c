"""The signs of a derivation, as SymPy objects that stay as they were written."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self, cast

from sympy import Add, Basic, Derivative, Expr, Mul, Pow, Rational, S, Sum, Symbol, Tuple

from derive.formula.latex import UNBROKEN, Printer, divisor, raised
from derive.formula.lettering import is_wider


def add(*terms: Expr | int) -> Expr:
    return Add(*terms, evaluate=False)


def times(*factors: Expr | int) -> Expr:
    """A product in the given order, without its factors of 1."""
    return Mul(*(factor for factor in factors if factor != 1), evaluate=False)


def minus(left: Expr, right: Expr) -> Expr:
    return add(left, Mul(-1, right, evaluate=False))


def power(base: Expr | int, exponent: Expr | int) -> Expr:
    return Pow(base, exponent, evaluate=False)


def over(above: Expr | int, below: Expr | int) -> Expr:
    return Mul(above, power(below, -1), evaluate=False)


def fraction(number: Rational) -> Expr:
    """A number to be written as a fraction even where a decimal would do."""
    if number.q == 1:
        return number
    return times(-1 if number < 0 else 1, over(abs(number.p), number.q))


# The constructors of Derivative and Sum are slow, and Sum's moves branches out of its terms.
def partial(expr: Expr, name: Symbol, order: int = 1) -> Expr:
    return Expr.__new__(Derivative, expr, Tuple(name, order))


def total(term: Expr, index: Symbol, last: Expr, kind: type = Sum) -> Expr:
    node = Expr.__new__(kind, term, Tuple(index, S.One, last))
    node.is_commutative = True
    return node


class Node(Expr):  # type: ignore[misc]
    """Notation that SymPy lacks, or would rearrange. It prints as `form`, filled with its parts."""

    is_commutative = True
    closed = True  # needs no brackets under an exponent
    form: ClassVar[str]

    def __new__(cls, *parts: Basic | int) -> Self:
        return cast(Self, super().__new__(cls, *(S(part) for part in parts)))

    def _latex(self, printer: Printer) -> str:
        return self.form % tuple(map(printer.show, self.args))


class Marked(Node):
    """What a step has changed."""

    @property
    def content(self) -> Expr:
        return self.args[0]

    def _latex(self, printer: Printer) -> str:
        latex = printer.show(self.content)
        flat = self.content.is_Add or (
            self.content.is_Mul and not any(map(divisor, self.content.args))
        )
        if flat and is_wider(latex, UNBROKEN):
            # A line cannot break inside a mark.
            parts = (part if part.is_Number else Marked(part) for part in self.content.args)
            return printer.show(self.content.func(*parts, evaluate=False))
        return printer.marked(latex)


class Boxed(Node):
    """A main result. A long one goes without its box, inside which no line could break."""

    def _latex(self, printer: Printer) -> str:
        latex = printer.show(self.args[0])
        return rf"\boxed{{{latex}}}" if not is_wider(latex, 1.4 * UNBROKEN) else latex


class Gradient(Node):
    form = r"\nabla %s"


class Norm(Node):
    form = r"\left\|%s\right\|"


class Mean(Node):
    def _latex(self, printer: Printer) -> str:
        latex = printer.show(self.args[0])
        return rf"\bar{{{latex}}}" if len(latex) == 1 else rf"\overline{{{latex}}}"


class Variance(Node):
    form = r"\mathrm{var}(%s)"


class Covariance(Node):
    form = r"\mathrm{cov}(%s, %s)"


class AtStep(Node):
    """A value at one step of a descent."""

    def _latex(self, printer: Printer) -> str:
        name, step = map(printer.show, self.args)
        return raised(name, f"({step})")


class Update(Node):
    form = r"%s \leftarrow %s"


class Shape(Node):
    form = r"%s \in \mathbb{R}^{%s \times %s}"


class About(Node):
    form = r"%s \approx %s"


class Dots(Node):
    form = r"\cdots"


class SumSign(Node):
    form = r"\Sigma"


class Call(Node):
    """A named function and its arguments: J(a, b)."""

    def _latex(self, printer: Printer) -> str:
        name, *arguments = map(printer.show, self.args)
        comma = r";\, " if printer.lang == "fr" and self.args[-1].is_number else ", "
        return name + printer.bracket(comma.join(arguments).replace(r"\cdots", r"\dots"))


class Entry(Node):
    """One entry of a vector or a matrix: (XΘ)ᵢ."""

    def _latex(self, printer: Printer) -> str:
        whole, *indices = map(printer.show, self.args)
        whole = whole if self.args[0].is_symbol else printer.bracket(whole)
        return f"{whole}_{{{','.join(indices)}}}"


class Suffixed(Node):
    """A sign at the shoulder, which needs brackets after anything but a letter."""

    closed = False

    def _latex(self, printer: Printer) -> str:
        latex = printer.show(self.args[0])
        return self.form % (latex if self.args[0].is_symbol else printer.bracket(latex))


class Transposed(Suffixed):
    form = "%s^T"


class Inverse(Suffixed):
    form = "%s^{-1}"


class Prime(Suffixed):
    form = "%s'"


class Chain(Node):
    """Expressions that are all equal."""

    def _latex(self, printer: Printer) -> str:
        sides = [printer.show(side) for side in self.args]
        signs = [r" \approx " if isinstance(side, Rounded) else " = " for side in self.args[1:]]
        return sides[0] + "".join(map(str.__add__, signs, sides[1:]))


class Rounded(Node):
    """A side of a chain that is only near the one before it."""

    form = "%s"


class Together(Node):
    """Short statements side by side."""

    def _latex(self, printer: Printer) -> str:
        return r", \quad \allowbreak ".join(f"{{{printer.show(part)}}}" for part in self.args)


class Grid(Node):
    """A matrix, row by row. `DOTS` stands for the rows and columns left out."""

    def _latex(self, printer: Printer) -> str:
        lines = [" & ".join(self.cells(printer, row)) for row in self.args]
        return rf"\begin{{pmatrix}} {_stacked(lines)} \end{{pmatrix}}"

    def cells(self, printer: Printer, row: Tuple) -> list[str]:
        if all(cell == DOTS for cell in row):
            return [r"\ddots" if cell == DOTS else r"\vdots" for cell in self.args[0]]
        return [r"\displaystyle " * _tall(cell) + cell for cell in map(printer.show, row)]


def _stacked(lines: list[str]) -> str:
    """The extra space is a least depth, so the taller the lines, the more they need."""
    body = "".join(lines)
    space = "[3.8ex]" if r"\sum_" in body else "[2.4ex]" if _tall(body) else ""
    return rf" \\{space} ".join(lines)


def _tall(latex: str) -> bool:
    return r"\frac" in latex or r"\sum " in latex or r"\sum_" in latex


class Tally(Grid):
    """A table under a heading. A last line that starts with Σ is ruled off."""

    def _latex(self, printer: Printer) -> str:
        head, *rows = (" & ".join(self.cells(printer, row)) for row in self.args)
        rows[-1] = r"\hline " * isinstance(self.args[-1][0], SumSign) + rows[-1]
        columns, body = "|".join("r" * len(self.args[0])), _stacked(rows)
        return rf"\begin{{array}}{{{columns}}} {head} \\[0.6ex] \hline {body} \end{{array}}"


class System(Node):
    """Equations that hold together, one under the other."""

    def _latex(self, printer: Printer) -> str:
        lines = [r"\vdots" if line == DOTS else printer.show(line) for line in self.args]
        body = _stacked([r"\displaystyle " * _tall(line) + line for line in lines])
        return rf"\begin{{cases}} {body} \end{{cases}}" if len(lines) > 1 else lines[0]


class BareSum(Sum):  # type: ignore[misc]
    """A sum over all the rows, written without its limits."""

    def _latex(self, printer: Printer) -> str:
        return r"\sum " + printer.factor(self.function)


DOTS = Dots()


def equal(*sides: Basic | int) -> Expr:
    """A chain of equalities, without a side that repeats the one before it."""
    return Chain(*(s for k, s in enumerate(sides) if k == 0 or s != sides[k - 1]))


def grid(rows: Iterable[Iterable[Expr | int]]) -> Expr:
    return Grid(*(Tuple(*row) for row in rows))


def column(entries: Iterable[Expr | int]) -> Expr:
    return grid([entry] for entry in entries)


def abridged(items: Any, most: int) -> list[Any]:
    """All of a short list; of a long one, the first two and the last."""
    return list(items) if len(items) <= max(most, 4) else [*items[:2], DOTS, items[-1]]
