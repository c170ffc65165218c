"""Fit a model through its substitution or its log form, and go back to its own parameters."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp
from sympy import Rel

from derive.algebra.verdict.intervals import Point, enclose, middle
from derive.algebra.verdict.inversion import oddness
from derive.algebra.verdict.linearity import check
from derive.algebra.verdict.log_form import LogForm
from derive.algebra.verdict.remarks import name_list
from derive.algebra.verdict.substitution import Substitution
from derive.data.reader import as_table
from derive.errors import InputError
from derive.fitting.fit import fit as fit_model
from derive.fitting.observations import observe
from derive.fitting.result import Fit
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import Message, say
from solvers.exact.double import lengths

MAX_SOLUTIONS = 16


@dataclass(frozen=True, eq=False)
class Recovery:
    """`fit` is in the new parameters, and `rss` in the units of the original left side."""

    substitution: Substitution
    fit: Fit
    rss: float

    @property
    def solutions(self) -> list[dict[str, float]]:
        """Each set of original parameters that gives this fit, the plainest first."""
        return [self._named(point) for point in self._points[:MAX_SOLUTIONS]]

    @property
    def params(self) -> dict[str, float]:
        """The first solution; empty if there is none."""
        return next(iter(self.solutions), {})

    @cached_property
    def stderrs(self) -> list[dict[str, float]]:
        """Each solution's standard errors, carried through the substitution to first order."""
        return [self._errors(point) for point in self._points[:MAX_SOLUTIONS]]

    @property
    def stderr(self) -> dict[str, float]:
        return next(iter(self.stderrs), {})

    def _errors(self, point: Point) -> dict[str, float]:
        kept = self.fit.stderr
        errors = {name: kept.get(name, math.nan) for name in self._named(point)}
        if self.fit.undetermined or len(errors) != len(kept):
            return errors
        place = {name: k for k, name in enumerate(self.substitution.original.parameters)}
        slopes = np.zeros((len(place), len(place)))
        try:
            for row, gradient in zip(slopes, self.substitution.jacobian, strict=True):
                for name, slope in gradient.items():
                    row[place[name]] = middle(enclose(slope, point))
            factor = np.linalg.solve(slopes, np.asarray(self.fit.solution.covariance_factor))
        except (ArithmeticError, np.linalg.LinAlgError):
            return errors
        return dict(zip(errors, (self.fit.sigma * lengths(factor)).tolist(), strict=True))

    @cached_property
    def broken(self) -> tuple[Rel, ...]:
        """The conditions that the fitted values do not meet."""
        return tuple(test for test in self.substitution.conditions if _fails(test, self._fitted))

    @property
    def outcome(self) -> Message:
        conditions = name_list(self.substitution.conditions)
        if self.broken:
            return say(
                "The fitted values do not meet {conditions}, so the original model cannot give "
                "this fit: fit it directly instead.",
                conditions=name_list(self.broken),
            )
        if not self._points:
            return say(
                "No values of the original parameters were found that give this fit: fit the "
                "original model directly instead."
            )
        if conditions:
            return say("The fitted values meet {conditions}.", conditions=conditions)
        return say("The original parameters follow from the fitted values.")

    @property
    def notes(self) -> tuple[Message, ...]:
        return (self.outcome, *(self._on_solutions() if self._points else ()), *self.fit.notes)

    def _on_solutions(self) -> Iterator[Message]:
        if len(self._points) > MAX_SOLUTIONS:
            yield say("More solutions fit equally well: {n} are shown.", n=MAX_SOLUTIONS)
        elif len(self._points) > 1:
            yield say("These {n} solutions give the same curve.", n=len(self._points))
        if self.substitution.plan and (free := self.substitution.plan.free):
            yield say(
                "The data cannot fix every original parameter: this is one solution among "
                "infinitely many, with a value chosen for {names}.",
                names=name_list(free),
            )
        if any(g.has(sp.sin, sp.cos, sp.tan) for g in self.substitution.definitions.values()):
            yield say("Angles are given within one turn: any multiple of 2π may be added.")

    @property
    def _fitted(self) -> dict[sp.Symbol, Fraction]:
        values = map(Fraction, self.fit.solution.theta.tolist())
        return dict(zip(self.fit.model.parameters, values, strict=True))

    @cached_property
    def _points(self) -> list[Point]:
        if self.broken:
            return []
        found = islice(self.substitution.solutions(self._fitted), 4 * MAX_SOLUTIONS)
        distinct = {tuple(self._named(point).values()): point for point in found}
        return [distinct[key] for key in sorted(distinct, key=lambda v: [*map(oddness, v)])]

    def _named(self, point: Point) -> dict[str, float]:
        return {name.name: float(point[name]) for name in self.substitution.original.parameters}


def fit_substitution(model: Model | str, data: Any, *, cost: str = "half_mean") -> Recovery:
    """Fit a model that new parameters make linear: exactly, and with no starting values.

    >>> fit_substitution("a^2*x", {"x": [1, 2, 3], "y": [4, 8, 12]}).solutions
    [{'a': 2.0}, {'a': -2.0}]
    """
    table = as_table(data)
    substitution = check(as_model(model, table.headers)).substitution
    if substitution is None:
        raise InputError(say("No substitution makes this model linear: fit it directly."))
    fit = fit_model(substitution.model, table, cost=cost)
    return Recovery(substitution, fit, fit.rss)


def fit_log_form(model: Model | str, data: Any, *, cost: str = "half_mean") -> Recovery:
    """Fit the logarithm of a model such as a·xᵇ. That minimises another cost than its own."""
    table = as_table(data)
    form = check(as_model(model, table.headers)).log_form
    if form is None:
        raise InputError(say("No logarithm makes this model linear: fit it directly."))
    sample = observe(form.original, table)
    if (sample.response <= 0).any():
        raise _not_positive(form, sample.rows[np.argmax(sample.response <= 0)])
    fit = fit_model(form.model, table, cost=cost)
    with np.errstate(over="ignore"):
        misses = sample.response * np.expm1(-fit.residuals)
        return Recovery(form, fit, float(misses @ misses))


def _fails(test: Rel, point: Point) -> bool:
    try:
        return not test.func(middle(enclose(test.lhs - test.rhs, point)), 0)
    except ArithmeticError:  # only where an earlier condition has failed
        return False


def _not_positive(form: LogForm, row: int) -> InputError:
    return InputError(
        say(
            "The log form needs positive data, and {left} is not positive on row {row}: fit the "
            "model directly instead.",
            left=form.original.response,
            row=str(row),
        )
    )
