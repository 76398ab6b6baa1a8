"""Slow, literal answers to check the graph code against: paths are enumerated, and so are subsets."""

import random
from dataclasses import replace
from itertools import combinations, product

import networkx as nx

from dagcheck.graph.graph import Graph


def random_graph(seed, *, size=7, density=0.3, latent=0.0, bidirected=0.0, selected=0.0):
    rng = random.Random(seed)
    order = rng.sample("abcdefghijklmnopqrstuvwxyz"[:size], size)
    hidden = [node for node in sorted(order) if rng.random() < latent]
    return Graph(
        nodes=tuple(sorted(order)),
        directed=tuple(sorted(pair for pair in combinations(order, 2) if rng.random() < density)),
        bidirected=tuple(pair for pair in combinations(sorted(order), 2) if rng.random() < bidirected),
        latent=tuple(hidden),
        selected=tuple(node for node in sorted(order) if node not in hidden and rng.random() < selected),
    )


def as_dag(graph):
    """Bidirected edges become hidden causes, and a MAG's undirected edges selected effects."""
    dag = nx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.nodes)
    dag.add_edges_from((("cause", *edge), node) for edge in graph.bidirected for node in edge)
    dag.add_edges_from((node, ("effect", *edge)) for edge in graph.undirected for node in edge)
    return dag, {*graph.selected, *(("effect", *edge) for edge in graph.undirected)}


def subsets(names):
    return [subset for size in range(len(names) + 1) for subset in combinations(sorted(names), size)]


def minimal(sets):
    return {one for one in sets if not any(set(other) < set(one) for other in sets)}


class Paths:
    def __init__(self, graph):
        self.graph = graph
        self.dag, self.selected = as_dag(graph)
        self.skeleton = self.dag.to_undirected()
        self.below = {node: nx.descendants(self.dag, node) | {node} for node in self.dag}
        self.known = {}

    def between(self, x, y):
        """Each path with its colliders and its other inner nodes."""
        if (x, y) not in self.known:
            self.known[x, y] = []
            for path in nx.all_simple_paths(self.skeleton, x, y):
                triples = zip(path, path[1:], path[2:], strict=False)
                colliders = {b for a, b, c in triples if self.dag.has_edge(a, b) and self.dag.has_edge(c, b)}
                self.known[x, y].append((path, colliders, set(path[1:-1]) - colliders))
        return self.known[x, y]

    def open_paths(self, x, y, given):
        given = {*given, *self.selected}
        for path, colliders, others in self.between(x, y):
            if not others & given and all(self.below[collider] & given for collider in colliders):
                yield path

    def separated(self, xs, ys, given):
        return not any(any(self.open_paths(x, y, given)) for x, y in product(xs, ys))

    def minimal_separators(self, x, y):
        candidates = subsets(set(self.graph.observed) - {x, y})
        return minimal([given for given in candidates if self.separated([x], [y], given)])

    def adjusts(self, xs, ys, given):
        """The adjustment criterion of Shpitser, VanderWeele and Robins, path by path."""
        without_causes = self.dag.copy()
        without_causes.remove_edges_from(list(self.dag.in_edges(xs)))
        for x, y in product(xs, ys):
            for path in nx.all_simple_paths(without_causes, x, y):
                if any({node, *nx.descendants(without_causes, node)} & set(given) for node in path[1:]):
                    return False
            for path in self.open_paths(x, y, given):
                if not set(path[1:]) & set(xs) and not nx.is_path(self.dag, path):
                    return False
        return True


def unshielded_colliders(directed, skeleton):
    return {
        (frozenset((a, c)), b)
        for (a, b), (c, d) in combinations(directed, 2)
        if b == d and frozenset((a, c)) not in skeleton
    }


def extensions(graph):
    """Every DAG that directs the undirected edges without a cycle or a new unshielded collider."""
    skeleton = {frozenset(edge) for edge in graph.directed + graph.undirected}
    colliders = unshielded_colliders(graph.directed, skeleton)
    for choice in product(*[(edge, edge[::-1]) for edge in graph.undirected]):
        directed = tuple(sorted(graph.directed + choice))
        same_colliders = unshielded_colliders(directed, skeleton) == colliders
        if same_colliders and nx.is_directed_acyclic_graph(nx.DiGraph(directed)):
            yield replace(graph, directed=directed, undirected=())


def random_pdag(seed, size=6):
    dag, rng = random_graph(seed, size=size, density=0.5), random.Random(seed)
    erased = rng.sample(dag.directed, min(len(dag.directed), rng.randint(1, 7)))
    directed = tuple(edge for edge in dag.directed if edge not in erased)
    return replace(dag, directed=directed, undirected=tuple(sorted(tuple(sorted(edge)) for edge in erased)))


def as_mag(graph):
    """The MAG of a DAG with latent and selected nodes (Richardson and Spirtes, 2002)."""
    paths = Paths(graph)
    edges = {"directed": [], "bidirected": [], "undirected": []}
    for a, b in combinations(graph.observed, 2):
        if not paths.minimal_separators(a, b):
            tail_at_a = bool(paths.below[a] & {b, *graph.selected})
            tail_at_b = bool(paths.below[b] & {a, *graph.selected})
            kind = ("bidirected", "directed", "undirected")[tail_at_a + tail_at_b]
            edges[kind].append((b, a) if tail_at_b and not tail_at_a else (a, b))
    return Graph(graph.observed, ancestral=True, **{kind: tuple(sorted(edges[kind])) for kind in edges})
