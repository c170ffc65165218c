"""Polynomials of rising degree on one split: training error falls, and held-out error turns up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, polyutils
from scipy.linalg import solve_triangular

from derive.data.reader import as_table
from derive.data.table import Floats
from derive.errors import InputError
from derive.fitting.inputs import input_named, inputs_of
from derive.fitting.judging.splits import Split, rms, rounding_noise, simplest_of_the_best, split
from derive.fitting.observations import observe
from derive.formula.model import Model
from derive.formula.parser import as_model
from derive.messages import Message, say

HIGHEST_DEGREE = 30
BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Polynomials:
    """The fit of each degree to one set of rows.

    Chebyshev's polynomials give the same curves as 1, x, x², … and are well conditioned.
    """

    domain: tuple[float, float]
    weights: Floats  # a row for each degree
    residual_norms: Floats

    def at(self, x: Floats) -> Floats:
        """A row of values for each degree."""
        return self.weights @ _features(x, self.domain, len(self.weights) - 1).T


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """Root mean square errors by degree, from 0. `curves` has the fits of each fold."""

    variable: str
    target: str
    x: Floats
    y: Floats
    split: Split
    curves: tuple[Polynomials, ...]
    training: Floats
    held_out: Floats
    best: int  # the lowest degree whose held-out error is as good as any, within its noise

    @property
    def lesson(self) -> Message:
        if self.held_out[-1] > 1.1 * self.held_out[self.best] + rounding_noise(self.y):
            return say(
                "Degree {degree} is enough. Higher degrees go on lowering the training error, "
                "but they learn the noise, and the held-out error turns up: they overfit.",
                degree=self.best,
            )
        if self.best == len(self.held_out) - 1:
            return say("The held-out error still falls at degree {degree}.", degree=self.best)
        return say(
            "Degree {degree} is enough. Higher degrees gain little, but none of them overfits "
            "these rows.",
            degree=self.best,
        )

    def __repr__(self) -> str:
        return f"<Sweep of {self.target} against {self.variable}. {self.lesson}>"


def sweep_degrees(
    model: Model | str, data: Any, variable: str | None = None, *, highest: int = 12, seed: int = 0
) -> Sweep:
    """Fit the model's target by polynomials in one of its variables, on the rows that it uses."""
    if not 0 <= highest <= HIGHEST_DEGREE:
        raise InputError(say("Choose a highest degree from 0 to {most}.", most=HIGHEST_DEGREE))
    table = as_table(data)
    model = as_model(model, table.headers)
    sample = observe(model, table)
    numeric = tuple(one for one in inputs_of(sample) if not one.tested)
    if not numeric:
        raise InputError(say("A polynomial needs a numeric variable: add one to the model."))
    chosen = numeric[0] if variable is None else input_named(numeric, variable)
    x, y, parts = chosen.values, sample.target, split(len(sample), seed)
    trainings = [parts.training(fold) for fold in parts.folds]
    # A polynomial of degree d is fixed only by d + 1 different values of x.
    highest = min(highest, *(len(np.unique(x[rows])) - 1 for rows in trainings))
    curves = tuple(_polynomials(x[rows], y[rows], highest) for rows in trainings)
    errors = np.hstack([c.at(x[f]) - y[f] for c, f in zip(curves, parts.folds, strict=True)])
    norms = np.hypot.reduce([c.residual_norms for c in curves])
    return Sweep(
        *(chosen.column, model.source(model.target).column, x, y, parts, curves),
        training=norms / np.sqrt(sum(map(len, trainings))),
        held_out=np.array([rms(row) for row in errors]),
        best=simplest_of_the_best(list(errors), range(highest + 1), rounding_noise(y)),
    )


def _polynomials(x: Floats, y: Floats, highest: int) -> Polynomials:
    """A lower degree uses the first columns of X, so one QR factorisation of [X y] serves all."""
    domain = (x.min(), x.max()) if highest else (-1.0, 1.0)
    r: Any = np.zeros((highest + 2, highest + 2))
    for first in range(0, len(x), BLOCK):
        rows = slice(first, first + BLOCK)
        block = np.column_stack([_features(x[rows], domain, highest), y[rows]])
        r = np.linalg.qr(np.vstack([r, block]), mode="r")
    square, projected = r[:-1, :-1], r[:-1, -1]
    # Values of x that differ only by rounding leave a pivot of 0: that degree then adds nothing.
    np.fill_diagonal(square, np.where(square.diagonal(), square.diagonal(), np.inf))
    gains = solve_triangular(square, np.diag(projected), check_finite=False)
    norms = np.hypot.accumulate(np.abs(r[::-1, -1]))[::-1][1:]
    return Polynomials(domain, np.cumsum(gains.T, axis=0), norms)


def _features(x: Floats, domain: tuple[float, float], degree: int) -> Floats:
    return np.asarray(chebyshev.chebvander(polyutils.mapdomain(x, domain, (-1, 1)), degree))
