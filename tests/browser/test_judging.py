"""The Fit and Compare tabs, as a visitor uses them."""

from pathlib import Path

from tests.browser.driver import PHONE

LINE = Path(__file__).parents[1] / "cases" / "files" / "clean.csv"

SWEEP = "How flexible should a curve be? Try each polynomial degree"


def download(app, name):
    with app.page.expect_download() as started:
        app.page.get_by_role("button", name=name).locator("visible=true").first.click()
    return Path(started.value.path()).read_bytes()


def enter(app, label, text, key="Enter"):
    box = app.page.get_by_label(label, exact=True)
    box.fill(text)
    box.press(key)
    return app.settle()


def test_a_fit_is_read_in_full_used_and_taken_away(app):
    app.open(tab="fit").upload(LINE).type_formula("y = a x + b")
    assert app.text.count("2170.9292") == 2  # by each solver
    assert "condition number" in app.text
    assert "2170.929206963" in app.click("Full precision").text
    assert download(app, "PNG").startswith(b"\x89PNG")
    assert b"<svg" in download(app, "SVG")
    app.click("Predict").page.get_by_role("spinbutton").fill("5000")
    app.page.keyboard.press("Enter")
    assert "outside the data's range" in app.settle().text
    assert len(download(app, "Predictions and residuals").splitlines()) == 9


def test_dependent_columns_show_no_arbitrary_number(app):
    app.open(tab="fit").page.get_by_role("button", name="Examples").click()
    app.click("Dependent columns")
    assert app.text.count("undetermined") == 9
    assert "The data do fix" in app.text


def test_a_rejected_formula_is_compared_only_on_request(app):
    assert "it overfits" in app.open(tab="compare").text
    box = "Your own formulas to compare with the model, one on each line"
    enter(app, box, "y = a x^b\ny = a x +\nlog(y) = a log(x) + b", "Control+Enter")
    ranked = app.page.locator("tbody tr").locator("visible=true")
    assert (ranked.count(), app.text.count("is left out")) == (2, 2)
    app.click("Fit the nonlinear formulas too")
    assert (ranked.count(), app.text.count("is left out")) == (3, 1)
    app.click(SWEEP)
    assert app.page.get_by_alt_text("The polynomial of degree 1").is_visible()
    app.page.get_by_role("slider").press("End")
    assert app.settle().page.get_by_alt_text("The polynomial of degree 12").is_visible()


def test_stale_link_settings_fall_back_and_nothing_overflows_a_phone(visit):
    app = visit(viewport=PHONE, color_scheme="dark")
    formula = "y = a x1 + b x2 + c abs(x3) + d"
    app.open(tab="fit", formula=formula, fit_effect="gone", cmp_variable="gone", fit_full=True)
    main = app.page.locator('[data-testid="stMain"]')
    assert app.page.get_by_alt_text("The effect of x1").is_visible()
    assert main.evaluate("main => main.scrollWidth") <= PHONE["width"]
    assert "Held-out error" in app.tab("Compare").click(SWEEP).text
    assert main.evaluate("main => main.scrollWidth") <= PHONE["width"]
