"""Edits of a graph, and the graphs that they are made on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from dagcheck.errors import GraphError
from dagcheck.graph.graph import Graph
from dagcheck.graph.pdag import consistent_extension
from dagcheck.graph.separation import Separation
from dagcheck.graph.traversal import Arrow

# Of the DAGs that a partly directed graph stands for, fewer are searched the more nodes they have.
MAX_MEMBERS = 24
MEMBER_NODES = 600

Sides = tuple[tuple[str, ...], tuple[str, ...]]  # the x and y of a canonical statement


def pair_sides(a: str, b: str) -> Sides:
    return ((min(a, b),), (max(a, b),))


class Edit(NamedTuple):
    """An edge as it stands after the edit. The two names of a bidirected edge are in order."""

    tail: str
    mark: str
    head: str
    action: Literal["add", "reverse"] = "add"

    @property
    def arrow(self) -> Arrow:
        return (self.tail, self.mark, self.head)

    @property
    def pair(self) -> tuple[str, str]:
        return (min(self.tail, self.head), max(self.tail, self.head))

    @property
    def sides(self) -> Sides:
        return pair_sides(self.tail, self.head)


def edges_between(a: str, b: str) -> list[Edit]:
    return [Edit(a, "->", b), Edit(b, "->", a), Edit(min(a, b), "<->", max(a, b))]


def edited(graph: Graph, edits: Iterable[Edit]) -> Graph:
    directed, bidirected = set(graph.directed), set(graph.bidirected)
    for tail, mark, head, action in edits:
        if action == "reverse":
            directed.discard((head, tail))
        (directed if mark == "->" else bidirected).add((tail, head))
    return replace(graph, directed=tuple(directed), bidirected=tuple(bidirected))


@dataclass(frozen=True)
class Hypothesis:
    """A graph without undirected edges, and the edits that might make it fit."""

    base: Graph
    edits: tuple[Edit, ...] = ()

    @cached_property
    def graph(self) -> Graph:
        return edited(self.base, self.edits)

    @cached_property
    def order(self) -> tuple[str, ...] | None:
        """A causal order, or None if the edits make a cycle."""
        try:
            return self.graph.order
        except GraphError:
            return None

    @cached_property
    def separation(self) -> Separation:
        return Separation(self.graph)

    def plus(self, edit: Edit) -> "Hypothesis":
        return Hypothesis(self.base, (*self.edits, edit))

    def without(self, *dropped: Edit) -> "Hypothesis":
        return Hypothesis(self.base, tuple(edit for edit in self.edits if edit not in dropped))


def member_dags(graph: Graph, rng: np.random.Generator) -> list[Graph]:
    """Graphs without undirected edges that imply what `graph` does.

    They differ once edited: what a new edge connects depends on the directions of the edges beside it.
    """
    if graph.type == "pdag":
        return _members(graph, rng)
    return [_with_selection_nodes(graph) if graph.ancestral else graph]


def repaired(graph: Graph, reading: Graph, *edits: Edit) -> Graph:
    """The graph to hand back. A MAG stays one unless the edit breaks the rules of ancestral graphs."""
    if graph.ancestral and _is_ancestral(candidate := edited(graph, edits)):
        return candidate
    return edited(reading, edits)


def _members(graph: Graph, rng: np.random.Generator) -> list[Graph]:
    """Consistent extensions, met on a random walk that reverses covered edges (Chickering, 1995)."""
    first = consistent_extension(graph)
    parents = {node: set(causes) for node, causes in first.parents.items()}
    confounded = {node for edge in graph.bidirected for node in edge}
    lines = [line for line in graph.undirected if confounded.isdisjoint(line)]
    found = {first.directed: None}
    wanted = min(MAX_MEMBERS, max(MEMBER_NODES // len(graph.nodes), 1))
    for _ in range(8 * (wanted - 1) if lines else 0):
        for position in rng.integers(len(lines), size=4 * len(lines) + rng.integers(2)):
            a, b = lines[position]
            parent, child = (a, b) if a in parents[b] else (b, a)
            if parents[child] == parents[parent] | {parent}:
                parents[child].remove(parent)
                parents[parent].add(child)
        found[tuple(sorted((parent, child) for child in parents for parent in parents[child]))] = None
        if len(found) == wanted:
            break
    return [replace(first, directed=directed) for directed in found]


def _with_selection_nodes(mag: Graph) -> Graph:
    """An undirected edge of a MAG says that its two ends have a selected effect in common."""
    nodes, directed = set(mag.nodes), list(mag.directed)
    for a, b in mag.undirected:
        name = f"selection({a}, {b})"
        while name in nodes:
            name += "'"
        nodes.add(name)
        directed += [(a, name), (b, name)]
    return replace(
        mag,
        nodes=tuple(nodes),
        directed=tuple(directed),
        undirected=(),
        selected=tuple(sorted(nodes.difference(mag.nodes).union(mag.selected))),
        ancestral=False,
    )


def _is_ancestral(graph: Graph) -> bool:
    if any(graph.parents[node] or graph.siblings[node] for line in graph.undirected for node in line):
        return False
    above = graph.ancestors
    return not any(a in above[b] or b in above[a] for a, b in graph.bidirected)
