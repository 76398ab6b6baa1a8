"""DOT text as plain statements.

pydot never sees the user's text, on which it loses edges (`a <-> b`), rejects good input (`a -> {b, c}`)
and takes twice as long for each level of nesting. The text is cut into statements here, and each is
parsed as a shape, with every name and inner block replaced by its position.
"""

from dataclasses import dataclass

from dagcheck.errors import LimitError
from dagcheck.graph.limits import MAX_DOT_STATEMENT_TOKENS
from dagcheck.graph.readers.dot_shapes import DEFAULTS, Malformed, parse_shape
from dagcheck.graph.readers.tokens import Token, Tokens, check_nesting

_EXAMPLE = 'A graph looks like digraph { a -> b; b -> c [dir=both]; a [observed="no"] }.'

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
        self.pieces: list[str] = []  # of the shape
        self.sources: list[Token] = []  # where each piece came from
        self.blocks: dict[int, Block] = {}

    def parse(self) -> Chain | Defaults:
        self._add_operand()
        while self._add_continuation():
            pass
        shape = parse_shape(" ".join(self.pieces))
        if isinstance(shape, Malformed):
            raise self.tokens.unexpected(self.sources[shape.position], "the end of the statement", _EXAMPLE)
        attributes = {
            self.sources[key].value: None if value is None else self.sources[value]
            for key, value in shape.attributes
        }
        if shape.defaults:
            return Defaults(shape.defaults, attributes)
        operands: list[Token | Block] = [self.blocks.get(i) or self.sources[i] for i in shape.operands]
        return Chain(operands, [self.sources[i - 1] for i in shape.operands[1:]], attributes)

    def _add(self, piece: str | None, source: Token) -> None:
        """Add a keyword, a piece of punctuation or, for None, a position."""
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
            is_defaults = keyword in DEFAULTS and not self.pieces and tokens.next.kind == "["
            self._add(keyword if is_defaults else None, token)

    def _add_continuation(self) -> bool:
        """Add the next part of this statement, if it has one."""
        tokens, kind = self.tokens, self.tokens.next.kind
        # A comma between nodes makes a list, which pydot lacks, so it travels as edges.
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
