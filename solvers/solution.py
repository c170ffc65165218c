"""What every solver returns."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from solvers.descent.curvature import Curvature
from solvers.descent.scaling import Scaling
from solvers.exact.double import Array, Double

if TYPE_CHECKING:
    from solvers.gradient_descent import GradientDescent


class Status(StrEnum):
    CONVERGED = "converged"  # Θ is the minimum
    SMALL_GRADIENT = "small_gradient"  # ‖∇J‖ fell below ε before Θ was known to be the minimum
    MAX_STEPS = "max_steps"
    DIVERGED = "diverged"


def _nothing() -> Array:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class History:
    """One row per kept step, the first and the last among them, in the user's parameters.

    A descent also keeps the parameters that move (the standardised ones, when it scales), the
    gradient that it used there, and the update: next = moving − rate · direction.
    """

    steps: Array = field(default_factory=_nothing)
    thetas: Array = field(default_factory=_nothing)
    costs: Array = field(default_factory=_nothing)
    gradients: Array = field(default_factory=_nothing)
    moving: Array = field(default_factory=_nothing)
    moving_gradients: Array = field(default_factory=_nothing)
    directions: Array = field(default_factory=_nothing)
    rates: Array = field(default_factory=_nothing)


@dataclass(frozen=True, eq=False)
class Descent:
    """How a descent was set up. A rate or momentum of None was chosen anew at each step."""

    scaling: Scaling
    learning_rate: float | None
    momentum: float | None
    curvature: Curvature | None  # of the moving parameters; None where XᵀX is never formed
    stable_rate: float | None  # the largest, for this rule; None for Adam, or if never worked out
    solver: "GradientDescent"


@dataclass(frozen=True, eq=False)
class Solution:
    """Θ, its cost, why the solver stopped, and what the data can say about Θ."""

    theta: Array
    cost: float
    status: Status = Status.CONVERGED
    steps: int = 0
    history: History = field(default_factory=History)
    covariance_factor: Array | None = None  # C, p × rank: C·Cᵀ is a generalised inverse of XᵀX
    undetermined: tuple[int, ...] = ()
    combinations: Array = field(default_factory=_nothing)  # rows w such that the data fix w·Θ
    null_space: Array = field(default_factory=_nothing)  # rows v such that X·v = 0
    condition: float = float("nan")  # of X's independent columns, each scaled to length 1
    residual_norm: float | None = None  # ‖XΘ − Y‖, which holds units whose squares overflow
    gram_factor: Array | None = None  # R, rank × p, with RᵀR = XᵀX
    extended: Double | None = None  # Θ to 32 digits, where 16 would not do
    descent: Descent | None = None

    @property
    def rank(self) -> int:
        factor = self.covariance_factor
        return len(self.theta) if factor is None else factor.shape[1]
