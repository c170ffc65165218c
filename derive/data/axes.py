"""Which columns stand for x and y until the user says otherwise."""

import re
from collections.abc import Mapping

from derive.data.files.spelling import VALUE, spell
from derive.data.table import Table


def default_axes(table: Table, picked: Mapping[str, str]) -> dict[str, str]:
    """A valid pick, else a column so named, else the first and the last that hold numbers."""
    axes = {name: header for name, header in picked.items() if header in table.columns}
    for name in "xy":
        named = (h for h in table.headers if re.fullmatch(rf"(?i){name}(?: ?[(\[/].*)?", h))
        for header in sorted(named, key=lambda header: header != name):
            if header not in axes.values():
                axes.setdefault(name, header)
    usable = [header for header in table.headers if _holds_values(table, header)]
    numbers = [h for h in reversed(usable) if not table.time_scale(h) and h not in table.questions]
    for name, headers in (("y", numbers), ("x", usable)):
        if free := [header for header in headers if header not in axes.values()]:
            axes.setdefault(name, free[0])
    return axes


def _holds_values(table: Table, header: str) -> bool:
    """A mistyped cell must lead to its error, and not to a fit of the next column."""
    first = filter(None, table.columns[header][:5])
    return not table.is_text(header) or any(spell(cell).kind & VALUE for cell in first)
