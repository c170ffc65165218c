"""The command line's grammar and help, in the user's language."""

import argparse
import locale
import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from derive.data.options import CHOICES
from derive.messages import LANGUAGES, Message, say

Translate = Callable[[str], str]

# argparse's own sentences, named here so that the catalogue holds them.
_ARGPARSE = (
    say("usage: "),
    say("options"),
    say("positional arguments"),
    say("show this help message and exit"),
    say("%(prog)s: error: %(message)s\n"),
    say("argument %(argument_name)s: %(message)s"),
    say("the following arguments are required: %s"),
    say("unrecognized arguments: %s"),
    say("expected one argument"),
    say("invalid choice: %(value)r (choose from %(choices)s)"),
    say("invalid %(type)s value: %(value)r"),
)


def read_arguments(arguments: Sequence[str]) -> Namespace:
    # A leading space keeps a formula such as -a*x+b from being taken for an option.
    arguments = [f" {word}" if re.match(r"-[^-].", word) else word for word in arguments]
    lang = _language(arguments)

    def tr(template: str) -> str:
        return Message(template).render(lang)

    vars(argparse)["_"] = tr  # the name through which argparse calls gettext
    return _parser(tr).parse_args(arguments, Namespace(lang=lang))


def _language(arguments: Sequence[str]) -> str:
    """Read ahead of the rest, since the help is written in it."""
    ahead = ArgumentParser("derive", add_help=False, allow_abbrev=False)
    ahead.add_argument("--lang", choices=LANGUAGES)
    lang = ahead.parse_known_args(arguments)[0].lang or (locale.getlocale()[0] or "")[:2].lower()
    return lang if lang in LANGUAGES else "en"


def _parser(tr: Translate) -> ArgumentParser:
    shared = ArgumentParser(add_help=False)
    shared.add_argument(
        "--lang", choices=LANGUAGES, default=argparse.SUPPRESS, help=tr("language of the output")
    )
    about = tr("Type a regression model, read its derivation, and fit it to data.")
    parser = ArgumentParser("derive", description=about, parents=[shared])
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose, groups in (
        ("app", tr("open the page in a browser"), [_server]),
        ("check", tr("say whether a model is linear in its parameters"), [_model]),
        (
            "explain",
            tr("derive the cost, the gradient and the solvers"),
            [_model, _lesson, _explain],
        ),
        ("fit", tr("fit a model to a data file"), [_model, _lesson, _fit, _descent, _file]),
    ):
        command = commands.add_parser(name, help=purpose, description=purpose, parents=[shared])
        for add_group in groups:
            add_group(command, tr)
    return parser


def _server(command: ArgumentParser, tr: Translate) -> None:
    command.add_argument("--port", type=int, help=tr("port to listen on"))
    command.add_argument("--no-browser", action="store_true", help=tr("do not open a browser"))
    command.add_argument(
        "--serve",
        metavar=tr("HOST"),
        help=tr("serve a class on this computer's name or address, in place of 127.0.0.1"),
    )


def _model(command: ArgumentParser, tr: Translate) -> None:
    command.add_argument(
        "formula", metavar=tr("FORMULA"), help=tr("the model, in quotes, such as 'y = a x + b'")
    )
    for role, purpose in (
        ("variables", tr("names that the data gives, with commas between")),
        ("parameters", tr("names to fit, with commas between")),
    ):
        command.add_argument(f"--{role}", type=_names, metavar="A,B", help=purpose)


def _lesson(command: ArgumentParser, tr: Translate) -> None:
    command.add_argument(
        "--cost",
        default="half_mean",
        metavar=tr("NAME"),
        help=tr("cost convention: half_mean (the default), mean, half_sum or sum"),
    )
    command.add_argument(
        "--exercises",
        action="store_true",
        help=tr("write an exercise sheet with its answers apart"),
    )


def _explain(command: ArgumentParser, tr: Translate) -> None:
    command.add_argument(
        "-o", "--output", type=Path, metavar=tr("FILE"), help=tr("write a .md or .tex file")
    )
    command.add_argument("--brief", action="store_true", help=tr("give the results only"))


def _fit(command: ArgumentParser, tr: Translate) -> None:
    add = command.add_argument
    add("data", metavar=tr("DATA"), help=tr("a CSV file, a text file or a workbook"))
    add(
        "-o",
        "--output",
        type=Path,
        metavar=tr("FILE"),
        help=tr("write a .md, .tex, .py, .png or .svg file"),
    )
    add("--json", action="store_true", help=tr("print the result as JSON, in full precision"))
    add(
        "--solver",
        choices=["normal", "gd", "lm"],
        default="normal",
        help=tr("normal equation (the default), gradient descent or Levenberg-Marquardt"),
    )
    for name, form, purpose in (
        ("start", "A=1", tr("a parameter's starting value")),
        ("fix", "A=1", tr("hold a parameter at a value")),
        ("bound", "A=0:5", tr("keep a parameter within bounds; either end may be left out")),
    ):
        add(f"--{name}", action="append", default=[], metavar=form, help=purpose)


def _descent(command: ArgumentParser, tr: Translate) -> None:
    add = command.add_argument_group(tr("gradient descent")).add_argument
    add("--learning-rate", type=float, metavar="α", help=tr("by default, from the curvature"))
    add("--max-steps", type=int, metavar="N", help=tr("stop after this many steps"))
    add("--tolerance", type=float, metavar="ε", help=tr("stop when ‖∇J‖ < ε"))
    add("--rule", choices=["plain", "momentum", "adam"], help=tr("the update rule"))
    add("--scale", action=BooleanOptionalAction, help=tr("standardise the features (the default)"))


def _file(command: ArgumentParser, tr: Translate) -> None:
    add = command.add_argument_group(tr("reading the data")).add_argument
    for name in "xy":
        add(f"--{name}", metavar=tr("HEADER"), help=tr("the column that this name reads"))
    add("--sheet", metavar=tr("NAME"), help=tr("the workbook's sheet"))
    add("--missing", action="append", default=[], metavar="CODE", help=tr("a missing-value code"))
    for name, purpose in (
        ("separator", tr("what stands between the cells")),
        ("header", tr("where the names of the columns stand")),
        ("decimal", tr("the decimal mark")),
    ):
        add(f"--{name}", choices=[choice.value for choice in CHOICES[name]], help=purpose)
    add("--day-first", action=BooleanOptionalAction, help=tr("dates start with the day"))
    add("--totals", action=BooleanOptionalAction, help=tr("the last row is a total"))


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
