import pytest

from tests.browser import driver


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session: while Playwright runs, it holds the thread's event loop."""
    with driver.browser() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def server():
    with driver.serve() as server:
        yield server


@pytest.fixture
def visit(chromium, server):
    """Make visitors. Any KaTeX error, exception or outside request fails the test."""
    visitors = []

    def make(**context):
        visitors.append(driver.App(chromium, server, **context))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.check().close()


@pytest.fixture
def app(visit):
    return visit()
