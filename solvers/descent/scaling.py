"""Standardised features, and the way between their parameters and the user's."""

from dataclasses import dataclass

import numpy as np

from solvers.exact.double import Array


@dataclass(frozen=True, eq=False)
class Scaling:
    """Feature j becomes (xⱼ − centreⱼ)/spreadⱼ. Each map takes a vector, or a stack in rows.

    Only an intercept can absorb the centres. Its own spread is its constant value; without one
    the centres are 0 and each spread is a root mean square.

    >>> scaling = Scaling(centre=np.array([50.0, 0.0]), spread=np.array([10.0, 1.0]), intercept=1)
    >>> scaling.from_user(np.array([2.0, 3.0]))
    array([ 20., 103.])
    """

    centre: Array
    spread: Array
    intercept: int | None = None

    @staticmethod
    def identity(n_parameters: int) -> "Scaling":
        return Scaling(np.zeros(n_parameters), np.ones(n_parameters))

    @staticmethod
    def of(mean: Array, deviation: Array, intercept: int | None) -> "Scaling":
        """From each feature's mean and standard deviation."""
        size = np.hypot(mean, deviation)
        size[size == 0] = 1
        if intercept is None:
            return Scaling(np.zeros(len(mean)), size)
        centre, spread = mean.copy(), np.where(deviation > 1e-14 * size, deviation, size)
        centre[intercept], spread[intercept] = 0, mean[intercept]
        return Scaling(centre, spread, intercept)

    def from_user(self, theta: Array) -> Array:
        moving = theta * self.spread
        if self.intercept is not None:
            moving[..., self.intercept] += theta @ self.centre
        return moving

    def to_user(self, moving: Array) -> Array:
        theta = moving / self.spread
        if self.intercept is not None:
            theta[..., self.intercept] -= theta @ self.centre / self.spread[self.intercept]
        return theta

    def standardise(self, features: Array) -> Array:
        """Rows of X, or gradients, which are sums of such rows."""
        if self.intercept is None:
            return features / self.spread
        ones = features[..., self.intercept, None] / self.spread[self.intercept]
        return (features - ones * self.centre) / self.spread  # type: ignore[no-any-return]

    def unstandardise(self, features: Array) -> Array:
        if self.intercept is None:
            return features * self.spread
        return features * self.spread + features[..., self.intercept, None] * self.centre
