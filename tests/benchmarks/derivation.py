"""The derivation: from Enter to the painted page, and how its time grows with the parameters."""

from itertools import count
from pathlib import Path
from statistics import median

import derive
from tests.benchmarks.harness import Row, duration, race
from tests.browser.driver import App, browser, serve

ENTRIES = 9


def rows():
    yield _growth("linear", "a{k}*x{k}^{n}")
    yield _growth("nonlinear", "exp(-a{k}*x{k}/{n})")
    yield from _painting()


def _growth(kind, term):
    serial = count(2)

    def explain(size):
        """Each formula is new, so that no cache answers for it."""
        n = next(serial)
        derive.explain(" + ".join(term.format(k=k, n=n) for k in range(size))).to_markdown()

    large, small = race(lambda: explain(200), lambda: explain(50))
    return Row(
        f"Explain a {kind} model of 200 parameters",
        duration(large),
        f"50 parameters: {duration(small)}",
        f"{large / small:.1f}× as long",
        "at most 6×",
        large <= 6 * small,
    )


def _enter(app, text):
    app.formula_box.fill(text)
    app.settle()
    return app.timed(lambda: app.formula_box.press("Enter"))


def _painting():
    formulas = [
        f"a + b*x + c*x^{k + 2} + d*log(x + {k + 1}) + g*sqrt(x)" + " " * k
        for k in range(ENTRIES + 1)
    ]
    with (
        serve() as ours,
        serve(Path(__file__).with_name("bare_page.py")) as bare,
        browser() as chromium,
    ):
        pages = [App(chromium, ours).open(der_all=unfolded) for unfolded in (False, True)]
        pages.append(App(chromium, bare).open())
        # A space more or less is a new text, for which nothing has been derived yet.
        turns = [
            [_enter(page, " " * k + text) for k, page in enumerate(pages)] for text in formulas
        ]
        assert "Gradient descent" in pages[0].check().text
    *times, bare = (median(times) for times in zip(*turns[1:], strict=True))
    for view, ours in zip(("as it opens", "all sections unfolded"), times, strict=True):
        yield Row(
            f"Enter to painted derivation, five parameters, {view}",
            duration(ours),
            f"40 bare equations: {duration(bare)}",
            f"{ours / bare:.2f}× as long",
            "at most 1×",
            ours <= bare,
        )
