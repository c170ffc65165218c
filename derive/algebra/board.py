"""What every section writes with: one row of the model, its residual, and the sums over rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from sympy import Add, Expr, Indexed, IndexedBase, S, Symbol

from derive.algebra.cost import Convention, row_cost
from derive.algebra.letters import Letters, letters
from derive.algebra.notation import (
    DOTS,
    BareSum,
    Call,
    Gradient,
    Transposed,
    abridged,
    add,
    column,
    grid,
    minus,
    over,
    partial,
    times,
    total,
)
from derive.algebra.rewriting import leaves, names, replace, tidy
from derive.algebra.rules import derivative
from derive.algebra.verdict.linearity import Linearity, check
from derive.formula.latex import to_latex
from derive.formula.lettering import width
from derive.formula.model import Model

# A longer residual is written rᵢ, so that a line of a matrix still fits a phone.
LONGEST_RESIDUAL = 19
LONGEST_SLOPE = 24  # names and numbers
# A longer list is cut to its first two entries and its last.
MOST_LISTED = 8


@lru_cache(maxsize=4096)
def entry(name: Symbol, *indices: Expr | int) -> Expr:
    """xᵢ. SymPy works out its assumptions anew each time, which is slow."""
    return Indexed(IndexedBase(name), *indices)


@dataclass(frozen=True)
class Board:
    model: Model
    convention: Convention

    @cached_property
    def verdict(self) -> Linearity:
        return check(self.model)

    @cached_property
    def letters(self) -> Letters:
        return letters(self.model)

    @cached_property
    def columns(self) -> frozenset[Symbol]:
        """The names that have one value in each row."""
        return frozenset((*self.model.variables, self.model.target, self.letters.residual))

    def at(self, expr: Expr, row: Expr | int | None = None) -> Expr:
        """`expr` on one row of the data: row i, unless another is given."""
        index = self.letters.i if row is None else row
        return replace(expr, {name: entry(name, index) for name in names(expr) & self.columns})

    @cached_property
    def difference(self) -> Expr:
        """The residual written out."""
        return add(*Add.make_args(self.model.written), times(-1, self.model.response))

    @cached_property
    def residual(self) -> Expr:
        """The residual as later equations write it: in full if it is short, else by its letter."""
        few = len(self.parameters) <= 4
        short = few and width(to_latex(self.difference)) <= LONGEST_RESIDUAL
        return self.difference if short else self.letters.residual

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        return self.model.parameters

    @cached_property
    def features(self) -> dict[Symbol, Expr]:
        """Empty unless the model is linear."""
        return dict(zip(self.parameters, self.verdict.features, strict=False))

    def slope(self, theta: Symbol) -> Expr:
        """∂f/∂θ. In a linear model that is the parameter's feature."""
        return self.features[theta] if self.features else derivative(self.model.written, theta)

    @cached_property
    def example(self) -> Symbol:
        """The parameter to show a pattern on: the first whose slope is no plain number."""
        return next((k for k in self.parameters if names(self.slope(k))), self.parameters[0])

    @cached_property
    def observed(self) -> Expr:
        """An entry of Y: the left side, less what no parameter multiplies."""
        offset = self.verdict.offset
        return self.model.response if offset == 0 else tidy(minus(self.model.response, offset))

    def factor(self, multiple: int = 1) -> Expr:
        """A multiple of the cost's factor, as one fraction."""
        above, below = (multiple * self.convention.factor(self.letters.n)).as_numer_denom()
        return above if below == 1 else over(above, below)

    def sum(self, term: Expr) -> Expr:
        return total(self.at(term), self.letters.i, self.letters.n)

    def bare_sum(self, *factors: Expr) -> Expr:
        """The sum of a product, without its limits, as in a matrix or a fraction."""
        term = tidy(times(*factors))
        if not names(term) & self.columns:
            return tidy(times(term, self.letters.n))
        return total(self.at(term), self.letters.i, self.letters.n, BareSum)

    def product_sum(self, first: Symbol, second: Symbol) -> Expr:
        """The entry of XᵀX for two parameters, written the same whichever comes first."""
        ordered = sorted((first, second), key=self.parameters.index)
        return self.bare_sum(*(self.slope(theta) for theta in ordered))

    def moment(self, theta: Symbol) -> Expr:
        """A parameter's entry of XᵀY."""
        return self.bare_sum(self.slope(theta), self.observed)

    def cost(self, residual: Expr) -> Expr:
        return times(self.factor(), self.sum(row_cost(residual)))

    def partial(self, theta: Symbol, residual: Expr | None = None) -> Expr:
        """∂J/∂θ, as its steps end."""
        return self._summed(self.residual if residual is None else residual, self.slope(theta))

    def brief_partial(self, theta: Symbol) -> Expr:
        """The same for later use, where a long inner derivative goes by its name."""
        if len(leaves(self.slope(theta))) <= LONGEST_SLOPE:
            return self.partial(theta)
        return self._summed(self.residual, partial(self.letters.residual, theta))

    def _summed(self, residual: Expr, slope: Expr) -> Expr:
        return S.Zero if slope == 0 else times(self.factor(2), self.sum(times(residual, slope)))

    def listed(self, most: int = MOST_LISTED) -> list[Expr]:
        return abridged(self.parameters, most)

    def each(self, write: Callable[[Symbol], Expr], most: int = MOST_LISTED) -> list[Expr]:
        """Something about each parameter, with dots for the middle of a long list."""
        return [DOTS if theta == DOTS else write(theta) for theta in self.listed(most)]

    def rows(self, *cells: Expr) -> list[list[Expr]]:
        """Rows 1, 2, …, N of the given columns."""
        first, second, last = ([self.at(c, row) for c in cells] for row in (1, 2, self.letters.n))
        return [first, second, [DOTS] * len(cells), last]

    def by_row(self, *cells: Expr) -> Expr:
        return grid(self.rows(*cells))

    def by_column(self, *cells: Expr) -> Expr:
        return grid(zip(*self.rows(*cells), strict=True))

    def theta_column(self, most: int = MOST_LISTED) -> Expr:
        return column(self.listed(most))

    @cached_property
    def cost_of_parameters(self) -> Expr:
        """J(a, b)"""
        return Call(self.letters.cost, *self.listed(4))

    @cached_property
    def gradient_of_theta(self) -> Expr:
        """∇J(Θ)"""
        return Gradient(Call(self.letters.cost, self.letters.theta))

    @cached_property
    def misfit(self) -> Expr:
        """XΘ − Y"""
        return minus(times(self.letters.design, self.letters.theta), self.letters.observed)

    @cached_property
    def gram(self) -> Expr:
        """XᵀX"""
        return times(Transposed(self.letters.design), self.letters.design)

    @cached_property
    def moments(self) -> Expr:
        """XᵀY"""
        return times(Transposed(self.letters.design), self.letters.observed)

    @cached_property
    def matrix_gradient(self) -> Expr:
        """(1/N) Xᵀ(XΘ − Y)"""
        return times(self.factor(2), Transposed(self.letters.design), self.misfit)
