"""A fit: the solver's answer under the formula's own names, and what follows from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from derive.algebra.cost import Convention
from derive.algebra.verdict.linearity import check
from derive.data.reader import as_table
from derive.fitting import prediction
from derive.fitting.judging.summary import fit_latex
from derive.fitting.linear import linear_problem
from derive.fitting.observations import Observations, read_column
from derive.formula.model import Model
from derive.messages import Message
from solvers import Solution, Status
from solvers.exact.double import Array, lengths


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Values are in the user's units. One that the data cannot give is NaN."""

    model: Model
    sample: Observations
    solution: Solution
    convention: Convention
    dof: int
    notes: tuple[Message, ...] = ()
    fixed: tuple[str, ...] = ()
    on_bounds: tuple[str, ...] = ()
    intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # of thresholds
    rivals: tuple[Any, ...] = ()  # other minima that fit nearly as well

    @property
    def params(self) -> dict[str, float]:
        return self._named(self.solution.theta)

    @property
    def stderr(self) -> dict[str, float]:
        """NaN for an undetermined parameter, and for all when no row is left to show the noise."""
        factor = self.solution.covariance_factor
        with np.errstate(all="ignore"):
            errors = (
                self.sigma * lengths(factor) if factor is not None else self.solution.theta * np.nan
            )
        unknown = dict.fromkeys([*self.undetermined, *self.on_bounds, *self.intervals], math.nan)
        return self._named(errors) | unknown | dict.fromkeys(self.fixed, 0.0)

    @property
    def undetermined(self) -> list[str]:
        return [self.model.parameters[j].name for j in self.solution.undetermined]

    @property
    def combinations(self) -> list[tuple[dict[str, float], float]]:
        """The sums of undetermined parameters that the data do fix: their weights and values."""
        return [
            (
                {name: w for name, w in self._named(row).items() if w},
                float(row @ self.solution.theta),
            )
            for row in self.solution.combinations
            if check(self.model).is_linear  # otherwise they are only tangents to what is fixed
        ]

    @property
    def status(self) -> Status:
        return self.solution.status

    @property
    def n(self) -> int:
        return len(self.sample)

    @property
    def dropped(self) -> int:
        return self.sample.dropped

    @property
    def cost(self) -> float:
        return self.solution.cost

    @property
    def residual_norm(self) -> float:
        known = self.solution.residual_norm
        return math.sqrt(self.cost / self.convention.factor(self.n)) if known is None else known

    @property
    def rss(self) -> float:
        return self.residual_norm * self.residual_norm

    @property
    def sigma(self) -> float:
        """The estimated standard deviation of the noise."""
        return self.residual_norm / math.sqrt(self.dof) if self.dof > 0 else math.nan

    @cached_property
    def r2(self) -> float:
        """1 − RSS/TSS, with TSS taken about the mean if `r2_centred` and about 0 if not."""
        total = self.sample.response_norm(self.r2_centred)
        share = self.residual_norm / total if total else math.nan
        return 1 - share * share

    @cached_property
    def r2_centred(self) -> bool:
        """False for a linear model that cannot fit a constant, even by adding up its features."""
        if not check(self.model).is_linear:
            return True
        problem = linear_problem(self.model, self.sample)
        if problem.intercept() is not None or self.solution.covariance_factor is None:
            return True
        factor = self.solution.covariance_factor
        sums = sum(problem.columns(rows)[:-1].sum(axis=1) for rows in problem.blocks())
        constant = factor @ (sums @ factor)
        misses = (constant @ problem.columns(rows)[:-1] - 1 for rows in problem.blocks())
        return all(np.abs(miss).max() < 1e-10 for miss in misses)

    @cached_property
    def fitted(self) -> Array:
        return prediction.values(self.model, self.solution, self.sample.inputs, np.zeros(self.n))

    @cached_property
    def residuals(self) -> Array:
        """Observed less fitted."""
        sample = self.sample
        return 0.0 - prediction.values(self.model, self.solution, sample.inputs, sample.response)

    def predict(self, data: Any) -> Array:
        """The formula's right side on each row: for `log(y) = …`, that is log y."""
        inputs, count = self._inputs(data)
        return prediction.values(self.model, self.solution, inputs, np.zeros(count))

    def jacobian(self, data: Any) -> Array:
        """∂f/∂Θ on each row."""
        inputs, count = self._inputs(data)
        return np.broadcast_to(self.jacobian_at(inputs), (count, len(self.model.parameters))).copy()

    def values_at(self, inputs: Sequence[Any]) -> Array:
        """`predict` on plain arrays that broadcast, one for each of the model's variables."""
        return prediction.values(self.model, self.solution, inputs)

    def jacobian_at(self, inputs: Sequence[Any]) -> Array:
        return prediction.jacobian(self.model, self.solution.theta, inputs)

    def _inputs(self, data: Any) -> tuple[list[Array], int]:
        table = as_table(data).like(self.sample.table)
        return [read_column(self.model, table, name) for name in self.model.variables], len(table)

    def _named(self, values: Array) -> dict[str, float]:
        return dict(zip([p.name for p in self.model.parameters], values.tolist(), strict=True))

    def _repr_latex_(self) -> str:
        return f"${fit_latex(self)}$"

    def __repr__(self) -> str:
        return f"<Fit of {self.model.text!r} to {self.n} rows, {self.status}: {self.params}>"
