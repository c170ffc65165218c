"""What the Hessian's eigenvalues foretell of plain descent.

Along an eigenvector of eigenvalue λ, a step multiplies the error by 1 − αλ. That factor turns
negative past α = 1/λ, which is an overshoot, and its size passes 1 at α = 2/λ.
"""

import numpy as np
from numpy.typing import ArrayLike

from derive.fitting.descent import Terrain
from derive.fitting.rounding import significant
from solvers import Bowl
from solvers.double import Array, lengths
from solvers.landscape import FewParameters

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
        "diverging": rounded(1.05 * curvature.stable_rate),
    }


def rounded(rate: float) -> float:
    """To three digits, so that a step can be checked by hand."""
    return float(significant(rate, 3))


def expected_steps(
    bowl: Bowl, scale: bool, start: Array, rates: ArrayLike, tolerance: float | None = None
) -> Array:
    """For each rate, the steps until Θ is right or ‖∇J‖ < tolerance; infinite if that never comes."""
    landscape = FewParameters(bowl, scale)
    values, vectors = _eigen(landscape)
    error = vectors @ (landscape.scaling.from_user(start) - landscape.bottom)
    factors = 1 - np.multiply.outer(rates, values)
    to_error = vectors @ landscape.to_error.T

    def stopped(steps: Array) -> Array:
        errors = error * factors ** steps[..., None]
        right = (np.abs(errors @ to_error) <= landscape.allowed).all(axis=-1)
        return np.asarray(right | (lengths(np.atleast_2d(values * errors)) < (tolerance or 0)))

    # The error only shrinks, so the last step that falls short is found one bit at a time.
    last = np.full(factors.shape[:-1], -1.0)
    with np.errstate(all="ignore"):
        for bit in 2.0 ** np.arange(FORESEEN_BITS, -1, -1):
            last = np.where(stopped(last + bit), last, last + bit)
        steps = np.where(last >= 2.0**FORESEEN_BITS, np.inf, last + 1)
        return np.where(stopped(np.zeros_like(last)), 0, steps)


def reach(bowl: Bowl, scale: bool, start: Array) -> Array:
    """How far each moving parameter strays from the minimum, on the way down in small steps."""
    landscape = FewParameters(bowl, scale)
    values, vectors = _eigen(landscape)
    error = landscape.scaling.from_user(start) - landscape.bottom
    curvature = bowl.curvature(scale)
    with np.errstate(all="ignore"):
        times = np.geomspace(0.1 / curvature.largest, 1 / curvature.smallest, 60)
        travelled = (-np.expm1(-np.outer(times, values)) * (vectors @ error)) @ vectors
    return np.asarray(np.nanmax(np.abs(np.vstack([error, error - travelled])), axis=0))


def _eigen(landscape: FewParameters) -> tuple[Array, Array]:
    """The Hessian's eigenvalues, and its eigenvectors in rows, but for the flat directions."""
    _, singular, vectors = np.linalg.svd(landscape.factor, full_matrices=False)
    with np.errstate(all="ignore"):
        return 2 * landscape.problem.cost_factor * singular**2, vectors
