"""The gallery: a formula, seeded synthetic data, and one thing to notice."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator

from derive.data.table import Floats, Table
from derive.messages import Message, say

Columns = dict[str, Floats]


@dataclass(frozen=True)
class Example:
    title: Message
    formula: str
    notice: Message
    draw: Callable[[Generator], Columns]
    seed: int = 1

    def table(self) -> Table:
        """The same table at every call, so that results computed from it can be kept."""
        return _table(self)


@cache
def _table(example: Example) -> Table:
    columns = example.draw(np.random.default_rng(example.seed))
    for column in columns.values():
        column.setflags(write=False)  # every visitor shares these arrays
    return Table(columns, notes=(say("Synthetic data, drawn from a fixed seed."),))


def spread(rng: Generator, low: float, high: float, n: int) -> Floats:
    """Increasing values that cover a range with no gap and no visible grid."""
    return low + (high - low) * (np.arange(n) + rng.uniform(0.1, 0.9, n)) / n


def _curve(
    f: Callable[..., Floats], noise: float, n: int = 40, **ranges: tuple[float, float]
) -> Callable[[Generator], Columns]:
    """Draw the named variables over their ranges, and y around `f` of them."""

    def draw(rng: Generator) -> Columns:
        first, *others = (spread(rng, *bounds, n).round(2) for bounds in ranges.values())
        inputs = [first, *map(rng.permutation, others)]
        y = f(*inputs) + rng.normal(0, noise, n)
        return dict(zip(ranges, inputs, strict=True)) | {"y": y.round(2)}

    return draw


def _houses(rng: Generator) -> Columns:
    size = spread(rng, 30, 180, 30).round()
    return {"x": size, "y": (2200 * size + 45_000 + rng.normal(0, 28_000, 30)).round(-3)}


def _large_houses(rng: Generator) -> Columns:
    size = spread(rng, 30, 300, 40).round()
    price = 120_000 - 300 * size + 12 * size**2 + rng.normal(0, 40_000, 40)
    return {"x": size, "y": price.round(-3)}


def _two_thermometers(rng: Generator) -> Columns:
    celsius = spread(rng, 5, 35, 30).round() + 0.0
    sales = 20 + 4 * celsius + rng.normal(0, 9, 30)
    return {"x1": celsius, "x2": (1.8 * celsius + 32).round(1), "y": sales.round()}


def _plots_and_rooms(rng: Generator) -> Columns:
    land, rooms = spread(rng, 200, 5000, 40).round(), rng.integers(1, 8, 40).astype(float)
    price = 60_000 + 45 * land + 32_000 * rooms + rng.normal(0, 20_000, 40)
    return {"x1": land, "x2": rooms, "y": price.round(-3)}


EXAMPLES = {
    "houses": Example(
        say("House prices: a line"),
        "y = a x + b",
        say("Price y against size x in m²: the best line makes the green residuals smallest."),
        _houses,
    ),
    "parabola": Example(
        say("Large houses: a parabola"),
        "y = a0 + a1 x + a2 x^2",
        say("The curve bends, yet the regression is linear: x² is just one more column of X."),
        _large_houses,
    ),
    "cubic": Example(
        say("A cubic"),
        "y = a0 + a1 x + a2 x^2 + a3 x^3",
        say("Polynomial regression is linear regression on the features 1, x, x² and x³."),
        _curve(lambda x: 2 - 3 * x + 0.5 * x**2 + 0.8 * x**3, 1.5, x=(-3, 3)),
    ),
    "plane": Example(
        say("Two variables: a plane"),
        "y = a0 + a1 x1 + a2 x2",
        say("A second variable adds a column to X, and the normal equation stays the same."),
        _curve(lambda u, v: 4 + 2 * u - 1.5 * v, 1.5, 50, x1=(0, 10), x2=(0, 10)),
    ),
    "hyperplane": Example(
        say("Three variables: a hyperplane"),
        "y = a x1 + b x2 + c x3 + d",
        say("The fit can no longer be drawn whole: look at one variable with the others held."),
        _curve(lambda u, v, w: 3 * u - 2 * v + w + 5, 2, 60, x1=(0, 10), x2=(0, 10), x3=(0, 10)),
        seed=2,
    ),
    "surface": Example(
        say("A polynomial in two variables"),
        "y = a0 + a1 x1 + a2 x1^2 + a3 x2 + a4 x2^2",
        say("The surface is a saddle, but the cost is still a bowl with one lowest point."),
        _curve(lambda u, v: 3 + u + u**2 + 2 * v - 0.8 * v**2, 1, 60, x1=(-3, 3), x2=(-3, 3)),
    ),
    "transformed": Example(
        say("A logarithm and a root"),
        "y = a0 + a1 log(x1) + a2 sqrt(x2)",
        say("Any function of the variables may be a feature, as long as no parameter is inside."),
        _curve(lambda u, v: 1 + 3 * np.log(u) + 2 * np.sqrt(v), 0.6, 60, x1=(0.5, 20), x2=(0, 25)),
    ),
    "interaction": Example(
        say("An interaction"),
        "y = a0 + a1 x1 + a2 x2 + a3 x1 x2",
        say("The slope along x₁ changes with x₂: variables may multiply, parameters may not."),
        _curve(lambda u, v: 2 + u - 2 * v + 1.5 * u * v, 1.2, 60, x1=(0, 5), x2=(-2, 3)),
    ),
    "threshold": Example(
        say("A threshold"),
        "y = a x + b + c (x > 5)",
        say("The jump is a column of zeros and ones: linear, because its place is known."),
        _curve(lambda x: 0.8 * x + 2 + 6 * (x > 5), 0.7, x=(0, 10)),
    ),
    "overfitting": Example(
        say("Overfitting"),
        "y = " + " + ".join(["a0", "a1 x", *(f"a{k} x^{k}" for k in range(2, 10))]),
        say("Ten parameters chase the noise of 14 points on a parabola: see held-out error."),
        _curve(lambda x: 1 + x + 2 * x**2, 0.4, 14, x=(-1, 1)),
    ),
    "dependent": Example(
        say("Dependent columns"),
        "y = a0 + a1 x1 + a2 x2",
        say("x₂ is the temperature x₁ again, in °F: XᵀX has no inverse and many Θ fit alike."),
        _two_thermometers,
    ),
    "scaling": Example(
        say("Bad scaling"),
        "y = a0 + a1 x1 + a2 x2",
        say("Land x₁ runs to thousands and rooms x₂ to seven: unscaled descent barely moves."),
        _plots_and_rooms,
    ),
    "power": Example(
        say("Not linear: a power law"),
        "y = a x1^b",
        say("The parameter b is an exponent, so no matrix X can be built from the data alone."),
        _curve(lambda x: 2 * x**1.5, 1.2, x1=(1, 10)),
    ),
    "sine": Example(
        say("Not linear: a frequency"),
        "y = a0 + sin(a1 x1)",
        say("The cost has many valleys, and descent ends in the one nearest its start."),
        _curve(lambda x: 1 + np.sin(2 * x), 0.15, 50, x1=(0, 8)),
    ),
    "tied": Example(
        say("Not linear: one parameter twice"),
        "y = a1^2 x1 + a1",
        say("The graph is a line, but its slope is tied to its intercept: the cost is quartic."),
        _curve(lambda x: 4 * x + 2, 1.2, 30, x1=(0, 5)),
    ),
    "squared": Example(
        say("Not linear: a squared parameter"),
        "y = a1^2 x1",
        say("Setting b₁ = a₁² makes it linear, provided that b₁ comes out positive."),
        _curve(lambda x: 2.25 * x, 0.8, 30, x1=(0, 5)),
    ),
}
