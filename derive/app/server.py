"""Start Streamlit on the page's script. The safe settings stand in the folder beside it."""

from pathlib import Path

from streamlit.web import cli

_INSTALLED = Path(__file__).with_name("site") / "streamlit_app.py"
_CHECKOUT = Path(__file__).parents[2] / "streamlit_app.py"


def serve(port: int | None = None, host: str | None = None, open_browser: bool = True) -> None:
    """Serve until interrupted. With `host`, listen there and accept that host name alone."""
    arguments = ["run", str(_INSTALLED if _INSTALLED.exists() else _CHECKOUT)]
    if port is not None:
        arguments.append(f"--server.port={port}")
    if host is not None:
        arguments += [f"--server.address={host}", f"--server.allowedHosts={host}"]
    if not open_browser:
        arguments.append("--server.headless=true")
    cli.main(arguments, prog_name="derive app")
