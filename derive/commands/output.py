"""What the subcommands give back: exit codes, remarks and files."""

import sys
from enum import IntEnum
from pathlib import Path

from derive.errors import InputError
from derive.messages import Message, say


class Exit(IntEnum):
    DONE = 0
    NOT_LINEAR = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def tell(message: Message, lang: str) -> None:
    """A remark goes to standard error, so that the result can be piped."""
    print(message.render(lang), file=sys.stderr)


def kind_of(path: Path, kinds: tuple[str, ...]) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in kinds:
        raise InputError(
            say(
                "The ending of “{name}” says what to write: choose among {endings}.",
                name=path.name,
                endings=[f".{kind}" for kind in kinds],
            )
        )
    return kind


def save(path: Path, content: str | bytes) -> None:
    try:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(
            say(
                "“{name}” cannot be written ({reason}): choose another place.",
                name=str(path),
                reason=error.strerror or "",
            )
        ) from error
