"""dagitty's syntax: `dag { a -> {b c} <- d  d [latent] }`, with the wrapper and all separators optional."""

import re
from itertools import product

from dagcheck.errors import GraphError
from dagcheck.graph.builder import ROLE_OF_MARK, GraphBuilder
from dagcheck.graph.formats.tokens import Token, Tokens
from dagcheck.graph.limits import check_nesting

_EXAMPLE = "A graph looks like dag { a -> b -> c  a <-> c  b [latent] }."
_ASSIGNMENT = re.compile(
    r"""<-\s*+(?:(?:-?\d[\d.e]*+L?|TRUE|FALSE|NULL|function)(?![\w.])|[\w.]++\[[\d"',]"""
    r"""|(["'])[^"']*?(?:[~{\r\n]|->|<-|\.(?:csv|txt|rds|dot|xlsx)\1))"""
)


def read_dagitty(text: str, builder: GraphBuilder, *, wrapped: bool) -> None:
    tokens = Tokens(text)
    parser = _Parser(tokens, builder, wrapped)
    if wrapped:
        if tokens.next.value.lower() == "strict":
            tokens.take()
        # A PAG that has no circle marks is a MAG, and one that has them is refused edge by edge.
        builder.ancestral = tokens.take().value.lower() in ("mag", "pag")
        if tokens.next.is_name:
            tokens.take()
        parser.group(depth=0)
    else:
        parser.statements(depth=0)
    tokens.finish("Check that the braces match.")
    if not wrapped and not builder.has_edges:
        raise GraphError(f"The text has no edges, so it does not look like a graph. {_EXAMPLE}")


class _Parser:
    def __init__(self, tokens: Tokens, builder: GraphBuilder, wrapped: bool) -> None:
        self.tokens = tokens
        self.wrapped = wrapped
        self.builder = builder

    def group(self, depth: int) -> list[str]:
        check_nesting(depth)
        opening = self.tokens.expect("{", _EXAMPLE)
        nodes = self.statements(depth)
        if not self.tokens.accept("}"):
            raise self.tokens.error(opening, "this { is never closed", "Add the missing }.")
        return nodes

    def statements(self, depth: int) -> list[str]:
        """Read up to a closing brace, and return every node that was named."""
        nodes: dict[str, None] = {}
        last_shape, comma = "", None
        while self.tokens.next.kind not in ("}", "end"):
            if self.tokens.accept(";"):
                last_shape = ""
            elif self.tokens.accept(","):
                comma = self.tokens.previous
            else:
                named, shape = self._statement(depth)
                if comma and depth == 0 and {last_shape, shape} == {"name", "edges"}:
                    raise self._ambiguous_comma(comma)
                nodes.update(dict.fromkeys(named))
                last_shape, comma = shape, None
        return list(nodes)

    def _ambiguous_comma(self, comma: Token) -> GraphError:
        hint = (
            "To give several nodes the same edge, put them in braces: a -> {b, c}. Otherwise use a semicolon."
        )
        return self.tokens.error(comma, "this comma leaves a node outside the edge", hint)

    def _statement(self, depth: int) -> tuple[list[str], str]:
        """One chain of edges, node, group or graph setting, as its nodes and its shape."""
        tokens = self.tokens
        is_reserved = tokens.next.kind == "word" and tokens.next.value in ("graph", "node")
        left = self._operand(depth)
        if tokens.previous.is_name and tokens.next.kind == "=":
            self._setting()
            return [], "other"
        if tokens.next.kind == "[":
            attributes = self._attributes()
            if (
                is_reserved and True not in attributes.values() and tokens.next.kind != "edge"
            ):  # drawing defaults
                return [], "other"
            for node in left:
                self.builder.add_node(node, attributes)
        named, shape = list(left), "name" if tokens.previous.is_name else "other"
        for node in left:
            self.builder.add_node(node)
        while tokens.next.kind == "edge":
            self._refuse_assignment()
            mark = tokens.take()
            right = self._operand(depth)
            if not left or not right:
                raise tokens.error(
                    mark, "this edge has an empty group at one end", "Name a node in the braces."
                )
            for a, b in product(left, right):
                self.builder.add_edge(a, mark.value, b)
            self._edge_attributes()
            named += right
            left, shape = right, "edges"
        return named, shape

    def _refuse_assignment(self) -> None:
        """Without the wrapper, `n <- 100` and `model <- "y ~ x"` are R, though they could be edges."""
        target, mark = self.tokens.previous, self.tokens.next
        if self.wrapped or target.kind != "word" or not target.value[0].isalpha():
            return
        if _ASSIGNMENT.match(self.tokens.text, mark.start):
            hint = "Give only the graph. If this is an edge, put dag { } around the graph."
            raise self.tokens.error(mark, "this looks like an assignment in R", hint)

    def _operand(self, depth: int) -> list[str]:
        tokens = self.tokens
        if tokens.next.kind == "{":
            return self.group(depth + 1)
        if tokens.next.kind in ("quoted", "word"):
            return [tokens.take().value]
        if tokens.next.kind == "html":
            raise tokens.error(
                tokens.next, "expected a node, found '<'", "Write an edge as ->, <-, <-> or --."
            )
        raise tokens.unexpected(tokens.next, "a node", "Every edge needs a node at each end. " + _EXAMPLE)

    def _setting(self) -> None:
        """Skip a setting of the whole graph, such as bb="0,0,1,1"."""
        equals = self.tokens.take()
        if not self.tokens.next.is_name:
            raise self.tokens.unexpected(equals, "an edge or a node", 'A setting looks like bb="0,0,1,1".')
        self.tokens.take()

    def _edge_attributes(self) -> None:
        opening = self.tokens.next
        if opening.kind != "[":
            return
        node = self.tokens.previous
        for key in self._attributes():
            if key.lower() in ROLE_OF_MARK:
                name = self.tokens.text[node.start : node.end] if node.is_name else "u"
                hint = f"Mark the node in a statement of its own: {name} [{key}]."
                raise self.tokens.error(
                    opening, f"[{key}] after an edge would mark the edge, not a node", hint
                )

    def _attributes(self) -> dict[str, object]:
        tokens = self.tokens
        attributes: dict[str, object] = {}
        hint = 'Marks look like [latent] or [exposure, pos="0,1"], and end with ].'
        while tokens.accept("["):
            while not tokens.accept("]"):
                key = tokens.take_name("a mark or ]", hint).value
                attributes[key] = tokens.take_name("a value", hint).value if tokens.accept("=") else True
                tokens.accept(",") or tokens.accept(";")
        return attributes
