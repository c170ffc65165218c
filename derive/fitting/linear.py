"""A linear model and its data as a solver's problem: the derivation's features are X's columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Add, Expr, Mul, Piecewise, Rational

from derive.algebra.cost import convention
from derive.algebra.verdict.linearity import check
from derive.errors import InputError
from derive.fitting.evaluate import lambdified
from derive.fitting.extended import extended
from derive.fitting.nonlinear.options import Values, read_start
from derive.fitting.observations import Observations
from derive.formula.model import Model
from derive.messages import say
from solvers import (
    GradientDescent,
    LevenbergMarquardt,
    NormalEquation,
    Solution,
    TooLargeError,
    UndefinedError,
)
from solvers.descent.landscape import StartError
from solvers.descent.rules import RULES
from solvers.exact.double import Array, Double
from solvers.nonlinear.search import Progress
from solvers.problem import Problem, Rows, SettingError

TINY = 1e-300  # below it a float64 soon runs out of digits
ALLOWED = {
    "learning_rate": say("a positive number"),
    "tolerance": say("a number from 0"),
    "momentum": say("a number from 0 to below 1"),
    "max_steps": say("a whole number from 0"),
    "seed": say("a whole number from 0"),
    "batch_size": say("a whole number from 1"),
    "rule": say("one of {rules}", rules=list(RULES)),
    "start": say("a finite number for each parameter"),
}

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

    def columns(self, rows: Rows) -> Array:
        cells = self.sample.at(rows)
        return stacked(self._evaluate(*cells), len(cells[-1]))

    def extended_columns(self, rows: Rows, blur: float = 0.0) -> Double:
        cells = self.sample.at(rows)
        inputs, size = dict(zip(self._symbols, cells, strict=True)), len(cells[-1])
        values = extended(self.terms, inputs, self.n_rows, blur)
        return Double(
            stacked([v.high for v in values], size), stacked([v.low for v in values], size)
        )

    def intercept(self) -> int | None:
        features = enumerate(self.terms[:-1])
        return next((j for j, feature in features if feature.is_number and feature != 0), None)

    def underflows(self, term: Expr) -> bool:
        """Whether a term that is 0 in float64 is not truly so, judging by the first rows."""
        if term.has(Piecewise):  # every branch is computed, even where it is not taken
            return False
        try:
            lambdified((term,), self._symbols, "raise")(*self.sample.at(slice(1024)))
        except FloatingPointError:
            return True
        return False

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
    _check_range(problem, solution)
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
    except SettingError as error:
        raise InputError(
            say(
                "The solver’s {setting} cannot be {value}: give {allowed}.",
                setting=error.name,
                value=str(error.value),
                allowed=ALLOWED[error.name],
            )
        ) from None
    except StartError:
        raise InputError(
            say("The cost or its gradient is not finite at the start: start elsewhere.")
        ) from None
    except UndefinedError as error:
        if problem is not None:
            raise problem.explain(error) from None
        raise InputError(
            say("The model’s derivatives overflow on some row: change the units or the start.")
        ) from None


def _check_range(problem: FormulaProblem, solution: Solution) -> None:
    """Refuse a feature that underflows, which would pass for 0, and a parameter that overflows."""
    sizes = np.abs(np.asarray(solution.gram_factor)).max(axis=0, initial=0)
    for j in np.flatnonzero((sizes < TINY) | np.isinf(solution.theta)):
        if sizes[j] > 0 or problem.underflows(problem.terms[j]):
            raise InputError(
                say(
                    "{term} or its parameter is beyond the range of a float: change the units.",
                    term=problem.terms[j],
                )
            )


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
