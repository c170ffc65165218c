"""Update rules. Each turns the gradient into a direction d, and the step is Θ ← Θ − α·d."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dnrm2 as norm

from solvers.exact.double import Array

ADAM_DECAY = 0.999


class Memory(NamedTuple):
    """What a rule carries from one step to the next."""

    velocity: Array | float = 0.0
    last: Array | float = 0.0  # momentum's last gradient, or Adam's root mean square
    step: int = 0
    epsilon: float = 0.0


def plain(gradient: Array, memory: Memory, beta: float | None) -> tuple[Array, Memory]:
    """d = ∇J"""
    return gradient, memory


def momentum(gradient: Array, memory: Memory, beta: float | None) -> tuple[Array, Memory]:
    """d ← β·d + ∇J

    With no β given it is Polak and Ribière's, which undoes nothing of the earlier steps: together
    with the best rate along d, this is the method of conjugate gradients.
    """
    if beta is None:
        beta = _conjugate(gradient, memory.last) if isinstance(memory.last, np.ndarray) else 0.0
    velocity = beta * memory.velocity + gradient
    return velocity, Memory(velocity, gradient)


def adam(gradient: Array, memory: Memory, beta: float | None) -> tuple[Array, Memory]:
    """d = m̂/(√v̂ + ε), where m̂ and v̂ are running means of ∇J and of its square."""
    beta, count = beta or 0.0, memory.step + 1
    # The usual ε of 1e-8 would swamp a gradient in small units.
    epsilon = memory.epsilon or 1e-8 * (min(1.0, norm(gradient)) or 1.0)
    mean = beta * memory.velocity + (1 - beta) * gradient
    root = np.hypot(ADAM_DECAY**0.5 * memory.last, (1 - ADAM_DECAY) ** 0.5 * gradient)
    direction = mean / (1 - beta**count) / (root / (1 - ADAM_DECAY**count) ** 0.5 + epsilon)
    return direction, Memory(mean, root, count, epsilon)


def _conjugate(gradient: Array, last: Array) -> float:
    size = norm(last) or 1.0
    return max(0.0, float((gradient / size) @ (gradient - last)) / size)


Rule = Callable[[Array, Memory, float | None], tuple[Array, Memory]]
RULES: dict[str, Rule] = {"plain": plain, "momentum": momentum, "adam": adam}
