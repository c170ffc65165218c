"""What the Hessian's eigenvalues foretell of plain descent.

Along an eigenvector of eigenvalue λ, a step multiplies the error by 1 − αλ. That factor turns
negative past α = 1/λ, which is an overshoot, and its size passes 1 at α = 2/λ.
"""

import numpy as np
from numpy.typing import ArrayLike

from derive.fitting.descent.runs import Run, Terrain
from derive.fitting.judging.rounding import significant
from derive.messages import Message, say, say_count
from solvers import Bowl
from solvers.descent.bowl import FewParameters
from solvers.descent.curvature import Curvature
from solvers.exact.double import Array, lengths

FORESEEN_BITS = 50  # a run longer than 2⁵⁰ steps counts as endless


def preset_rates(terrain: Terrain, scale: bool) -> dict[str, float]:
    """Four rates that each teach something. The smooth one takes visible steps in any bowl."""
    curvature = terrain.curvature(scale)
    # Away from its lowest point, a rejected model's cost may curve much more.
    smooth = min((0.8 if terrain.linear else 0.25) / curvature.largest, 0.2 / curvature.smallest)
    return {
        "small": rounded(0.01 * curvature.smooth_rate),
        "smooth": rounded(smooth),
        "fastest": curvature.fastest_rate,
        "diverging": rounded(1.02 * curvature.stable_rate),
    }


def rounded(rate: float) -> float:
    """To three digits, so that a step can be checked by hand."""
    return float(significant(rate, 3))


def expected_steps(
    bowl: Bowl, scale: bool, start: Array, rates: ArrayLike, tolerance: float | None = None
) -> Array:
    """For each rate, the steps until Θ is right or ‖∇J‖ < tolerance. They may be infinite."""
    landscape = FewParameters(bowl, scale)
    values, vectors = _eigen(landscape)
    error = vectors @ (landscape.scaling.from_user(start) - landscape.bottom)
    factors = 1 - np.multiply.outer(rates, values)
    to_error = vectors @ landscape.to_error.T

    def stopped(steps: Array) -> Array:
        errors = error * factors ** steps[..., None]
        right = (np.abs(errors @ to_error) <= landscape.allowed).all(axis=-1)
        return np.asarray(right | (lengths(values * errors) < tolerance) if tolerance else right)

    # The error only shrinks, so the last step that falls short is found one bit at a time.
    last = np.full(factors.shape[:-1], -1.0)
    with np.errstate(all="ignore"):
        for bit in 2.0 ** np.arange(FORESEEN_BITS, -1, -1):
            last = np.where(stopped(last + bit), last, last + bit)
        steps = np.where(last >= 2.0**FORESEEN_BITS, np.inf, last + 1)
        return np.where(stopped(np.zeros_like(last)), 0, steps)


def reach(bowl: Bowl, scale: bool, start: Array) -> Array:
    """How far each moving parameter strays from the minimum, in small steps or in overshoots."""
    landscape = FewParameters(bowl, scale)
    values, vectors = _eigen(landscape)
    error = landscape.scaling.from_user(start) - landscape.bottom
    curvature = bowl.curvature(scale)
    with np.errstate(all="ignore"):
        times = np.geomspace(0.1 / curvature.largest, 1 / curvature.smallest, 60)
        shares = np.vstack([-np.expm1(-np.outer(times, values)), curvature.stable_rate * values])
        travelled = (shares * (vectors @ error)) @ vectors
    return np.asarray(np.nanmax(np.abs(np.vstack([error, error - travelled])), axis=0))


def _eigen(landscape: FewParameters) -> tuple[Array, Array]:
    """The Hessian's eigenvalues, and its eigenvectors in rows, but for the flat directions."""
    _, singular, vectors = np.linalg.svd(landscape.factor, full_matrices=False)
    with np.errstate(all="ignore"):
        return 2 * landscape.problem.cost_factor * singular**2, vectors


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


def scaling_compared(terrain: Terrain, run: Run) -> list[Message]:
    """The condition number and the steps at the fastest fixed rate, raw and standardised."""
    bowl, tolerance = terrain.problem, run.solver.tolerance
    assert isinstance(bowl, Bowl)

    def figures(scale: bool) -> dict[str, object]:
        curvature = terrain.curvature(scale)
        (steps,) = expected_steps(bowl, scale, run.start, [curvature.fastest_rate], tolerance)
        condition = rounded(curvature.condition)
        shown = int(condition) if 100 <= condition < 1e9 else condition
        return {"condition": shown, "steps": step_count(steps)}

    return [
        say("Raw: condition number {condition}; {steps} at the fastest rate.", **figures(False)),
        say(
            "Standardised: condition number {condition}; {steps} at the fastest rate.",
            **figures(True),
        ),
    ]


def rates_derived(curvature: Curvature) -> list[Message]:
    return [
        say(
            "The cost's Hessian has eigenvalues from λmin = {smallest} to λmax = {largest}. Along "
            "the direction of an eigenvalue λ, a plain step multiplies the error by 1 − αλ.",
            smallest=curvature.smallest,
            largest=curvature.largest,
        ),
        say(
            "Past α = 1/λmax = {rate}, that factor is negative in the steepest direction: each "
            "step overshoots the bottom of the valley.",
            rate=curvature.smooth_rate,
        ),
        say(
            "Past α = 2/λmax = {rate}, it is below −1: each overshoot is longer than the last, "
            "and descent diverges.",
            rate=curvature.stable_rate,
        ),
        say(
            "At α = 2/(λmax + λmin) = {rate}, the steepest and the flattest directions shrink "
            "equally, by (κ − 1)/(κ + 1), where κ = λmax/λmin = {condition} is the condition "
            "number. No fixed rate is faster in the long run, and unless κ = 1 it overshoots.",
            rate=curvature.fastest_rate,
            condition=curvature.condition,
        ),
        say(
            "After k steps the error is multiplied by (1 − αλ)ᵏ. The first k that meets a stop "
            "rule is the prediction, which the curve above the slider shows for every rate."
        ),
    ]
