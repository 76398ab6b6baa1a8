"""Which statements a check is about: the graph's own, or those that the user named."""

from collections.abc import Iterable

from dagcheck.common.validation import one_of
from dagcheck.errors import UsageError
from dagcheck.graph.builder import unknown_node
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import KINDS, implications
from dagcheck.graph.statement import Statement, parse_statement

Tests = str | Statement | Iterable[str | Statement] | None


def asked_statements(graph: Graph, kind: str, test: Tests) -> tuple[list[Statement], str]:
    """The statements, and their kind as the report records it."""
    several = isinstance(test, Iterable) and not isinstance(test, str)
    written: list[object] = [] if test is None else list(test) if several else [test]  # type: ignore[arg-type]
    if not written:
        return implications(graph, one_of("statements", kind, KINDS)), kind
    if kind != "pairs":
        raise UsageError(f"Either name the statements to test or ask for the kind {kind!r}, but not both.")
    # One statement in two spellings would count twice in the correction.
    unique: dict[Statement, Statement] = {}
    for item in written:
        statement = _about_observed_nodes(graph, item)
        unique.setdefault(statement.canonical(), statement)
    return list(unique.values()), "custom"


def _about_observed_nodes(graph: Graph, item: object) -> Statement:
    statement = parse_statement(item) if isinstance(item, str) else item
    if not isinstance(statement, Statement):
        raise UsageError(f"Write a statement to test as text, such as 'x _||_ y | a, b', not as {item!r}.")
    for name in statement.names:
        if name not in graph.nodes:
            raise unknown_node(name, graph.nodes)
        if name not in graph.observed:
            role = "latent" if name in graph.latent else "selected"
            raise UsageError(f"Cannot test {statement}: {name} is {role}, so it has no column.")
    return statement
