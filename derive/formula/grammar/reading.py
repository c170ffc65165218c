"""One formula's way from tokens to a tree, given what is known of its names."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from lark import Token

from derive.formula.columns import Headers
from derive.formula.grammar.cutting import Vocabulary
from derive.formula.grammar.faults import Fault, like
from derive.formula.grammar.shorthand import (
    check_no_transpose,
    with_dot_products,
    with_missing_terms,
    without_prose,
)
from derive.formula.grammar.sides import Left
from derive.formula.grammar.tokens import OPERAND_ENDS
from derive.formula.grammar.words import names_in, read_words
from derive.formula.model import Given
from derive.formula.names import is_landmark, is_x, loose, spelled, stem_and_index, without_unit
from derive.messages import Message, say

_NOISE = ("epsilon", "eps", "noise", "error", "bruit", "erreur")


def _unspaced(name: str) -> str:
    return re.sub("_(?=[0-9]+$)", "", name)


@dataclass
class Reading:
    given: Given
    left: Left
    notes: list[Message] = field(default_factory=list)

    @cached_property
    def headers(self) -> Headers:
        return Headers(self.given.columns or ())

    @cached_property
    def vocabulary(self) -> Vocabulary:
        columns = {without_unit(header).strip() for header in self.headers.all}
        variables = {*columns, *(self.given.variables or ()), *self.left.arguments}
        variables |= {name for name, _ in self.given.assign}
        names = frozenset({*variables, *self.given.listed})
        letters = frozenset({*variables, "x", "X", "y"})
        return Vocabulary(names, letters, self.notes, frozenset(self.headers.loosely))

    @cached_property
    def row_index(self) -> str:
        """The letter that counts rows: the left side's, as in `y_t`, or else i."""
        found = (re.fullmatch("(.+)_([jknt]|i,?[jt])", spelled(t)) for t in self.left.tokens)
        return next((match[2] for match in found if match and self._is_data(match[1])), "i")

    def rename(self, name: str) -> str:
        """One spelling for each name: no row index, and `a1` or `a_1` as it was first typed."""
        if name in self.vocabulary.names:
            return name
        name = self._without_row_index(name)
        return self._spellings.setdefault(_unspaced(name), name)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {_unspaced(name): name for name in self.given.listed}

    def _without_row_index(self, name: str) -> str:
        i = self.row_index
        match = re.fullmatch(rf"(.+?)_(?:{i},?([0-9]*)|([0-9]+)[,_]?{i})", name)
        if not match:
            return name
        index = match[2] or match[3]
        bare = f"{match[1]}_{index}" if index else match[1]
        return bare if self._is_data(bare) else name

    def _is_data(self, name: str) -> bool:
        usual = name in ("t", "Y") or self.vocabulary.is_variable(name)
        return usual or loose(name) in self.headers.loosely

    def left_tokens(self) -> list[Token]:
        """The left side, where a lone word is the target whatever it looks like."""
        tokens = [self._unhatted(token) for token in self.left.tokens]
        if len(tokens) == 1 and tokens[0].type == "WORD" and not self._is_log(tokens[0]):
            return [like(tokens[0], "NAME", spelled(tokens[0]))]
        return read_words(tokens, self.vocabulary)

    def _is_log(self, word: Token) -> bool:
        """`lny`, or `lnk` where k is a column."""
        match = re.fullmatch("(?:ln|log)(.+)", word)
        return bool(match and (match[1] == "y" or match[1] in self.vocabulary.names))

    def _unhatted(self, token: Token) -> Token:
        if token.type != "WORD" or self.vocabulary.knows(spelled(token)):
            return token
        return like(token, "WORD", re.sub("^([yY])(i|_?(hat|pred|fit))$", r"\1", token))

    def right_tokens(self, tokens: list[Token], target: str | None) -> list[Token]:
        vocabulary = self.vocabulary
        if target not in (None, "y", "Y", "z") and any("y" in token for token in tokens):
            vocabulary = vocabulary.including("z")
        if not any(self._holds_a_variable(token) for token in tokens):
            vocabulary = vocabulary.including("t")
        tokens = without_prose(read_words(self.with_row_indices(tokens), vocabulary))
        tokens = self._without_noise(with_missing_terms(tokens))
        tokens = with_dot_products(tokens, lambda x: self._features(x, target), self.notes)
        if "T" not in vocabulary.names:
            check_no_transpose(tokens)
        return tokens

    def _holds_a_variable(self, token: Token) -> bool:
        if token.type not in ("WORD", "QUOTED"):
            return False
        if is_landmark(spelled(token)) and spelled(token) not in self.vocabulary.names:
            return False
        glued = re.fullmatch(r"(.(_?[0-9]+|_\{.*\})?|sin|cos|ln|log)?[xX]([0-9_].*)?", token)
        return bool(glued) or self.vocabulary.is_variable(spelled(token))

    def with_row_indices(self, tokens: list[Token]) -> list[Token]:
        """`xi` is xᵢ, unless a plain x shows that it is the Greek letter."""
        if "x" in tokens or self.vocabulary.knows("xi"):
            return tokens
        indexed = re.compile(r"^(.[0-9]*)?([xX][0-9]*)i$")
        return [
            like(t, t.type, indexed.sub(r"\1\2_i", t)) if t.type == "WORD" else t for t in tokens
        ]

    def _without_noise(self, tokens: list[Token]) -> list[Token]:
        end = len(tokens) - 4 * (tokens[-4:] == ["^", "(", "i", ")"])
        if end < 3:
            return tokens
        *rest, sign, term = tokens[:end]
        added = rest[-1].type in OPERAND_ENDS and (sign.type, term.type) == ("SIGN", "NAME")
        if not added or not self._is_noise(term, rest):
            return tokens
        self.notes.append(say("{name} is the noise, not a parameter.", name=str(term)))
        return rest

    def _is_noise(self, term: Token, rest: list[Token]) -> bool:
        """ε, eᵢ or uᵢ. A plain e or u is noise only after numbered parameters, as in b1*x + e."""
        stem, index = stem_and_index(term)
        if term in rest or term in self.vocabulary.names or index not in ("", self.row_index):
            return False
        if term in ("e", "u"):
            others = [name for name in names_in(rest) if not self.vocabulary.is_variable(name)]
            numbered = bool(others) and all(name[-1].isdigit() for name in others)
            return numbered and (term == "e" or any(name[-1] == "0" for name in others))
        return stem in _NOISE or (stem in ("e", "u") and bool(index))

    def _features(self, x: Token, target: str | None) -> list[str]:
        """The columns that the vector x stands for: all but the target."""
        if self.given.variables and not any(is_x(v) and len(v) == 1 for v in self.given.variables):
            return list(self.given.variables)
        if self.given.columns is None:
            message = say("θᵀx runs over the columns of the data: load some, or write its terms.")
            raise Fault(message, x)
        pick = dict(self.given.assign).get("y") if target in (None, "y", "Y") else None
        column = pick or self.headers.match(target or "y", x)
        features = [header for header in self.headers.all if header != column]
        if column is None or not features:
            raise Fault(self.headers.no_target(), x)
        return features
