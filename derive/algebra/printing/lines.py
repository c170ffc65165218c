"""Breaking a long equation into lines."""

import re
from itertools import chain, pairwise

from derive.formula.latex import UNBROKEN
from derive.formula.lettering import width

_NESTING = re.compile(
    r"(?P<open>\\left(?![a-z])|\\begin\b|\{)|(?P<close>\\right\b|\\end\b|\})"
    r"|(?P<cut> (?=[-+=] |\\approx |\\leftarrow |\\allowbreak ))|\\."
)
_RELATIONS = ("= ", r"\approx ", r"\leftarrow ")
_BREAK = r"\allowbreak "


def broken(latex: str, limit: int) -> str:
    """One line if it fits; otherwise a line for each side, and more for a side that is long."""
    if width(latex) <= limit:
        return latex.replace(_BREAK, "")
    pieces = _pieces(latex)
    first = next((k for k, piece in enumerate(pieces) if piece.startswith(_RELATIONS)), 0)
    left = " ".join(pieces[:first])
    if width(left) > limit / 3:
        first, left = 0, ""
    lines = _filled(pieces[first:], limit - width(left))
    body = f"{left} {lines[0]}".strip()
    if len(lines) > 1:
        body = f"\\begin{{aligned}}\n{left} &" + " \\\\\n&".join(lines) + "\n\\end{aligned}"
    return body.replace(_BREAK, "")


def flowing(latex: str) -> str:
    """Let the reader's screen break the lines: before a sign, and by choice before a relation."""
    if width(latex) <= UNBROKEN:
        return f"{{{latex}}}"
    sides: list[list[str]] = [[]]
    for piece in _pieces(latex):
        sides += [[]] * piece.startswith(_RELATIONS)
        sides[-1].append(piece)
    short = ([" ".join(side)] if width(" ".join(side)) <= UNBROKEN else side for side in sides)
    # Each empty group keeps the space around the sign that follows it.
    return _BREAK.join(
        f"{{{{}}{piece}}}" if k else f"{{{piece}}}" for k, piece in enumerate(chain(*short))
    )


def _pieces(latex: str) -> list[str]:
    """Cut before each sign that is in no group."""
    depth, cuts = 0, [0]
    for match in _NESTING.finditer(latex):
        depth += (match.lastgroup == "open") - (match.lastgroup == "close")
        if match.lastgroup == "cut" and depth == 0:
            cuts.append(match.end())
    return [latex[start:end].strip() for start, end in pairwise([*cuts, len(latex)])]


def _filled(pieces: list[str], room: float) -> list[str]:
    lines, used = [pieces[0]], width(pieces[0])
    for before, piece in pairwise(pieces):
        size = width(piece)
        if piece.startswith(_RELATIONS):
            lines, used = [*lines, piece], size
        elif used + size > room:
            lines, used = [*lines, _continued(before, piece)], size + 2
        else:
            lines[-1], used = f"{lines[-1]} {piece}", used + size
    return lines


def _continued(before: str, piece: str) -> str:
    if before.endswith(r"\quad"):
        return piece
    return r"\quad " + (r"\times " if piece.startswith(_BREAK) else "") + piece
