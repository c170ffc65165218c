"""What a descent is expected to do, what it did, and what to change."""

from collections.abc import Iterator, Sequence

import numpy as np

from derive.fitting.descent import Run, Terrain
from derive.fitting.descent_rates import expected_steps
from derive.fitting.descent_sizes import Measure, at_a_million
from derive.fitting.descent_surface import Window
from derive.fitting.rounding import significant
from derive.messages import Message, say, say_count
from solvers import Bowl, Status
from solvers.curvature import Curvature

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


def forecast(steps: float) -> Message:
    if np.isinf(steps):
        return say("Predicted: it never arrives.")
    return say("Predicted: {steps}.", steps=step_count(steps))


def step_count(steps: float) -> Message:
    if np.isinf(steps):
        return say("over 10¹⁵ steps")
    if steps >= 1e9:
        return say("{count:.2g} steps", count=steps)
    return say_count("{n} step", "{n} steps", int(steps))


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


def compare_ends(runs: Sequence[Run]) -> Message:
    """Whether runs from several starts ended apart. Only those that came to rest are counted."""
    costs = np.sort([run.solution.cost for run in runs if _at_rest(run)])
    scale = max(float(run.history.costs[0]) for run in runs)
    levels = int((np.diff(costs) > 1e-3 * costs[1:] + 1e-9 * scale).sum()) + 1
    if levels > 1:
        return say(
            "The runs came to rest at {levels} different heights, from J = {low:.4g} to "
            "J = {high:.4g}: the start decides the answer.",
            levels=levels,
            low=float(costs[0]),
            high=float(costs[-1]),
        )
    if len(costs) == len(runs):
        return say("Every run came to rest at the same height here. Another start may not.")
    return say("Some runs have not come to rest: allow more steps, or change α.")


def _at_rest(run: Run) -> bool:
    if run.solution.status is not Status.MAX_STEPS:
        return run.solution.status is not Status.DIVERGED
    late = run.history.costs[len(run.history.costs) // 2 :]
    return bool(np.ptp(late) <= 1e-5 * late[-1])


def ending(run: Run) -> Message:
    if run.solution.status is Status.DIVERGED:
        return say("diverged")
    return say("at rest") if _at_rest(run) else say("still moving")


def convexity(window: Window) -> list[Message]:
    """What is known of a rejected model's cost in this window, and no more."""
    terrain, witness = window.terrain, window.witness
    found = say(
        "No sign of non-convexity was found on this map. That proves nothing of the cost elsewhere."
    )
    part = say("This is the cost on {rows} of the {n} rows.", rows=len(terrain.sample), n=terrain.n)
    return [witness.message if witness else found, *[part][: len(terrain.sample) < terrain.n]]


def scaling_compared(terrain: Terrain, run: Run) -> list[Message]:
    """The condition number and the steps at the fastest fixed rate, raw and standardised."""
    bowl = terrain.problem
    assert isinstance(bowl, Bowl)

    def figures(scale: bool) -> dict[str, object]:
        curvature = bowl.curvature(scale)
        steps = expected_steps(
            bowl, scale, run.start, [curvature.fastest_rate], run.solver.tolerance
        )
        return {
            "condition": float(significant(curvature.condition, 3)),
            "steps": step_count(steps[0]),
        }

    return [
        say(
            "Raw: condition number {condition}, and {steps} at the fastest rate.", **figures(False)
        ),
        say("Standardised: condition number {condition}, and {steps}.", **figures(True)),
    ]


def rates_derived(curvature: Curvature) -> list[Message]:
    return [
        say(
            "The cost's Hessian has eigenvalues from λmin = {smallest} to λmax = {largest}. Along the "
            "direction of an eigenvalue λ, a plain step multiplies the error by 1 − αλ.",
            smallest=curvature.smallest,
            largest=curvature.largest,
        ),
        say(
            "Past α = 1/λmax = {rate}, that factor is negative in the steepest direction: each step "
            "overshoots the bottom of the valley.",
            rate=curvature.smooth_rate,
        ),
        say(
            "Past α = 2/λmax = {rate}, it is below −1: each overshoot is longer than the last, and "
            "descent diverges.",
            rate=curvature.stable_rate,
        ),
        say(
            "At α = 2/(λmax + λmin) = {rate}, the steepest and the flattest directions shrink equally, "
            "by (κ − 1)/(κ + 1), where κ = λmax/λmin = {condition} is the condition number. No fixed "
            "rate is faster in the long run, and unless κ = 1 it overshoots.",
            rate=curvature.fastest_rate,
            condition=curvature.condition,
        ),
        say(
            "After k steps the error is multiplied by (1 − αλ)ᵏ. The first k that meets a stop rule is "
            "the prediction, which the curve above the slider shows for every rate."
        ),
    ]


def size_verdict(measures: Sequence[Measure]) -> Message:
    far = at_a_million(measures)
    return say(
        "Extrapolated to a million parameters, the normal equation would need {days:,.0f} days and "
        "{terabytes:,.0f} TB, and descent {seconds:,.0f} seconds and {megabytes:,.0f} MB.",
        days=far["normal"].seconds / 86_400,
        terabytes=far["normal"].memory / 1e12,
        seconds=far["descent"].seconds,
        megabytes=far["descent"].memory / 1e6,
    )
