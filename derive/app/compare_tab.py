"""The Compare tab."""

import streamlit as st

from derive.app.scene import Scene
from derive.app.settings import Setting

SETTINGS: tuple[Setting[object], ...] = ()


def show(scene: Scene) -> None:
    st.dataframe(scene.exact_fit().params)
