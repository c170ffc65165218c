"""Type a regression model, read its derivation, and run that very derivation on data."""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that checking a formula imports no numerical library.
_HOMES = {
    "InputError": "errors",
    "NotLinearError": "errors",
    "Model": "formula.model",
    "parse": "formula.parser",
    "check": "algebra.linearity",
    "explain": "algebra.derivation",
    "check_derivative": "algebra.marking",
    "Table": "data.table",
    "read_table": "data.reader",
    "Fit": "fitting.fit",
    "fit": "fitting.fit",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(f"derive.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
