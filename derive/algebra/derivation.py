"""The whole derivation of a model, from its cost to its solvers. It needs no data."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr, ImmutableMatrix, Symbol

from derive.algebra.board import Board
from derive.algebra.cost import convention
from derive.algebra.printing.handout import latex_document
from derive.algebra.printing.markdown import Style, markdown_document
from derive.algebra.sections.descent import descent_section
from derive.algebra.sections.gradient import (
    cost_section,
    gradient_section,
    model_section,
)
from derive.algebra.sections.matrices import matrix_section, transpose_section
from derive.algebra.sections.nonlinear import breakdown_section, gauss_newton_section
from derive.algebra.sections.partials import partial_step, partials_section
from derive.algebra.sections.solution import minimum_section, solving_section
from derive.algebra.steps import Part, Section, Step, results_only
from derive.errors import check_language
from derive.formula.evaluation import evaluated
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import say

# With more parameters, the pattern is shown once.
MOST_WORKED = 4
TITLE = say("Least squares, step by step")


@dataclass(frozen=True)
class Derivation:
    """`opened` holds the parameters whose partial derivative is worked out rule by rule."""

    board: Board
    lang: str
    opened: frozenset[Symbol]
    every_step: bool

    @property
    def model(self) -> Model:
        return self.board.model

    @cached_property
    def sections(self) -> tuple[Section, ...]:
        board = self.board
        if board.verdict.is_linear:
            rest = [
                matrix_section,
                transpose_section,
                solving_section,
                minimum_section,
                descent_section,
            ]
        else:
            rest = [breakdown_section, descent_section, gauss_newton_section]
        sections = (
            model_section(board),
            cost_section(board),
            partials_section(board, self.opened if self.every_step else ()),
            gradient_section(board),
            *(section(board) for section in rest),
        )
        return sections if self.every_step else tuple(map(results_only, sections))

    def partial(self, theta: Symbol | str) -> Step:
        """The steps of ∂J/∂θ for one parameter."""
        return partial_step(self.board, self.model.parameter(theta))

    @cached_property
    def cost(self) -> Expr:
        """J, as a `Sum` over the rows of `Indexed` columns such as x[i]."""
        return evaluated(self.board.cost(self.board.difference))

    @cached_property
    def gradient(self) -> ImmutableMatrix:
        """∇J as a column, in the same form as `cost`."""
        board = self.board
        return ImmutableMatrix(
            [evaluated(board.partial(k, board.difference)) for k in board.parameters]
        )

    def to_markdown(self) -> str:
        return markdown_document(TITLE, [Part(self.sections)], Style(self.lang))

    def to_latex(self) -> str:
        """A whole document, for pdflatex."""
        return latex_document(TITLE, [Part(self.sections)], self.model, self.lang)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return f"<Derivation of {self.model.text}>"


def explain(
    model: Model | str,
    *,
    lang: str = "en",
    cost: str = "half_mean",
    every_step: bool = True,
    opened: Iterable[Symbol | str] = (),
) -> Derivation:
    """Derive a model's cost, gradient and solvers.

    Past four parameters only one partial derivative is worked out in full, and those in `opened`.

    >>> explain("y = a x + b").gradient[1]
    Sum(a*x[i] + b - y[i], (i, 1, N))/N
    """
    board = Board(as_model(model), convention(cost))
    parameters = board.parameters
    worked = parameters if len(parameters) <= MOST_WORKED else [board.example]
    asked = map(board.model.parameter, opened)
    return Derivation(board, check_language(lang), frozenset((*worked, *asked)), every_step)
