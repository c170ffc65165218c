"""The Descent tab: watch gradient descent on the user's own model and data."""

from typing import Any

import streamlit as st

from derive.app.scene import Scene
from derive.app.settings import Setting
from derive.fitting.fit import fit
from solvers import GradientDescent

SETTINGS: tuple[Setting[Any], ...] = ()


def show(scene: Scene) -> None:
    if scene.verdict.is_linear:
        descent = fit(scene.model, scene.table, solver=GradientDescent(), cost=scene.cost)
        st.dataframe([scene.exact_fit().params, descent.params])
