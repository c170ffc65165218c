"""The player on the page. It shows what it is given, and reports what the user picks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

KEY = "_player"


def _source(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


# A component takes one script, so the three share a scope.
_mount = st.components.v2.component(
    "descent_player",
    html=_source("player.html"),
    css=_source("player.css"),
    js=_source("marks.js", "readouts.js", "player.js"),
)


def show_player(film: str, **handlers: Callable[[Any], None]) -> None:
    """`film` is JSON. Each handler is called with the value of the event that bears its name."""

    def notify(event: str) -> None:
        if (value := st.session_state[KEY].get(event)) is not None:
            handlers[event](value)

    callbacks: dict[str, Any] = {f"on_{event}_change": partial(notify, event) for event in handlers}
    _mount(key=KEY, data=film, **callbacks)
