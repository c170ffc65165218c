"""Sentences that take their language and their markup only when they are shown."""

import gettext
import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from pathlib import Path
from string import Formatter

LANGUAGES = {"en": "English", "fr": "Français"}
LOCALES = Path(__file__).with_name("locales")


def _plain_math(value: object) -> str:
    return str(value).replace("**", "^")


@dataclass(frozen=True)
class Markup:
    """How a medium writes text, so that it stays text, and how it writes mathematics."""

    text: Callable[[str], str] = str
    math: Callable[[object], str] = _plain_math


PLAIN = Markup()


@dataclass(frozen=True)
class Message:
    """An English template and the values for its `{fields}`.

    A value is text, a number, another message, a list or tuple of these (shown as "a, b and c"),
    or else mathematics. The template is plain text: it holds no Markdown and no LaTeX.
    """

    template: str
    values: tuple[tuple[str, object], ...] = ()
    plural: str | None = None

    def render(self, lang: str = "en", markup: Markup = PLAIN) -> str:
        values = dict(self.values)
        parts = []
        for literal, name, spec, _ in Formatter().parse(self._translated(lang, values)):
            parts.append(markup.text(literal))
            if name is not None:
                parts.append(_show(values[name], spec or "", lang, markup))
        return "".join(parts)

    def _translated(self, lang: str, values: Mapping[str, object]) -> str:
        if self.plural is None:
            return _catalogue(lang).gettext(self.template)
        return _catalogue(lang).ngettext(self.template, self.plural, int(str(values["n"])))

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return repr(self.render())


def say(template: str, /, **values: object) -> Message:
    """Make a sentence. The template must be a literal, so that Babel finds it.

    >>> say("Linear in {names}.", names=["a", "b"]).render()
    'Linear in a and b.'
    """
    frozen = ((name, tuple(v) if isinstance(v, list) else v) for name, v in values.items())
    return Message(template, tuple(frozen))


def say_count(singular: str, plural: str, /, n: int, **values: object) -> Message:
    """Make a sentence whose wording follows the count `n`."""
    return Message(singular, say(singular, n=n, **values).values, plural)


def format_number(value: float, lang: str = "en", spec: str = "") -> str:
    """Write a number as the language does: a count in full, anything else to six digits."""
    text = format(value, spec or ("," if isinstance(value, Integral) else ".6g"))
    return (
        text.replace(",", "\N{NARROW NO-BREAK SPACE}").replace(".", ",") if lang == "fr" else text
    )


def escape_markdown(text: str) -> str:
    """Keep text from being read as Markdown, HTML or mathematics."""
    return re.sub(r"[\\`*_\[\]<>$#|~&]", r"\\\g<0>", re.sub(r"[\r\n]+", " ", text))


def _show(value: object, spec: str, lang: str, markup: Markup) -> str:
    if isinstance(value, Message):
        return value.render(lang, markup)
    if isinstance(value, str):
        return markup.text(value)
    if isinstance(value, tuple):
        items = [_show(item, spec, lang, markup) for item in value]
        if len(items) < 2:
            return "".join(items)
        return say("{first} and {last}", first=", ".join(items[:-1]), last=items[-1]).render(lang)
    if isinstance(value, int | float):
        return markup.text(format_number(value, lang, spec))
    return markup.math(value)


@cache
def _catalogue(lang: str) -> gettext.NullTranslations:
    """Compile the language's catalogue on first use, so that no build step can be forgotten."""
    if lang == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile  # English never pays for this import

    compiled = io.BytesIO()
    with (LOCALES / f"{lang}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
