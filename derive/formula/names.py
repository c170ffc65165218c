"""The spelling of names: Greek letters, indices, and when two spellings are one name."""

import re
import unicodedata

_LOWER = dict(
    zip(
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "  # noqa: SIM905
        "tau upsilon phi chi psi omega".split(),
        "αβγδεζηθικλμνξπρστυφχψω",
        strict=True,
    )
)
GREEK = _LOWER | {name.title(): letter.upper() for name, letter in _LOWER.items()}
GREEK_LETTERS = "".join(GREEK.values())
_GREEK_NAMES = {letter: name for name, letter in GREEK.items()}

LETTER = r"[^\W\d_]"
# Accents, and the vowel signs of Hebrew, Arabic, Indic and Thai, which `\w` leaves out.
MARK = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff]"
WORD = rf"{LETTER}(?:_\{{[^{{}}]*\}}|_+(?=[^\W_])|[^\W_]|{MARK})*"

_CATEGORY = re.compile(r"\[(.+?) = (.*)\]", re.DOTALL)


def spelled(word: str) -> str:
    """A typed word as a name: `θ_{0}` is `theta_0`."""
    bare = re.sub(r"[{}\s\\]", "", word.replace("}_{", ","))
    return re.sub(rf"(?<!{LETTER})[{GREEK_LETTERS}](?!{LETTER})", _greek_name, bare)


def _greek_name(letter: re.Match[str]) -> str:
    return _GREEK_NAMES[letter[0]]


def stem_and_index(name: str) -> tuple[str, str]:
    """`x_1` and `x1` are both `x` with the index `1`."""
    stem, _, index = name.partition("_")
    if index:
        return stem, index
    stem = name.rstrip("0123456789")
    return stem, name[len(stem) :]


def loose(name: str) -> str:
    """A name without what people vary: letter case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", spelled(unicodedata.normalize("NFKC", name)))
    return re.sub("[\\s_.`'’\u0300-\u036f-]", "", letters).casefold()


def without_unit(header: str) -> str:
    """Also without a chemist's brackets: `[S] (mM)` is `S`."""
    bare = re.sub(r"(?<=\S)(\s*[(\[].*[)\]]|\s+/\s+\S+)\s*$", "", header)
    return re.sub(r"^\[(\w+)\]$", r"\1", bare)


def is_letter(name: str) -> bool:
    """Whether a name is one letter, Latin or Greek, with or without an index."""
    stem = stem_and_index(name)[0]
    return len(stem) == 1 or stem in GREEK


def is_x(name: str) -> bool:
    return stem_and_index(name)[0] in ("x", "X")


def is_landmark(name: str) -> bool:
    """Whether the index marks one value of a quantity, as in x0 or y_max, and not a column."""
    return stem_and_index(name)[1] in ("0", "m", "max", "min", "eq", "inf")


def category_name(column: str, category: str) -> str:
    """The name of the 0/1 variable that tests a category, in Iverson's brackets."""
    return f"[{column} = {category}]"


def category_of(name: str) -> tuple[str, str | None]:
    """The column and the category in such a name. Any other name has no category."""
    match = _CATEGORY.fullmatch(name)
    return (match[1], match[2]) if match else (name, None)
