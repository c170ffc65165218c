import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from derive.data.examples import EXAMPLES
from derive.fitting.descent.runs import survey
from derive.fitting.descent.starts import typed_start
from derive.fitting.descent.surface import frame
from solvers import GradientDescent
from tests.browser.driver import PHONE

HOUSES = EXAMPLES["houses"]
PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", "()\u202f")


def history(rate=0.2, start=(0, 0), cost="half_mean", **options):
    terrain = survey(HOUSES.formula, HOUSES.table(), cost)
    return terrain.descend(GradientDescent(rate, **options), np.array(start, float)).history


def numbers(app, selector, comma=""):
    texts = app.page.locator(selector).all_text_contents()
    return [float(t.translate(PLAIN).replace(",", comma).replace("×10", "e")) for t in texts]


def step(app):
    return int(app.page.locator(".counter").inner_text().split()[1].replace(",", ""))


def shows(app, history, comma=""):
    """The update's numbers are those of the solver's history, at the step on the counter."""
    k = step(app)
    for selector, expected in {
        ".before": history.moving[k],
        ".direction": history.moving_gradients[k],
        ".user": history.thetas[k],
        ".totals .height": [history.costs[k]],
    }.items():
        assert numbers(app, selector, comma) == pytest.approx(expected, rel=1e-5)


def link(app):
    return {key: values[0] for key, values in parse_qs(urlsplit(app.page.url).query).items()}


def outlines(app):
    script = "paths => paths.map(path => path.getAttribute('d'))"
    moving = ".curve, .residuals, .position, .gradient, .parabola, .tangent"
    return app.page.locator(f".picture path:is({moving})").evaluate_all(script)


def press(app, name, gesture="click"):
    getattr(app.page.get_by_role("button", name=name, exact=True), gesture)()


@pytest.fixture
def still(visit):
    """A visitor who has asked for less motion, for whom nothing plays unasked."""
    return visit(reduced_motion="reduce")


def test_playing_scrubbing_and_stepping_follow_the_solver(still):
    app, expected = still.open(tab="descent"), history()
    assert step(app) == 0
    first, sent = outlines(app), []
    assert len(first) == 11
    cdp = app.page.context.new_cdp_session(app.page)
    cdp.send("Network.enable")
    cdp.on("Network.webSocketFrameSent", lambda event: sent.append(event))

    press(app, "Play")
    expect(app.page.locator(".counter")).not_to_contain_text(re.compile("step [01] "))
    press(app, "Pause")
    shows(app, expected)
    assert all(map(str.__ne__, first, outlines(app)))

    app.page.locator(".scrub").fill("5")
    press(app, "Next step")
    assert step(app) == 6
    shows(app, expected)
    before, rate, slope, after = (
        np.array(numbers(app, f".{name}")) for name in ("before", "alpha", "direction", "after")
    )
    assert before - rate * slope == pytest.approx(after, rel=1e-5)

    for key, reached in [("ArrowLeft", 5), ("End", expected.steps[-1]), ("Home", 0)]:
        app.page.keyboard.press(key)
        assert step(app) == reached
        shows(app, expected)
    assert not sent


def test_the_first_view_plays_by_itself_and_a_rerun_does_not_rewind_it(app):
    app.open(tab="descent")
    expect(app.page.locator(".counter")).not_to_contain_text("step 0 ")
    app.page.locator(".scrub").fill("4")
    press(app, "3-D")
    expect(app.page.locator(".map h4")).to_have_text("The cost's surface")
    assert step(app.settle()) == 4
    assert "agrees with the normal equation to 8 digits" in app.text


def test_a_click_on_the_map_sets_the_start(still):
    app = still.open(tab="descent", cost="sum")
    overlay = app.page.locator(".map .picture > svg")
    overlay.scroll_into_view_if_needed()
    size = overlay.bounding_box()
    spot = {"x": 0.8 * size["width"], "y": 0.25 * size["height"]}
    overlay.click(position=spot)
    terrain = survey(HOUSES.formula, HOUSES.table(), "sum")
    start = typed_start(terrain.model, link(app.settle())["gd_at"])
    assert (frame(terrain, True, (0, 1)).locate(start - terrain.lowest.theta) > 0).all()
    dot, size = app.page.locator(".map .position").bounding_box(), overlay.bounding_box()
    for axis, side in [("x", "width"), ("y", "height")]:
        assert dot[axis] + dot[side] / 2 - size[axis] == pytest.approx(spot[axis], abs=2)
    app.page.locator(".scrub").fill("3")
    shows(app, history(numbers(app, ".alpha")[0], start, "sum"))


