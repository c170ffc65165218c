"""Choose the learning rate from the curvature, when the user gives none."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from scipy.linalg.blas import dnrm2 as norm

from solvers.descent.slope import Landscape, Point
from solvers.exact.double import Array
from solvers.solution import Descent

if TYPE_CHECKING:
    from solvers.gradient_descent import GradientDescent

USUAL_MOMENTUM = 0.9
ROUND_BOWL = 20  # up to this condition number, one fixed rate arrives in a few hundred steps

# (point, direction, step) -> the rate taken, and the next point
Stepper = Callable[[Point, Array, int], tuple[float, Point]]


def plan_descent(solver: "GradientDescent", landscape: Landscape, start: Point) -> Descent:
    """Fix the rate and the momentum, or leave them None for each step to choose."""
    beta = 0.0 if solver.rule == "plain" else solver.momentum
    usual = USUAL_MOMENTUM if beta is None else beta
    rate, stable = solver.learning_rate or _fixed_rate(solver, landscape, start, usual), None
    if rate is not None:
        beta = usual
    if solver.rule != "adam" and (rate is not None or landscape.curvature is not None):
        stable = 2 * (1 + (beta or 0)) / landscape.largest_curvature(start.theta)
    return Descent(landscape.scaling, rate, beta, landscape.curvature, stable, solver)


def _fixed_rate(
    solver: "GradientDescent", landscape: Landscape, start: Point, beta: float
) -> float | None:
    if solver.rule == "adam":  # its rate is a distance: a tenth of the least there is to go
        return 0.1 * float(norm(start.gradient) / landscape.largest_curvature(start.theta) or 1)
    if solver.batch_size:  # a small batch curves more than the whole table
        excess = 1 + len(start.theta) / solver.batch_size
        return 0.5 * (1 - beta) / (excess * landscape.largest_curvature(start.theta))
    curvature = landscape.curvature
    if solver.rule == "plain" and curvature is not None and curvature.condition <= ROUND_BOWL:
        return curvature.smooth_rate
    return None


def stepper(landscape: Landscape, plan: Descent) -> Stepper:
    solver = plan.solver
    if plan.learning_rate is None:
        return _CurvatureSteps(landscape, late=solver.rule == "plain")
    fixed, fades = plan.learning_rate, solver.learning_rate is None and bool(solver.batch_size)

    def advance(point: Point, direction: Array, step: int) -> tuple[float, Point]:
        # At a steady rate, the noise of mini-batches would never die down.
        rate = fixed / (1 + step / 100) if fades else fixed
        return rate, landscape.at(point.theta - rate * direction)

    return advance


class _CurvatureSteps:
    """Take the rate that reaches the bottom of the parabola along the direction.

    Along plain gradients that rate zigzags for ever in a narrow valley. Using it one step late
    (Barzilai and Borwein) breaks the zigzag, at the price of a cost that sometimes rises.
    """

    def __init__(self, landscape: Landscape, late: bool) -> None:
        self.landscape, self.late, self.next_rate = landscape, late, 0.0
        self.sizes: deque[float] = deque(maxlen=10 if late else 1)
        self.short_rates: deque[float] = deque(maxlen=10)

    def __call__(self, point: Point, direction: Array, step: int) -> tuple[float, Point]:
        length = norm(direction)
        unit = direction / (length or 1)
        image = self.landscape.forward(point.theta, unit)
        stretch = norm(image)
        if not stretch > 0:
            return 0.0, self.landscape.at(point.theta)
        slope = point.gradient @ unit / (2 * self.landscape.problem.cost_factor)
        best = slope / length / stretch / stretch
        self.sizes.append(point.size)
        distance = (self.next_rate or best) * length
        distance, following = self.landscape.along(point, unit, image, distance, max(self.sizes))
        if self.late:
            self.next_rate = self._late_rate(best, point.gradient, following.gradient)
        if step % 500 == 499:  # rounding makes an updated residual drift from the true one
            following = self.landscape.at(following.theta)
        return distance / length, following

    def _late_rate(self, best: float, before: Array, after: Array) -> float:
        """While the gradient mixes steep and flat directions, short steps clear the steep ones.

        This is the ABBmin rule of Frassoldati, Zanghirati and Zanni.
        """
        change = after - before
        alignment = ((before / norm(before)) @ (change / (norm(change) or 1))) ** 2
        self.short_rates.append(best * alignment)
        return min(self.short_rates) if alignment < 0.8 else best
