"""Variable projection: with the other parameters held, the linear ones are solved exactly.

Everything here takes a stack of problems at once, as a search tries thousands of small ones.
"""

import numpy as np
from numpy.typing import NDArray

from solvers.exact.double import Array
from solvers.nonlinear.problem import BLOCK, Indices, NonlinearProblem

NEGLIGIBLE = 1e-13  # of a column's length: what is left of it below this is rounding
SAFE_PIVOT = 1e-3  # XᵀX keeps ten digits when each column has this much that is its own


def triangle(problem: NonlinearProblem, thetas: Array, columns: Indices) -> Array:
    """R in the QR factorisation of [∂f/∂θ for these columns | residuals], for each Θ.

    R is tiny, and least squares on it has the same answer as on all the rows.
    """
    size = len(columns) + 1
    if problem.n_rows > BLOCK:
        return np.stack([_tall_triangle(problem, theta[None], columns) for theta in thetas])
    parts = [
        _upper(block.mT, size)
        for part in problem.batches(thetas)
        for block in problem.blocks(part, columns)
    ]
    return np.concatenate(parts)


def _upper(matrices: Array, size: int) -> Array:
    """QR's triangle, padded to a square when there are fewer rows than columns."""
    upper = np.asarray(np.linalg.qr(matrices, mode="r"))
    missing = size - upper.shape[1]
    return np.pad(upper, ((0, 0), (0, missing), (0, 0))) if missing else upper


def _tall_triangle(problem: NonlinearProblem, theta: Array, columns: Indices) -> Array:
    """Cholesky's factor of XᵀX is the same triangle, several times sooner, when it is safe."""
    gram = sum(np.vecdot(rows[0, :, None], rows[0]) for rows in problem.blocks(theta, columns))
    try:
        upper = np.linalg.cholesky(gram, upper=True)
        if np.all(np.diag(upper) > SAFE_PIVOT * np.sqrt(np.diag(gram)) + 1e-100):
            return upper
    except np.linalg.LinAlgError:
        pass
    size = len(columns) + 1
    parts = [_upper(block.mT, size) for block in problem.blocks(theta, columns)]
    return _upper(np.concatenate(parts, axis=1), size)[0]  # type: ignore[no-any-return]


def least_squares(upper: Array, target: Array) -> Array:
    """Minimise ‖R·c − target‖ for triangles R, taking the shortest c where columns depend."""
    scale = np.abs(upper).max(axis=1, initial=1e-300)
    scaled = upper / scale[:, None, :]
    regular = (np.abs(scaled.diagonal(axis1=1, axis2=2)) > NEGLIGIBLE).all(axis=1)
    solved: Array = np.empty_like(target)
    solved[regular] = np.linalg.solve(scaled[regular], target[regular, :, None])[..., 0]
    if not regular.all():
        solved[~regular] = np.matvec(np.linalg.pinv(scaled[~regular], NEGLIGIBLE), target[~regular])
    solved /= scale
    return solved


def without(upper: Array, held: NDArray[np.bool]) -> Array:
    """The triangle of the same problem in which the `held` columns cannot move."""
    if not held.any():
        return upper
    pins = np.zeros_like(upper[:, :-1])
    pins[..., :-1] = held[:, None, :] * np.eye(held.shape[1])
    rest = upper * np.pad(~held, ((0, 0), (0, 1)), constant_values=True)[:, None, :]
    return _upper(np.concatenate([rest, pins], axis=1), upper.shape[1])


def project(problem: NonlinearProblem, thetas: Array) -> tuple[Array, Array]:
    """Each Θ with its linear parameters solved, and its RSS: infinite where f is undefined."""
    solved = list(problem.solved)
    if not solved:
        return thetas, problem.rss(thetas)
    thetas = thetas.copy()
    thetas[:, solved] = 0
    with np.errstate(all="ignore"):
        upper = triangle(problem, thetas, problem.solved)
        undefined = ~np.isfinite(upper).all(axis=(1, 2))
        upper[undefined] = np.eye(len(solved) + 1)
        best = least_squares(upper[:, :-1, :-1], -upper[:, :-1, -1])
        if problem.bounds:
            best = _within(upper, best, problem.limits[:, solved])
        left = np.matvec(upper[..., :-1], best) + upper[..., -1]
        rss = np.vecdot(left, left)
        thetas[:, solved] = best
        undefined |= ~np.isfinite(rss + thetas.sum(axis=1))
    return thetas, np.where(undefined, np.inf, rss)


def _within(upper: Array, best: Array, limits: Array) -> Array:
    """Least squares within bounds, by active sets.

    Move towards the minimum over the loose parameters, and hold any that meets its bound. Once
    there, let go of the held one that most wants to come back inside.
    """
    low, high = limits
    theta = np.clip(np.nan_to_num(best), low, high)
    held = theta != best
    live = np.flatnonzero(held.any(axis=1))
    for _ in range(4 * len(low)):
        if not len(live):
            break
        here, moved = theta[live], upper[live]
        moved[..., -1] += np.matvec(moved[..., :-1], here)
        rest = np.nan_to_num(without(moved, held[live]))
        step = least_squares(rest[:, :-1, :-1], -rest[:, :-1, -1]) * ~held[live]
        ahead = np.where(step > 0, high, low)
        room = np.where(step != 0, (ahead - here) / step, np.inf)
        share = room.min(axis=1, keepdims=True, initial=1)
        blocked = room <= share
        theta[live] = here = np.where(blocked, ahead, here + share * step)
        columns = moved[..., :-1] / np.abs(moved[..., :-1]).max(
            axis=1, keepdims=True, initial=1e-300
        )
        gradient = np.vecmat(moved[..., -1] + np.matvec(moved[..., :-1], share * step), columns)
        pull = np.where(here == low, -gradient, gradient) * held[live] * (share == 1)
        freed = (pull > 0) & (pull == pull.max(axis=1, keepdims=True))
        held[live] = (held[live] | blocked) & ~freed
        live = live[(blocked | freed).any(axis=1)]
    return theta
