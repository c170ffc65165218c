"""A rejected model is fitted when the button is pressed, and only then."""

FOUND = "This is the best minimum found."


def fit_anyway(app, formula="y = a*x^b"):
    return app.open().type_formula(formula).tab("Fit").click("Fit anyway")


def type_option(app, label, text):
    box = app.page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.press("Enter")
    return app.settle()


def test_nothing_is_fitted_unasked(app):
    app.open().type_formula("y = a*x^b").tab("Fit")
    assert "Fit anyway" in app.text and FOUND not in app.text
    app.click("Fit anyway")
    assert FOUND in app.text and "Fit of logarithms" in app.text
    assert FOUND in app.tab("Derivation").tab("Fit").text
    app.type_formula("y = a*x/(b + x)")
    assert "Fit anyway" in app.text and FOUND not in app.text


def test_bounds_are_kept_to_and_bad_ones_are_kept_for_mending(app):
    fit_anyway(app).click("Starts, bounds and fixed values")
    assert "swap them" in type_option(app, "Bounds", "b = 3:2").text
    assert app.page.get_by_role("textbox", name="Bounds", exact=True).input_value() == "b = 3:2"
    assert "rests on its bound" in type_option(app, "Bounds", "b = 2:3").text
    app.type_formula("y = a*exp(k*x)").click("Fit anyway")
    assert FOUND in app.text and "rests on its bound" not in app.text
