"""The player in Chromium: frames a second, and the wait for a new learning rate."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from tests.benchmarks.harness import Row, duration
from tests.browser.driver import App, browser, serve

TALL = {"width": 1280, "height": 1700}  # so that every panel is on screen, and painted

# Counts the frames in which the picture has changed, from the first step to the last.
FRAME_RATE = """player => new Promise(resolve => {
    const dot = player.querySelector('.cost .position'), started = performance.now();
    let frames = 0, last;
    const tick = () => {
        const now = player.querySelector('.curve').getAttribute('d') + dot.getAttribute('d');
        frames += now !== last;
        last = now;
        if (player.classList.contains('playing')) return requestAnimationFrame(tick);
        resolve(1000 * frames / (performance.now() - started));
    };
    player.querySelector('.play').click();
    requestAnimationFrame(tick);
})"""

# From Enter until the element has a new last picture, all are loaded, and a frame is drawn.
ARM = """area => {
    const images = () => [...area.querySelectorAll('img')];
    const last = () => images().at(-1)?.src;
    const old = last();
    const ready = () => last() && last() !== old && images().every(image => image.complete);
    window.waited = new Promise(resolve => addEventListener('keydown', () => {
        const started = performance.now();
        const poll = () => requestAnimationFrame(
            ready() ? () => resolve((performance.now() - started) / 1000) : poll);
        poll();
    }, {capture: true, once: true}));
}"""


def wait_for_rate(app, area, box, rate):
    app.page.locator(box).fill(str(rate))
    app.page.locator(area).evaluate(ARM)
    app.page.keyboard.press("Enter")
    seconds = app.page.evaluate("window.waited")
    app.settle()
    return seconds


def new_rate(ours, peer, work):
    # Rates far apart give runs of other lengths, so that the cost plot is drawn again each time.
    rates = [round((0.5, 0.03)[k % 2] + 0.01 * k, 2) for k in range(8)]
    turns = [
        (
            wait_for_rate(ours, ".panels", ".typed", rate),
            wait_for_rate(peer, '[data-testid="stMain"]', "input", rate),
        )
        for rate in rates
    ][1:]
    mine, theirs = (median(times) for times in zip(*turns, strict=True))
    return Row(
        f"New learning rate to a playable run, {work}",
        duration(mine),
        f"four-panel st.pyplot {duration(theirs)}",
        f"{theirs / mine:.1f}×",
        "1×",
        mine <= theirs,
    )


def frame_rate(app, work):
    app.page.locator(".typed").fill("0.005")
    app.page.keyboard.press("Enter")
    app.settle().page.locator(".speed").select_option("2")
    assert app.page.locator(".counter").inner_text() == "step 0 of 500"
    rate = app.page.locator(".player").evaluate(FRAME_RATE)
    return Row(
        f"Playing 500 steps, {work}", f"{rate:.0f} a second", "", "", "50 frames", rate >= 50
    )


def upload_a_million_rows(app):
    rng = np.random.default_rng(0)
    x = rng.uniform(30, 180, 10**6)
    columns = np.column_stack([x, 2100 * x + rng.normal(50_000, 30_000, len(x))])
    with TemporaryDirectory() as folder:
        path = Path(folder, "million.csv")
        np.savetxt(path, columns, "%.2f", ",", header="x,y", comments="")
        app.upload(path).page.get_by_text("all 1,000,000").wait_for()


def rows():
    peer_script = Path(__file__).with_name("four_panels.py")
    with serve() as server, serve(peer_script) as other, browser() as chromium:
        ours = App(chromium, server, viewport=TALL, reduced_motion="reduce")
        peer = App(chromium, other, viewport=TALL).open()
        ours.open(tab="descent", gd_steps=500)
        for work in ("the houses", "10⁶ rows"):
            if work == "10⁶ rows":
                upload_a_million_rows(ours)
            yield frame_rate(ours, work)
            yield new_rate(ours, peer, work)
