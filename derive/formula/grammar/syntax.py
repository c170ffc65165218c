"""Tokens to a tree, by the grammar in grammar.lark."""

from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedToken

from derive.formula.grammar.faults import Fault, like
from derive.messages import Message, say

Node = Tree[Token] | Token


@cache
def _grammar() -> Lark:
    source = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(source, parser="lalr", lexer="basic", maybe_placeholders=True)


def syntax_tree(tokens: list[Token]) -> Node:
    parser = _grammar().parse_interactive("")
    previous = tokens[0]
    try:
        for token in tokens:
            parser.feed_token(token)
            previous = token
        tree: Node = parser.feed_token(like(previous, "$END", ""))
    except UnexpectedToken as error:
        raise _fault(previous, error.token) from None
    return tree


def _fault(previous: Token, token: Token) -> Fault:
    if previous.type == "FRAC":
        return Fault(say(r"A fraction needs two parts, as in \frac{{a}}{{x}}."), previous)
    if token.type == "COMMA":
        return Fault(say("This comma separates nothing: remove it, or write a point."), token)
    if previous.type == "FUNCTION":
        return Fault(no_argument(previous), previous)
    operators = ("SIGN", "TIMES", "OVER", "POWER", "COMPARE", "OPEN", "COMMA", "AND", "OR")
    if previous.type in operators and previous is not token and token.type != "SUB":
        message = say(
            "Something is missing after “{sign}”: add a number or a name.", sign=str(previous)
        )
        return Fault(message, previous)
    if token.type == "$END":
        return Fault(say("The formula stops too soon: finish it."), previous)
    message = say("“{sign}” is out of place: remove it, or add what it needs.", sign=str(token))
    return Fault(message, token)


def no_argument(function: Token) -> Message:
    return say(
        "{name} is a function: write {name}(x), or put it in backticks to use it as a name.",
        name=str(function),
    )


def kind(node: Node) -> str:
    return node.type if isinstance(node, Token) else str(node.data)


def first(node: Node) -> Token:
    while isinstance(node, Tree):
        node = node.children[0]
    return node


def last(node: Node) -> Token:
    while isinstance(node, Tree):
        node = next(child for child in reversed(node.children) if child is not None)
    return node


def parts(node: Node) -> list[Node]:
    return node.children if isinstance(node, Tree) else []


def lone(node: Node) -> Node:
    """The node without the brackets and one-factor terms around it."""
    while (kind(node), len(parts(node))) in (("term", 1), ("group", 3)):
        if kind(node) == "group" and first(node) not in "([{":
            break
        node = parts(node)[len(parts(node)) // 2]
    return node


def fault_at(message: Message, node: Node, end: Node | None = None) -> Fault:
    return Fault(message, first(node), last(node if end is None else end))
