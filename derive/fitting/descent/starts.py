"""Where a descent starts: at zero, at random, at typed values, or at a place on the map."""

import numpy as np
from numpy.typing import ArrayLike

from derive.fitting.descent.runs import Terrain
from derive.fitting.descent.surface import Window
from derive.fitting.judging.rounding import significant
from derive.fitting.nonlinear.options import read_start, typed_values
from derive.formula.model import Model
from derive.messages import format_number
from solvers.exact.double import Array

CANDIDATES = 12  # for each start on a rejected model's map


def random_start(terrain: Terrain, seed: int) -> Array:
    """As far from the minimum as zero is, whatever the data's units."""
    standard = terrain.chart(True)
    bottom = standard.from_user(terrain.lowest.theta)
    away = np.random.default_rng(seed).normal(size=len(bottom))
    return standard.to_user(bottom + away * (np.hypot.reduce(bottom) or 1) / np.hypot.reduce(away))


def spread_starts(window: Window, count: int, seed: int = 0) -> Array:
    """One start in each upright strip of the map, at a height where the cost is middling."""
    shares = np.random.default_rng(seed).uniform(0.08, 0.92, (count, CANDIDATES, 2))
    shares[..., 0] = (0.5 + np.arange(count)[:, None] + shares[..., 0]) / (count + 1)
    thetas = window.theta(window.place(shares))
    costs = window.terrain.cost(thetas)
    defined = np.isfinite(costs).sum(axis=1)
    chosen = costs.argsort(axis=1)[np.arange(count), defined // 2]
    starts = thetas[np.arange(count), chosen][defined > 0]
    return starts if len(starts) else window.terrain.lowest.theta[None]


def typed_start(model: Model, text: str) -> Array:
    """Read `a = 1; b = 2.5`. A parameter that is left out starts at 0."""
    values = read_start(model, typed_values(text), {})
    return np.array([values.get(j, 0.0) for j in range(len(model.parameters))])


def start_at(window: Window, shares: ArrayLike, lang: str = "en") -> str:
    """The start at a place on the map, as typed text with no more digits than the place needs."""
    place = window.place(np.clip(shares, 0, 1))
    theta = window.theta(place)
    for digits in range(3, 18):
        short = np.array([float(significant(value, digits)) for value in theta])
        moved = window.chart.from_user(short - theta)
        if (np.abs(moved[list(window.axes)]) <= window.size / 500).all() and (
            window.terrain.cost(short) <= 1.02 * window.cost(place)
        ):
            break
    pairs = zip(window.terrain.model.parameters, short.tolist(), strict=True)
    spec = f".{max(digits, 9)}g"
    return "; ".join(f"{name.name} = {format_number(value, lang, spec)}" for name, value in pairs)
