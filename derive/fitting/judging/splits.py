"""Which rows are held out, and how errors on them are ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm

from derive.data.table import Floats, Indices
from derive.errors import InputError
from derive.messages import Message, say

FEWEST_ROWS = 3
ONE_SPLIT_FROM = 200  # with fewer rows, one held-out quarter gives too noisy an error
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Positions among `n` rows. Each fold is held out in turn while the other rows are fitted."""

    n: int
    folds: tuple[Indices, ...]

    @property
    def held_out(self) -> Indices:
        return np.concatenate(self.folds)

    def training(self, fold: Indices) -> Indices:
        kept = np.ones(self.n, dtype=bool)
        kept[fold] = False
        return np.flatnonzero(kept)

    @property
    def description(self) -> Message:
        if len(self.folds) > 1:
            return say(
                "The {n} rows are dealt into {k} groups. Each is held out in turn, "
                "and predicted by a fit to the others.",
                n=self.n,
                k=len(self.folds),
            )
        return say(
            "{held} of the {n} rows are held out, and predicted by a fit to the others.",
            held=len(self.folds[0]),
            n=self.n,
        )


def split(n: int, seed: int = 0) -> Split:
    """Hold out a random quarter of the rows, or deal a small table into folds."""
    check_enough(n)
    order = np.random.default_rng(seed).permutation(n)
    folds = [order[: n // 4]] if n >= ONE_SPLIT_FROM else np.array_split(order, min(FOLDS, n))
    return Split(n, tuple(map(np.sort, folds)))


def check_enough(n: int) -> None:
    if n < FEWEST_ROWS:
        raise InputError(
            say("Holding rows out takes {least} complete rows: add some.", least=FEWEST_ROWS)
        )


def rms(errors: Floats) -> float:
    """The root mean square, even of numbers whose squares overflow."""
    return float(norm(errors, check_finite=False) / np.sqrt(len(errors)))


def rounding_noise(values: Floats) -> float:
    """The size below which an error in these values says nothing about a model."""
    return 1e-13 * float(np.abs(values).max())


def simplest_of_the_best(errors: Sequence[Floats], sizes: Sequence[int], noise: float) -> int:
    """Which model to keep: the smallest within one standard error of the lowest held-out error.

    The standard error is that of the best model's mean square, as in Breiman's rule. Errors below
    `noise` come from rounding, and count as none.
    """
    scores = [rms(e) for e in errors]
    best = int(np.argmin(scores))
    squares = (errors[best] / (scores[best] or 1)) ** 2
    limit = scores[best] * np.sqrt(1 + np.std(squares, ddof=1) / np.sqrt(len(squares))) + noise
    close = [k for k, score in enumerate(scores) if score <= limit]
    return min(close, key=lambda k: (sizes[k], scores[k]))
