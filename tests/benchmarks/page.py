"""Actions on the page, from the gesture to the last paint, against a bare page of 40 equations."""

from itertools import count
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import Row, duration
from tests.browser.driver import App, browser, serve

BARE_PAGE = Path(__file__).with_name("bare_page.py")
EXAMPLES = {"houses": 0, "cubic": 2, "plane": 3, "power": 12}
ACTIONS = [
    *("Results only", "With the numbers", "Every step", "Unfold all sections"),
    *("Fit", "Full precision", "Residuals", "Predict", "Descent", "Standardise the features"),
    *(
        "Momentum",
        "Compare",
        "Practice",
        "Linear or not?",
        "One step by hand",
        "Export",
        "Français",
    ),
]
_lengths = count(1)


def _enter(bare):
    bare.formula_box.fill("x" * next(_lengths))
    return bare.timed(lambda: bare.formula_box.press("Enter"))


def _tour(app, position):
    """Each action's seconds for a new visitor. What the example does not offer is passed over."""
    app.open().click("Examples")
    yield "Open an example", app.timed(app.page.get_by_role("menuitem").nth(position).click)
    for action in ACTIONS:
        control = app.page.get_by_text(action, exact=True).locator("visible=true").first
        if control.count():
            yield action, app.timed(control.click)
    app.close()


def timings():
    """Median seconds by example and action, and the bare page's."""
    with serve() as ours, serve(BARE_PAGE) as peer, browser() as chromium:
        bare, yardstick, times = App(chromium, peer).open(), [], {}
        list(_tour(App(chromium, ours), 1))  # the server loads its libraries
        for example, position in [*EXAMPLES.items()] * 3:
            for action, seconds in _tour(App(chromium, ours), position):
                times.setdefault((example, action), []).append(seconds)
            yardstick += [_enter(bare) for _ in range(2)]
    return {key: median(values) for key, values in times.items()}, median(yardstick)


def rows():
    times, bare = timings()
    (example, action), worst = max(times.items(), key=lambda item: item[1])
    within = sum(seconds <= 2 * bare for seconds in times.values())
    for work, ours in [
        (f"Page: the median of {len(times)} actions", median(times.values())),
        (f"Page: the slowest ({action}, {example}); {within} are within the target", worst),
    ]:
        result, peer = f"{ours / bare:.2f}× its time", f"40 equations {duration(bare)}"
        yield Row(work, duration(ours), peer, result, "≤ 2×", ours <= 2 * bare)
