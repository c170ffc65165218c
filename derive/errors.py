"""The one family of exceptions that bad input raises."""

from derive.messages import LANGUAGES, Message, say


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the next move."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class NotLinearError(InputError):
    """A model that is not linear in its parameters was given to a method that needs one."""


class FormulaError(InputError):
    """A fault at a known place, `text[start:end]`, in typed mathematics."""

    def __init__(self, message: Message, text: str, start: int, end: int) -> None:
        super().__init__(message)
        self.text, self.start, self.end = text, start, end

    @property
    def pointer(self) -> str:
        """Two lines: the text around the fault, and carets under it."""
        left = max(0, self.start - 30)
        line = " ".join(self.text[left : self.start + 40].replace("\t", " ").splitlines())
        return f"{line}\n{' ' * (self.start - left)}{'^' * min(max(1, self.end - self.start), 40)}"

    def __str__(self) -> str:
        return f"{self.message}\n{self.pointer}"


def check_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise InputError(
            say(
                "There is no language “{lang}”: choose among {known}.",
                lang=lang,
                known=[*LANGUAGES],
            )
        )
    return lang
