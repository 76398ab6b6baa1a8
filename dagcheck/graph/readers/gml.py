"""GML as DoWhy users write it: by hand, with text ids, and often with no space between the parts."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.readers.arrows import recorded_mark
from dagcheck.graph.readers.tokens import Token, Tokens, check_nesting

_EXAMPLE = 'GML looks like graph [directed 1 node [id "a"] node [id "b"] edge [source "a" target "b"]].'
_NUMBER_THEN_KEY = re.compile(r"(\d+)(node|edge|label|source|target)")


@dataclass
class _Record:
    """A key with the bracketed list that follows it."""

    key: Token
    values: dict[str, str] = field(default_factory=dict)
    records: list["_Record"] = field(default_factory=list)

    def each(self, key: str) -> Iterator["_Record"]:
        return (record for record in self.records if record.key.value.lower() == key)


def read_gml(text: str, builder: GraphBuilder) -> None:
    tokens = Tokens(text)
    top = _parse(tokens, tokens.next, depth=0)
    if tokens.next.kind != "end" or len(top.records) != 1 or {"node", "edge"} & top.values.keys():
        place = top.records[1].key if len(top.records) > 1 else tokens.next
        raise tokens.unexpected(place, "the end of the graph", "Check that the brackets match.")
    graph = top.records[0]
    names = _add_nodes(graph, tokens, builder)
    for edge in graph.each("edge"):
        if "directed" not in graph.values:
            raise tokens.error(
                graph.key,
                "the graph does not say whether it is directed",
                "Add `directed 1` after `graph [`. Without it, GML's edges have no direction.",
            )
        a, b = (_end(edge, key, names, tokens) for key in ("source", "target"))
        builder.add_edge(a, recorded_mark("--" if graph.values["directed"] == "0" else "->", edge.values), b)


def _add_nodes(graph: _Record, tokens: Tokens, builder: GraphBuilder) -> dict[str, str]:
    """Nodes are named by their labels, as in networkx. Returns the name for each id."""
    names: dict[str, str] = {}
    for node in graph.each("node"):
        name = node.values.pop("label", "") or node.values.get("name") or node.values.get("id")
        if not name:
            raise tokens.error(node.key, "this node has no id", _EXAMPLE)
        key = node.values.get("id", name)
        if names.get(key) != name and (key in names or name in builder.nodes):
            raise tokens.error(node.key, "another node has the same id or label", "Give each node its own.")
        names[key] = name
        builder.add_node(name, node.values)
    return {name: name for name in names.values()} | names


def _end(edge: _Record, key: str, names: dict[str, str], tokens: Tokens) -> str:
    if key not in edge.values:
        raise tokens.error(edge.key, f"this edge has no {key}", _EXAMPLE)
    node = edge.values[key]
    if node not in names:
        hint = f'Check the spelling, or declare it: node [id "{node}"].'
        raise tokens.error(edge.key, f"the {key} of this edge, {node!r}, is not a node", hint)
    return names[node]


def _parse(tokens: Tokens, opening: Token, depth: int) -> _Record:
    check_nesting(depth)
    record = _Record(opening)
    while tokens.next.kind not in ("]", "end"):
        if tokens.next.kind != "word":
            raise tokens.unexpected(tokens.next, "a key such as node or edge", _EXAMPLE)
        key = tokens.take()
        if tokens.accept("["):
            record.records.append(_parse(tokens, key, depth + 1))
            if not tokens.accept("]"):
                raise tokens.error(key, "its [ is never closed", "Add the missing ].")
        else:
            _check_single(tokens, key, record)
            record.values[key.value.lower()] = _value(tokens)
    if depth > 1 and any(inner.key.value in ("node", "edge") for inner in record.records):
        raise tokens.error(opening, "its [ is not closed before the next node or edge", "Add the missing ].")
    return record


def _check_single(tokens: Tokens, key: Token, record: _Record) -> None:
    """Refuse the slips that would otherwise lose a node or an edge."""
    word = key.value.lower()
    if word in ("node", "edge"):
        raise tokens.unexpected(tokens.next, f"[ after {word}", _EXAMPLE)
    if word in ("id", "source", "target") and word in record.values:
        raise tokens.error(key, f"{word} is given twice", "Write one list for each node and each edge.")


def _value(tokens: Tokens) -> str:
    token = tokens.next
    if token.kind == "word" and (joined := _NUMBER_THEN_KEY.fullmatch(token.value)):
        tokens.next = token._replace(value=joined[2], start=token.start + len(joined[1]))
        return joined[1]
    value = tokens.take_name("a value", _EXAMPLE).value
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), value)
