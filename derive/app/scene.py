"""What every tab works on: the model, the data, and the results already worked out for them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar, cast

import streamlit as st

from derive.algebra.cost import Convention
from derive.algebra.verdict.linearity import Linearity, check
from derive.app.voice import LANGUAGE
from derive.data.table import Table
from derive.fitting.fit import fit
from derive.fitting.result import Fit
from derive.fitting.teaching.sample import sample_table
from derive.formula.model import Model

T = TypeVar("T")


def remember(name: str, key: object, compute: Callable[[], T]) -> T:
    """Keep one result per name for this visitor alone, until its key changes."""
    slots = st.session_state.setdefault("remembered", {})
    if name not in slots or slots[name][0] != key:
        slots.pop(name, None)
        slots[name] = key, compute()
    return cast(T, slots[name][1])


@dataclass(frozen=True)
class Scene:
    model: Model
    data: Table | None  # None until the user picks some
    cost: Convention

    @property
    def table(self) -> Table:
        """The user's data, or else a sample drawn from the model when a tab first needs one."""
        if self.data is not None:
            return self.data
        return remember("sample", self.model, lambda: sample_table(self.model))

    @property
    def lang(self) -> str:
        return LANGUAGE.value

    @property
    def dark(self) -> bool:
        return st.context.theme.type == "dark"

    @property
    def verdict(self) -> Linearity:
        return check(self.model)

    def remember(self, name: str, compute: Callable[[], T], *inputs: Hashable) -> T:
        """Compute again only when this scene or one of `inputs` has changed."""
        return remember(name, (self, *inputs), compute)

    def exact_fit(self) -> Fit:
        """The normal equation's fit. Raises `InputError`, for a rejected model too."""
        return self.remember("exact fit", lambda: fit(self.model, self.table, cost=self.cost))
