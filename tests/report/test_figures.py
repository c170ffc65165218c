import csv
import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import derive
from derive.fitting.judging.intervals import predict
from derive.fitting.judging.sweep import sweep_degrees
from derive.fitting.judging.validation import compare
from derive.report.compare_figures import plot_comparison, plot_degree, plot_sweep
from derive.report.figures import picture_for, plot_effect, plot_fit
from derive.report.marks import with_breaks
from derive.report.residual_figures import plot_cost, plot_quantiles, plot_residuals
from derive.report.spreadsheet import to_csv
from derive.report.style import RESIDUAL_GREEN, to_bytes
from solvers import GradientDescent, LevenbergMarquardt


def table(n=30):
    rng = np.random.default_rng(0)
    x, u, v = rng.uniform(1, 2, (3, n))
    site, day = rng.choice(["n", "_s", "$w^$"], n), pd.date_range("2024-01-01", periods=n, freq="h")
    y = 2 * x + u - v + (site == "n") + rng.normal(0, 0.1, n)
    return pd.DataFrame({"x": x, "u": u, "v": v, "twice": 2 * x, "site": site, "day": day, "y": y})


def green_strokes(ax):
    (line,) = (line for line in ax.lines if line.get_color() == RESIDUAL_GREEN)
    return line.get_xydata().reshape(-1, 3, 2)[:, :2]


@pytest.mark.parametrize(
    ("formula", "kind"),
    [
        ("y = m", "constant"),
        ("log(y) = a x^b + c", "curve"),
        ("y = a*day + b", "curve"),
        ('y = a + b*(site == "n")', "curve"),
        ('y = a x + b + c*(site == "n") + d*(site == "_s")', "groups"),
        ("y = a x + b u + c", "surface"),
        ("y = a x + b*twice", "predicted"),
        ("y = a x + b u + c v", "predicted"),
    ],
)
def test_each_kind_of_model_gets_its_picture(formula, kind):
    fit = derive.fit(formula, table(), solver=LevenbergMarquardt())
    assert picture_for(fit) == kind
    assert plot_fit(fit)._repr_png_()[0].startswith(b"\x89PNG")


def test_residuals_join_each_point_to_the_curve():
    data = table()
    fit = derive.fit("y = a x + b", data)
    strokes = green_strokes(plot_fit(fit))
    assert_allclose(strokes[:, 0], np.c_[data.x, fit.predict(data)])
    assert_allclose(strokes[:, 1], data[["x", "y"]])


def test_an_effect_holds_the_others_at_their_median():
    data = table(31)
    fit = derive.fit("y = a x u + b v + c", data)
    strokes = green_strokes(plot_effect(fit, "u"))
    assert_allclose(
        strokes[:, 0, 1], fit.predict(data.assign(x=data.x.median(), v=data.v.median()))
    )
    assert_allclose(strokes[:, 1, 1] - strokes[:, 0, 1], fit.residuals)


def test_every_plot_draws_on_the_axes_it_is_given():
    data = table()
    fit = derive.fit("y = a x + b u", data, solver=GradientDescent())
    sweep, comparison = sweep_degrees("y = a x", data), compare(["y = a x", "y = a u"], data)
    plots = [(plot, fit) for plot in (plot_fit, plot_residuals, plot_quantiles, plot_cost)]
    plots += [(plot_effect, fit, "x"), (plot_comparison, comparison)]
    for plot, *arguments in [*plots, (plot_sweep, sweep), (plot_degree, sweep, 3)]:
        ax = Figure().subplots()
        assert plot(*arguments, ax=ax, lang="fr") is ax
        assert ax.lines and ax.get_xlabel()


def test_headers_stay_text_and_numbers_follow_the_language():
    header = r"$\broken{$ <b>"
    fit = derive.fit(f"y = a*`{header}` + b", {header: [0.1, 0.2, 0.4], "y": [1, 2, 3]})
    ax = plot_fit(fit, lang="fr", dark=True)
    assert ElementTree.fromstring(to_bytes(ax, "svg")).tag.endswith("svg")
    assert ax.get_xlabel() == header
    assert "0,2" in [tick.get_text() for tick in ax.get_xticklabels()]


def test_many_rows_become_a_density_in_which_a_lone_row_shows():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    y[77] = 40
    ax = plot_fit(derive.fit("y = a x + b", {"x": x, "y": y}))
    assert sum(len(line.get_xdata()) for line in ax.lines) < 2000
    assert ax.images[0].get_array()[-1, :, 3].max() > 0.3
    assert ax.get_ylim()[1] > 40


def test_a_curve_breaks_at_a_pole_only():
    x = np.linspace(-1, 1, 100)
    assert np.isnan(with_breaks(1 / x)).sum() == 1
    assert not np.isnan(with_breaks(np.sin(20 * x))).any()


def read_back(content, **options):
    return [*csv.reader(io.StringIO(content.decode("utf-8-sig")), **options)]


def test_the_csv_holds_every_digit_of_each_used_row():
    data = table()
    data.loc[4, "x"] = np.nan
    fit = derive.fit("log(y) = a x + b*day", data)
    saved = pd.read_csv(io.BytesIO(to_csv(fit)))
    expected = predict(fit, data.dropna())
    assert [*saved["row"][:5]] == [1, 2, 3, 4, 6]
    assert saved["day"][1] == "2024-01-01 01:00"
    assert [*saved["observed − predicted"]] == [*fit.residuals]
    assert_allclose(saved["predicted y"], np.exp(saved["predicted log(y)"]), rtol=1e-15)
    assert_allclose(saved["y: 95 % prediction, high"], expected.original.prediction[1], rtol=1e-14)


def test_the_csv_has_no_cell_that_a_spreadsheet_would_run():
    sites = ["=1+1", "@SUM(A1)", "+2", "a;=3", "-x", "n"]
    data = {"=site": sites, "-y": [-1.5, 2, 3, 4, 5, 6]}
    fit = derive.fit('`-y` = a + b*(`=site` == "n")', data)
    header, *rows = read_back(to_csv(fit))
    assert header[1:3] == ["'=site", "'-y"]
    assert not any(title.startswith(("=", "-")) for title in header)
    assert [row[1] for row in rows] == ["'=1+1", "'@SUM(A1)", "'+2", "a;'=3", "'-x", "n"]
    assert rows[0][2] == "-1.5"
    assert read_back(to_csv(fit, lang="fr"), delimiter=";")[1][2] == "-1,5"
