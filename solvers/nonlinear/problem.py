"""A least-squares problem whose model is not linear in Θ, and what is known of its shape."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from solvers.exact.double import Array

Indices = tuple[int, ...]
# (inputs, one number or column per parameter, indices j) -> [f, then ∂f/∂θⱼ for each j]
Evaluate = Callable[[Sequence[Array], Sequence[Any], Indices], Sequence[Any]]

BLOCK = 2**14  # values per column computed at once, so that temporaries stay in the cache


class Hints(Protocol):
    """What a formula says about where its parameters may lie."""

    @property
    def groups(self) -> tuple[Indices, ...]:
        """Parameters that shape one term, and so are redrawn together."""

    @property
    def periods(self) -> Indices:
        """Parameters in whose inverse a wave's angle is linear."""

    def draw(
        self,
        problem: "NonlinearProblem",
        residuals: Array,
        given: Mapping[int, float],
        count: int,
        rng: np.random.Generator,
    ) -> Array:
        """`count` plausible Θ that agree with `given` and may explain `residuals`."""

    def crossings(self, problem: "NonlinearProblem", theta: Array, j: int) -> Array:
        """In order, the values of θⱼ at which a row passes a jump or a kink of the model."""

    def plain(self, problem: "NonlinearProblem", theta: Array) -> Array:
        """The plainest Θ that gives the same curve."""


