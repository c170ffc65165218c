"""Fit a formula to data."""

from typing import Any

from derive.algebra.cost import convention
from derive.algebra.verdict.linearity import check
from derive.data.reader import as_table
from derive.errors import InputError, NotLinearError
from derive.fitting.linear import Solver, solve_linear, solver_errors
from derive.fitting.method import fit_notes
from derive.fitting.nonlinear.fit import solve_nonlinear
from derive.fitting.nonlinear.options import Bounds, Values, read_limits
from derive.fitting.observations import Observations, observe
from derive.fitting.result import Fit
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import say
from solvers import LevenbergMarquardt, NormalEquation
from solvers.nonlinear.search import Progress


def fit(
    model: Model | str,
    data: Any,
    *,
    solver: Solver | None = None,
    start: Values | str | None = None,
    cost: str = "half_mean",
    bounds: Bounds | None = None,
    fixed: Values | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Find the parameters by least squares: by the normal equation, unless a solver is named.

    `data` is a table, a path, a DataFrame, a mapping of columns, or a fit's own `sample`. `start`
    gives values by name, or is "random". `fixed` holds parameters at values, and `bounds` within
    (low, high).

    >>> fit("y = a x + b", {"x": [1, 2, 3], "y": [5, 8, 11]}).params
    {'a': 3.0, 'b': 2.0}
    """
    table = data.table if isinstance(data, Observations) else as_table(data)
    model = as_model(model, table.headers)
    _check_solver(model, solver, bounds)
    sample = data if isinstance(data, Observations) else observe(model, table)
    if check(model).is_linear and not bounds:
        held = {j: low for j, (low, _) in read_limits(model, {}, fixed or {}).items()}
        solution = solve_linear(model, sample, solver, start, cost, held, progress)
        names = tuple(model.parameters[j].name for j in sorted(held))
        dof, notes = len(sample) - solution.rank, fit_notes(model, sample, solution)
        return Fit(model, sample, solution, convention(cost), dof, notes, names)
    options: dict[str, Any] = {"start": start, "bounds": bounds, "fixed": fixed}
    with solver_errors():
        found = solve_nonlinear(model, sample, solver, cost=cost, progress=progress, **options)  # type: ignore[arg-type]
    notes = (*fit_notes(model, sample, found.solution), *found.notes)
    extras = found.fixed, found.on_bounds, found.intervals, found.rivals
    return Fit(model, sample, found.solution, convention(cost), found.dof, notes, *extras)


def _check_solver(model: Model, solver: object, bounds: object) -> None:
    if not isinstance(solver, Solver | None):
        raise InputError(
            say(
                "That is not a solver: give solvers.NormalEquation(), solvers.GradientDescent() "
                "or solvers.LevenbergMarquardt()."
            )
        )
    verdict = check(model)
    if not verdict.is_linear and isinstance(solver, NormalEquation | None):
        raise NotLinearError(
            say(
                "{reason} The normal equation needs a model that is linear in its parameters: fit "
                "this one with solver=solvers.LevenbergMarquardt(), or --solver lm.",
                reason=verdict.reasons[0].message if verdict.reasons else verdict.summary,
            )
        )
    if bounds and not isinstance(solver, LevenbergMarquardt | None):
        raise InputError(
            say("Only Levenberg-Marquardt keeps to bounds: choose that solver, or remove them.")
        )
