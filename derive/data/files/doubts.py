"""Rows in which one mark seems to stand both inside the numbers and between them."""

import re

from derive.data.files import aligned
from derive.data.options import AmbiguousError, Choice
from derive.messages import say

_NUMBER = r"[-+−]?\d+(?:,\d+)?"
_DECIMAL_LIST = re.compile(rf"(?=.*\d,\d) *{_NUMBER}(?:, +{_NUMBER})+ *")
_THOUSANDS = re.compile(r"(?<![\d.,:/])\d{1,3} (?=(\d{3})(?!\d))")


def check_commas(rows: list[str]) -> None:
    """`1,5, 2,5` is two numbers or four."""
    if rows and all(map(_DECIMAL_LIST.fullmatch, rows)):
        raise AmbiguousError(
            say(
                "In “{cells}”, a comma may be decimal or separate columns: say which.",
                cells=rows[0][:40],
            ),
            "separator",
            (
                Choice("space", say("Only a comma before a space separates columns")),
                Choice("comma", say("Every comma separates columns")),
            ),
        )


def check_spaces(rows: list[str], above: str, width: int) -> None:
    """`50 120 000` is one number, two or three. A group such as 000 is seldom a cell of its own."""
    groups = [_THOUSANDS.findall(row) for row in rows]
    if not rows or not all(groups):
        return
    names = re.sub(r"[(\[][^()\[\]]*[)\]]", "", above).split()
    joined = width == 1 and len(names) > 1
    zeros = any(group.startswith("0") for found in groups for group in found)
    if joined or (zeros and width == len(aligned.at_spaces(rows[0]))):
        raise AmbiguousError(
            say(
                "In “{cells}”, a space may separate thousands or columns: say which. If it does "
                "both, put semicolons between the columns.",
                cells=rows[0][:40],
            ),
            "separator",
            (
                Choice("space", say("Every space separates columns")),
                Choice("tab", say("Spaces separate thousands")),
            ),
        )
