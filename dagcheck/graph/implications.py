"""The conditional independence statements that a graph implies about its observed nodes."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice
from typing import Literal, get_args

from dagcheck.common.validation import one_of
from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.graph import Edge, Graph
from dagcheck.graph.limits import MAX_MINIMAL_STATEMENTS, MAX_SEPARATORS_PER_PAIR, MAX_STATEMENTS
from dagcheck.graph.read import GraphSource, read_graph
from dagcheck.graph.scaffold import is_scaffold, left_open
from dagcheck.graph.separation import Nodes, Separation
from dagcheck.graph.statement import Statement

StatementKind = Literal["pairs", "all-minimal", "basis", "shipley"]


def implications(graph: GraphSource, kind: StatementKind = "pairs") -> list[Statement]:
    """List the conditional independence statements that a graph implies about its observed nodes.

    Parameters
    ----------
    graph : Graph, str, path-like or another library's graph
        Anything that `read_graph` takes.
    kind : {"pairs", "all-minimal", "basis", "shipley"}, default "pairs"
        - ``pairs``: one minimal separator for each pair that has one.
        - ``all-minimal``: every minimal separator of every pair.
        - ``basis``: each node against all its predecessors jointly, given its parents.
        - ``shipley``: each pair without an edge, given the parents of both.

    Returns
    -------
    list of Statement
        In the order of the names. They hold among the selected rows, and name no latent or selected node.

    Raises
    ------
    GraphError
        For ``basis`` and ``shipley``, if hidden causes or selection make one of their statements false.
    LimitError
        If there are too many statements.

    References
    ----------
    Pearl (1988). Probabilistic Reasoning in Intelligent Systems. Morgan Kaufmann.

    Shipley (2000). A new inferential test for path models based on directed acyclic graphs.
    Structural Equation Modeling 7.

    Examples
    --------
    >>> from dagcheck import implications
    >>> [str(statement) for statement in implications("a -> b -> c -> d")]
    ['a _||_ c | b', 'a _||_ d | c', 'b _||_ d | c']
    >>> [str(statement) for statement in implications("a -> b -> c -> d", "basis")]
    ['c _||_ a | b', 'd _||_ a, b | c']
    """
    lister = _LISTERS[one_of("kind", kind, KINDS)]
    return lister(Separation(graph if isinstance(graph, Graph) else read_graph(graph)))


def untestable_pairs(graph: Graph) -> list[Edge]:
    """Pairs of observed nodes that have no edge, yet that no observed nodes separate."""
    if not _complications(graph):
        return []
    return sorted(
        (x, y)
        for x, row in _nearest_separators(Separation(graph)).items()
        for y, separator in row.items()
        if separator is None and y not in graph.neighbours[x] and not left_open(graph, x, y)
    )


def count_separable_pairs(graph: Graph) -> int:
    if not _complications(graph):
        return _count_missing_edges(graph)
    return sum(
        each is not None for row in _nearest_separators(Separation(graph)).values() for each in row.values()
    )


def _pairs(separation: Separation) -> list[Statement]:
    _check_size(separation.graph)
    sides = {node: (node,) for node in separation.graph.observed}
    return [
        Statement(sides[x], sides[y], given)
        for x, row in sorted(_nearest_separators(separation).items())
        for y in sorted(row)
        if (given := row[y]) is not None
    ]


def _nearest_separators(separation: Separation) -> dict[str, dict[str, Nodes | None]]:
    """Indexed by the pair's two names, in order."""
    table: dict[str, dict[str, Nodes | None]] = {node: {} for node in separation.graph.observed}
    for node in table:
        for other, separator in separation.separators_from_earlier(node):
            if other < node:
                table[other][node] = separator
            else:
                table[node][other] = separator
    return table


