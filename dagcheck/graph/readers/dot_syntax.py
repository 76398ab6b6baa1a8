"""DOT's grammar, parsed by pydot, as plain statements.

pydot never sees the user's text, on which it loses edges (`a <-> b`), rejects good input (`a -> {b, c}`)
and takes twice as long for each level of nesting. It gets one statement at a time, with every name and
inner block replaced by its position: `p0 -> p2 [ p4 = p5 ]`. A position leads back to the place in the
text. Most statements of a file share a few such shapes, so each shape is parsed once.
"""

import threading
import warnings
from dataclasses import dataclass
from functools import lru_cache

import pyparsing

from dagcheck.errors import LimitError
from dagcheck.graph.limits import MAX_DOT_STATEMENT_TOKENS
from dagcheck.graph.readers.tokens import Token, Tokens, check_nesting

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # pydot 4.0 calls names that pyparsing 3.3 deprecates
    from pydot.dot_parser import GraphParser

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
    marks: list[Token]
    attributes: Attributes


@dataclass
class Defaults:
    target: str  # "graph", "node" or "edge"
    attributes: Attributes


def parse_dot(tokens: Tokens) -> Block:
    while tokens.next.is_name:  # strict, digraph and the graph's name
        tokens.take()
    block = _parse_block(tokens, None, depth=0)
    tokens.accept(";")
    if tokens.next.kind != "end":
        hint = "Check that the braces match, and that the file holds one graph."
        raise tokens.unexpected(tokens.next, "the end of the graph", hint)
    return block


def _parse_block(tokens: Tokens, name: str | None, depth: int) -> Block:
    check_nesting(depth)
    opening = tokens.next
    if not tokens.accept("{"):
        raise tokens.unexpected(opening, "{", _EXAMPLE)
    block = Block(name, [])
    while not tokens.accept("}"):
        if tokens.next.kind == "end":
            raise tokens.error(opening, "this { is never closed", "Add the missing }.")
        if not (tokens.accept(";") or tokens.accept(",")):
            block.statements.append(_StatementParser(tokens, depth).parse())
    return block


class _StatementParser:
    def __init__(self, tokens: Tokens, depth: int) -> None:
        self.tokens = tokens
        self.depth = depth
        self.pieces: list[str] = []  # what pydot reads
        self.sources: list[Token] = []  # where each piece came from
        self.blocks: dict[int, Block] = {}

    def parse(self) -> Chain | Defaults:
        self._add_operand()
        while self._add_continuation():
            pass
        text = " ".join(self.pieces)
        try:
            shape = _parse_shape(text)
        except pyparsing.ParseException as error:
            position = error.pstr.count(" ", 0, error.loc)
            raise self.tokens.unexpected(
                self.sources[position], "the end of the statement", _EXAMPLE
            ) from None
        attributes = {
            self.sources[key].value: None if value is None else self.sources[value]
            for key, value in shape.attributes
        }
        if shape.defaults:
            return Defaults(shape.defaults, attributes)
        operands: list[Token | Block] = [self.blocks.get(i) or self.sources[i] for i in shape.operands]
        return Chain(operands, [self.sources[i - 1] for i in shape.operands[1:]], attributes)

    def _add(self, piece: str | None, source: Token) -> None:
        """Hand pydot a keyword, a piece of punctuation or, for None, a position."""
        if len(self.pieces) >= MAX_DOT_STATEMENT_TOKENS:
            raise LimitError(
                f"A DOT statement is past the limit of {MAX_DOT_STATEMENT_TOKENS:,} words and symbols."
            )
        self.pieces.append(piece or f"p{len(self.pieces)}")
        self.sources.append(source)

    def _add_operand(self) -> None:
        tokens, first = self.tokens, self.tokens.next
        keyword = first.value.lower() if first.kind == "word" else None
        if first.kind == "{" or keyword == "subgraph":
            name = tokens.take().value if tokens.accept("word") and tokens.next.is_name else None
            self.blocks[len(self.pieces)] = _parse_block(tokens, name, self.depth + 1)
            self._add(None, first)
        else:
            token = self._take_name("a node")
            is_defaults = keyword in _DEFAULTS and not self.pieces and tokens.next.kind == "["
            self._add(keyword if is_defaults else None, token)

    def _add_continuation(self) -> bool:
        """Add the next part of this statement, if it has one."""
        tokens, kind = self.tokens, self.tokens.next.kind
        # A comma between nodes makes a list, which pydot can carry as a chain of edges.
        in_list = kind == "," and tokens.previous.is_name and self.pieces[-2:-1] != ["="]
        if kind == "edge" or in_list:
            joiner = tokens.take()
            if in_list and tokens.next.kind in ("}", ";"):
                return False
            self._add("->", joiner)
            self._add_operand()
        elif kind in ("=", ":"):
            self._add(kind, tokens.take())
            self._add(None, self._take_name(f"a name after {kind}"))
        elif kind == "[":
            self._add_attributes()
        else:
            return False
        return True

    def _add_attributes(self) -> None:
        tokens = self.tokens
        self._add("[", tokens.take())
        while not tokens.accept("]"):
            self._add(None, self._take_name("an attribute or ]"))
            if tokens.accept("="):
                self._add("=", tokens.previous)
                self._add(None, self._take_name("a value"))
            if tokens.next.kind in (",", ";"):
                tokens.take()
        self._add("]", tokens.previous)

    def _take_name(self, expected: str) -> Token:
        name = self.tokens.take_name(expected, _EXAMPLE)
        parts = [name.value]
        while name.kind == "quoted" and self.tokens.accept("+"):
            parts.append(self.tokens.take_name("a string after +", _EXAMPLE).value)
        return name._replace(value="".join(parts)) if len(parts) > 1 else name


@dataclass(frozen=True)
class _Shape:
    """One statement, in positions."""

    defaults: str | None
    operands: tuple[int, ...]
    attributes: tuple[tuple[int, int | None], ...]


@lru_cache(maxsize=256)
def _parse_shape(text: str) -> _Shape:
    with _PYDOT:
        graph = GraphParser.parser.parse_string(f"digraph{{{text}}}", parse_all=True)[0]
    edges, nodes = graph.get_edges(), graph.get_nodes()
    item = (edges or nodes or [graph])[0]
    attributes = tuple(
        (_position(key), value and _position(value)) for key, value in item.get_attributes().items()
    )
    if edges:
        ends = [edges[0].get_source(), *(edge.get_destination() for edge in edges)]
        return _Shape(None, tuple(map(_position, ends)), attributes)
    if nodes and item.get_name() not in _DEFAULTS:
        return _Shape(None, (_position(item.get_name()),), attributes)
    return _Shape(item.get_name() if nodes else "graph", (), attributes)


def _position(placeholder: str) -> int:
    return int(placeholder.partition(":")[0][1:])  # what follows a colon is a port