@dataclass(frozen=True, eq=False)
class NonlinearProblem:
    """Minimise J(Θ) = c·Σ (f(xᵢ; Θ) − yᵢ)². Wherever Θ goes, so does a stack of them.

    `linear` lists parameters that are linear together once the others are held. `bounds` maps a
    parameter to (low, high); equal ends hold it fixed.

    >>> decay = lambda x, t, wanted: [np.exp(-t[0] * x[0])] + [
    ...     -x[0] * np.exp(-t[0] * x[0]) for _ in wanted]
    >>> problem = NonlinearProblem(decay, (np.array([0.0, 1.0]),), np.array([1.0, 0.0]), 1)
    >>> problem.residuals([0.0])
    array([0., 1.])
    """

    evaluate: Evaluate
    inputs: tuple[Array, ...]
    y: Array
    n_parameters: int
    factor: float | None = None
    linear: Indices = ()
    bounds: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    hints: Hints | None = None

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def cost_factor(self) -> float:
        return 1 / (2 * self.n_rows) if self.factor is None else self.factor

    @cached_property
    def limits(self) -> Array:
        """Two rows: each parameter's lowest and highest value."""
        ends = [self.bounds.get(j, (-np.inf, np.inf)) for j in range(self.n_parameters)]
        return np.array(ends, dtype=float).reshape(-1, 2).T

    @cached_property
    def fixed(self) -> dict[int, float]:
        return {j: low for j, (low, high) in self.bounds.items() if low == high}

    @cached_property
    def free(self) -> Indices:
        return tuple(j for j in range(self.n_parameters) if j not in self.fixed)

    @cached_property
    def solved(self) -> Indices:
        """The free parameters that linear least squares gives."""
        return tuple(j for j in self.linear if j not in self.fixed)

    @cached_property
    def searched(self) -> Indices:
        """The other free parameters."""
        return tuple(j for j in self.free if j not in self.linear)

    def held(self, theta: Array) -> Indices:
        """The parameters that are fixed, or that rest on a bound."""
        return tuple(np.flatnonzero((theta == self.limits).any(axis=0)).tolist())

    def clip(self, theta: Array) -> Array:
        return np.clip(theta, *self.limits) if self.bounds else theta

    def moved(self, theta: Array, step: Array) -> Array:
        """Θ + δ, within the bounds.

        A period takes its step as a frequency. That is the same to first order, and it keeps a
        wave far from the origin in step with its phase.
        """
        moved = theta + step
        for j in self.hints.periods if self.hints else ():
            moved[..., j] = theta[..., j] / (1 - step[..., j] / theta[..., j])
        return self.clip(moved)

    def holding(self, values: Mapping[int, float]) -> "NonlinearProblem":
        """The same problem with these parameters fixed too."""
        return replace(self, bounds={**self.bounds, **{j: (v, v) for j, v in values.items()}})

    def take(self, rows: Any) -> "NonlinearProblem":
        """The same model on some of the rows."""
        return replace(self, inputs=tuple(x[rows] for x in self.inputs), y=self.y[rows])

    def thinned(self, size: int) -> "NonlinearProblem":
        """At most `size` rows, spread evenly but irregularly, so that no wave is aliased."""
        if self.n_rows <= size:
            return self
        # A model is undefined at the ends of the data first, so they are kept.
        ends = [end(x) for x in self.inputs for end in (np.argmin, np.argmax)][: size // 2]
        edges = np.linspace(0, self.n_rows, size - len(ends) + 1).astype(int)
        spread = np.random.default_rng(0).integers(edges[:-1], edges[1:])
        return self.take(np.sort(np.concatenate([spread, np.array(ends, dtype=int)])))

    def blocks(self, thetas: Array, columns: Indices = ()) -> Iterator[Array]:
        """For each block of rows, an array [Θ, column, row]: these ∂f/∂θ, then the residuals."""
        theta = list(thetas.T[:, :, None])
        for first in range(0, self.n_rows, BLOCK):
            rows = slice(first, first + BLOCK)
            y = self.y[rows]
            f, *partials = self.evaluate([x[rows] for x in self.inputs], theta, columns)
            block = np.empty((len(thetas), len(columns) + 1, len(y)))
            for k, partial in enumerate(partials):
                block[:, k] = partial
            with np.errstate(all="ignore"):
                np.subtract(f, y, out=block[:, -1])
                if columns and not np.isfinite(block.sum()):
                    # Where f is defined, 0·∞ in a derivative stands for a limit of 0: xᵇ·log x at
                    # x = 0, a sigmoid's tail, the flat side of √max(0, u).
                    block[:, :-1][~np.isfinite(block[:, :-1])] = 0
            yield block

    def batches(self, thetas: Array) -> list[Array]:
        """Cut a stack of Θ so that each part's columns are about a block in size."""
        size = max(1, BLOCK // self.n_rows)
        return [thetas[first : first + size] for first in range(0, len(thetas), size)]

    def residuals(self, theta: ArrayLike) -> Array:
        """f − y, of shape [..., row]."""
        return self._whole(theta, ())[..., 0, :]

    def jacobian(self, theta: ArrayLike) -> Array:
        """∂f/∂Θ, of shape [..., row, parameter]. A fixed parameter's column is zero."""
        columns = self._whole(theta, tuple(range(self.n_parameters)))[..., :-1, :]
        columns[..., list(self.fixed), :] = 0
        return columns.swapaxes(-1, -2)

    def rss(self, theta: ArrayLike) -> Array:
        """The residual sum of squares; infinite where the model is undefined."""
        thetas = np.asarray(theta, dtype=float)
        with np.errstate(all="ignore"):
            sums = [
                sum(np.vecdot(block[:, 0], block[:, 0]) for block in self.blocks(part))
                for part in self.batches(thetas.reshape(-1, self.n_parameters))
            ]
        rss = np.concatenate(sums).reshape(thetas.shape[:-1])
        return np.where(np.isnan(rss), np.inf, rss)

    def cost(self, theta: ArrayLike) -> Array:
        return self.cost_factor * self.rss(theta)

    def _whole(self, theta: ArrayLike, columns: Indices) -> Array:
        thetas = np.asarray(theta, dtype=float)
        blocks = self.blocks(thetas.reshape(-1, self.n_parameters), columns)
        return np.concatenate(list(blocks), axis=-1).reshape(*thetas.shape[:-1], -1, self.n_rows)
