"""Which statements a check is about: the graph's own, or those that the user named."""

from collections import Counter
from collections.abc import Iterable

from dagcheck.common.validation import Names, as_names, one_of
from dagcheck.errors import UsageError
from dagcheck.graph.builder import unknown_node
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import KINDS, implications
from dagcheck.graph.scaffold import PAST, as_drawn
from dagcheck.graph.statement import Statement, Tetrads, parse_statement

Tests = str | Statement | Iterable[str | Statement] | None


def asked_statements(graph: Graph, kind: str, test: Tests) -> tuple[list[Statement], str]:
    """The statements, and their kind as the report records it."""
    written = written_statements(test)
    if not written:
        if kind in ("basis", "shipley") and PAST in graph.nodes:
            raise UsageError(f"A graph with lags has no `{kind}` statements. Use `pairs` or `all-minimal`.")
        return implications(graph, "pairs" if kind == "tetrads" else one_of("statements", kind, KINDS)), kind
    if kind != "pairs":
        raise UsageError(f"Either name the statements to test or ask for the kind {kind!r}, but not both.")
    # One statement in two spellings would count twice in the correction.
    unique: dict[Statement, Statement] = {}
    for statement in written:
        _require_observed(graph, statement)
        unique.setdefault(statement.canonical(), statement)
    return list(unique.values()), "custom"


def written_statements(written: Tests) -> list[Statement]:
    """One statement or several, each as text or as a `Statement`."""
    if written is None:
        return []
    several = isinstance(written, Iterable) and not isinstance(written, str)
    return [_statement(item) for item in (written if several else [written])]  # type: ignore[union-attr]


def statement_about(x: Names, y: Names, given: Names | None) -> Statement:
    """The statement about these columns, each part being one name or several."""
    if any(str(getattr(part, "dtype", "")) == "float64" for part in (x, y, given)):
        raise UsageError("x, y and given take the names of columns, not their values.")
    statement = Statement(as_names(x), as_names(y), as_names(given))
    if not (statement.x and statement.y):
        raise UsageError("x and y must each name at least one column.")
    if repeated := sorted(name for name, count in Counter(statement.names).items() if count > 1):
        raise UsageError(f"{', '.join(repeated)} can be in only one of x, y and given.")
    return statement


def _statement(item: object) -> Statement:
    if isinstance(item, str):
        return parse_statement(item)
    if not isinstance(item, Statement):
        raise UsageError(f"Write a statement to test as text, such as 'x _||_ y | a, b', not as {item!r}.")
    if isinstance(item, Tetrads):
        return item
    return statement_about(item.x, item.y, item.given)


def _require_observed(graph: Graph, statement: Statement) -> None:
    for name in statement.names:
        if name not in graph.nodes:
            raise unknown_node(name, as_drawn(graph, keep=graph.nodes).nodes)
        if name not in graph.observed:
            role = "latent" if name in graph.latent else "selected"
            raise UsageError(f"Cannot test {statement}: {name} is {role}, so it has no column.")
