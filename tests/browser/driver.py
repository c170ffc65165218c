"""A local server, a Chromium and the page's main gestures, for tests and benchmarks."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
WIDE, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 844}

# Resolves with the time of the last change, once the script has ended and the page is still.
SETTLE = """quiet => new Promise(resolve => {
    let changed = performance.now();
    const observer = new MutationObserver(() => { changed = performance.now(); });
    observer.observe(document.body, {childList: true, subtree: true, characterData: true});
    const busy = () => !document.querySelector('[data-test-script-state="notRunning"]')
        || !document.querySelector('[data-testid="stElementContainer"]')
        || document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]');
    const started = changed;
    const poll = () => {
        const now = performance.now();
        if (busy() && now - started < 120000) changed = now;
        if (now - changed < quiet) return setTimeout(poll, 5);
        observer.disconnect();
        resolve(changed);
    };
    poll();
})"""


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    def __str__(self):
        return self.url


@contextmanager
def listening(command, cwd=ROOT):
    """Run a command that takes a port as its last argument, until the block ends."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen([*command, str(port)], cwd=cwd, stdout=subprocess.DEVNULL)
    try:
        while not _answers(port):
            assert process.poll() is None, "The server ended before it listened."
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def serve(script=ROOT / "streamlit_app.py"):
    """Serve a script with the checkout's settings: 127.0.0.1 only, and no usage statistics."""
    run = [sys.executable, "-m", "streamlit", "run", str(script), "--server.headless", "true"]
    return listening([*run, "--server.port"])


@contextmanager
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        pytest.skip("Install Chromium and put it on PATH to run the browser tests.")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
        yield chromium
        chromium.close()


class App:
    """One visitor. `context` takes Playwright's viewport, locale, color_scheme, has_touch."""

    def __init__(self, chromium, server, **context):
        self.url = str(server)
        self.page = chromium.new_context(**{"viewport": WIDE, **context}).new_page()
        self.page.set_default_timeout(60_000)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._note_outside_request)

    def _note_outside_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.faults.append(f"Asked for {request.url}")

    def open(self, **settings):
        return self.follow(urlencode({**settings, "v": 1}) if settings else "")

    def follow(self, query):
        self.page.goto(f"{self.url}/?{query}")
        return self.settle()

    def settle(self, quiet_ms=350):
        self.page.evaluate(SETTLE, quiet_ms)
        return self.check()

    def timed(self, action):
        """Seconds from an action to the page's last change."""
        self.page.evaluate(
            """() => { window.acted = undefined;
                for (const kind of ['keydown', 'pointerup'])
                    addEventListener(kind, () => { window.acted ??= performance.now(); },
                                     {capture: true, once: true}); }"""
        )
        action()
        return (self.page.evaluate(SETTLE, 400) - self.page.evaluate("window.acted")) / 1000

    def check(self):
        broken = self.page.locator('.katex-error, [data-testid="stException"]')
        assert not self.faults + broken.all_text_contents(), (
            self.faults + broken.all_text_contents()
        )
        return self

    @property
    def formula_box(self):
        return self.page.locator('[data-testid="stMain"] input[type="text"]').first

    def type_formula(self, text):
        self.formula_box.fill(text)
        self.formula_box.press("Enter")
        return self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()
        return self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def upload(self, path):
        chooser = self.page.locator('input[type="file"]')
        if not chooser.count():
            self.click("File")
        chooser.set_input_files(path)
        self.page.wait_for_timeout(500)
        return self.settle()

    @property
    def text(self):
        return self.page.locator('[data-testid="stApp"]').inner_text()

    def shot(self, path, tallest=6000):
        """Save a picture of the whole page, which scrolls inside the window."""
        size = self.page.viewport_size
        height = self.page.locator('[data-testid="stMain"]').evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({**size, "height": min(height, tallest)})
        self.settle().page.screenshot(path=path)
        self.page.set_viewport_size(size)
        return self

    def close(self):
        self.page.context.close()
