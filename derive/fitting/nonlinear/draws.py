"""Many sets of parameters in the making. Every quantity is a column, with one entry per set."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import sympy as sp

from derive.fitting.evaluate import lambdified
from derive.fitting.nonlinear.shape import Shape
from solvers.exact.double import Array
from solvers.nonlinear.problem import NonlinearProblem

# Each set looks at the data in four places: a row, another near or far, and the two ends.
ANCHOR, PARTNER, LOWEST, HIGHEST = range(4)


class Draws:
    """The values chosen so far, the places that they were chosen at, and the dice."""

    def __init__(
        self,
        shape: Shape,
        problem: NonlinearProblem,
        residuals: Array,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        self.shape, self.problem, self.residuals = shape, problem, residuals
        self.count, self.rng = count, rng
        self.solved = {shape.parameters[j] for j in problem.solved}
        self.values: dict[sp.Symbol, Array] = dict.fromkeys(self.solved, np.ones((count, 1)))
        self.levels = [np.unique(x) for x in problem.inputs]
        self.places: dict[sp.Symbol, Array] = {}
        self.anchor_taken = False

    def look_elsewhere(self) -> Any:
        """Pick each set's anchor row, likeliest one that is badly fitted, and its partner."""
        rows = self.either(
            self.choose(self.residuals**2),
            self.rng.integers(self.problem.n_rows, size=(self.count, 1)),
            0.5,
        )
        for name, x, levels in zip(
            self.shape.variables, self.problem.inputs, self.levels, strict=True
        ):
            rank, last = np.searchsorted(levels, x[rows]), len(levels) - 1
            jump = (len(levels) ** np.sqrt(self.uniform(0, 1)) * self.sign(0.5)).astype(int)
            jump = np.where((rank + jump < 0) | (rank + jump > last), -jump, jump)
            ranks = [rank, np.clip(rank + jump, 0, last), 0 * rank, 0 * rank + last]
            self.places[name] = levels[np.hstack(ranks)]
        self.anchor_taken = False
        return rows

    def pending(self, node: sp.Basic) -> list[sp.Symbol]:
        """The node's parameters that have no value yet."""
        return [p for p in self.shape.parameters_in(node) if p not in self.values]

    def is_scaled(self, node: sp.Basic) -> bool:
        """Whether a linear parameter will set the node's size."""
        return not self.solved.isdisjoint(self.shape.parameters_in(node))

    def total(self, terms: Iterable[sp.Expr]) -> Array:
        return sum(map(self.value, terms), np.zeros((self.count, 4)))

    def product(self, factors: Iterable[sp.Expr]) -> Array:
        return math.prod(map(self.value, factors), start=np.ones((self.count, 4)))

    def value(self, node: sp.Expr) -> Array:
        """The node at each of the four places. Arithmetic is not worth compiling."""
        if node.is_Add or node.is_Mul:
            return self.total(node.args) if node.is_Add else self.product(node.args)
        if node.is_Pow:
            return self.value(node.base) ** self.value(node.exp)
        known = self.places | self.values
        if node.is_Symbol or node.is_Number:
            values = known[node] if node.is_Symbol else float(node)
        else:
            names = (*self.shape.variables, *self.shape.parameters_in(node))
            (values,) = lambdified((node,), names)(*(known[name] for name in names))
        return np.zeros((self.count, 4)) + values

    def solve(self, node: sp.Expr, value: Array) -> None:
        """Make a constant equal `value`, by undoing its operations down to one parameter."""
        *others, last = self.pending(node)
        self.values |= {parameter: self.guess() for parameter in others}
        parts = [part for part in node.args if self.pending(part)]
        if node == last:
            self.values[last] = value
        elif len(parts) == 1 and (inner := self._undo(node, parts[0], value)) is not None:
            self.solve(parts[0], inner)
        else:
            self.values[last] = self.either(abs(value) ** self.sign(0.5), self.guess(), 0.5)

    def _undo(self, node: sp.Expr, part: sp.Expr, value: Array) -> Any:
        others = [other for other in node.args if other != part]
        if node.is_Add:
            return value - self.total(others)[:, :1]
        if node.is_Mul:
            return value / self.product(others)[:, :1]
        if node.is_Pow and part == node.base:
            return self.root(value, node.exp)
        if node.is_Pow or isinstance(node, sp.exp):
            return np.log(abs(value)) / np.log(self.value(node.as_base_exp()[0])[:, :1])
        if isinstance(node, sp.log):
            return np.exp(value)
        return abs(value) if isinstance(node, sp.Abs) else None

    def root(self, value: Array, exponent: sp.Expr) -> Any:
        """A base that gives about `value` under this exponent."""
        sign = np.sign(value) if exponent.is_odd else self.sign(0.85) if exponent.is_even else 1
        return sign * abs(value) ** (1 / self.value(exponent)[:, :1])

    def guess(self) -> Any:
        """Where the formula gives no clue: a pure number, or one in the units of x, 1/x or y."""
        spans = [np.ptp(levels) or 1.0 for levels in self.levels]
        units = [1.0, 1.0, abs(self.problem.y).max(), *spans, *np.reciprocal(spans)]
        return self.about_one() * self.rng.choice(units, (self.count, 1))

    def about_one(self) -> Any:
        return 1.5 * self.spread(0.45) * self.sign(0.75)

    def spread(self, decades: float) -> Any:
        return 10 ** self.rng.normal(0, decades, (self.count, 1))

    def sign(self, chance_of_plus: float) -> Any:
        return self.either(1.0, -1.0, chance_of_plus)

    def either(self, first: Any, second: Any, chance_of_first: float) -> Any:
        return np.where(self.uniform(0, 1) < chance_of_first, first, second)

    def uniform(self, low: float, high: float) -> Array:
        return self.rng.uniform(low, high, (self.count, 1))

    def choose(self, weights: Array) -> Any:
        """Indices, each as likely as its weight."""
        odds = np.nan_to_num(weights / weights.max()) + 1e-12
        return self.rng.choice(len(odds), (self.count, 1), p=odds / odds.sum())
