"""What must be said beside a nonlinear fit."""

from collections.abc import Iterator, Mapping, Sequence

from derive.algebra.verdict.linearity import check
from derive.fitting.nonlinear.runaway import far_origin
from derive.formula.model import Model
from derive.messages import Message, say
from solvers import NonlinearProblem, Solution, Status
from solvers.levenberg_marquardt import BestMinimum
from solvers.nonlinear.gauss_newton import Minimum


def search_notes(model: Model, solution: Solution, searched: bool) -> Iterator[Message]:
    if check(model).is_linear:  # its one minimum is certain, bounds or not
        return
    if solution.status is Status.SMALL_GRADIENT and solution.descent is None:
        yield say(
            "The cost flattens out here: some parameters cancel or no longer matter, so their "
            "values mean little. The best fit may lie at infinity: try a simpler model, or bound "
            "or fix a parameter."
        )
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


def origin_notes(model: Model, problem: NonlinearProblem, solution: Solution) -> Iterator[Message]:
    if solution.status is Status.CONVERGED or solution.descent is not None:
        return
    for name, x in zip(model.variables, problem.inputs, strict=True):
        if origin := far_origin(x):
            yield say(
                "{name} is far from 0 for its range, which can take a parameter beyond the range "
                "of a float: try measuring it from {origin:.12g} in the formula.",
                name=name,
                origin=origin,
            )


def limit_notes(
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
            "{name} rests on its bound: it has no standard error, and the others take it as fixed.",
            name=model.parameters[j],
        )


def _values(model: Model, minimum: Minimum) -> list[Message]:
    pairs = zip(model.parameters, minimum.theta.tolist(), strict=True)
    return [say("{name} = {value}", name=name, value=value) for name, value in pairs]
