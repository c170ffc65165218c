"""The `derive` command: run one subcommand, and turn bad input into a sentence and an exit code."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from derive.commands.arguments import read_arguments
from derive.commands.output import Exit, tell
from derive.data.options import AmbiguousError
from derive.errors import FormulaError, InputError, NotLinearError


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would redirect Θ into cp1252
    options = read_arguments(sys.argv[1:] if arguments is None else arguments)
    if arguments is None and options.command != "app":
        _collect_rarely()
    try:
        # Only the subcommand asked for is imported, with only the libraries that it needs.
        code = import_module(f"derive.commands.{options.command}").run(options)
        sys.stdout.flush()
        return int(code)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.DONE
    except InputError as error:
        _complain(error, options.lang)
        return Exit.NOT_LINEAR if isinstance(error, NotLinearError) else Exit.BAD_INPUT


def _collect_rarely() -> None:
    """A short run spends a third of its time searching its libraries' objects for garbage."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _complain(error: InputError, lang: str) -> None:
    tell(error.message, lang)
    if isinstance(error, FormulaError):
        print(error.pointer, file=sys.stderr)
    if isinstance(error, AmbiguousError):
        name = error.option.replace("_", "-")
        for value, label in error.choices:
            switch = f"--{name}" if value else f"--no-{name}"
            flag = switch if isinstance(value, bool) else f'--{name} "{value}"'
            print(f"  {flag:<22} {label.render(lang)}", file=sys.stderr)
