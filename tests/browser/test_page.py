import re

import pytest

from derive.app.page import TABS
from tests import strd
from tests.browser.driver import PHONE


@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley"])
def test_an_upload_gives_the_certified_parameters(app, name):
    known = strd.load(name)
    app.open().upload(strd.path(f"{name}.csv")).type_formula(known.formula)
    assert "Each partial derivative" in app.text
    app.tab("Fit").click("Full precision")
    cells = app.page.locator("table").first.locator("td:nth-child(2)").all_inner_texts()
    for cell, value in zip(cells, known.params.values(), strict=True):
        assert strd.digits(float(cell.replace("−", "-")), value) >= 13
    assert "does not travel" in app.text
    tables = app.click("Confidence intervals and tests").page.locator("table")
    hidden = "all => all.map(table => table.offsetWidth > table.parentElement.clientWidth)"
    assert tables.evaluate_all(hidden) == [False] * 3


def test_a_reload_and_the_back_button_lose_nothing(app):
    app.open().type_formula("p*x^2 + q").tab("Fit").click("Français")
    main = app.page.locator('[data-testid="stMain"]')
    before = app.page.url, main.inner_text()
    app.page.reload()
    assert (app.settle().page.url, main.inner_text()) == before
    app.type_formula("k*x").page.go_back()
    assert app.settle().formula_box.input_value() == "p*x^2 + q"


def test_a_role_can_be_changed(app):
    assert "Not linear" in app.open(formula="a*x^n").text
    app.click("Change roles").page.get_by_role("button", name="n", exact=True).click()
    assert "Not linear" not in app.settle().text
    app.page.reload()
    assert "Not linear" not in app.settle().text


def test_two_visitors_each_get_their_browsers_language(visit):
    french, english = visit(locale="fr-CA").open(), visit(locale="en-GB").open()
    assert "Dérivation" in french.type_formula("a*x").text
    assert "Derivation" in english.type_formula("a*x").text


def test_the_gallery_sets_the_formula_and_the_data(app):
    app.open().click("Examples").page.get_by_role("menuitem").nth(3).click()
    assert "example=plane" in app.settle().page.url
    assert "x_2" in app.formula_box.input_value().replace("x2", "x_2")


def test_exports_download(app):
    app.open().click("Export")
    for label, start in [("LaTeX", "\\documentclass"), ("Markdown", "# "), ("Python", "import")]:
        with app.page.expect_download() as download:
            app.page.get_by_role("button", name=label, exact=True).first.click()
        assert download.value.path().read_text().startswith(start)


@pytest.mark.parametrize("tab", TABS)
def test_markup_in_headers_cells_and_file_names_stays_text(app, tmp_path, server, tab):
    x, y = f"![i]({server}/i.png) <b>x</b> :red[r]", r"=1+1 $$\href{/h}{y}$$ **y** www.localhost"
    rows = [f"{k},{2 * k + k % 3},<img src=i.png>" for k in range(1, 13)]
    path = tmp_path / "*a* [b](c) :smile:.csv"
    path.write_text("\n".join([f"{x},{y},note", *rows]))
    app.open(tab=tab).upload(path).type_formula(f"`{y}` = a*`{x}` + b")
    assert not app.page.locator('[data-testid="stAlertContentError"]').count()
    markup = 'a[href]:not([data-testid="stSkipToContent"]), b, img[src$="i.png"]'
    assert not app.page.locator('[data-testid="stApp"]').locator(markup).count()
    assert "<b>x</b>" in re.sub(r"[\u2060\u200b\n]", "", app.text)


@pytest.mark.parametrize("tab", TABS)
def test_no_tab_is_wider_than_a_phone(visit, tab):
    main = visit(viewport=PHONE).open(tab=tab, lang="fr").page.locator('[data-testid="stMain"]')
    assert main.evaluate("main => main.scrollWidth") <= PHONE["width"]
