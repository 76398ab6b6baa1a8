"""Graphs to time, and faults for them. A fault gives the truth, the claim and the edits that mend it."""

import random
from dataclasses import replace
from itertools import combinations

import networkx
import pandas as pd

from dagcheck import read_graph


def without(dag, edges):
    return replace(dag, directed=tuple(edge for edge in dag.directed if edge not in edges))


def without_random_edge(dag, rng):
    edge = dag.directed[rng.integers(len(dag.directed))]
    return without(dag, [edge]), edge


def dropped(count):
    def fault(dag, rng):
        edges = {dag.directed[at] for at in rng.choice(len(dag.directed), count, replace=False)}
        return dag, without(dag, edges), {("add", (a, "->", b)) for a, b in edges}

    return fault


def hidden(dag, rng):
    pairs = list(combinations(dag.nodes, 2))
    a, b = pairs[rng.integers(len(pairs))]
    return replace(dag, bidirected=((a, b),)), dag, {("add", (a, "<->", b))}


def reversed_edge(dag, rng):
    for at in rng.permutation(len(dag.directed)):
        a, b = dag.directed[at]
        rest = dag.directed[:at] + dag.directed[at + 1 :]
        children = [child for parent, child in rest if parent == a]
        while children and b not in children:
            children = list({child for parent, child in rest if parent in children})
        if not children:
            return dag, replace(dag, directed=tuple(sorted((*rest, (b, a))))), {("reverse", (a, "->", b))}


FAULTS = {"one": dropped(1), "two": dropped(2), "hidden": hidden, "reversed": reversed_edge}


def sparse_graph(size, *, hidden=False):
    """Two parents for each node. With `hidden`, one in ten is latent, with as many `<->` edges."""
    rng = random.Random(size)
    edges = [(f"x{j}", "->", f"x{i}") for i in range(2, size) for j in rng.sample(range(i), 2)]
    if not hidden:
        return read_graph(edges)
    edges += [(f"x{rng.randrange(size)}", "<->", f"x{rng.randrange(size)}") for _ in range(size // 10)]
    return read_graph(edges, latent=[f"x{i}" for i in rng.sample(range(size), size // 10)])


def linear_table(graph, n, rng):
    """Linear in the parents, so that the graph is true for the linear engine."""
    dag = networkx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.nodes)
    columns = {}
    for node in networkx.topological_sort(dag):
        values = rng.normal(size=n) + sum(0.5 * columns[parent] for parent in dag.pred[node])
        columns[node] = values / values.std()
    return pd.DataFrame(columns)
