"""The page without a browser: quick, but it runs no KaTeX and no script."""

from pathlib import Path
from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest

SCRIPT = Path(__file__).parents[2] / "streamlit_app.py"


def follow(query):
    page = AppTest.from_file(SCRIPT, default_timeout=120)
    page.query_params.update(
        parse_qsl(query, keep_blank_values=True) if isinstance(query, str) else query
    )
    return checked(page.run())


def visit(**settings):
    return follow({**{key: str(value) for key, value in settings.items()}, "v": "1"})


def checked(page):
    assert not page.exception, [fault.stack_trace for fault in page.exception]
    return page


def address(page):
    return {
        key: value if isinstance(value, str) else value[-1]
        for key, value in page.query_params.items()
    }


def words(area):
    kinds = area.markdown, area.latex, area.caption, area.error, area.warning, area.success
    return "\n".join(element.value for kind in kinds for element in kind)
