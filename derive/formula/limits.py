"""Bounds on a formula. A SymPy call cannot be interrupted, so its input is bounded instead."""

MAX_LENGTH = 20_000  # characters
MAX_NESTING = 30  # brackets, powers and functions inside one another
MAX_SYMBOLS = 12_000  # numbers and names, once sums are written out
MAX_PARAMETERS = 500
MAX_EXPONENT = 1000
MAX_DIGITS = 100  # of one typed number
MAX_MAGNITUDE = 300  # numbers lie between 1e-300 and 1e300, as float64 needs
