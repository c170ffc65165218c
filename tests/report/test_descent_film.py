import base64
import json

import numpy as np
import pytest

from derive.data.examples import EXAMPLES
from derive.errors import InputError
from derive.fitting.descent.rates import preset_rates
from derive.fitting.descent.runs import survey
from derive.fitting.descent.sizes import Measure
from derive.fitting.teaching.sample import sample_table
from derive.formula.parser import parse
from derive.report.descent import film as descent_film
from derive.report.descent.figures import plot_descent, plot_sizes
from derive.report.descent.panels import panels
from derive.report.descent.showing import showing_of
from derive.report.style import to_bytes
from solvers import GradientDescent

X = np.linspace(1, 9, 20)
WIDE = " + ".join(f"a{k} x{k}" for k in range(1, 200)) + " + b"
ALL = ["data", "map", "slice0", "slice1", "cost"]


def showing(formula="y = a x + b", data=None, rate="smooth", bowl=False, **options):
    terrain = survey(formula, sample_table(parse(formula)) if data is None else data)
    rate = preset_rates(terrain, options.get("scale", True)).get(rate, rate)
    start = np.full(len(terrain.model.parameters), 0.0 if terrain.linear else 1.0)
    return showing_of(terrain, terrain.descend(GradientDescent(rate, **options), start), bowl=bowl)


def unpacked(packed, dtype="<f8"):
    return np.frombuffer(base64.b64decode(packed["bytes"]), dtype).reshape(-1, packed["width"])


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"bowl": True}, ALL),
        ({"rate": "diverging", "scale": False}, ALL),
        ({"rate": 1e200}, ALL),
        ({"formula": "y = a x"}, ["data", "map", "cost"]),
        ({"formula": "y = a", "data": {"y": X}}, ["data", "map", "cost"]),
        ({"formula": "y = a x", "data": {"x": 0 * X, "y": X}}, ["data", "map", "cost"]),
        ({"data": {"x": X, "y": 0 * X}}, ALL),
        ({"data": {"x": X * 1e-150, "y": 1e100 * np.sin(X)}}, ALL),
        ({"formula": "y = a x + b x"}, ALL),
        ({"formula": WIDE}, ALL),
        ({"formula": "y = a log(x + b)", "max_steps": 20}, ["data", "map", "witness", "cost"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_every_kind_of_run_makes_a_film_that_json_can_carry(options, names):
    shown = showing(**options)
    screens = [descent_film.screen(panel) for panel in panels(shown)]
    assert [screen["name"] for screen in screens] == names
    json.dumps([screens, descent_film.update(shown)], allow_nan=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": False},
        {"rule": "momentum"},
        {"rule": "adam"},
        {"batch_size": 4},
        {"rate": None},
    ],
    ids=str,
)
def test_each_update_adds_up_to_the_next_step(options):
    shown = showing("y = a + b x + c x^2", max_steps=30, tolerance=0, **options)
    update, history = descent_film.update(shown), shown.runs[0].history
    rates = unpacked(update["totals"])[:-1, 0]
    for j, line in enumerate(update["sums"]):
        now, direction, following, own = unpacked(line["values"]).T
        assert now[:-1] - rates * direction[:-1] == pytest.approx(now[1:])
        assert following[:-1] == pytest.approx(history.moving[1:, j])
        assert own.tolist() == history.thetas[:, j].tolist()


def test_the_path_ends_on_the_pixel_of_the_minimum():
    screen = descent_film.screen(panels(showing())[1])
    path = next(mark for mark in screen["marks"] if mark["name"] == "path")
    left, top, width, height = screen["box"]
    end = [unpacked(coordinate, "<f4")[-1, 0] for coordinate in path["points"]]
    assert end == pytest.approx([left + width / 2, top + height / 2], abs=0.01)


def test_a_new_rate_keeps_every_backdrop_but_the_cost_plot():
    first = showing()
    other = first.terrain.descend(GradientDescent(0.01), first.runs[0].start)
    pairs = zip(panels(first), panels(showing_of(first.terrain, other)), strict=True)
    assert [one.name for one, two in pairs if one.inputs != two.inputs] == ["cost"]


def test_a_long_run_shows_its_first_500_steps_and_its_last():
    steps = showing(rate=1e-6, max_steps=20_000).steps
    assert steps[:501].tolist() == [*range(501)]
    assert steps[-1] == 20_000 and len(steps) <= 601


def test_the_update_avoids_the_letters_that_the_model_has_taken():
    rule = descent_film.update(showing("y = alpha x + J", scale=False))["sums"][0]["rule"]
    assert "".join(rule) == "α ← α − η·∂C/∂α"


@pytest.mark.parametrize("name", ALL)
def test_each_panel_is_a_figure_at_any_step(name):
    shown = showing(data=EXAMPLES["houses"].table(), bowl=True)
    early, late = (to_bytes(plot_descent(shown, name, step, lang="fr")) for step in (1, None))
    assert early.startswith(b"\x89PNG") and early != late


def test_a_still_map_shows_the_steps_taken_so_far():
    shown = showing()
    lines = [line.get_xydata() for line in plot_descent(shown, "map", step=4).lines]
    walked = next(line for line in lines if len(line) == 5)
    assert walked == pytest.approx(shown.runs[0].history.moving[:5])
    with pytest.raises(InputError, match="no panel"):
        plot_descent(shown, "other")


def test_an_extrapolation_is_marked_as_such():
    measures = [Measure("normal", 1000, 2.0, 8e6), Measure("descent", 1000, 0.1, 1e6)]
    lines = {line.get_label(): line for line in plot_sizes(measures).lines}
    assert lines["O(d³), extrapolated"].get_xydata().tolist() == [[1e3, 2], [1e6, 2e9]]
    assert lines["O(d³), extrapolated"].get_linestyle() == "--"
