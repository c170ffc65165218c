"""Mathematics as people write it, in LaTeX that both KaTeX and pdflatex accept.

SymPy's printer sorts terms and reads markup in names. This one keeps the order of the arguments
and leaves to SymPy only what it does well: functions, relations, sets and matrices.
"""

from collections.abc import Mapping
from decimal import Decimal
from itertools import cycle, pairwise
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Eq, Expr, Mul, Pow, Rational, S, Sum, Symbol, log
from sympy.printing.latex import LatexPrinter, accepted_latex_functions

from derive.formula.lettering import decimal_latex, is_wider, name_latex, text_latex
from derive.messages import Message, say

if TYPE_CHECKING:
    from derive.formula.model import Model

# Mid tones, legible on white and on near black. Green is kept for the residuals.
PALETTE = ("#2b7de0", "#cf6510", "#a05ce0", "#dd4480", "#128fb5", "#a37c00", "#dc4a3d", "#7878d0")
BOX = r"\boxed{%s}"
# What is wider than this many letters does not fit a phone, so it must be able to break.
UNBROKEN = 27
LONGEST_BAR = 64


def parameter_colours(model: "Model") -> dict[Symbol, str]:
    return dict(zip(model.parameters, cycle(PALETTE)))


def to_latex(
    expr: object,
    *,
    lang: str = "en",
    colours: Mapping[Symbol, str] | None = None,
    highlight: Basic | None = None,
    mark: str = BOX,
    typed: bool = False,
) -> str:
    """Typeset `expr`. Each occurrence of `highlight` goes into the `%s` of `mark`.

    SymPy holds x − 3 as −3 + x, so a leading negative number moves last, unless `typed`.
    """
    latex = Printer(lang, colours or {}, highlight, mark, typed).show(expr)
    # KaTeX expands a limited number of macros in a block, and the thin space is one.
    return latex.replace(r"\,", r"\mkern3mu ") if latex.count(r"\,") > 100 else latex


def model_latex(
    model: "Model", lang: str = "en", coloured: bool = True, highlight: Basic | None = None
) -> str:
    """The formula as understood, in the order typed."""
    colours = parameter_colours(model) if coloured else None
    equation = Eq(model.response, model.written, evaluate=False)
    return to_latex(equation, lang=lang, colours=colours, highlight=highlight, typed=True)


def negated(expr: Expr) -> Expr | None:
    """What follows the minus sign, if `expr` is written with one in front."""
    if expr.is_Number:
        return -expr if expr.is_extended_negative else None
    first = negated(expr.args[0]) if expr.is_Mul else None
    if first is None:
        return None
    return Mul(*([] if first is S.One else [first]), *expr.args[1:], evaluate=False)


def _decimal(number: Rational) -> Decimal | None:
    """The decimal that was typed, if the fraction can be one."""
    places = number.q.bit_length()
    digits, rest = divmod(number.p * 10**places, number.q)
    return None if rest else Decimal(f"{digits}e-{places}")


def divisor(factor: Expr) -> Expr | None:
    """What goes under the bar, if this factor divides."""
    if not (factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0):
        return None
    return factor.base if factor.exp is S.NegativeOne else Pow(factor.base, -factor.exp, False)


