"""Fit a model that is not linear in its parameters, and say how far the answer can be trusted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from derive.algebra.cost import convention
from derive.algebra.rules import partials
from derive.errors import InputError
from derive.fitting.evaluate import Function, lambdified
from derive.fitting.nonlinear.hints import FormulaHints
from derive.fitting.nonlinear.notes import limit_notes, origin_notes, search_notes
from derive.fitting.nonlinear.options import Bounds, Values, read_limits, read_start
from derive.fitting.nonlinear.runaway import has_run_away
from derive.fitting.nonlinear.shape import shape_of
from derive.fitting.observations import Observations
from derive.formula.model import Model
from derive.messages import Message, say
from solvers import GradientDescent, LevenbergMarquardt, NonlinearProblem, Solution, Status
from solvers.exact.double import Array
from solvers.levenberg_marquardt import BestMinimum, NowhereDefinedError, with_errors
from solvers.nonlinear.gauss_newton import Tangent, slack
from solvers.nonlinear.problem import Evaluate, Indices
from solvers.nonlinear.projection import project
from solvers.nonlinear.search import Progress, plausible_start, starts

MAX_SEARCHED = 40
MAX_PARAMETERS = 100


@dataclass(frozen=True)
class Rival:
    """Another minimum, whose curve differs and whose residual sum is nearly as small."""

    params: dict[str, float]
    rss: float


@dataclass(frozen=True, eq=False)
class Outcome:
    solution: Solution
    dof: int
    notes: tuple[Message, ...]
    intervals: dict[str, tuple[float, float]]  # a threshold fits equally well anywhere in its own
    rivals: tuple[Rival, ...]
    fixed: tuple[str, ...]
    on_bounds: tuple[str, ...]


def nonlinear_problem(
    model: Model,
    observations: Observations,
    cost: str = "half_mean",
    bounds: Bounds | None = None,
    fixed: Values | None = None,
) -> NonlinearProblem:
    """The model's cost on these rows. Its Jacobian is the derivation's partial derivatives."""
    shape, y = shape_of(model), observations.response
    return NonlinearProblem(
        _evaluator(model),
        tuple(observations.inputs),
        y,
        len(model.parameters),
        float(convention(cost).factor(len(y))),
        shape.linear,
        read_limits(model, bounds or {}, fixed or {}),
        FormulaHints(shape),
    )


@lru_cache(maxsize=64)
def _evaluator(model: Model) -> Evaluate:
    @lru_cache(maxsize=16)
    def compiled(columns: Indices) -> Function:
        wanted = (model.expression, *(partials(model)[j] for j in columns))
        return lambdified(wanted, model.variables + model.parameters)

    def evaluate(inputs: Sequence[Array], theta: Sequence[Any], columns: Indices) -> list[Any]:
        return compiled(columns)(*inputs, *theta)

    return evaluate


def solve_nonlinear(
    model: Model,
    observations: Observations,
    solver: LevenbergMarquardt | GradientDescent | None = None,
    *,
    start: Values | str | None = None,
    cost: str = "half_mean",
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    progress: Progress | None = None,
) -> Outcome:
    problem = nonlinear_problem(model, observations, cost, bounds, fixed)
    _check_size(problem)
    _check_range(model, problem.y)
    given = _given_start(model, problem, start)
    solver = solver or LevenbergMarquardt()
    try:
        if isinstance(solver, GradientDescent):
            return _outcome(model, problem, _by_descent(problem, solver, given, progress), False)
        first = [given.get(j, np.nan) for j in range(problem.n_parameters)] if given else None
        return _outcome(model, problem, solver.solve(problem, first, progress), solver.search)
    except NowhereDefinedError:
        raise _undefined(observations, problem) from None


def _check_size(problem: NonlinearProblem) -> None:
    searched, free = len(problem.searched), len(problem.free)
    if searched > MAX_SEARCHED or (searched and free > MAX_PARAMETERS):
        raise InputError(
            say(
                "The search takes at most {most} parameters, of which {nonlinear} may be "
                "nonlinear: fix or remove some.",
                most=MAX_PARAMETERS,
                nonlinear=MAX_SEARCHED,
            )
        )


def _check_range(model: Model, y: Array) -> None:
    with np.errstate(all="ignore"):
        if not 1e-260 < y @ y < 1e290 and y.any():
            raise InputError(
                say(
                    "The squares of {term} are beyond the range of a float: change the units.",
                    term=model.response,
                )
            )


def _given_start(
    model: Model, problem: NonlinearProblem, start: Values | str | None
) -> dict[int, float]:
    if start == "random":
        return dict(enumerate(starts(problem, 1)[0].tolist()))
    return read_start(model, {} if start is None else start, problem.bounds)


def _by_descent(
    problem: NonlinearProblem,
    solver: GradientDescent,
    given: Mapping[int, float],
    progress: Progress | None,
) -> Solution:
    start = plausible_start(problem, given)
    if np.isinf(problem.rss(start)):
        raise NowhereDefinedError
    solution = solver.solve(problem, start, progress)
    return solution if solution.status is Status.DIVERGED else with_errors(problem, solution)


def _undefined(observations: Observations, problem: NonlinearProblem) -> InputError:
    """Name the row at fault, if there is one that no parameters suit."""
    tried = starts(problem, 16)
    hopeless = np.ones(problem.n_rows, dtype=bool)
    for theta in tried:
        hopeless &= ~np.isfinite(problem.residuals(theta))
    if hopeless.any():
        return observations.undefined(observations.model.expression, int(hopeless.argmax()))
    return InputError(
        say(
            "The model is undefined on some row for the parameters tried: check its roots, "
            "logarithms and denominators against the data, or give other starting values."
        )
    )


def _outcome(
    model: Model, problem: NonlinearProblem, solution: Solution, searched: bool
) -> Outcome:
    names = [parameter.name for parameter in model.parameters]
    solution, intervals = _centred(problem, solution)
    # A threshold that has no gradient is missing from the rank, yet the data do place it.
    placed = [j for j in intervals if not np.asarray(solution.gram_factor)[:, j].any()]
    undetermined = tuple(j for j in solution.undetermined if j not in placed)
    on_bounds = [j for j in problem.held(solution.theta) if j not in problem.fixed]
    rivals = solution.rivals if isinstance(solution, BestMinimum) else ()
    smooth = bool(problem.searched) and not shape_of(model).switches
    if smooth and solution.status is Status.CONVERGED and has_run_away(problem, solution):
        solution = replace(solution, status=Status.SMALL_GRADIENT)
    notes = (
        *search_notes(model, solution, searched),
        *origin_notes(model, problem, solution),
        *limit_notes(model, intervals, on_bounds),
    )
    return Outcome(
        replace(solution, undetermined=undetermined),
        max(problem.n_rows - solution.rank - len(placed), 0),
        notes,
        {names[j]: interval for j, interval in intervals.items()},
        tuple(Rival(dict(zip(names, m.theta.tolist(), strict=True)), m.rss) for m in rivals),
        tuple(names[j] for j in sorted(problem.fixed)),
        tuple(names[j] for j in on_bounds),
    )


def _centred(
    problem: NonlinearProblem, solution: Solution
) -> tuple[Solution, dict[int, tuple[float, float]]]:
    """Move each threshold that fits equally well all across its gap to the middle of that gap."""
    intervals = {}
    for j in solution.undetermined:
        for low, high in _gaps_at(problem, solution.theta, j):
            here = Tangent.at(problem, solution.theta)
            middle = np.where(np.arange(len(here.theta)) == j, (low + high) / 2, here.theta)
            if here.factor[:, j].any():  # a linear parameter makes up for the move
                middle = project(problem, middle[None])[0][0]
            if problem.rss(middle) <= here.rss + slack(here.rss, here.rounding):
                solution, intervals[j] = replace(solution, theta=middle), (low, high)
                break
    return (with_errors(problem, solution) if intervals else solution), intervals


def _gaps_at(problem: NonlinearProblem, theta: Array, j: int) -> Iterator[tuple[float, float]]:
    """The gap between rows that θⱼ is in, or the two that it is between."""
    crossings = problem.hints.crossings(problem, theta, j) if problem.hints else np.empty(0)
    for k in sorted({int(crossings.searchsorted(theta[j], side)) for side in ("left", "right")}):
        if 0 < k < len(crossings):
            yield tuple(np.clip(crossings[k - 1 : k + 1], *problem.limits[:, j]).tolist())
