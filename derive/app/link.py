"""The page's address, which carries the lesson.

Format 1 is a query string with one `key=value` for every setting, defaults included, so that a
later change of default cannot alter a link. `v=1` comes last: a link without it was cut short.
"""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote_plus

from derive.app.settings import Setting
from derive.messages import Message, say

VERSION = "1"
LONGEST_VALUE = 16_000  # once percent-encoded; the server takes 64 kB of address and headers


def read(
    query: Mapping[str, str], settings: Iterable[Setting[Any]]
) -> tuple[dict[str, object], list[Message]]:
    """The settings that a link gives, and what is wrong with it."""
    given = [setting for setting in settings if setting.key in query]
    if given and query.get("v", VERSION) != VERSION:
        return {}, [
            say("This link is in a format that this version cannot read. Ask for a new link.")
        ]
    values, unreadable = {}, []
    for setting in given:
        try:
            values[setting.key] = setting.read(_within_limit(query[setting.key]))
        except ValueError:
            unreadable.append(setting.key)
    faults = []
    if given and "v" not in query:
        faults.append(say("This link was cut short. Check the model, or ask for the whole link."))
    if unreadable:
        faults.append(
            say(
                "This link has no usable value for {keys}, so the default is shown. "
                "Ask for a new link.",
                keys=unreadable,
            )
        )
    return values, faults


def write(values: Mapping[str, object]) -> tuple[dict[str, str], list[str]]:
    """A link's query, and the keys whose values are too long to travel."""
    texts = {key: str(value) for key, value in values.items()}
    too_long = [key for key, text in texts.items() if not _fits(text)]
    return {key: texts[key] for key in texts if key not in too_long} | {"v": VERSION}, too_long


def _fits(text: str) -> bool:
    return len(text) <= LONGEST_VALUE and len(quote_plus(text)) <= LONGEST_VALUE


def _within_limit(text: str) -> str:
    if not _fits(text):
        raise ValueError(len(text))
    return text