class Printer(LatexPrinter):  # type: ignore[misc]
    """A node of our own prints itself through `_latex(printer)`, as SymPy provides."""

    def __init__(
        self,
        lang: str,
        colours: Mapping[Symbol, str],
        highlight: Basic | None,
        mark: str,
        typed: bool,
    ) -> None:
        super().__init__({"mat_str": "pmatrix", "mat_delim": "", "inv_trig_style": "full"})
        self.lang, self.colours, self.highlight = lang, colours, highlight
        self.mark, self.typed = mark, typed
        self.in_exponent = False

    def _print(self, expr: Any, **options: Any) -> str:
        latex: str = super()._print(expr, **options)
        return (
            self.marked(latex) if self.highlight is not None and expr == self.highlight else latex
        )

    def marked(self, latex: str) -> str:
        """A minus sign stays outside, where a sum can take it for its own."""
        sign = "-" * latex.startswith("-")
        return sign + self.mark % (r"\scriptstyle " * self.in_exponent + latex[len(sign) :])

    def show(self, expr: object) -> str:
        return self._print(expr)

    def words(self, message: Message, after: str = "") -> str:
        return text_latex(message.render(self.lang) + after)

    def bracket(self, latex: str, pair: str = "()") -> str:
        """A line cannot break between \\left and \\right, so long contents get a fixed size."""
        tall = any(sign in latex for sign in (r"\frac", r"\sum", r"\begin", r"\sqrt", r"\left"))
        if r"\begin" not in latex and is_wider(latex, UNBROKEN):
            size = "bigg" if r"\frac" in latex or r"\sum" in latex else "big"
            return rf"\{size}l{pair[0]}{latex}\{size}r{pair[1]}"
        if tall or " + " in latex or " - " in latex:
            return rf"\left{pair[0]}{latex}\right{pair[1]}"
        return pair[0] + latex + pair[1]

    def factor(self, expr: Expr, last: bool = True) -> str:
        """`expr` as one factor of a product."""
        inner = getattr(expr, "content", expr)
        while inner.is_Mul and not last and not any(map(divisor, inner.args)):
            inner = getattr(inner.args[-1], "content", inner.args[-1])
            if inner.is_Add:
                break
        whole = getattr(expr, "content", expr)
        loose = whole.is_Add or negated(whole) is not None or (isinstance(inner, Sum) and not last)
        return self.bracket(self.show(expr)) if loose else _fenced(self.show(expr))

    def _print_Symbol(self, expr: Symbol, style: str = "plain") -> str:
        latex = name_latex(expr.name)
        colour = self.colours.get(expr)
        return rf"\textcolor{{{colour}}}{{{latex}}}" if colour else latex

    _print_Dummy = _print_Symbol

    def _print_Indexed(self, expr: Expr) -> str:
        return name_latex(expr.base.name, ",".join(map(self.show, expr.indices)))

    def _print_Rational(self, expr: Rational) -> str:
        if (decimal := _decimal(expr)) is not None:
            return decimal_latex(decimal, self.lang)
        return "-" * bool(expr < 0) + self._fraction(str(abs(expr.p)), str(expr.q))

    def _print_Float(self, expr: Expr) -> str:
        # A number that was given fewer digits than a double has was rounded on purpose.
        return decimal_latex(Decimal(str(expr)), self.lang, trim=expr._prec >= 53)

    def _print_Add(self, expr: Add, order: object = None) -> str:
        terms = list(expr.args)
        if not self.typed and terms[0].is_Number and terms[0].is_negative:
            terms = terms[1:] + terms[:1] if negated(terms[1]) is None else terms
        first, *others = (_fenced(self.show(term)) for term in terms)
        parts = [first]
        for latex in others:
            parts.append(f"- {latex[1:]}" if latex.startswith("-") else f"+ {latex}")
        return " ".join(parts)

    def _print_Mul(self, expr: Mul) -> str:
        if (positive := negated(expr)) is not None:
            return "-" + self.factor(positive)
        above = [f for f in expr.args if divisor(f) is None and f is not S.One]
        below = [d for d in map(divisor, expr.args) if d is not None]
        if above and above[0].is_Rational and _decimal(above[0]) is None:
            above[0], below = S(above[0].p), [S(above[0].q), *below]
            above = [f for f in above if f is not S.One]
        if not below:
            return self._product(above)
        if [*map(type, above + below)] == [log, log] and below[0].args[0].is_Integer:
            return self._call(rf"\log_{{{below[0].args[0]}}}", above[0].args)
        if self.in_exponent:
            whole = len(below) == 1 and not (below[0].is_Add or below[0].is_Mul)
            under = self._alone(below)
            return f"{self._product(above)}/{under if whole else self.bracket(under)}"
        return self._fraction(self._alone(above), self._alone(below))

    def _fraction(self, above: str, below: str) -> str:
        if self.in_exponent:
            return f"{above}/{below}"
        if is_wider(above, LONGEST_BAR) or is_wider(below, LONGEST_BAR):
            return rf"{self.bracket(above)} \allowbreak \big/ {self.bracket(below)}"
        return rf"\frac{{{above}}}{{{below}}}"

    def _alone(self, factors: list[Expr]) -> str:
        return self.show(factors[0]) if len(factors) == 1 else self._product(factors)

    def _product(self, factors: list[Expr]) -> str:
        parts = [self.factor(f, last=k == len(factors)) for k, f in enumerate(factors, 1)]
        latex = parts[0] if parts else "1"
        for before, part in pairwise(parts):
            latex += _joint(before, part) + part
        return latex

    def _print_Pow(self, expr: Pow) -> str:
        base, exponent = expr.args
        if (below := divisor(expr)) is not None and not self.in_exponent:
            return self._fraction("1", self.show(below))
        if exponent.is_Rational and exponent.p == 1 and exponent.q in (2, 3):
            return r"\sqrt" + "[3]" * bool(exponent.q == 3) + f"{{{self.show(base)}}}"
        latex = self.show(base)
        if base.is_Function and type(base).__name__ in _SQUARED_BY_NAME and exponent.is_Integer:
            name = "\\" + type(base).__name__
            if latex.startswith(name) and exponent.p > 0:
                return f"{name}^{{{exponent}}}{latex[len(name) :]}"
        closed = base.is_symbol or getattr(base, "closed", False) or type(base).__name__ == "Abs"
        if not closed and not (base.is_Atom and latex.replace(".", "").lstrip("\\").isalnum()):
            latex = self.bracket(latex)
        return raised(latex, self._exponent(exponent))

    def _exponent(self, expr: Expr) -> str:
        outer, self.in_exponent = self.in_exponent, True
        latex = self.show(expr)
        self.in_exponent = outer
        return latex

    def _print_ExpBase(self, expr: Expr, exp: str | None = None) -> str:
        inside = self.show(expr.args[0])
        if is_wider(inside, 12) or "^" in inside or r"\begin" in inside:
            return r"\exp" + self.bracket(inside)
        return rf"\mathrm{{e}}^{{{self._exponent(expr.args[0])}}}"

    def _print_Exp1(self, expr: Expr, exp: str | None = None) -> str:
        return r"\mathrm{e}"

    def _call(self, name: str, arguments: tuple[Expr, ...]) -> str:
        comma = r";\, " if self.lang == "fr" else ", "
        return name + self.bracket(comma.join(map(self.show, arguments)))

    def _print_Function(self, expr: Expr, exp: str | None = None) -> str:
        name = type(expr).__name__
        name = "arc" + name[1:] if name in ("asin", "acos", "atan") else name
        if name.lower() in (*accepted_latex_functions, "max", "min"):
            return self._call("\\" + name.lower(), expr.args)
        return self._call(name_latex(name), expr.args)

    _print_Max = _print_Min = _print_log = _print_sign = _print_erf = _print_erfc = _print_Function

    def _print_Piecewise(self, expr: Expr) -> str:
        if [branch.expr for branch in expr.args] == [1, 0] and expr.args[1].cond is S.true:
            return rf"\mathbf{{1}}_{{\{{{self.show(expr.args[0].cond)}\}}}}"
        branches = (f"{self.show(value)} & {self._when(test)}" for value, test in expr.args)
        return r"\begin{cases} " + r" \\ ".join(branches) + r" \end{cases}"

    def _when(self, test: Basic) -> str:
        if test is S.true:
            return self.words(say("otherwise"))
        return self.words(say("if"), " ") + self.show(test)

    def _print_And(self, expr: Basic) -> str:
        return self._joined(expr, say("and"))

    def _print_Or(self, expr: Basic) -> str:
        return self._joined(expr, say("or"))

    def _joined(self, expr: Basic, word: Message) -> str:
        tests = (self.show(t) if t.is_Relational else self.bracket(self.show(t)) for t in expr.args)
        return text_latex(f" {word.render(self.lang)} ").join(tests)

    def _print_Derivative(self, expr: Expr) -> str:
        below = r"\,".join(
            r"\partial " + self.show(Pow(name, count)) for name, count in expr.variable_count
        )
        order = sum(count for _, count in expr.variable_count)
        above = r"\partial" + f"^{{{order}}}" * bool(order > 1)
        operand = self.show(expr.expr)
        if expr.expr.is_symbol:
            return rf"\frac{{{above} {operand}}}{{{below}}}"
        if not isinstance(expr.expr, Sum):
            operand = self.bracket(operand, "[]" if "(" in operand else "()")
        return rf"\frac{{{above}}}{{{below}}} {operand}"

    def _print_Sum(self, expr: Sum) -> str:
        signs = "".join(
            rf"\sum_{{{self.show(index)}={self.show(low)}}}^{{{self.show(high)}}} "
            for index, low, high in expr.limits
        )
        return signs + self.factor(expr.function)


_SQUARED_BY_NAME = ("sin", "cos", "tan", "sinh", "cosh", "tanh")


def raised(base: str, exponent: str) -> str:
    """An exponent sits right over a subscript only if it is inside the same colour."""
    if base.startswith(r"\textcolor") and "_" in base:
        return f"{base[:-1]}^{{{exponent}}}}}"
    return f"{base}^{{{exponent}}}"


def _fenced(latex: str) -> str:
    """Branches among other terms need a closing brace, or what follows reads as a condition."""
    branches = latex.startswith(r"\begin{cases}") and latex.endswith(r"\end{cases}")
    return rf"\left.{latex}\right\}}" if branches else latex


def _joint(before: str, after: str) -> str:
    """What stands between two factors, so that they cannot be read as one."""
    if after[0].isdigit() or (before[-1].isdigit() and after.startswith(r"\frac")):
        return r" \cdot "
    space = (
        r" \, " if r"\text{" in before + after or after.startswith((r"\math", r"\over")) else " "
    )
    return r" \allowbreak" + space if len(before) > 30 and len(after) > 30 else space