def _all_minimal(separation: Separation) -> list[Statement]:
    advice = "Use the kind `pairs` (--statements pairs), which takes one separator for each pair."
    too_many = LimitError(
        f"`all-minimal` stops at its limit of {MAX_MINIMAL_STATEMENTS:,} statements. {advice}"
    )
    if _count_missing_edges(separation.graph) > MAX_MINIMAL_STATEMENTS:
        raise too_many
    statements: list[Statement] = []
    for x, y in _missing_edges(separation.graph):
        separators = sorted(islice(separation.separators(x, y), MAX_SEPARATORS_PER_PAIR + 1))
        if len(separators) > MAX_SEPARATORS_PER_PAIR:
            raise LimitError(
                f"{x} and {y} have more than {MAX_SEPARATORS_PER_PAIR:,} minimal separators, "
                f"which is the limit of `all-minimal` for one pair. {advice}"
            )
        statements += [Statement((x,), (y,), given) for given in separators]
        if len(statements) > MAX_MINIMAL_STATEMENTS:
            raise too_many
    return statements


def _basis(separation: Separation) -> list[Statement]:
    graph = separation.graph
    parents, adjacent = _observed_parents(graph), graph.neighbours
    observed = set(graph.observed)
    order = [node for node in graph.order if node in observed]
    statements = [
        Statement((node,), tuple(sorted(others)), tuple(sorted(parents[node])))
        for rank, node in enumerate(order)
        if (others := set(order[:rank]) - adjacent[node])
    ]
    return _if_sound(sorted(statements), separation, "basis")


def _shipley(separation: Separation) -> list[Statement]:
    _check_size(separation.graph)
    parents = _observed_parents(separation.graph)
    statements = [
        Statement((x,), (y,), tuple(sorted(parents[x] | parents[y])))
        for x, y in _missing_edges(separation.graph)
    ]
    return _if_sound(statements, separation, "shipley")


def _if_sound(statements: list[Statement], separation: Separation, kind: str) -> list[Statement]:
    """Hidden causes and selection can make a node depend on earlier ones even given its parents."""
    graph = separation.graph
    if any(map(is_scaffold, graph.latent)):  # what the user leaves open is simply not tested
        return list(filter(separation.implies, statements))
    screened = set(filter(separation.screened_by_parents, graph.observed))
    for statement in statements:
        last = separation.later(statement.x[0], statement.y[0])
        if last not in screened and not separation.implies(statement):
            raise GraphError(
                f"`{kind}` statements are unsound for this graph. They condition on observed parents, "
                f"which is not enough with its {' and '.join(_complications(graph))}: "
                f"the graph does not imply {statement}. Use `pairs` or `all-minimal`."
            )
    return statements


def _complications(graph: Graph) -> list[str]:
    parts = {
        "latent nodes": graph.latent,
        "bidirected edges": graph.bidirected,
        "selected nodes": graph.selected,
        "undirected edges": graph.undirected if graph.ancestral else (),
    }
    return [name for name, present in parts.items() if present]


def _observed_parents(graph: Graph) -> dict[str, frozenset[str]]:
    observed = set(graph.observed)
    return {node: parents & observed for node, parents in graph.parents.items()}


def _missing_edges(graph: Graph) -> Iterator[Edge]:
    return ((x, y) for x, y in combinations(sorted(graph.observed), 2) if y not in graph.neighbours[x])


def _count_missing_edges(graph: Graph) -> int:
    observed, adjacent = set(graph.observed), graph.neighbours
    return sum(len(observed) - 1 - len(adjacent[node] & observed) for node in observed) // 2


def _check_size(graph: Graph) -> None:
    count = _count_missing_edges(graph)
    if count > MAX_STATEMENTS:
        raise LimitError(
            f"The graph has {count:,} pairs without an edge, and the limit is {MAX_STATEMENTS:,} statements. "
            "Use the kind `basis` (--statements basis), which has one statement for each node."
        )


_LISTERS: dict[str, Callable[[Separation], list[Statement]]] = {
    "pairs": _pairs,
    "all-minimal": _all_minimal,
    "basis": _basis,
    "shipley": _shipley,
}
KINDS: tuple[StatementKind, ...] = get_args(StatementKind)
