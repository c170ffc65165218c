"""Gradient descent: Θ ← Θ − α·∇J, again and again."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dnrm2 as norm

from solvers.double import Array
from solvers.history import Recorder
from solvers.landscape import Bowl, Curved, FewParameters, Landscape, ManyParameters, Point
from solvers.nonlinear_problem import NonlinearProblem
from solvers.problem import LinearProblem, Problem, ProblemError, Rows
from solvers.rules import RULES, Memory
from solvers.solution import Descent, Solution, Status

FEW_PARAMETERS = 512  # up to here, XᵀX is worth forming
USUAL_MOMENTUM = 0.9
RUNAWAY = 1e3  # a residual this many times the first has diverged, once it has been seen to
WATCHED_STEPS = 8


class SettingError(ProblemError):
    """A setting outside its range."""

    def __init__(self, name: str, value: object, allowed: str) -> None:
        super().__init__(f"{name} cannot be {value!r}: give {allowed}.")


@dataclass(frozen=True)
class GradientDescent:
    """Walk down the cost. With `scale`, the parameters that move are the standardised ones.

    `tolerance` is ε in the stop rule ‖∇J‖ < ε, and 0 runs every step. With no `learning_rate`,
    the rate comes from the curvature.

    >>> problem = LinearProblem([[1, 1], [1, 2], [1, 3]], [2, 4, 6])
    >>> GradientDescent(learning_rate=0.1, max_steps=1, scale=False).solve(problem).theta
    array([0.4       , 0.93333333])
    """

    learning_rate: float | None = None
    max_steps: int = 10_000
    tolerance: float | None = None
    scale: bool = True
    rule: str = "plain"
    momentum: float | None = None
    batch_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        rate, size = self.learning_rate, self.batch_size
        for name, valid, allowed in [
            ("learning_rate", rate is None or 0 < rate < np.inf, "a positive number"),
            ("max_steps", _is_count(self.max_steps, 0), "a whole number from 0"),
            ("tolerance", (self.tolerance or 0) >= 0, "a number from 0"),
            ("rule", self.rule in RULES, " or ".join(map(repr, RULES))),
            ("momentum", 0 <= (self.momentum or 0) < 1, "a number from 0 to below 1"),
            ("batch_size", size is None or _is_count(size, 1), "a whole number from 1"),
        ]:
            if not valid:
                raise SettingError(name, getattr(self, name), allowed)

    def solve(
        self,
        problem: Problem | Bowl | NonlinearProblem,
        start: ArrayLike | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Solution:
        """Descend from `start`, in the user's parameters: by default 0, or 1 if not linear."""
        with np.errstate(all="ignore"):
            landscape, point = _enter(problem, start, self.scale)
            return self._descend(landscape, point, self._plan(landscape, point), progress)

    def _descend(
        self, landscape: Landscape, point: Point, plan: Descent, progress: Any
    ) -> Solution:
        rule, memory, factor = RULES[self.rule], Memory(), landscape.problem.cost_factor
        recorder, first = Recorder(self.max_steps, len(point.theta)), point
        batches, advance = self._batches(landscape.problem.n_rows), self._stepper(landscape, plan)
        for step in count():
            gradient = point.gradient
            if batches is not None:
                gradient = landscape.batch_gradient(point.theta, next(batches))
            direction, memory = rule(gradient, memory, plan.momentum)
            status = self._stop(landscape, point, step, first, plan)
            rate, following = plan.learning_rate or 0.0, point
            if status is None:
                rate, following = advance(point, direction, step)
                status = Status.DIVERGED if _overflows(following, first, plan) else None
            if status or recorder.wants(step):
                cost = factor * point.size * point.size
                recorder.add(step, cost, point.theta, gradient, direction, rate)
            if status:
                break
            if progress is not None and step % 100 == 0:
                progress(step / self.max_steps)
            point = following
        theta, history = plan.scaling.to_user(point.theta), recorder.history(plan.scaling)
        found = {"theta": theta, "cost": cost, "residual_norm": point.size, "descent": plan}
        return replace(
            landscape.statistics(theta), status=status, steps=step, history=history, **found
        )

    def _stop(
        self, landscape: Landscape, point: Point, step: int, first: Point, plan: Descent
    ) -> Status | None:
        last = step == self.max_steps
        small = bool(self.tolerance) and norm(point.gradient) < self.tolerance
        if last or small or self.tolerance != 0:
            status = landscape.verdict(point, 0 if last or small else step)
            if status or small:
                return status or Status.SMALL_GRADIENT
        if plan.learning_rate is not None and self.rule != "adam" and point.size > first.size:
            runaway = point.size > RUNAWAY * first.size and step >= WATCHED_STEPS
            unstable = landscape.linear and plan.learning_rate > (plan.stable_rate or np.inf)
            if runaway or (last and unstable):
                return Status.DIVERGED
        return Status.MAX_STEPS if last else None

    def _plan(self, landscape: Landscape, point: Point) -> Descent:
        """Fix the rate where one rate will do; otherwise each step will choose its own."""
        rate, beta, curvature = self.learning_rate, self.momentum, landscape.curvature
        if rate is None and self.rule == "adam":
            rate = 0.1 * (norm(point.gradient) / landscape.largest_curvature(point.theta) or 1.0)
        elif rate is None and self.batch_size:
            rate = self._batch_rate(landscape, point)
        elif rate is None and self.rule == "plain" and curvature and curvature.condition < 20:
            rate = curvature.smooth_rate
        if self.rule == "plain":
            beta = 0.0
        elif beta is None and rate is not None:
            beta = USUAL_MOMENTUM
        stable = None
        if self.rule != "adam" and (rate is not None or curvature is not None):
            stable = 2 * (1 + (beta or 0)) / landscape.largest_curvature(point.theta)
        return Descent(landscape.scaling, rate, beta, curvature, stable)

    def _batch_rate(self, landscape: Landscape, point: Point) -> float:
        """A small batch curves more than the whole table, by up to the number of parameters."""
        excess = 1 + len(point.theta) / (self.batch_size or 1)
        beta = USUAL_MOMENTUM if self.momentum is None else self.momentum
        damping = 1 - beta if self.rule == "momentum" else 1
        return 0.5 * damping / (excess * landscape.largest_curvature(point.theta))

    def _stepper(
        self, landscape: Landscape, plan: Descent
    ) -> Callable[[Point, Array, int], tuple[float, Point]]:
        if plan.learning_rate is None:
            return _CurvatureSteps(landscape, lag=self.rule == "plain")
        fixed, fades = plan.learning_rate, self.learning_rate is None and bool(self.batch_size)

        def advance(point: Point, direction: Array, step: int) -> tuple[float, Point]:
            # At a steady rate, the noise of mini-batches would never die down.
            rate = fixed / (1 + step / 100) if fades else fixed
            return rate, landscape.at(point.theta - rate * direction)

        return advance

    def _batches(self, n_rows: int) -> Iterator[Rows] | None:
        """Each epoch visits every row once, in a seeded order."""
        size, rng = self.batch_size, np.random.default_rng(self.seed)
        if size is None or size >= n_rows:
            return None
        orders = (rng.permutation(n_rows) for _ in count())
        return (order[i : i + size] for order in orders for i in range(0, n_rows, size))


