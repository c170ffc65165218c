"""Numbers written with the digits that their uncertainty supports, and never as a false 0."""

import math
import re
from decimal import Context, Decimal

from derive.messages import format_number

MOST_DIGITS = 13  # past these, the error of an exact fit is rounding noise
USUAL_DIGITS = 6
MISSING = "—"
SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def significant(value: float, digits: int) -> Decimal:
    """
    >>> significant(0.5, 3), significant(9.996, 3)
    (Decimal('0.500'), Decimal('10.0'))
    """
    return Decimal(f"{value:.{digits - 1}e}") if value else Decimal(0)


def round_to_error(value: float, error: float) -> Decimal:
    """Round at the second digit of the error, but keep one digit at least.

    >>> round_to_error(2170.929, 45.3), round_to_error(0.00312, 5.0)
    (Decimal('2171'), Decimal('0.003'))
    """
    if not (math.isfinite(error) and math.isfinite(value)):
        return _trimmed(significant(value, USUAL_DIGITS))
    place = significant(error, 2).adjusted() - 1
    digits = Decimal(value).adjusted() - place + 1
    if not error or digits > MOST_DIGITS:
        return _trimmed(significant(value, MOST_DIGITS))
    if digits < 1:
        return significant(value, 1)
    return Decimal(value).quantize(Decimal(f"1e{place}"), context=Context())


def write(number: Decimal, lang: str = "en") -> str:
    """Every digit of `number`, with a power of ten if it is very large or very small."""
    if not number.is_finite():
        return MISSING if number.is_nan() else "−∞" if number < 0 else "∞"
    size, digits = number.adjusted(), len(number.as_tuple().digits)
    in_full = not number or -5 < size < max(7, digits)
    spec = (",f" if size >= 4 else "f") if in_full else "e"  # a year takes no separator
    return powers_of_ten(format_number(number, lang, spec)).replace("-", "−")  # type: ignore[arg-type]


def write_digits(value: float, digits: int, lang: str = "en") -> str:
    return write(significant(value, digits), lang)


def write_in_full(value: float, lang: str = "en") -> str:
    """The shortest text that reads back as the same float, fit to be copied."""
    text = MISSING if math.isnan(value) else repr(float(value))
    return text.replace(".", format_number(0.5, lang)[1])


def plus_minus(value: float, error: float, lang: str = "en") -> str:
    """
    >>> plus_minus(2170.929, 45.3)
    '2171 ± 45'
    """
    text = write(round_to_error(value, error), lang)
    return f"{text} ± {write_digits(error, 2, lang)}" if math.isfinite(error) else text


def powers_of_ten(text: str) -> str:
    """
    >>> powers_of_ten("2.5e-07")
    '2.5×10⁻⁷'
    """
    return re.sub(
        r"e\+?([-−]?)0*(\d+)", lambda e: "×10" + (e[1] + e[2]).translate(SUPERSCRIPTS), text
    )


def _trimmed(number: Decimal) -> Decimal:
    return number.normalize(Context())
