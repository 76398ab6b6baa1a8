"""GML, parsed by networkx once it is rewritten to allow what people type: any quotes, and no spaces."""

import html
import re

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.network import add_network
from dagcheck.graph.formats.tokens import Token, Tokens
from dagcheck.graph.limits import check_nesting

_EXAMPLE = 'GML looks like graph [directed 1 node [id "a"] node [id "b"] edge [source "a" target "b"]].'
_NUMBER_THEN_KEY = re.compile(r"(\d+)(node|edge|label|source|target)")
# networkx is always asked for a directed multigraph, which keeps each edge as it was written.
_RENAMED = {"directed": "is_directed", "multigraph": "is_multigraph", "key": "edge_key"}


def read_gml(text: str, builder: GraphBuilder) -> None:
    import networkx as nx

    tokens = Tokens(text)
    lines = _rewrite(tokens)
    try:
        network = nx.parse_gml([line for line, _ in lines], label=None)
    except (nx.NetworkXError, TypeError, AttributeError) as error:
        raise _explain(str(error), [key for _, key in lines], tokens) from None
    directed, edges = network.graph.get("is_directed"), []
    for a, b, attributes in network.edges(data=True):
        is_directed = attributes.get("is_directed", directed)  # Gephi says it for each edge
        if is_directed is None:
            hint = "Add `directed 1` after `graph [`. Without it, GML's edges have no direction."
            start = next(key for _, key in lines if key.keyword == "graph")
            raise tokens.error(start, "the graph does not say whether it is directed", hint)
        # yEd calls every graph directed, and writes nothing for an end that has no arrow.
        is_line = re.match(r'\s*Creator\s+"yFiles"', text) or str(is_directed).lower() in ("0", "false")
        edges.append((a, "--" if is_line else "->", b, attributes))
    names = {
        node: str(attributes.pop("label", "")) or str(attributes.get("name") or node)
        for node, attributes in network.nodes(data=True)
        if attributes.get("isgroup") != "1"
    }
    add_network(network, names, edges, builder)


def _rewrite(tokens: Tokens) -> list[tuple[str, Token]]:
    """One line for each key and each closing bracket, with the token that it came from."""
    lines: list[tuple[str, Token]] = []
    unclosed: list[Token] = []
    while tokens.next.kind != "end":
        if unclosed and tokens.accept("]"):
            unclosed.pop()
            lines.append(("]", tokens.previous))
            continue
        key = tokens.expect("word", _EXAMPLE, "a key such as node or edge")
        name = _RENAMED.get(key.keyword, key.keyword)
        if name in ("node", "edge") and (len(unclosed) != 1 or tokens.next.kind != "["):
            problem = f"each {name} needs its own [ ], directly inside the graph's"
            raise tokens.error(key, problem, "Check that the brackets match.")
        if tokens.accept("["):
            lines.append((f"{name} [ directed 1 multigraph 1" if not unclosed else f"{name} [", key))
            unclosed.append(key)
            check_nesting(len(unclosed))
        else:
            lines.append((f"{name} {_value(tokens, name)}", key))
    if unclosed:
        raise tokens.error(unclosed[-1], "its [ is never closed", "Add the missing ].")
    return lines


def _value(tokens: Tokens, key: str) -> str:
    """Text in quotes, so that the ids 1 and "1" are the same. A weight of zero stays a number."""
    token = tokens.next
    if token.kind == "word" and (joined := _NUMBER_THEN_KEY.fullmatch(token.value)):
        tokens.next = token._replace(value=joined[2], start=token.start + len(joined[1]))
        value = joined[1]
    else:
        value = tokens.take_name("a value", _EXAMPLE).value
    if key == "weight" and re.fullmatch(r"-?0(\.0*)?", value):
        return "0"
    value = re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), value)
    return '"' + re.sub(r"\r?\n", " ", html.escape(value)) + '"'


def _explain(problem: str, keys: list[Token], tokens: Tokens) -> GraphError:
    """networkx's complaint, at its place in the user's text where it names one."""
    if record := re.match(r"(node|edge) #(\d+) (.*)", problem):
        key = [key for key in keys if key.keyword == record[1]][int(record[2])]
        hint = 'Check the spelling, or declare it: node [id "a"].' if "undefined" in problem else _EXAMPLE
        return tokens.error(key, f"this {record[1]} {record[3]}", hint)
    if place := re.search(r" at \((\d+), \d+\)$", problem):
        return tokens.unexpected(keys[min(int(place[1]), len(keys)) - 1], "a key in ASCII letters", _EXAMPLE)
    return GraphError(f"The graph cannot be read as GML: {problem}. {_EXAMPLE}")
