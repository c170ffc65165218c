"""What a formula means: its expression, and the role of each name in it."""

from dataclasses import dataclass

import sympy as sp

from derive.errors import InputError
from derive.formula.latex import model_latex
from derive.formula.names import spelled
from derive.messages import Message, say


def symbol(name: str) -> sp.Symbol:
    """The symbol for a name. Two symbols with different assumptions would be two unknowns."""
    return sp.Symbol(str(name), real=True)


@dataclass(frozen=True)
class Source:
    """The column that a variable reads. With `equals`, it is 1 on that category and else 0."""

    column: str
    equals: str | None = None


@dataclass(frozen=True)
class Given:
    """All that a formula is read against: lists of roles, headers, and picks of columns."""

    variables: tuple[str, ...] | None = None
    parameters: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    assign: tuple[tuple[str, str], ...] = ()

    @property
    def listed(self) -> tuple[str, ...]:
        return (*(self.variables or ()), *(self.parameters or ()))


@dataclass(frozen=True, repr=False)
class Model:
    """`response ≈ expression`, where `response` is the target or a function of it.

    `written` is `expression` left unevaluated, in the order typed. It is for display:
    `evaluation.evaluated` turns any part of it into something safe to compute with.
    """

    text: str
    expression: sp.Expr
    written: sp.Expr
    target: sp.Symbol
    response: sp.Expr
    parameters: tuple[sp.Symbol, ...]
    variables: tuple[sp.Symbol, ...]
    sources: tuple[tuple[sp.Symbol, Source], ...] = ()
    notes: tuple[Message, ...] = ()
    given: Given = Given()

    @property
    def names(self) -> dict[str, str]:
        """Each name on the right side, with "parameter" or "variable"."""
        return {p.name: "parameter" for p in self.parameters} | {
            v.name: "variable" for v in self.variables
        }

    def parameter(self, name: sp.Symbol | str) -> sp.Symbol:
        """The parameter of this name, which may be written θ or theta."""
        by_name = {theta.name: theta for theta in self.parameters}
        if (theta := by_name.get(str(name), by_name.get(spelled(str(name))))) is None:
            message = say(
                "“{name}” is no parameter of this model: choose among {known}.",
                name=str(name),
                known=self.parameters,
            )
            raise InputError(message)
        return theta

    def source(self, variable: sp.Symbol) -> Source:
        """Where the values of a variable, or of the target, come from."""
        return next((s for v, s in self.sources if v == variable), Source(variable.name))

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Model({self.text!r}, parameters={self.parameters}, variables={self.variables})"

    def _repr_latex_(self) -> str:
        return f"${model_latex(self)}$"
