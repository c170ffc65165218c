"""A record of a descent whose memory does not grow with the steps."""

from typing import NamedTuple

import numpy as np

from solvers.descent.scaling import Scaling
from solvers.exact.double import Array
from solvers.solution import History, Status

MOST_STEPS = 2048
MOST_VALUES = 2**20  # per array, which leaves room for few steps when Θ is long


class Step(NamedTuple):
    """Where a descent is, in the parameters that move, and the update that it makes from there."""

    number: int
    size: float  # ‖XΘ − Y‖
    theta: Array
    gradient: Array
    direction: Array
    rate: float
    status: Status | None  # set on the last step


class Recorder:
    """Keeps every early step, then steps ever further apart, and the last."""

    def __init__(self, max_steps: int, n_parameters: int) -> None:
        half = min(MOST_STEPS, max(MOST_VALUES // n_parameters, 2)) // 2
        self._early = max_steps if max_steps < 2 * half else half
        self._growth = (max(max_steps, half) / half) ** (1 / half)
        self._kept: list[Step] = []

    def offer(self, step: Step) -> None:
        early = step.number < self._early
        if early or step.status or step.number > max(self._kept[-1].number, 1) * self._growth:
            self._kept.append(step)

    def history(self, scaling: Scaling, cost_factor: float) -> History:
        *columns, _ = zip(*self._kept, strict=True)
        steps, sizes, moving, gradients, directions, rates = map(np.array, columns)
        thetas, raw_gradients = scaling.to_user(moving), scaling.unstandardise(gradients)
        costs = cost_factor * sizes * sizes
        return History(steps, thetas, costs, raw_gradients, moving, gradients, directions, rates)
