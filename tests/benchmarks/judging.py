"""Intervals, the degree sweep and a plot of many rows, each against the usual way to get them."""

import io

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from numpy.polynomial import Polynomial

import derive
from derive.fitting.judging.splits import split
from derive.report.style import DPI, SIZE, to_bytes
from tests.benchmarks.harness import Row, duration, race


def table(n):
    x, noise = np.random.default_rng(0).normal(size=(2, n))
    return pd.DataFrame({"x": x, "y": 1 + x + x**2 + noise})


def intervals(data):
    def ours():
        fit = derive.fit("y = a + b x + c x^2", data)
        return derive.estimates(fit), derive.predict(fit, data)

    def peer():
        fit = smf.ols("y ~ x + I(x**2)", data).fit()
        found = fit.get_prediction(data)
        return fit.pvalues, fit.conf_int(), found.conf_int(), found.conf_int(obs=True)

    return ours, peer


def sweep(data):
    def peer():
        x, y, parts = data.x.to_numpy(), data.y.to_numpy(), split(len(data))
        for fold in parts.folds:
            seen = parts.training(fold)
            for degree in range(13):
                errors = Polynomial.fit(x[seen], y[seen], degree)(x) - y
                np.linalg.norm(errors[seen]), np.linalg.norm(errors[fold])

    return lambda: derive.sweep_degrees("y = a x", data), peer


def plot(data):
    def peer():
        figure = Figure(figsize=SIZE, dpi=DPI)
        figure.subplots().plot(data.x, data.y, ".")
        figure.savefig(io.BytesIO(), format="png")

    return lambda: to_bytes(derive.plot_fit(derive.fit("y = a + b x + c x^2", data))), peer


RACES = [
    ("Fit, tests and intervals on every row", "statsmodels", intervals, (100, 10**6)),
    ("Sweep of degrees 0 to 12", "`Polynomial.fit`", sweep, (100, 10**6)),
    ("Fit and plot with bands, as PNG", "matplotlib's bare dots", plot, (10**6,)),
]


def rows():
    for work, name, make, sizes in RACES:
        for n in sizes:
            ours, peer = race(*make(table(n)), repeats=3 if n > 1000 else 15)
            times = duration(ours), f"{name} {duration(peer)}"
            yield Row(f"{work}, {n:,} rows", *times, f"{peer / ours:.1f}×", "2×", peer >= 2 * ours)
