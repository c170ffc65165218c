"""A cost made ready for many descents, and the runs made on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from derive.algebra.verdict.linearity import check
from derive.data.reader import as_table
from derive.errors import InputError
from derive.fitting.evaluate import lambdified
from derive.fitting.inputs import some_rows
from derive.fitting.linear import linear_problem, solver_errors
from derive.fitting.nonlinear.fit import nonlinear_problem, solve_nonlinear
from derive.fitting.observations import Observations, observe
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import say
from solvers import Bowl, GradientDescent, History, NonlinearProblem, Solution
from solvers.descent.curvature import Curvature
from solvers.descent.curved import Curved
from solvers.descent.scaling import Scaling
from solvers.exact.double import Array

DRAWN_ROWS = 150
# A rejected model's cost has no short form, so that every point of its map reads every row.
SURFACE_ROWS = 1_000
HUGE = 1e280  # leaves a diverging run room to grow


@dataclass(frozen=True, eq=False)
class Terrain:
    """A model's cost on a table. A linear model's rows are read once, here, and never again."""

    model: Model
    sample: Observations
    n: int  # usable rows, of which `sample` is all, or a part if the model is rejected
    problem: Bowl | NonlinearProblem
    lowest: Solution  # the exact minimum, or the best one found if the model is rejected

    @property
    def linear(self) -> bool:
        return isinstance(self.problem, Bowl)

    @cached_property
    def drawn(self) -> Observations:
        return _thinned(self.sample, DRAWN_ROWS)

    def cost(self, thetas: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.problem.cost(thetas)

    def chart(self, scale: bool) -> Scaling:
        """The map's coordinates. A rejected model keeps the user's: each run scales differently."""
        if isinstance(self.problem, Bowl):
            return self.problem.scaling(scale)
        return Scaling.identity(len(self.model.parameters))

    def curvature(self, scale: bool) -> Curvature:
        """Of the parameters that move. For a rejected model, it holds near the lowest point."""
        problem, theta = self.problem, self.lowest.theta
        if isinstance(problem, Bowl):
            found = problem.curvature(scale)
        else:
            jacobian = Curved(problem, theta, scale).scaling.standardise(problem.jacobian(theta))
            found = Curvature.of(np.where(np.isfinite(jacobian), jacobian, 0), problem.cost_factor)
        # On flat ground every rate does the same, so any curvature serves.
        return found if found.largest > 1 / HUGE else Curvature.of(np.eye(len(theta)), 0.5)

    def predict(self, thetas: Array, inputs: tuple[Array, ...], rows: int) -> Array:
        """The model's values: one row for each Θ, one column for each row of the inputs."""
        model = self.model
        function = lambdified((model.expression,), model.variables + model.parameters)
        return np.broadcast_to(function(*inputs, *thetas.T[..., None])[0], (len(thetas), rows))

    def descend(self, solver: GradientDescent, start: ArrayLike) -> "Run":
        if not self.cost(np.asarray(start, dtype=float)) < HUGE:
            raise InputError(say("The cost is undefined or huge at this start: choose another."))
        with solver_errors():
            return Run(solver, solver.solve(self.problem, start))


@dataclass(frozen=True, eq=False)
class Run:
    solver: GradientDescent
    solution: Solution

    @property
    def history(self) -> History:
        return self.solution.history

    @property
    def start(self) -> Array:
        return np.asarray(self.history.thetas[0])

    def rows(self, steps: Any) -> Any:
        """The history's row for each step, or the last one before it."""
        return np.searchsorted(self.history.steps, steps, side="right") - 1


def survey(model: Model | str, data: Any, cost: str = "half_mean") -> Terrain:
    """`data` is a table, a path, a DataFrame or a mapping of columns."""
    table = as_table(data)
    model = as_model(model, table.headers)
    terrain = (_bowl if check(model).is_linear else _hills)(model, observe(model, table), cost)
    with np.errstate(over="ignore"):
        heights = np.square(terrain.drawn.response).sum(), terrain.lowest.cost
    if not max(*heights, terrain.curvature(scale=False).largest) < HUGE:
        raise InputError(
            say("These numbers are too large for a map of the cost: use larger units.")
        )
    return terrain


def _bowl(model: Model, sample: Observations, cost: str) -> Terrain:
    problem = linear_problem(model, sample, cost)
    with solver_errors(problem):
        bowl = Bowl.of(problem)
    return Terrain(model, sample, len(sample), bowl, bowl.exact)


def _hills(model: Model, sample: Observations, cost: str) -> Terrain:
    part = _thinned(sample, SURFACE_ROWS)
    lowest = solve_nonlinear(model, part, cost=cost).solution
    return Terrain(model, part, len(sample), nonlinear_problem(model, part, cost), lowest)


def _thinned(sample: Observations, count: int) -> Observations:
    return sample if len(sample) <= count else sample.take(some_rows(len(sample), count))
