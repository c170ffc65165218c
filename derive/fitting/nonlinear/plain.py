"""Of the many Θ that draw one curve, choose the one that a person would write.

Widths are positive, waves have their lowest frequency and a phase within half a turn, and terms
that can trade places run from left to right, or from slow to fast. Each change is only a proposal:
it stands if the residual sum, with the linear parameters solved again, is the same.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from derive.fitting.nonlinear.shape import Shape, Wave
from solvers.exact.double import Array
from solvers.nonlinear.gauss_newton import linearised, slack
from solvers.nonlinear.problem import Indices, NonlinearProblem
from solvers.nonlinear.projection import project


def plain(shape: Shape, problem: NonlinearProblem, theta: Array) -> Array:
    """The plainest equal of `theta`, which is `theta` itself if there is none plainer."""
    (solved,), (rss,) = project(problem, theta[None])
    limit = rss + 10 * slack(rss, linearised(problem, theta[None], problem.free)[1][0])

    def equals(proposals: list[Array]) -> list[Array]:
        if not proposals:
            return []
        thetas, sums = project(problem, problem.clip(np.array(proposals)))
        return [*thetas[sums <= limit]]

    best = solved
    for j in _negative(shape, problem, best):
        best = next(iter(equals(_flips(shape, problem, best, j))), best)
    for wave in shape.waves:
        options = [best, *equals(list(_recast(shape, problem, best, wave)))]
        best = min(options, key=partial(_oddness, shape, problem, wave))
    for first, second in shape.twins:
        if _rank(shape, best, first) > _rank(shape, best, second):
            best = next(iter(equals(_trades(problem, best, first, second))), best)
    for j in set(problem.searched) - shape.switches.keys():
        # If a linear parameter can make up for it, as for c in a·exp(bx + c), 0 or 1 will do.
        if len(same := equals([_with(best, j, value) for value in (0, 1, 2)])) > 1:
            best = same[0] if _alike(problem, same[0], best) else best
    return theta if np.allclose(best, solved, rtol=1e-6, atol=0) else best


def _alike(problem: NonlinearProblem, theta: Array, other: Array) -> bool:
    """Whether the linear parameters are within a factor of a million of each other."""
    sizes = abs(np.array([theta, other])[:, problem.solved])
    return bool(np.all(sizes.max(axis=0) <= 1e6 * sizes.min(axis=0)))


def _trades(
    problem: NonlinearProblem, theta: Array, first: Indices, second: Indices
) -> list[Array]:
    """Swap two terms' parameters, and perhaps their shares f and 1 − f too."""
    traded = theta.copy()
    traded[[*first, *second]] = theta[[*second, *first]]
    shares = [j for j in problem.searched if j not in first + second]
    return [traded, *(_with(traded, j, 1 - theta[j]) for j in shares)]


def _negative(shape: Shape, problem: NonlinearProblem, theta: Array) -> list[int]:
    return [j for j in problem.searched if theta[j] < 0 and j not in shape.locations]


def _flips(shape: Shape, problem: NonlinearProblem, theta: Array, j: int) -> list[Array]:
    """Change the sign of θⱼ, alone or with a parameter that it may be tied to."""
    if theta[j] >= 0:
        return []
    others = [k for k in problem.searched if k != j and (theta[k] < 0 or k in shape.locations)]
    flipped = [[j], *([j, k] for k in others), [j, *_negative(shape, problem, theta)]]
    return [np.where(np.isin(np.arange(len(theta)), flip), -theta, theta) for flip in flipped]


def _recast(shape: Shape, problem: NonlinearProblem, theta: Array, wave: Wave) -> Iterator[Array]:
    """The wave at each frequency that these rows confuse with it, and each phase that may suit."""
    first = _angles(shape, problem, theta, wave)[0]
    for pace, sign, half_turn in product(_paces(shape, problem, theta, wave), (1, -1), (0, np.pi)):
        yield _phased(shape, problem, pace, wave, sign * first + half_turn)


def _paces(shape: Shape, problem: NonlinearProblem, theta: Array, wave: Wave) -> Iterator[Array]:
    yield theta
    angles = np.unique(_angles(shape, problem, theta, wave))
    if (j := wave.frequency) is None or len(angles) < 2:
        return
    span = np.ptp(angles)
    step = span / np.rint(span / np.diff(angles).min())
    folded = [abs(_wrapped(step, turn)) for turn in (np.pi, 2 * np.pi) if step > turn / 2]
    for slower in (step, *folded):
        yield _with(theta, j, abs(theta[j]) * (slower / step) ** (1 / wave.power))


def _phased(
    shape: Shape, problem: NonlinearProblem, theta: Array, wave: Wave, first: float
) -> Array:
    """Set the phase so that the wave's angle on the first row is `first`, less whole turns."""
    if (j := wave.phase) is None:
        return theta
    per_unit, delay = shape.value(wave.per_phase, problem, theta)[0], wave.per_phase.free_symbols
    at_zero = _angles(shape, problem, _with(theta, j, 0), wave)[0]
    # A delay, as in ω(x − x₀), is plainest near the data; an added phase, near zero.
    turn = _wrapped(first) - at_zero if delay else _wrapped(first - at_zero)
    return _with(theta, j, turn / per_unit)


def _oddness(
    shape: Shape, problem: NonlinearProblem, wave: Wave, theta: Array
) -> tuple[float, int, int, float]:
    angles = _angles(shape, problem, theta, wave)
    turns = float(f"{np.ptp(angles):.6g}")
    phase = 0.0
    if (j := wave.phase) is not None:
        phase = abs(angles[0] if wave.per_phase.free_symbols else theta[j])
    negative = len(_negative(shape, problem, theta))
    return turns, negative, int(np.sum(theta[list(problem.solved)] < 0)), phase


def _rank(shape: Shape, theta: Array, term: Indices) -> float:
    """Where a term stands among its twins: by its frequency, its place, or else its rate."""
    for wave in shape.waves:
        if (j := wave.frequency) in term:
            return float(abs(theta[j]) ** wave.power)
    return float(theta[term[0]])


def _angles(shape: Shape, problem: NonlinearProblem, theta: Array, wave: Wave) -> Array:
    return shape.value(wave.argument, problem, theta)


def _wrapped(angle: float, turn: float = 2 * np.pi) -> float:
    return float(angle - turn * np.rint(angle / turn))


def _with(theta: Array, j: int, value: float) -> Array:
    changed = theta.copy()
    changed[j] = value
    return changed
