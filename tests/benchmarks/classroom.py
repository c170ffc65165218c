"""One server under load: a class of 30, one heavy visitor, and memory over 1,000 formulas."""

import random
import re
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.benchmarks.harness import Row, duration
from tests.browser.driver import App, browser, serve

CLASS = 30
FEATURES = ["x", "x^2", "log(x)", "sqrt(x)", "sin(x)", "1/x", "exp(-x)", "(x > 3)"]
HEAVY = " + ".join(f"a{k}*sin({k}*x)" for k in range(1, 400))


def _arrive(chromium, server, number):
    """A pupil whose table has a header, and a slope, that nobody else's has."""
    rows = "".join(f"\n{x},{(100 + number) * x + 7}" for x in range(1, 21))
    lang = ("en", "fr")[number % 2]
    link = {"data": "paste", "data_pasted": f"x,pupil{number:02}{rows}", "lang": lang, "tab": "fit"}
    return App(chromium, server).open(**link)


def _ask(app, number, term):
    """Press Enter, and have the page note when the new fitted formula appears."""
    app.formula_box.fill(f"pupil{number:02} = slope*x + b + {term}*sqrt(x)")
    app.page.evaluate(
        """term => { const start = performance.now();
            window.answer = new Promise(resolve => new MutationObserver((_, observer) => {
                const table = document.querySelector('[role=tabpanel] table');
                if (!table?.textContent.includes(term)) return;
                observer.disconnect();
                resolve((performance.now() - start) / 1000);
            }).observe(document.body, {childList: true, subtree: true, characterData: true})); }""",
        term,
    )
    app.formula_box.press("Enter")


def _answer(app, number):
    seconds = app.page.evaluate("window.answer")
    expect(app.page.locator("table").first).to_contain_text(str(100 + number))
    assert set(re.findall(r"pupil(\d\d)", app.check().text)) == {f"{number:02}"}
    assert ("Paramètre" in app.text) == bool(number % 2)
    return seconds


def _class(chromium, server):
    pupils = [_arrive(chromium, server, number) for number in range(CLASS)]
    for number, app in enumerate(pupils):
        _ask(app, number, f"first{chr(97 + number % 26)}")
    times = [_answer(app, number) for number, app in enumerate(pupils)]
    result = f"median {duration(median(times))}, worst {duration(max(times))}"
    work = f"{CLASS} browsers fit their own formula and data at once"
    yield Row(work, result, "", "no error, no leak", "no error, no leak", True)

    _ask(pupils[0], 0, "alone")
    alone = _answer(pupils[0], 0)
    pupils[1].page.goto(f"{server}/?{urlencode({'formula': HEAVY, 'tab': 'descent', 'v': 1})}")
    expect(pupils[1].formula_box).to_have_value(HEAVY)
    _ask(pupils[0], 0, "beside")
    beside = _answer(pupils[0], 0)
    work, peer = "A fit while another visitor runs 399 parameters", f"alone {duration(alone)}"
    yield Row(work, duration(beside), peer, f"{beside / alone:.1f}× its time", "≤ 3 s", beside <= 3)
    for app in pupils:
        app.close()


def _megabytes(server):
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) / 1000


def _memory(chromium, server):
    rng, app, sizes = random.Random(0), App(chromium, server).open(tab="fit"), []
    for number in range(1, 1001):
        first, second = rng.sample(FEATURES, 2)
        app.formula_box.fill(f"a{number}*{first} + b*{second} + c*cos(x/{number})")
        app.formula_box.press("Enter")
        expect(app.page.locator("table").first).to_contain_text(
            f"{{{number}}}" if number > 9 else str(number)
        )
        app.settle(20)
        sizes.append(_megabytes(server))
    early, late = median(sizes[400:500]), median(sizes[900:])
    work, growth = "Server memory over 1,000 formulas fitted and drawn", late / early - 1
    peer = f"after 500: {early:.0f} MB"
    yield Row(work, f"{late:.0f} MB", peer, f"{growth:+.1%}", "flat", growth < 0.05)


def rows():
    expect.set_options(timeout=60_000)
    for trial in (_class, _memory):
        with serve() as server, browser() as chromium:
            yield from trial(chromium, server)
