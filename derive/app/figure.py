"""A matplotlib figure on the page: drawn once, and drawn again only for a download."""

from collections.abc import Hashable
from typing import Protocol

import streamlit as st
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from derive.app.scene import Scene
from derive.app.voice import plain, tr
from derive.messages import Message
from derive.report.style import to_bytes

WIDEST = 620
FORMATS = {"png": "image/png", "svg": "image/svg+xml"}


class Drawing(Protocol):
    """Draws a new figure. A download calls it outside the session: it must not use Streamlit."""

    def __call__(self, *, lang: str, dark: bool) -> Axes | Figure: ...


def show_figure(scene: Scene, name: str, draw: Drawing, *inputs: Hashable, alt: Message) -> None:
    """Show the picture, kept until the scene or `inputs` change. `name` also names the files."""
    lang, dark = scene.lang, scene.dark
    picture = scene.remember(
        f"figure {name}", lambda: to_bytes(draw(lang=lang, dark=dark)), lang, dark, *inputs
    )
    with st.container(width=WIDEST, gap=None):
        st.image(picture, width="stretch", output_format="PNG", alt=plain(alt))
        figure_downloads(scene, name, draw)


def figure_downloads(scene: Scene, name: str, draw: Drawing) -> None:
    lang, dark = scene.lang, scene.dark
    with st.container(horizontal=True, horizontal_alignment="right"):
        for kind, mime in FORMATS.items():
            st.download_button(
                kind.upper(),
                lambda kind=kind: to_bytes(draw(lang=lang, dark=dark), kind),  # type: ignore[misc]
                file_name=f"{name}.{kind}",
                mime=mime,
                key=f"_{name}_{kind}",
                help=tr("Download this figure"),
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