class _CurvatureSteps:
    """Take the rate that reaches the bottom of the parabola along the direction.

    Along plain gradients that rate zigzags for ever in a narrow valley. Using it one step late
    (Barzilai and Borwein) breaks the zigzag, at the price of a cost that sometimes rises.
    """

    def __init__(self, landscape: Landscape, lag: bool) -> None:
        self.landscape, self.lag, self.previous = landscape, lag, 0.0
        self.recent: deque[float] = deque(maxlen=10 if lag else 1)

    def __call__(self, point: Point, direction: Array, step: int) -> tuple[float, Point]:
        length = norm(direction)
        unit = direction / (length or 1)
        image = self.landscape.forward(point.theta, unit)
        stretch = norm(image)
        if not stretch > 0:
            return 0.0, self.landscape.at(point.theta)
        best = (point.gradient @ unit) / length / stretch / stretch
        best /= 2 * self.landscape.problem.cost_factor
        rate, self.previous = self.previous if self.lag and self.previous > 0 else best, best
        self.recent.append(point.size)
        move, image = rate * direction, image * (rate * length)
        following = self.landscape.along(point, move, image, max(self.recent))
        if step % 500 == 499:  # rounding makes an updated residual drift from the true one
            following = self.landscape.at(following.theta)
        return float(np.copysign(norm(move) / length, rate)), following


def _enter(problem: Any, start: ArrayLike | None, scale: bool) -> tuple[Landscape, Point]:
    curved = isinstance(problem, NonlinearProblem)
    size = (problem.problem if isinstance(problem, Bowl) else problem).n_parameters
    theta = np.full(size, float(curved)) if start is None else np.array(start, dtype=float)
    if theta.shape != (size,) or not np.isfinite(theta).all():
        raise SettingError("start", start, f"{size} finite numbers")
    landscape: Landscape
    if curved:
        landscape = Curved(problem, theta, scale)
    elif isinstance(problem, LinearProblem) and size > FEW_PARAMETERS:
        landscape = ManyParameters(problem, scale)
    else:
        landscape = FewParameters(problem if isinstance(problem, Bowl) else Bowl.of(problem), scale)
    point = landscape.at(landscape.scaling.from_user(theta))
    if not np.isfinite(point.size + norm(point.gradient)):
        raise SettingError(
            "start", theta.tolist(), "one where the cost and its gradient are finite"
        )
    return landscape, point


def _overflows(point: Point, first: Point, plan: Descent) -> bool:
    """Whether the cost is undefined here, or a fixed rate is about to take it past a float."""
    limit = max(1e150, RUNAWAY * first.size) if plan.learning_rate else np.inf
    return not (point.size < limit and norm(point.gradient) < np.inf)


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least
