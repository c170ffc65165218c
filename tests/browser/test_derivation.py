from pathlib import Path

import pytest
import streamlit

import derive
from derive.algebra.printing.markdown import Style
from derive.algebra.steps import walk
from derive.app.steps import MARK
from derive.app.voice import inert
from derive.formula.latex import parameter_colours, to_latex
from derive.formula.model import symbol
from derive.messages import Markup
from tests.algebra.meaning import ACCEPTED, random_formula
from tests.browser.driver import PHONE

TAB = ".st-key-derivation"
# Streamlit's own copy of KaTeX, called directly: through Markdown, thousands take minutes.
KATEX = next(
    script.name
    for script in Path(streamlit.__file__).with_name("static").glob("static/js/*katex*.js")
    if b"KaTeX parse error" in script.read_bytes()
)
REFUSED = """async ([script, sources]) => {
    const katex = Object.values(await import(script)).find(value => value?.renderToString);
    return sources.flatMap(([source, displayMode]) => {
        try { katex.renderToString(source, {displayMode, strict: "ignore"}); return []; }
        catch (error) { return [error.message]; }
    });
}"""
SCROLLING = "equations => equations.filter(e => e.scrollWidth > e.clientWidth + 2).length"


def sources(app):
    return app.page.locator(f"{TAB} annotation").all_text_contents()


def typeset(text):
    """Every equation and every piece of a sentence, as the page sends them."""
    lesson = derive.explain(text)
    style = Style("fr", parameter_colours(lesson.model), MARK, inert, line=None)
    found = []
    inline = Markup(math=lambda math: found.append((style.latex(math), False)) or "")
    for step in walk(step for section in lesson.sections for step in section.steps):
        found += [(style.equation(equation), True) for equation in step.equations]
        step.message.render("fr", inline)
    return found


def test_katex_renders_every_block_and_every_name(app):
    long = " + ".join(f"coefficient{k}*sin(x)*exp(x)*`column {k}`" for k in range(200))
    formulas = [*ACCEPTED, *map(random_formula, range(12)), long]
    signs = [*range(0x600), *range(0x1E00, 0x2C00), 0x4EF7, 0xE000, 0x1D400, 0x1F600]
    names = [(to_latex(symbol(f"a {chr(sign)}")), False) for sign in signs]
    blocks = [*{block for text in formulas for block in typeset(text)}, *names]
    script = f"{app.url}/static/js/{KATEX}"
    app.page.goto(f"{app.url}/_stcore/health")
    assert app.page.evaluate(REFUSED, [script, [(r"\undefined", True)]])
    assert app.page.evaluate(REFUSED, [script, blocks]) == []


def test_an_awkward_name_stays_text(app):
    app.open(der_all=True).type_formula("a*x + `$b$ *50%* ![i](x) :smile: <i>`")
    assert any("![i](x) :smile:" in source for source in sources(app))
    assert not app.page.locator(f"{TAB} img, {TAB} em, {TAB} i").count()


def test_the_later_sections_unfold_and_the_depth_changes(app):
    app.open()
    assert "Chain rule" in app.text
    assert "Stack one such row" not in app.text
    assert "Stack one such row" in app.click("Unfold all sections").text
    assert "Chain rule" not in app.click("Results only").text
    assert any(r"\mathrm{cov}" in source for source in sources(app))


def test_sections_stay_as_the_reader_left_them_until_all_are_unfolded(app):
    app.open()
    for number in (3, 6):
        app.page.locator(f"{TAB} summary").nth(number - 1).click(position={"x": 20, "y": 20})
        app.settle()
    app.type_formula("a*x^2 + b*x + c")
    assert ("Chain rule" in app.text, "Stack one such row" in app.text) == (False, True)
    app.click("Unfold all sections")
    assert app.page.locator(f"{TAB} details:not([open])").count() == 0
    app.click("Unfold all sections").settle(700)
    assert ("Chain rule" in app.text, "Stack one such row" in app.text) == (True, False)


def test_any_equation_can_be_copied_as_plain_latex(app):
    app.open(der_all=True).click("LaTeX to copy")
    code = app.page.locator(f"{TAB} pre code").all_text_contents()
    assert len(code) == app.page.locator(f"{TAB} .katex-display").count()
    assert "y = a x + b" in code
    assert not any("color" in source for source in code)


def test_another_parameter_opens_on_request(app):
    app.open().type_formula("a + b*x + c*x^2 + d*x^3 + g*x^4")
    assert app.text.count("With respect to") == 1
    chooser = app.page.get_by_label("Show the steps for other parameters")
    chooser.scroll_into_view_if_needed()
    app.settle()  # a list that opens in the frame of a scroll is closed by it
    chooser.click()
    app.page.get_by_role("option", name="g", exact=True).click()
    assert app.settle().text.count("With respect to") == 2


def test_the_cost_follows_typed_values_and_the_convention(app):
    app.open(der_view="numbers", cost="sum")
    assert "Fill in the table" in app.text
    before = sources(app)[-2]
    assert r"\frac{1}{2 N}" not in before
    box = app.page.locator(f'{TAB} input[type="number"]').first
    box.fill("2000")
    box.press("Enter")
    assert sources(app.settle())[-2] != before


@pytest.mark.parametrize("text", ["a x + b", "a0 + a1 x + a2 x^2 + a3 x^3", "a*x^b"])
def test_no_equation_scrolls_on_a_phone(visit, text):
    app = visit(viewport=PHONE).open(der_all=True).type_formula(text)
    assert app.page.locator(f"{TAB} .katex-display").evaluate_all(SCROLLING) == 0
