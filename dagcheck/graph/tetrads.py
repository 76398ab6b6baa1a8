"""Vanishing tetrads, by trek separation (Sullivant, Talaska and Draisma, 2010).

A trek climbs from one node to an ancestor and descends to another. In a linear model, a block of the
covariance matrix has rank 1 or less, whatever the coefficients, exactly when all treks from its rows to its
columns pass one *choke point*: the same node, on the same side of the trek. Each 2 by 2 determinant of that
block is then zero.
"""

from collections import defaultdict
from functools import cached_property, reduce
from itertools import combinations, product
from operator import and_
from typing import Literal

from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import StatementKind
from dagcheck.graph.read import GraphSource, read_graph
from dagcheck.graph.scaffold import PAST, is_scaffold
from dagcheck.graph.separation import Separation, members
from dagcheck.graph.statement import Statement, Tetrads

AskedKind = StatementKind | Literal["tetrads"]
MAX_OBSERVED, MAX_LISTED = 300, 60


class Treks:
    """For each two observed nodes, their choke points as a bit set. With no trek, every point is one."""

    def __init__(self, graph: Graph) -> None:
        if problem := _unsupported(graph):
            raise GraphError(f"Tetrads are not defined here for a graph with {problem}.")
        if len(graph.observed) > MAX_OBSERVED:
            raise LimitError(
                f"Tetrads take up to {MAX_OBSERVED} observed nodes, not {len(graph.observed):,}."
            )
        self._graph, self._everything = graph, (1 << 2 * len(graph.nodes) + 1) - 1
        # What the user leaves open may stand for many variables, so it chokes nothing.
        self._bit = {node: 0 if is_scaffold(node) else 1 << 2 * at for at, node in enumerate(graph.nodes)}
        self._known: dict[str, dict[str, int]] = {}

    def chokes(self, start: str) -> dict[str, int]:
        if start not in self._known:
            graph, climbing = self._graph, {start: self._bit[start]}
            descending: dict[str, int] = {}
            for node in reversed(graph.order):
                if ways := [climbing[each] for each in graph.children[node] if each in climbing]:
                    climbing[node] = reduce(and_, ways) | self._bit[node]
            for node in graph.order:
                ways = [climbing[each] for each in (node, *graph.siblings[node]) if each in climbing]
                ways += [descending[each] for each in graph.parents[node]]
                descending[node] = reduce(and_, ways, self._everything) | self._bit[node] << 1
            self._known[start] = descending
        return self._known[start]

    def implies(self, tetrads: Statement) -> bool:
        return bool(reduce(and_, (self.chokes(a)[b] for a, b in product(tetrads.x, tetrads.y))))

    def blocks(self, a: str, b: str) -> list[frozenset[str]]:
        """The largest sets of two or more other nodes with which the pair's covariances have rank 1."""
        behind, unrelated = defaultdict(set), set()
        for node in set(self._graph.observed) - {a, b}:
            if (shared := self.chokes(a)[node] & self.chokes(b)[node]) == self._everything:
                unrelated.add(node)
            else:
                for point in members(shared):
                    behind[point].add(node)
        found = {frozenset(nodes | unrelated) for nodes in behind.values() or [set()]}
        return [each for each in found if len(each) > 1 and not any(each < other for other in found)]


class Implied:
    """Whether one graph implies a constraint of either kind."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    @cached_property
    def _treks(self) -> Treks:
        return Treks(self._graph)

    @cached_property
    def _separation(self) -> Separation:
        return Separation(self._graph)

    def __call__(self, constraint: Statement) -> bool:
        return (self._treks if isinstance(constraint, Tetrads) else self._separation).implies(constraint)


def vanishing_tetrads(graph: GraphSource) -> list[tuple[str, str, str, str]]:
    """List the tetrads of observed nodes that are zero in every linear model of a graph.

    Parameters
    ----------
    graph : Graph, str, path-like or another library's graph
        Anything that `read_graph` takes, with up to 60 observed nodes.

    Returns
    -------
    list of (str, str, str, str)
        As in dagitty, (i, j, k, l) says that cov(i, j) cov(k, l) = cov(i, k) cov(j, l).

    Raises
    ------
    GraphError
        If the graph is no DAG, or has selected nodes or lags.
    LimitError
        If it has too many observed nodes.

    References
    ----------
    Sullivant, Talaska and Draisma (2010). Trek separation for Gaussian graphical models. Annals of
    Statistics 38.

    Examples
    --------
    >>> from dagcheck import vanishing_tetrads
    >>> vanishing_tetrads("f =~ a + b + c + d; a ~~ b")
    [('a', 'c', 'd', 'b')]
    """
    graph = read_graph(graph)
    if len(graph.observed) > MAX_LISTED:
        raise LimitError(f"Tetrads are listed one by one for up to {MAX_LISTED} observed nodes.")
    treks = Treks(graph)
    return sorted(
        {
            (a, *others, b)
            for a, b in combinations(graph.observed, 2)
            for block in treks.blocks(a, b)
            for others in combinations(sorted(node for node in block if node > a), 2)
        }
    )


def tetrad_groups(graph: Graph) -> list[Tetrads]:
    """Few large groups that together hold every vanishing tetrad."""
    treks = Treks(graph)
    blocks = [(pair, block) for pair in combinations(graph.observed, 2) for block in treks.blocks(*pair)]
    kept: dict[tuple[str, str], list[frozenset[str]]] = defaultdict(list)
    for pair, block in sorted(blocks, key=lambda item: (-len(item[1]), item[0], sorted(item[1]))):
        mirrored = (kept.get(others, ()) for others in combinations(sorted(block), 2))
        if not all(any(each.issuperset(pair) for each in theirs) for theirs in mirrored):
            kept[pair].append(block)
    return sorted(Tetrads(pair, tuple(sorted(block))) for pair, own in kept.items() for block in own)


def tetrads_to_test(graph: Graph, kind: str) -> list[Tetrads]:
    """They assume linear relations, so unless asked for they come only with a model that is linear."""
    by_default = kind == "pairs" and graph.linear and not _unsupported(graph)
    return tetrad_groups(graph) if kind == "tetrads" or by_default else []


def would_help(graph: Graph) -> bool:
    """Whether tetrads give a graph with latent nodes something to test."""
    usable = graph.latent and not _unsupported(graph) and len(graph.observed) <= MAX_OBSERVED
    return bool(usable and tetrad_groups(graph))


def _unsupported(graph: Graph) -> str | None:
    problems = {
        "undirected edges": graph.type == "pdag",
        "the edges of a MAG": graph.ancestral,
        "selected nodes": graph.selected,
        "lags": PAST in graph.nodes,
    }
    return next((name for name, present in problems.items() if present), None)


def implies_tetrads(graph: Graph, group: Tetrads) -> bool:
    """Whether a group that the user asked for is one of the graph's own, or a part of one."""
    own = [] if _unsupported(graph) else tetrad_groups(graph)
    return any(set(each.x) == set(group.x) and set(each.y) >= set(group.y) for each in own)