def test_rates_scaling_and_kept_runs(still):
    app = still.open(tab="descent")
    assert app.page.locator(".forecast").inner_text() == f"Predicted: {history().steps[-1]} steps."
    app.click("Keep this run")
    press(app, "Diverging")
    assert "Choose α below 2." in app.settle().text
    assert app.page.locator(".cost .key").all_inner_texts() == ["plain, α = 2.04", "plain, α = 0.2"]
    assert app.page.locator(".map .position").count() == 2
    app.page.locator(".scrub").press("End")
    assert not re.search("NaN|Infinity|∞", app.page.locator(".player").inner_text())

    app.page.locator(".rate").fill("50")
    app.settle().page.locator(".scrub").fill("2")
    shows(app, history(0.5))
    app.click("Standardise the features")
    assert "The valley is too narrow" in app.text
    assert not app.page.locator(".user").count()


def test_bad_input_is_explained_and_the_player_stays(still):
    app = still.open(tab="descent", gd_start="typed", gd_at="zz = 1", gd_eps="-1", gd_x="gone")
    app.page.locator(".typed").fill("**fast**")
    app.page.keyboard.press("Enter")
    for cause in ("“**fast**” is not a number", "no parameter “zz”", "ε cannot be negative"):
        assert cause in app.settle().text
    shows(app, history())


def test_touch_and_decimal_commas_on_a_phone(visit):
    app = visit(viewport=PHONE, has_touch=True, color_scheme="dark", reduced_motion="reduce")
    app.open(tab="descent", lang="fr")
    app.page.locator(".typed").tap()
    app.page.locator(".typed").fill("0,35")
    app.page.keyboard.press("Enter")
    app.settle().page.locator(".map .picture > svg").tap(position={"x": 120, "y": 60})
    start = typed_start(survey(HOUSES.formula, HOUSES.table()).model, link(app.settle())["gd_at"])
    app.page.locator(".forward").tap()
    assert step(app) == 1
    shows(app, history(0.35, start), comma=".")
    app.page.locator(".rate").tap()
    assert float(link(app.settle())["gd_rate"].replace(",", ".")) == pytest.approx(1.25, abs=0.02)
    assert app.page.locator(".player").evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_user_picks_the_pair_and_downloads_a_figure(still):
    app = still.open(tab="descent", formula="y = a + b x1 + c x2", gd_x="c", gd_y="a")
    assert app.page.locator(".slice0 h4, .slice1 h4").all_inner_texts() == ["Along c", "Along a"]
    assert "other parameters at their best values" in app.page.locator(".map").inner_text()
    assert app.page.locator(".data h4").inner_text() == "Predicted against observed"
    app.click("Download a figure")
    for kind, signature in [("PNG", b"\x89PNG"), ("SVG", b"<svg")]:
        with app.page.expect_download() as download:
            app.page.get_by_test_id("stMain").get_by_role("button", name=kind).last.click()
        assert signature in download.value.path().read_bytes()[:400]


def test_a_rejected_model_descends_only_when_asked(still):
    app = still.open(tab="descent", formula=EXAMPLES["sine"].formula, example="sine")
    assert "The cost is not convex" in app.text
    assert app.page.locator(".witness img").is_visible()
    assert not app.page.locator(".position").count()
    app.click("Run descent from several starts")
    app.page.locator(".scrub").press("End")
    ends = {round(dot.bounding_box()["x"] / 15) for dot in app.page.locator(".map .position").all()}
    assert len(ends) >= 3
    assert "the start decides the answer" in app.text
    app.type_formula("y = a0 + cos(a1 x1)")
    assert not app.page.locator(".position").count()


def test_the_start_and_both_stop_rules(still):
    app = still.open(tab="descent").click("Start and stop rules").click("Typed")
    for label, text in [("Starting values", "a = 3000; b = -1e4"), ("with ε =", "1000")]:
        app.page.get_by_role("textbox", name=label).fill(text)
        app.page.keyboard.press("Enter")
        app.settle()
    expected = history(start=(3000, -1e4), tolerance=1000)
    assert f"It stopped at step {expected.steps[-1]}, where ‖∇J‖" in app.text
    app.page.get_by_role("spinbutton", name="Or after this many steps").fill("4")
    app.page.keyboard.press("Enter")
    assert "the limit of 4 steps" in app.settle().text
    app.page.locator(".scrub").press("End")
    shows(app, expected)
