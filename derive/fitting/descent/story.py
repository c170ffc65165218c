"""What a descent is expected to do, what it did, and what to change."""

from collections.abc import Iterator

import numpy as np

from derive.fitting.descent.rates import step_count
from derive.fitting.descent.runs import Run, Terrain
from derive.messages import Message, say
from solvers import Status

RULES = {"plain": say("plain"), "momentum": say("momentum"), "adam": say("Adam")}
NEAR = 1e-4  # a relative gap below which a run has, to the eye, arrived


def describe(run: Run, with_scaling: bool = False) -> Message:
    """A short name for a legend."""
    solver = run.solver
    rule = say("mini-batch") if solver.batch_size else RULES[solver.rule]
    name = say("{rule}, automatic α", rule=rule)
    if solver.learning_rate is not None:
        name = say("{rule}, α = {rate:.3g}", rule=rule, rate=solver.learning_rate)
    if not with_scaling:
        return name
    return say("{run}, standardised", run=name) if solver.scale else say("{run}, raw", run=name)


def gap(terrain: Terrain, run: Run) -> float:
    """The largest relative difference from the normal equation, among the parameters it fixes."""
    return float(np.nanmax(gaps(terrain, run), initial=0))


def gaps(terrain: Terrain, run: Run) -> np.ndarray:
    """Each parameter's relative difference from the normal equation; NaN if it has no one value.

    A parameter whose value is zero is measured against the size that would make it matter.
    """
    exact, standard = terrain.lowest.theta, terrain.chart(True)
    whole = np.hypot.reduce(standard.from_user(exact)) or 1.0
    telling = whole * np.abs(standard.to_user(np.eye(len(exact)))).sum(axis=0)
    sizes = np.where(np.abs(exact) > 1e-12 * telling, np.abs(exact), telling)
    sizes[list(terrain.lowest.undetermined)] = np.nan
    with np.errstate(over="ignore"):
        return np.asarray(np.abs(run.solution.theta - exact) / sizes)


def why_it_stopped(terrain: Terrain, run: Run) -> list[Message]:
    """The rule that fired, how far the run is from the answer, and what to change."""
    if run.solution.status is Status.DIVERGED:
        return [*_divergence(terrain, run)]
    if not terrain.linear:
        return [_rule(terrain, run)]
    return [_rule(terrain, run), *_distance(terrain, run), *_advice(terrain, run)]


def _rule(terrain: Terrain, run: Run) -> Message:
    steps, tolerance = int(run.solution.steps), run.solver.tolerance or 0
    slope = float(np.hypot.reduce(np.abs(run.history.moving_gradients[-1])))
    if run.solution.status is Status.MAX_STEPS or (
        steps == run.solver.max_steps and slope >= tolerance
    ):
        return say("It stopped at the limit of {steps}.", steps=step_count(steps))
    if slope < tolerance:
        return say(
            "It stopped at step {step}, where ‖∇J‖ = {slope:.3g} is below ε = {tolerance}.",
            step=steps,
            slope=slope,
            tolerance=tolerance,
        )
    if terrain.linear:
        return say("It stopped at step {step}, where Θ has reached the minimum.", step=steps)
    return say("It stopped at step {step}, where the cost is flat.", step=steps)


def _distance(terrain: Terrain, run: Run) -> Iterator[Message]:
    if terrain.lowest.undetermined:
        yield say(
            "The columns are dependent, so many Θ fit equally well, and the start decides which is "
            "reached. The cost is {cost}, and the normal equation's is {lowest}.",
            cost=run.solution.cost,
            lowest=terrain.lowest.cost,
        )
    elif (apart := gap(terrain, run)) < NEAR:
        digits = int(-np.log10(max(apart, 1e-15)))
        yield say("It agrees with the normal equation to {digits} digits.", digits=digits)
    else:
        name = terrain.model.parameters[int(gaps(terrain, run).argmax())]
        yield say(
            "{name} is still {gap:.3g}% away from the normal equation's answer.",
            name=name,
            gap=100 * apart,
        )


def _advice(terrain: Terrain, run: Run) -> Iterator[Message]:
    solver, status = run.solver, run.solution.status
    if status is Status.CONVERGED or (gap(terrain, run) < NEAR and not terrain.lowest.undetermined):
        return
    curvature = terrain.curvature(solver.scale)
    if status is Status.SMALL_GRADIENT:
        yield say("A small gradient does not prove that the minimum is near: lower ε.")
    elif solver.batch_size:
        yield say("Each mini-batch pulls its own way, so Θ keeps trembling: lower α to calm it.")
    elif curvature.condition > 10 * terrain.curvature(True).condition:
        yield say("The valley is too narrow: standardise the features.")
    elif curvature.condition > 100 and solver.rule == "plain":
        yield say("The valley is narrow: try momentum, or the automatic rate.")
    elif solver.rule == "plain" and (solver.learning_rate or 0) > curvature.fastest_rate:
        yield say("It swings from side to side: lower α.")
    else:
        yield say("Allow more steps, or change α.")


def _divergence(terrain: Terrain, run: Run) -> Iterator[Message]:
    solution, rate = run.solution, run.solver.learning_rate
    yield say("It diverged, and was stopped at step {step}.", step=int(solution.steps))
    stable = solution.descent and solution.descent.stable_rate
    if terrain.linear and stable and rate and rate > stable:
        yield say(
            "Each step jumps across the valley and lands higher. Choose α below {stable}.",
            stable=stable,
        )
    else:
        yield say("Its steps are too long for the slopes that it met: choose a smaller α.")
