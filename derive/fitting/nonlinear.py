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
from derive.fitting.nonlinear_hints import FormulaHints
from derive.fitting.nonlinear_options import Bounds, Values, read_limits, read_start
from derive.fitting.nonlinear_shape import shape_of
from derive.fitting.observations import Observations
from derive.formula.model import Model
from derive.messages import Message, say
from solvers import GradientDescent, LevenbergMarquardt, NonlinearProblem, Solution, Status
from solvers.double import Array
from solvers.gauss_newton import Minimum
from solvers.levenberg_marquardt import BestMinimum, NowhereDefinedError, held, with_errors
from solvers.nonlinear_problem import Evaluate, Indices
from solvers.search import Progress, plausible_start, starts

MAX_SEARCHED = 40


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
    if len(problem.searched) > MAX_SEARCHED:
        raise InputError(
            say(
                "The search takes at most {limit} nonlinear parameters, and this model has {n}: "
                "fix some of them.",
                limit=MAX_SEARCHED,
                n=len(problem.searched),
            )
        )
    given = _given_start(model, problem, start)
    if isinstance(solver, GradientDescent):
        solution = _by_descent(problem, solver, given)
    else:
        solution = _by_search(problem, solver or LevenbergMarquardt(), given, progress)
    return _outcome(model, problem, solution, getattr(solver, "search", True))


def _given_start(
    model: Model, problem: NonlinearProblem, start: Values | str | None
) -> dict[int, float]:
    if start == "random":
        return dict(enumerate(starts(problem, 1)[0].tolist()))
    return read_start(model, {} if start is None else start, problem.bounds)


def _by_search(
    problem: NonlinearProblem,
    solver: LevenbergMarquardt,
    given: Mapping[int, float],
    progress: Progress | None,
) -> Solution:
    start = [given.get(j, np.nan) for j in range(problem.n_parameters)] if given else None
    try:
        return solver.solve(problem, start, progress)
    except NowhereDefinedError:
        raise _undefined() from None


def _by_descent(
    problem: NonlinearProblem, solver: GradientDescent, given: Mapping[int, float]
) -> Solution:
    if len(problem.bounds) > len(problem.fixed):
        raise InputError(say("Gradient descent takes no bounds: use Levenberg-Marquardt."))
    start = plausible_start(problem, given)
    if np.isinf(problem.rss(start)):
        raise _undefined()
    solution = solver.solve(problem, start)
    return solution if solution.status is Status.DIVERGED else with_errors(problem, solution)


def _undefined() -> InputError:
    return InputError(
        say(
            "The model is undefined on some row for all the parameters tried: check its roots, "
            "logarithms and denominators against the data, or give starting values."
        )
    )


def _outcome(
    model: Model, problem: NonlinearProblem, solution: Solution, searched: bool
) -> Outcome:
    names = [parameter.name for parameter in model.parameters]
    intervals = dict(_intervals(problem, solution))
    theta = solution.theta.copy()
    theta[list(intervals)] = [(low + high) / 2 for low, high in intervals.values()]
    undetermined = tuple(j for j in solution.undetermined if j not in intervals)
    solution = replace(solution, theta=theta, undetermined=undetermined)
    on_bounds = [j for j in held(problem, theta) if j not in problem.fixed]
    rivals = solution.rivals if isinstance(solution, BestMinimum) else ()
    notes = (*_search_notes(model, solution, searched), *_limit_notes(model, intervals, on_bounds))
    return Outcome(
        solution,
        max(problem.n_rows - solution.rank - len(intervals), 0),
        notes,
        {names[j]: interval for j, interval in intervals.items()},
        tuple(Rival(dict(zip(names, m.theta.tolist(), strict=True)), m.rss) for m in rivals),
        tuple(names[j] for j in problem.fixed),
        tuple(names[j] for j in on_bounds),
    )


def _intervals(
    problem: NonlinearProblem, solution: Solution
) -> Iterator[tuple[int, tuple[float, float]]]:
    """A threshold with no gradient is known only to lie between the rows on either side of it."""
    theta = solution.theta
    for j in solution.undetermined:
        assert problem.hints is not None and solution.gram_factor is not None
        if solution.gram_factor[:, j].any():
            continue
        crossings = problem.hints.crossings(problem, theta, j)
        # A threshold exactly on a row belongs to the gap on one side only.
        for k in {int(np.searchsorted(crossings, theta[j], side)) for side in ("left", "right")}:
            if 0 < k < len(crossings):
                low, high = np.clip(crossings[k - 1 : k + 1], *problem.limits[:, j]).tolist()
                middle = np.where(np.arange(len(theta)) == j, (low + high) / 2, theta)
                if problem.rss(middle) == problem.rss(theta):
                    yield j, (low, high)


def _search_notes(model: Model, solution: Solution, searched: bool) -> Iterator[Message]:
    if len(shape_of(model).linear) == len(model.parameters):
        return
    if not isinstance(solution, BestMinimum) or not searched:
        yield say("This run followed one valley from its start. Another valley may be lower.")
        return
    yield say("This is the best minimum found. No search can prove that none is lower.")
    if solution.status is not Status.CONVERGED:
        yield say(
            "The cost was still falling when the steps ran out. The best fit may lie at infinity: "
            "try a simpler model, or bound or fix a parameter."
        )
    for rival in solution.rivals:
        yield say(
            "Another minimum is nearly as good, with a residual sum of {rss} at {values}.",
            rss=rival.rss,
            values=_values(model, rival),
        )
    if solution.from_start is not None:
        yield say(
            "Your start leads to a higher minimum, with a residual sum of {rss} at {values}. "
            "Set bounds to stay there.",
            rss=solution.from_start.rss,
            values=_values(model, solution.from_start),
        )


def _limit_notes(
    model: Model, intervals: Mapping[int, tuple[float, float]], on_bounds: Sequence[int]
) -> Iterator[Message]:
    for j, (low, high) in intervals.items():
        yield say(
            "The threshold {name} lies between {low:.12g} and {high:.12g}, where there is no row. "
            "Any value between them fits equally well; the middle is shown.",
            name=model.parameters[j],
            low=low,
            high=high,
        )
    for j in on_bounds:
        yield say(
            "{name} rests on its bound, so it has no standard error, and the others take it as fixed.",
            name=model.parameters[j],
        )


def _values(model: Model, minimum: Minimum) -> list[Message]:
    pairs = zip(model.parameters, minimum.theta.tolist(), strict=True)
    return [say("{name} = {value}", name=name, value=value) for name, value in pairs]
