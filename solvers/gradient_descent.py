"""Gradient descent: Θ ← Θ − α·∇J, again and again.

As it is taught, and as `GradientDescent` runs it when given a rate and no scaling:

>>> X, y, theta = np.array([[1, 1], [1, 2], [1, 3]]), np.array([2, 4, 6]), np.zeros(2)
>>> for step in range(50):
...     gradient = X.T @ (X @ theta - y) / len(y)
...     theta = theta - 0.1 * gradient
>>> from solvers import LinearProblem
>>> solver = GradientDescent(learning_rate=0.1, max_steps=50, scale=False)
>>> np.allclose(solver.solve(LinearProblem(X, y)).theta, theta)
True
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.bowl import Bowl
from solvers.descent.history import Recorder, Step
from solvers.descent.landscape import enter
from solvers.descent.rates import plan_descent, stepper
from solvers.descent.rules import RULES, Memory
from solvers.descent.slope import Landscape, Point
from solvers.nonlinear.problem import NonlinearProblem
from solvers.problem import Problem, Rows, SettingError
from solvers.solution import Descent, Solution, Status

RUNAWAY = 1e3  # a residual this many times the first has diverged
WATCHED_STEPS = 8  # but it runs this long, to be seen


@dataclass(frozen=True)
class GradientDescent:
    """Walk down the cost. With `scale`, the parameters that move are the standardised ones.

    `tolerance` is ε in the stop rule ‖∇J‖ < ε, and 0 runs every step. With no `learning_rate`,
    the rate comes from the curvature.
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
            (
                "learning_rate",
                rate is None or (_is_within(rate, np.inf) and rate > 0),
                "one above 0",
            ),
            ("max_steps", _is_count(self.max_steps, 0), "a whole number from 0"),
            ("tolerance", _is_within(self.tolerance or 0, np.inf), "a number from 0"),
            ("rule", self.rule in RULES, " or ".join(map(repr, RULES))),
            ("momentum", _is_within(self.momentum or 0, 1), "a number from 0 to below 1"),
            ("batch_size", size is None or _is_count(size, 1), "a whole number from 1"),
            ("seed", _is_count(self.seed, 0), "a whole number from 0"),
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
            landscape, point = enter(problem, start, self.scale)
            plan = plan_descent(self, landscape, point)
            recorder = Recorder(self.max_steps, len(point.theta))
            for step in self._steps(landscape, point, plan):
                recorder.offer(step)
                if progress is not None and step.number % 100 == 1:
                    progress(step.number / self.max_steps)
            history = recorder.history(plan.scaling, landscape.problem.cost_factor)
            return replace(
                landscape.statistics(history.thetas[-1]),
                theta=history.thetas[-1],
                cost=float(history.costs[-1]),
                residual_norm=step.size,
                status=step.status or Status.MAX_STEPS,
                steps=step.number,
                history=history,
                descent=plan,
            )

    def _steps(self, landscape: Landscape, first: Point, plan: Descent) -> Iterator[Step]:
        """The one loop: a gradient, the rule's direction d, and Θ ← Θ − α·d."""
        point, rule, memory = first, RULES[self.rule], Memory()
        batches, advance = self._batches(landscape.problem.n_rows), stepper(landscape, plan)
        for number in count():
            gradient = point.gradient
            if batches is not None:
                gradient = landscape.batch_gradient(point.theta, next(batches))
            direction, memory = rule(gradient, memory, plan.momentum)
            rate, following = plan.learning_rate or 0.0, point
            if (status := self._stop(landscape, point, number, first, plan)) is None:
                rate, following = advance(point, direction, number)
                status = Status.DIVERGED if _overflows(following, first, plan) else None
            yield Step(number, point.size, point.theta, gradient, direction, rate, status)
            if status is not None:
                return
            point = following

    def _stop(
        self, landscape: Landscape, point: Point, step: int, first: Point, plan: Descent
    ) -> Status | None:
        last = step == self.max_steps
        small = bool(self.tolerance) and norm(point.gradient) < self.tolerance
        if last or small or (self.tolerance != 0 and step % landscape.check_every == 0):
            status = landscape.verdict(point, step)
            if status or small:
                return status or Status.SMALL_GRADIENT
        if plan.learning_rate is not None and self.rule != "adam" and point.size > first.size:
            runaway = point.size > RUNAWAY * first.size and step >= WATCHED_STEPS
            unstable = landscape.linear and plan.learning_rate > (plan.stable_rate or np.inf)
            if runaway or (last and unstable):
                return Status.DIVERGED
        return Status.MAX_STEPS if last else None

    def _batches(self, n_rows: int) -> Iterator[Rows] | None:
        """Each epoch visits every row once, in a seeded order."""
        size, rng = self.batch_size, np.random.default_rng(self.seed)
        if size is None or size >= n_rows:
            return None
        orders = (rng.permutation(n_rows) for _ in count())
        return (order[i : i + size] for order in orders for i in range(0, n_rows, size))


def _overflows(point: Point, first: Point, plan: Descent) -> bool:
    """Whether the cost is undefined here, or a fixed rate is about to take it past a float."""
    limit = max(1e150, RUNAWAY * first.size) if plan.learning_rate else np.inf
    return not (point.size < limit and norm(point.gradient) < np.inf)


def _is_within(value: object, limit: float) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < limit


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, Integral) and int(value) >= least
