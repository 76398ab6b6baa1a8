"""DOT's grammar, parsed by pydot, as plain statements.

pydot never sees the user's text, on which it loses edges (`a <-> b`), rejects good input (`a -> {b, c}`)
and takes twice as long for each level of nesting. It gets one pair of braces at a time, with every name
and inner block replaced by a placeholder. A placeholder also leads back to the place in the text.
"""

import threading
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import pyparsing
from pydot.dot_parser import GraphParser

from dagcheck.graph.readers.tokens import Token, Tokens, check_nesting

_DEFAULTS = ("graph", "node", "edge")
_EXAMPLE = 'A graph looks like digraph { a -> b; b -> c [dir=both]; a [observed="no"] }.'
_PYDOT = threading.Lock()  # its parser is not thread-safe

Attributes = dict[str, Token | None]


@dataclass
class Block:
    """What stands between a pair of braces."""

    name: str | None
    statements: list["Chain | Defaults"]


@dataclass
class Chain:
    """Operands joined by edge marks or commas. With no marks, it only declares its operand."""

    operands: list[Token | Block]
    attributes: Attributes
    marks: list[Token] = field(default_factory=list)


@dataclass
class Defaults:
    target: str  # "graph", "node" or "edge"
    attributes: Attributes


def parse_dot(tokens: Tokens) -> Block:
    while tokens.next.is_name:  # strict, digraph and the graph's name
        tokens.take()
    block = _BlockParser(tokens, depth=0).parse(None)
    tokens.accept(";")
    if tokens.next.kind != "end":
        hint = "Check that the braces match, and that the file holds one graph."
        raise tokens.unexpected(tokens.next, "the end of the graph", hint)
    return block


class _BlockParser:
    def __init__(self, tokens: Tokens, depth: int) -> None:
        check_nesting(depth)
        self.tokens = tokens
        self.depth = depth
        self.pieces: list[str] = []  # what pydot reads
        self.sources: list[Token] = []  # where each piece came from
        self.blocks: dict[int, Block] = {}

    def parse(self, name: str | None) -> Block:
        tokens, opening = self.tokens, self.tokens.next
        if not tokens.accept("{"):
            raise tokens.unexpected(opening, "{", _EXAMPLE)
        self._add("digraph{", opening)
        while not tokens.accept("}"):
            if tokens.next.kind == "end":
                raise tokens.error(opening, "this { is never closed", "Add the missing }.")
            self._translate_next()
        self._add("}", tokens.previous)
        return Block(name, self._statements(self._run_pydot()))

    def _add(self, piece: str | None, source: Token) -> None:
        """Hand pydot a piece of punctuation or, for None, a placeholder."""
        self.pieces.append(piece or f"p{len(self.pieces)}")
        self.sources.append(source)

    def _translate_next(self) -> None:
        tokens, token = self.tokens, self.tokens.next
        keyword = token.value.lower() if token.kind == "word" else None
        if token.kind == "{" or keyword == "subgraph":
            self._translate_block()
        elif token.kind == "[":
            self._translate_attributes()
        elif token.is_name:
            name = self._take_name()
            starts_statement = self.pieces[-1] not in ("->", "=", ":")
            is_defaults = keyword in _DEFAULTS and starts_statement and tokens.next.kind == "["
            self._add(keyword if is_defaults else None, name)
        elif token.kind in (",", ";"):
            self._translate_separator()
        elif token.kind in ("edge", "=", ":"):
            self._add("->" if token.kind == "edge" else token.kind, tokens.take())
            if not tokens.next.is_name and not (token.kind == "edge" and tokens.next.kind == "{"):
                raise tokens.unexpected(tokens.next, f"a name after {token.value}", _EXAMPLE)
        else:
            raise tokens.unexpected(token, "a node or an edge", _EXAMPLE)

    def _translate_block(self) -> None:
        tokens, first = self.tokens, self.tokens.next
        name = tokens.take().value if tokens.accept("word") and tokens.next.is_name else None
        self.blocks[len(self.pieces)] = _BlockParser(tokens, self.depth + 1).parse(name)
        self._add(None, first)

    def _translate_separator(self) -> None:
        """A comma between two nodes makes a list, which pydot can carry as a chain of edges."""
        after_node = self.tokens.previous.is_name and self.pieces[-2:-1] != ["="]
        separator = self.tokens.take()
        if separator.kind == "," and after_node and self.tokens.next.is_name:
            self._add("->", separator)
        elif self.pieces[-1] not in ("digraph{", ";"):
            self._add(";", separator)

    def _translate_attributes(self) -> None:
        tokens = self.tokens
        self._add("[", tokens.take())
        while not tokens.accept("]"):
            if tokens.next.is_name:
                self._add(None, self._take_name())
            elif tokens.accept("="):
                self._add("=", tokens.previous)
            elif not (tokens.accept(",") or tokens.accept(";")):
                hint = 'Attributes look like [label="Age", observed="no"], and end with ].'
                raise tokens.unexpected(tokens.next, "an attribute or ]", hint)
        self._add("]", tokens.previous)

    def _take_name(self) -> Token:
        name = self.tokens.take()
        parts = [name.value]
        while name.kind == "quoted" and self.tokens.accept("+"):
            parts.append(self.tokens.take_name("a string after +", _EXAMPLE).value)
        return name._replace(value="".join(parts)) if len(parts) > 1 else name

    def _run_pydot(self) -> Any:
        try:
            with _PYDOT:
                return GraphParser.parser.parse_string(" ".join(self.pieces), parse_all=True)[0]
        except pyparsing.ParseException as error:
            ends = list(accumulate(len(piece) + 1 for piece in self.pieces))
            source = self.sources[min(bisect_right(ends, error.loc), len(ends) - 1)]
            raise self.tokens.unexpected(source, "a well-formed statement", _EXAMPLE) from None

    def _statements(self, parsed: Any) -> list[Chain | Defaults]:
        statements: list[Chain | Defaults] = [Defaults("graph", self._attributes(parsed))]
        last_head = None
        for item in sorted(parsed.get_nodes() + parsed.get_edges(), key=lambda item: item.get_sequence()):
            if "points" in item.obj_dict:
                tail, head = item.get_source(), item.get_destination()
                if tail != last_head:
                    chain = Chain([self._operand(tail)], self._attributes(item))
                    statements.append(chain)
                chain.marks.append(self.sources[_position(head) - 1])
                chain.operands.append(self._operand(head))
                last_head = head
            elif item.get_name() in _DEFAULTS:
                statements.append(Defaults(item.get_name(), self._attributes(item)))
            else:
                statements.append(Chain([self._operand(item.get_name())], self._attributes(item)))
        return statements

    def _operand(self, placeholder: str) -> Token | Block:
        position = _position(placeholder)
        return self.blocks.get(position) or self.sources[position]

    def _attributes(self, item: Any) -> Attributes:
        return {
            self.sources[_position(key)].value: value and self.sources[_position(value)]
            for key, value in item.get_attributes().items()
        }


def _position(placeholder: str) -> int:
    return int(placeholder.partition(":")[0][1:])  # what follows a colon is a port
