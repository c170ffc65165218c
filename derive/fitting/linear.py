"""A linear model and its data as a solver's problem: the derivation's features are X's columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Add, Expr, Mul, Rational

from derive.algebra.cost import convention
from derive.algebra.linearity import check
from derive.errors import InputError
from derive.fitting.evaluate import lambdified
from derive.fitting.extended import extended
from derive.fitting.nonlinear_options import Values, read_start
from derive.fitting.observations import Observations
from derive.formula.model import Model
from derive.messages import say
from solvers import (
    GradientDescent,
    LevenbergMarquardt,
    NormalEquation,
    ProblemError,
    Solution,
    TooLargeError,
    UndefinedError,
)
from solvers.double import Array, Double
from solvers.problem import Problem, Rows, nudges
from solvers.search import Progress

Solver = NormalEquation | GradientDescent | LevenbergMarquardt


class FormulaProblem(Problem):
    """X is built from the table a block at a time. Y is the left side less the offset."""

    def __init__(
        self, features: Sequence[Expr], offset: Expr, sample: Observations, cost_factor: float
    ) -> None:
        model = sample.model
        less_offset = Add(model.response, Mul(-1, offset, evaluate=False), evaluate=False)
        y = model.response if offset == 0 else less_offset
        self.sample, self.offset, self.terms = sample, offset, (*features, y)
        self.n_rows, self.n_parameters, self.cost_factor = len(sample), len(features), cost_factor
        self._symbols = (*model.variables, model.target)
        self._evaluate = lambdified(self.terms, self._symbols)

    def columns(self, rows: Rows, blur: float = 0.0) -> Array:
        cells: Any = self.sample.at(rows)
        if blur:
            cells = cells + nudges(np.array(cells), blur)
        return stacked(self._evaluate(*cells), len(cells[-1]))

    def extended_columns(self, rows: Rows, blur: float = 0.0) -> Double:
        cells = self.sample.at(rows)
        inputs, size = dict(zip(self._symbols, cells, strict=True)), len(cells[-1])
        moved = nudges(np.array(cells), blur) if blur else None
        values = extended(self.terms, inputs, self.n_rows, moved)
        return Double(
            stacked([v.high for v in values], size), stacked([v.low for v in values], size)
        )

    def intercept(self) -> int | None:
        features = enumerate(self.terms[:-1])
        return next((j for j, feature in features if feature.is_number and feature != 0), None)

    def explain(self, error: UndefinedError) -> InputError:
        term, response = self.terms[error.column], self.sample.model.response
        if error.column == self.n_parameters:
            cells = self.sample.at(slice(error.row, error.row + 1))
            defined = np.isfinite(lambdified((response,), self._symbols)(*cells)[0]).all()
            term = self.offset if defined else response
        return self.sample.undefined(term, error.row)


def linear_problem(
    model: Model,
    observations: Observations,
    cost: str = "half_mean",
    fixed: Mapping[int, float] | None = None,
) -> FormulaProblem:
    """The problem in the parameters that are not fixed. A fixed one's term joins the offset."""
    verdict, fixed = check(model), fixed or {}
    terms = dict(enumerate(verdict.features))
    held = [Mul(Rational(value), terms.pop(j), evaluate=False) for j, value in fixed.items()]
    offset = Add(verdict.offset, *held, evaluate=False) if held else verdict.offset
    factor = convention(cost).factor(len(observations))
    if observations.model is not model:
        observations = replace(observations, model=model)
    return FormulaProblem(tuple(terms.values()), offset, observations, factor)


def solve_linear(
    model: Model,
    sample: Observations,
    solver: Solver | None,
    start: Values | str | None,
    cost: str,
    fixed: Mapping[int, float],
    progress: Progress | None,
) -> Solution:
    problem, theta = linear_problem(model, sample, cost, fixed), np.zeros(len(model.parameters))
    if isinstance(start, str) and start == "random":
        theta = np.random.default_rng(getattr(solver, "seed", 0)).standard_normal(len(theta))
    elif start is not None:
        given = read_start(model, start, {})
        theta[list(given)] = list(given.values())
    with solver_errors(problem):
        if isinstance(solver, GradientDescent):
            solution = solver.solve(problem, np.delete(theta, list(fixed)), progress)
        else:
            solution = (solver or NormalEquation()).solve(problem)
    return _with_fixed(solution, fixed) if fixed else solution


@contextmanager
def solver_errors(problem: FormulaProblem | None = None) -> Iterator[None]:
    """Say a solver's refusal in the formula's own terms."""
    try:
        yield
    except TooLargeError as error:
        raise InputError(
            say(
                "The normal equation for {count} parameters needs {size:.3g} GB of memory: "
                "use gradient descent, which never forms XᵀX.",
                count=error.n_parameters,
                size=error.needed / 1e9,
            )
        ) from None
    except ProblemError as error:
        if isinstance(error, UndefinedError) and problem is not None:
            raise problem.explain(error) from None
        raise InputError(
            say("The cost is not finite at the start: give other starting values.")
        ) from error


def _with_fixed(solution: Solution, fixed: Mapping[int, float]) -> Solution:
    """Put the fixed parameters back in their places, with no uncertainty."""
    indices = range(len(solution.theta) + len(fixed))
    free = np.array([j for j in indices if j not in fixed])
    values = np.array([fixed.get(j, 0.0) for j in indices])

    def widen(rows: Any, fill: Any = 0.0) -> Any:
        if not np.shape(rows)[-1]:
            return rows
        wide = np.full((*np.shape(rows)[:-1], len(values)), fill)
        wide[..., free] = rows
        return wide

    history, exact = solution.history, solution.extended
    return replace(
        solution,
        theta=widen(solution.theta, values),
        history=replace(
            history, thetas=widen(history.thetas, values), gradients=widen(history.gradients)
        ),
        covariance_factor=widen(np.asarray(solution.covariance_factor).T).T,
        undetermined=tuple(free[list(solution.undetermined)].tolist()),
        combinations=widen(solution.combinations),
        null_space=widen(solution.null_space),
        gram_factor=widen(solution.gram_factor),
        extended=exact and Double(widen(exact.high, values), widen(exact.low)),
    )


def stacked(values: Sequence[Any], *shape: int) -> Array:
    """One row for each value, be it an array or a constant."""
    rows = np.empty((len(values), *shape))
    for index, value in enumerate(values):
        rows[index] = value
    return rows
