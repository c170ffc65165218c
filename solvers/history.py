"""A record of a descent whose memory does not grow with the steps."""

import numpy as np

from solvers.double import Array
from solvers.scaling import Scaling
from solvers.solution import History

MOST_STEPS = 2048
MOST_VALUES = 2**20  # per array, which leaves room for few steps when Θ is long


class Recorder:
    """Keeps every early step, then steps ever further apart, and the last."""

    def __init__(self, max_steps: int, n_parameters: int) -> None:
        half = min(MOST_STEPS, max(MOST_VALUES // n_parameters, 2)) // 2
        self._all_before = max_steps if max_steps < 2 * half else half
        self._growth = (max(max_steps, half) / half) ** (1 / half)
        self._rows: list[tuple[int, float, Array, Array, Array, float]] = []

    def wants(self, step: int) -> bool:
        return step < self._all_before or step > max(self._rows[-1][0], 1) * self._growth

    def add(
        self, step: int, cost: float, theta: Array, gradient: Array, direction: Array, rate: float
    ) -> None:
        self._rows.append((step, cost, theta, gradient, direction, rate))

    def history(self, scaling: Scaling) -> History:
        steps, costs, moving, gradients, directions, rates = map(
            np.array, zip(*self._rows, strict=True)
        )
        thetas, raw_gradients = scaling.to_user(moving), scaling.unstandardise(gradients)
        return History(steps, thetas, costs, raw_gradients, moving, gradients, directions, rates)
