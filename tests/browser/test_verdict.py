def test_a_linear_model_shows_its_features(app):
    app.open(formula="y = a + b*(x - 2000)^2 + x").click("Parameters and features")
    assert "Polynomial regression is linear regression" in app.text
    assert "None: an offset" in app.text
    assert "dependent whatever the data" in app.type_formula("(a + b)*x").text


def test_a_rejected_model_is_explained_and_fitted_on_request(app):
    app.open(formula="a^2*x + b").click("The evidence")
    assert "raised to a power" in app.text
    assert "still holds" in app.text
    assert "Solution 2" not in app.text
    app.click("Fit the linear model")
    assert "Solution 2" in app.text
    assert "The fitted values meet" in app.text

    app.type_formula("a*x^b")
    assert "minimises a different cost" in app.text
    assert "Your model" not in app.text
    assert "Your model" in app.click("Fit the log form").text
