from derive import parse
from derive.fitting.teaching.exercises import descent_step, quiz
from tests.browser.driver import PHONE


def exercise(app):
    return app.page.locator(".st-key-derivation")


def answer(app, box, text):
    box.fill(text)
    box.press("Enter")
    return app.settle()


def test_a_derivative_is_marked_on_a_phone(visit):
    app = visit(viewport=PHONE).open(tab="practice")
    box = exercise(app).get_by_role("textbox")
    assert "The sign is wrong" in answer(app, box, "1/N*sum((y - a*x - b)*x)").text
    assert "Chain rule" in app.click("Give me a hint").click("Next hint").text
    assert "That is right" in answer(app, box, r"\frac1N\sum (a x_i + b - y_i) x_i").text
    assert app.page.get_by_test_id("stMain").evaluate("e => e.scrollWidth <= e.clientWidth")

    app.type_formula("a*x^2 + b")
    assert "That is right" not in app.text
    assert "Chain rule" not in app.text


def test_the_generated_exercises(app):
    app.open(tab="practice", pr_kind="linear", pr_seed=3)
    exercise(app).get_by_text("Linear" if quiz(3).is_linear else "Not linear", exact=True).click()
    assert "That is right" in app.settle().text
    assert "That is right" not in app.click("Another one").text

    boxes = exercise(app.click("A row of X")).get_by_role("textbox")
    assert "Right so far" in answer(app, boxes.last, "1").text

    slope = descent_step(parse("y = a x + b"), 4).blanks[0].value
    app.click("One step by hand")
    assert "The sign is wrong" in answer(app, boxes.first, str(-slope)).text
    assert "against the gradient" in app.click("Solution").text
