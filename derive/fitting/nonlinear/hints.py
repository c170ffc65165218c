"""The formula's advice to the solver, which itself knows nothing but arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import sympy as sp

from derive.fitting.nonlinear.draws import Draws
from derive.fitting.nonlinear.plain import plain
from derive.fitting.nonlinear.shape import Shape
from derive.fitting.nonlinear.starts import complete
from solvers.exact.double import Array
from solvers.nonlinear.problem import Indices, NonlinearProblem


@dataclass(frozen=True)
class FormulaHints:
    shape: Shape

    @property
    def groups(self) -> tuple[Indices, ...]:
        return self.shape.groups

    @property
    def periods(self) -> Indices:
        return tuple(
            w.frequency for w in self.shape.waves if w.frequency is not None and w.power == -1
        )

    def draw(
        self,
        problem: NonlinearProblem,
        residuals: Array,
        given: Mapping[int, float],
        count: int,
        rng: np.random.Generator,
    ) -> Array:
        return complete(Draws(self.shape, problem, residuals, count, rng), given)

    def plain(self, problem: NonlinearProblem, theta: Array) -> Array:
        return plain(self.shape, problem, theta)

    def crossings(self, problem: NonlinearProblem, theta: Array, j: int) -> Array:
        roots = [self._roots(edge, problem, theta, j) for edge in self.shape.switches.get(j, ())]
        return np.unique(np.concatenate([np.empty(0), *roots]))

    def _roots(self, edge: sp.Expr, problem: NonlinearProblem, theta: Array, j: int) -> Array:
        """For each row, the θⱼ that puts it on the edge, by Newton's method on all rows at once."""

        def at(values: Array) -> Array:
            return self.shape.value(edge, problem, [*theta[:j], values, *theta[j + 1 :]])

        roots, nudge = np.full(problem.n_rows, theta[j]), 1e-7 * (abs(theta[j]) or 1)
        with np.errstate(all="ignore"):
            for _ in range(8):
                here = at(roots)
                step = here * nudge / (at(roots + nudge) - here)
                if not (abs(step) > 1e-9 * nudge).any():
                    break
                roots = roots - step
            return roots[abs(step) < nudge]
