"""DOT text as pydot parses it, once it is rewritten to avoid what pydot gets wrong.

pydot loses edges (`a <-> b`), rejects good input (`a -> {b, c}`, single quotes) and takes twice as long for
each level of nesting. So every edge mark becomes `->`, every name or comma list becomes a numbered
placeholder, and every pair of braces becomes a graph of its own.
"""

import threading
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

from dagcheck.graph.formats.tokens import Token, Tokens
from dagcheck.graph.limits import check_nesting

DEFAULTS = ("graph", "node", "edge")
_EXAMPLE = 'A graph looks like digraph { a -> b; b -> c [dir=both]; a [observed="no"] }.'
_PYDOT = threading.Lock()  # its parser is not thread-safe


class Braces(NamedTuple):
    """What stands between a pair of braces."""

    name: str | None
    number: int


@dataclass
class Placeholder:
    members: list[Token | Braces]
    mark: str  # what was written before it: at the head of an edge, that edge's mark


class ParsedDot:
    def __init__(self, text: str) -> None:
        self._tokens = tokens = Tokens(text)
        self._lines: list[list[tuple[str, Token]]] = []  # of each block, with where each came from
        self.placeholders: dict[str, Placeholder] = {}
        while tokens.next.is_name:  # strict, digraph and the graph's name
            tokens.take()
        self._rewrite_block(None, depth=0)
        tokens.finish("Check that the braces match, and that the file holds one graph.")
        self.blocks = [self._parse(lines) for lines in self._lines]  # pydot's graphs, the outermost first

    def _parse(self, lines: list[tuple[str, Token]]) -> Any:
        with _PYDOT, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # pydot 4.0 uses names that pyparsing retires
            from pydot.dot_parser import ParseException, graphparser

            try:
                return graphparser.parse_string("\n".join(line for line, _ in lines), parse_all=True)[0]
            except ParseException as error:
                raise self._tokens.unexpected(lines[error.lineno - 1][1], "a statement", _EXAMPLE) from None

    def _rewrite_block(self, name: str | None, depth: int) -> Braces:
        check_nesting(depth)
        tokens, block = self._tokens, Braces(name, len(self._lines))
        opening = tokens.expect("{", _EXAMPLE)
        lines = [("digraph {", opening)]
        self._lines.append(lines)
        in_brackets = False
        while not tokens.accept("}"):
            token = tokens.next
            if token.kind == "end":
                raise tokens.error(opening, "this { is never closed", "Add the missing }.")
            if token.kind == "edge":
                line = "->"
                tokens.take()
            elif token.kind in ("[", "]", "=", ";", ",") and tokens.previous.kind not in ("edge", "="):
                in_brackets = token.kind == "[" or (in_brackets and token.kind != "]")
                line = "" if token.kind == "," or (in_brackets and token.kind == ";") else token.kind
                tokens.take()
            else:
                line = self._placeholder(depth, is_node=not in_brackets and tokens.previous.kind != "=")
            lines.append((line, token))
        lines.append(("}", tokens.previous))
        return block

    def _placeholder(self, depth: int, is_node: bool) -> str:
        tokens, before, first = self._tokens, self._tokens.previous, self._tokens.next
        members = [self._operand(depth) if is_node else self._name("a name or a value")]
        if is_node and before.kind != "edge" and first.keyword in DEFAULTS and tokens.next.kind == "[":
            return first.keyword
        while is_node and tokens.previous.is_name and tokens.accept(",") and tokens.next.kind not in "};":
            members.append(self._operand(depth))
        if tokens.next.kind == "=" and members != [tokens.previous]:  # a list or a block is no setting
            raise tokens.unexpected(tokens.next, "the end of the statement", _EXAMPLE)
        key = f"p{len(self.placeholders)}"
        self.placeholders[key] = Placeholder(members, before.value)
        return key

    def _operand(self, depth: int) -> Token | Braces:
        tokens = self._tokens
        if tokens.next.kind == "{" or tokens.next.keyword == "subgraph":
            name = tokens.take().value if tokens.accept("word") and tokens.next.is_name else None
            return self._rewrite_block(name, depth + 1)
        node = self._name("a node")
        while tokens.accept(":"):
            self._name("a port")
        return node

    def _name(self, expected: str) -> Token:
        name = self._tokens.take_name(expected, _EXAMPLE)
        parts = [name.value]
        while name.kind == "quoted" and self._tokens.accept("+"):
            parts.append(self._tokens.take_name("a string after +", _EXAMPLE).value)
        return name._replace(value="".join(parts))
