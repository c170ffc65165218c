"""Bounds on a formula. A SymPy call cannot be interrupted, so its input is bounded instead."""

from derive.messages import Message, say

MAX_LENGTH = 20_000  # characters
MAX_NESTING = 30  # brackets, powers and functions inside one another
MAX_CONSTANT_NESTING = 12  # Each level can double the time that SymPy takes to find its value.
MAX_SYMBOLS = 12_000  # numbers and names, once sums are written out
MAX_PARAMETERS = 500
MAX_NAMES = 1100  # parameters and variables
MAX_EXPONENT = 1000
MAX_DIGITS = 100  # of one typed number
MAX_MAGNITUDE = 300  # numbers lie between 1e-300 and 1e300, as float64 needs


def too_deep() -> Message:
    return say("The formula is nested too deeply: keep it within {n} levels.", n=MAX_NESTING)


def too_large() -> Message:
    return say(
        "This number is too large or too small: keep numbers between 1e-{n} and 1e{n}.",
        n=MAX_MAGNITUDE,
    )


def too_many_parameters() -> Message:
    return say("The formula has too many parameters: keep it within {n}.", n=MAX_PARAMETERS)
