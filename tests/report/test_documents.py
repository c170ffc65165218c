import shutil
import subprocess

import numpy as np
import pytest
from babel.messages.pofile import read_po

import derive
import solvers
from derive.algebra.printing.handout import latex_document
from derive.algebra.steps import Part, step
from derive.messages import LOCALES, say
from derive.report.documents import document

HEADERS = ["prix € élevé", r"50%_a&b#c$d\e{f}~^", "Δλ площадь", "面积 😀 ≠ ∑ ą́", r'\input{x}"<|>--']
SMALL = {"x": [1, 2, 4, 5], "y": [2, 3, 7, 8]}


@pytest.fixture
def compiled(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip(
            "Install pdflatex (Debian: texlive-latex-recommended, texlive-lang-french, lmodern)."
        )

    def compile_(source):
        (tmp_path / "lesson.tex").write_text(source, "utf-8")
        command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape"]
        done = subprocess.run([*command, "lesson.tex"], cwd=tmp_path, capture_output=True)
        log = (tmp_path / "lesson.log").read_text("latin-1")
        assert done.returncode == 0, log[-1500:]
        assert "Missing character" not in log
        return log

    return compile_


@pytest.mark.parametrize(("lang", "sheet"), [("en", True), ("fr", False)])
def test_awkward_headers_compile_and_stay_text(compiled, lang, sheet):
    rng = np.random.default_rng(0)
    data = {header: rng.normal(size=30) for header in HEADERS}
    terms = " + ".join(f"a{k}*`{header}`" for k, header in enumerate(HEADERS[1:]))
    fit = derive.fit(f"`{HEADERS[0]}` = c + {terms}", data)
    source = document(fit.model, fit=fit, format="tex", sheet=sheet, lang=lang)
    assert r"\input" not in source
    assert "Overfull" not in compiled(source)


@pytest.mark.parametrize(
    "text",
    ["a*abs(x - c) + where(x < 3, b^x, d)/(1 + a*x)", " + ".join(f"a{k}*x{k}" for k in range(200))],
    ids=["branches", "200 parameters"],
)
def test_a_derivation_is_a_whole_document(compiled, text):
    assert "Overfull" not in compiled(derive.explain(text).to_latex())


def test_every_sentence_of_the_product_compiles(compiled):
    with (LOCALES / "fr.po").open("rb") as source:
        sentences = "".join(f"{entry.id}{entry.string}" for entry in read_po(source))
    signs = " ".join(sorted({*sentences, *"Θα½ᵀ²ᵢ′−∇∂Σ±×→“”«»’…‖ŷ"}))
    parts = [Part((), opening=(step(say("{signs}", signs=signs)),))]
    source = latex_document(say("Signs"), parts, derive.parse("a x"), "fr")
    compiled(source.replace(r"\pdfliteral", r"\NoStandInShouldBeNeeded"))


def test_a_sheet_keeps_its_answers_apart():
    fit = derive.fit("a x + b", SMALL)
    questions, answers = document("a x + b", fit=fit, sheet=True).split("## Answers")
    assert "y = a x + b" in questions
    assert "4 & 7" in questions
    assert r"\frac{\partial" not in questions
    assert r"\frac{\partial J}{\partial a}" in answers
    assert "6. Write the gradient as a product" in questions
    assert "### 6. Where $X^T$ comes from" in answers


def test_a_handout_holds_the_numbers_and_the_result():
    fit = derive.fit("a*x^b", SMALL, solver=solvers.LevenbergMarquardt())
    assert "With the numbers" in document(fit.model, fit=fit)
    assert "The fitted model is" in document(fit.model, fit=fit)
    assert document("a*x^b") == derive.explain("a*x^b").to_markdown()


def test_an_unknown_format_is_bad_input():
    with pytest.raises(derive.InputError, match="md and tex"):
        document("a x", format="pdf")
