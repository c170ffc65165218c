"""What the Hessian says about plain descent: each step multiplies an error by 1 − αλ."""

from dataclasses import dataclass

import numpy as np

from solvers.exact.double import Array


@dataclass(frozen=True, eq=False)
class Curvature:
    """The Hessian and its eigenvalues λ, rising. Flat directions, where nothing moves, have none.

    >>> curvature = Curvature.of(np.diag([1.0, 3.0]), cost_factor=0.5)
    >>> curvature.condition, curvature.fastest_rate
    (9.0, 0.2)
    """

    hessian: Array
    eigenvalues: Array

    @staticmethod
    def of(factor: Array, cost_factor: float) -> "Curvature":
        """From R with RᵀR = XᵀX, whose singular values keep digits that XᵀX has lost."""
        singular = np.linalg.svd(factor, compute_uv=False)[::-1]
        with np.errstate(all="ignore"):
            return Curvature(2 * cost_factor * factor.T @ factor, 2 * cost_factor * singular**2)

    @property
    def largest(self) -> float:
        return max(float(self.eigenvalues.max(initial=0)), 1e-308)

    @property
    def smallest(self) -> float:
        return max(float(self.eigenvalues.min(initial=self.largest)), 1e-308)

    @property
    def condition(self) -> float:
        return self.largest / self.smallest

    @property
    def stable_rate(self) -> float:
        """Past it, descent diverges."""
        return 2 / self.largest

    @property
    def smooth_rate(self) -> float:
        """Past it, descent overshoots."""
        return 1 / self.largest

    @property
    def fastest_rate(self) -> float:
        return 2 / (self.largest + self.smallest)
