"""What one cell is, judged by its shape: its text with every digit written as 9.

A million cells have only a few dozen shapes, so each shape can be read with care.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from derive.data.files import dates

# A cell's kind is a sum of these bits. An empty cell has none.
MISSING, TEXT, NUMBER, TIME = 1, 2, 4, 8
POINT, COMMA = 16, 32  # the decimal mark that a number shows
EITHER = 64  # that mark could as well be grouping thousands
UNIT = 128  # a number with a currency, a unit or a percent sign
WORD = 256  # a missing value that could be a category: NA is also North America
COMMENT = 512
SUMMARY = 1024  # the label of a statistic, such as Max. Two can be checked:
TOTAL, MEAN = 4096, 8192
GARBLED = 2048  # numbers run together, as when a line is split at the wrong mark, or <5
VALUE = NUMBER | TIME

BLANKS = " \t\r\n\x00\x1a\u00a0\u2007\u2009\u200b\u200e\u200f\u202a\u202c\u202f\u3000\ufeff"
SHAPE = bytes.maketrans(b"012345678", b"9" * 9)
SHAPE_OF_TEXT = str.maketrans("012345678０１２３４５６７８９．", "9" * 19 + ".")

_GAP = "[ \u00a0\u2007\u2009\u202f]"
_CURRENCY = (
    "(?:[A-Z]{1,2})?[$]|[€£¥₹₩₽₺₪฿¢円元￥]|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|BRL"
    "|[kK]r[.]?|zł|Kč|Fr[.]|Rs[.]?"
)
_BASE_UNIT = (
    "[nµμumcdhkMG]?(?:m|g|s|[lL]|A|V|W|Wh|J|N|Pa|Hz|Ω|[oO]hms?|mol|M|bar|eV|cal|rad|B)|[nµμupm]F|mT"
    "|°[CFK]?|[K℃%‰]|min|sec|h|hrs?|ha|ft|in|mi|lbs?|oz|ppm|rpm|mph|psi|atm|dB|deg|mmHg|lux"
    "|sq ?[fm]t?"
    "|(?i:second|minute|hour|day|week|month|year|meter|metre|gram|volt|euro|dollar|jour|an)s?"
)
UNITS = f"(?:[kM]?(?:{_CURRENCY})|(?:{_BASE_UNIT})[²³]?(?:[/·](?:{_BASE_UNIT})[²³]?)*)"
_SIGN = "[-+−–‐‑－]"
_GROUP = f"(?:[.,'’_]|{_GAP})"
_NUMBER = (
    f"""(?:'|=")?(?P<open>[(])?(?P<sign>{_SIGN})?{_GAP}?(?P<before>{_CURRENCY}|%)?{_GAP}*"""
    f"(?P<reopen>[(])?(?P<resign>{_SIGN})?(?P<digits>9+(?:{_GROUP}9+)*[.]?|[.,]9+)"
    f"(?:[eEdD](?P<power>{_SIGN}?9+)|e(?P<raised>[⁺⁻]?[⁰¹²³⁴-⁹]+))?(?P<minus>-|[.,]-)?"
    f"""{_GAP}*(?P<after>{UNITS})?(?P<close>[)])?['"]?"""
)
_PLAIN_SIGNS = str.maketrans("−–‐‑－⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "------+0123456789")
_INFINITY = f"(?i:{_SIGN}?(?:inf|infinity|∞))"
_ZERO = f"(?P<lead>{_CURRENCY}){_GAP}*-|-{_GAP}*(?P<trail>{_CURRENCY})"  # as accountants write it
_LABEL = "(?i:(?:(?:grand|sub|sous|overall|column)[- ]?)?(?:{})(?:[ :(=].*)?)"
_WORDS = {
    MISSING | WORD: "(?i:na|nd|nc|nr|none|nil|unknown|blank|empty|[-−–—*])",
    MISSING: (
        "(?i:[-+]?nan|nat|null|missing|no data|not available|undefined|manquant|inconnu|[\\\\]n"
        "|n[./] ?[adcrv][.]?|k[.] ?a[.]|<na>|[(](?:blank|null|empty|none)[)]|[.?…:]|[.?-]{2}"
        "|#(?:n/[ad]|na|nv|[a-zà-ü/9]+[!?])|#{2,}|[-=_:+*~─═┼ ]{3,})"
    ),
    TEXT | COMMENT: "(?s:(?:#|//).*)",
    TEXT | SUMMARY | TOTAL: _LABEL.format(
        "totals?|totaux|totale|totaal|sum|somme|summe|suma|gesamt(?:summe|ergebnis)?"
        "|insgesamt|zwischensumme|∑|(?-i:Σ)|合计|合計|总计|итого"
    )
    + "|(?i:.+ total)",
    TEXT | SUMMARY | TOTAL | MEAN: "(?i:all|overall|ensemble)",
    TEXT | SUMMARY | MEAN: _LABEL.format("mean|average|avg|moyenne|mittelwert|durchschnitt"),
    TEXT | SUMMARY: _LABEL.format(
        "median|médiane|min(?:imum)?|max(?:imum)?|count|std|st ?dev|sd|std[.]? dev[.]?"
        "|standard deviation|variance|écart[- ]type|σ"
    ),
    TEXT | GARBLED: "[-+.,;|<>≤≥~≈ \t]*9[-+9eE.,;|/ \t]*|< ?[A-Za-z]{2,3}",  # or <LOD
}

# Whatever this does not match is plain text. Both `re` and Arrow's engine can run it.
NOTABLE = re.sub(
    r"\?P<\w+>", "?:", "|".join([_NUMBER, _INFINITY, _ZERO, dates.PATTERN, *_WORDS.values()])
)


class Spelling(NamedTuple):
    kind: int
    plain: str = ""  # a number as `float` reads it, with # for each of the cell's digits
    unit: str = ""


def spell(cell: str) -> Spelling:
    return spell_shape(cell.translate(SHAPE_OF_TEXT))


def spell_shape(shape: str) -> Spelling:
    shape = shape.strip(BLANKS)
    return _spell(shape) if len(shape) <= 100 else Spelling(_word(shape[:100]) & ~VALUE)


@lru_cache(maxsize=4096)
def _spell(shape: str) -> Spelling:
    if not shape:
        return Spelling(0)
    if re.fullmatch(_INFINITY, shape):
        return Spelling(NUMBER, "-inf" if shape.translate(_PLAIN_SIGNS)[0] == "-" else "inf")
    if zero := re.fullmatch(_ZERO, shape):
        return Spelling(NUMBER | UNIT, "0", zero["lead"] or zero["trail"])
    if (match := re.fullmatch(_NUMBER, shape)) and (number := _number(match)):
        return number
    return Spelling(TIME if dates.read_shape(shape) else _word(shape))


def _word(shape: str) -> int:
    return next((kind for kind, words in _WORDS.items() if re.fullmatch(words, shape)), TEXT)


def _number(match: re.Match[str]) -> Spelling | None:
    part = {name: text or "" for name, text in match.groupdict().items()}
    bracket, unit = part["open"] + part["reopen"], part["before"] + part["after"]
    sign = part["sign"] + part["resign"] + ("-" if bracket or part["minus"] == "-" else "")
    power = part["power"].replace("9", "#") + part["raised"]
    label = re.fullmatch("9+[A-Z]", match[0])  # 3A is a class or a seat, and 3 A a current
    marks = _marks(part["digits"])
    if marks is None or label or len(sign) > 1 or len(bracket) != len(part["close"]):
        return None
    if unit == "%":
        if power:
            return None
        power = "-2"
    kind, digits = marks
    if power and unit != "%":  # nobody groups thousands before an exponent
        kind &= ~EITHER
    plain = f"{sign}{digits}{'e' if power else ''}{power}".translate(_PLAIN_SIGNS)
    return Spelling(NUMBER | kind | (UNIT if unit else 0), plain, unit)


def _marks(digits: str) -> tuple[int, str] | None:
    """Which decimal mark the digits show, and their plain form. None if no convention fits."""
    for kind, mark, other in ((POINT, ".", ","), (COMMA, ",", ".")):
        whole, found, fraction = digits.partition(mark)
        if re.fullmatch(r"9{1,3}[.,]999", digits):
            if found:
                return kind | EITHER, f"{'#' * len(whole)}.###"
        elif re.fullmatch(r"9*|9{1,3}(\D)(999\1)*999|99?(,99)+,999", whole) and re.fullmatch(
            f"9*|(999{_GAP})+9{{1,3}}", fraction
        ):
            plain = "#" * whole.count("9") + "." * len(found) + "#" * fraction.count("9")
            return (kind if found or other in whole else 0), plain
    return None
