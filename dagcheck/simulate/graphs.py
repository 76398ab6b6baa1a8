"""Random graphs, and data that obey a graph."""

from collections.abc import Callable, Mapping
from graphlib import TopologicalSorter
from itertools import combinations
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import one_of, whole_number
from dagcheck.errors import GraphError, UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import GraphSource, read_graph
from dagcheck.simulate.draws import Seed, choose, coin
from dagcheck.stats.transforms import standardised

SimulatedKind = Literal["continuous", "binary", "nominal", "ordinal", "count"]
KIND_SHARES = {"continuous": 0.5, "binary": 0.2, "nominal": 0.1, "ordinal": 0.1, "count": 0.1}
CURVES: tuple[Callable[[Floats], Floats], ...] = (
    lambda v: v,
    lambda v: np.tanh(1.5 * v),
    lambda v: np.sin(1.5 * v),
    lambda v: np.minimum(v**2, 6),
    lambda v: np.maximum(v, 0),
)
# Selection keeps about half of the rows for each selected node, so the draws double with each.
MAX_SELECTED = 8


def random_dag(n_nodes: int, *, edges_per_node: float = 1.5, rng: Seed = None) -> Graph:
    """Draw a DAG whose edges are placed uniformly at random.

    Parameters
    ----------
    n_nodes : int
        The number of nodes. Their names, v1 and onwards, say nothing about the causal order.
    edges_per_node : float, default 1.5
        The number of edges over the number of nodes, as far as there are pairs to join.
    rng : int or numpy.random.Generator, optional
        The seed or the source of the draws. By default they differ from call to call.

    Returns
    -------
    Graph

    Examples
    --------
    >>> from dagcheck import simulate
    >>> graph = simulate.random_dag(4, edges_per_node=1, rng=0)
    >>> graph.nodes, len(graph.directed)
    (('v1', 'v2', 'v3', 'v4'), 4)
    """
    whole_number("n_nodes", n_nodes)
    if not (isinstance(edges_per_node, Real) and 0 <= edges_per_node < np.inf):
        raise UsageError(f"edges_per_node must be a number, 0 or more, not {edges_per_node!r}.")
    generator = np.random.default_rng(rng)
    names = [f"v{number:0{len(str(n_nodes))}}" for number in range(1, n_nodes + 1)]
    pairs = list(combinations([names[at] for at in generator.permutation(n_nodes)], 2))
    chosen = generator.choice(len(pairs), min(round(edges_per_node * n_nodes), len(pairs)), replace=False)
    return Graph(tuple(names), tuple(sorted(pairs[at] for at in chosen)))


def from_graph(
    graph: GraphSource,
    n: int,
    *,
    types: Mapping[str, SimulatedKind] | SimulatedKind | None = None,
    nonlinear: bool = True,
    strength: float = 1.0,
    rng: Seed = None,
) -> pd.DataFrame:
    """Draw data that obey a graph, from mechanisms chosen at random.

    Parameters
    ----------
    graph : Graph, str, path-like or another library's graph
        Anything that `read_graph` takes. It can have no undirected edges.
    n : int
        The number of rows.
    types : {"continuous", "binary", "nominal", "ordinal", "count"} or a mapping to them, optional
        One type for all nodes, or a type for some of them. The rest are a random mix.
    nonlinear : bool, default True
        Whether causes may act along curves and interact.
    strength : float, default 1.0
        Each parent moves its child by 0.5 to 1 times this, in units of the child's noise.
    rng : int or numpy.random.Generator, optional
        The seed or the source of the draws. By default they differ from call to call.

    Returns
    -------
    pandas.DataFrame
        A column for each observed node.

    Examples
    --------
    >>> from dagcheck import simulate
    >>> data = simulate.from_graph("x <- u -> y; u [latent]", 100, types={"y": "binary"}, rng=0)
    >>> list(data), len(data), data["y"].nunique()
    (['x', 'y'], 100, 2)
    """
    dag = read_graph(graph)
    kinds = dict.fromkeys(dag.nodes, types) if isinstance(types, str) else dict(types or {})
    _validate(dag, n, kinds)
    generator = np.random.default_rng(rng)
    draws = n * 2 ** len(dag.selected)
    causes: dict[str, list[Any]] = {node: [] for node in dag.nodes}
    parents = {node: sorted(dag.parents[node]) for node in dag.nodes}
    for pair in dag.bidirected:
        hidden = generator.normal(size=draws)
        for node in pair:
            causes[node].append(hidden)

    columns: dict[str, Any] = {}
    # The order decides which draws each node gets, so another causal order would change every seed's data.
    for node in TopologicalSorter(parents).static_order():
        inputs = causes[node] + [columns[parent] for parent in parents[node]]
        signal = strength * _signal(inputs, draws, nonlinear, generator)
        mixed = str(generator.choice(list(KIND_SHARES), p=list(KIND_SHARES.values())))
        kind = "continuous" if node in dag.selected else kinds.get(node, mixed)
        columns[node] = _respond(kind, signal, generator)

    rows = np.arange(draws)
    for node in dag.selected:
        rows = np.sort(rows[np.argsort(columns[node][rows])[len(rows) // 2 :]])
    return pd.DataFrame({node: columns[node][rows] for node in dag.observed})


def _validate(dag: Graph, n: int, kinds: Mapping[str, str]) -> None:
    if dag.undirected:
        raise GraphError("Data cannot be drawn from undirected edges. Give each edge a direction.")
    if len(dag.selected) > MAX_SELECTED:
        raise GraphError(f"Data can be drawn with at most {MAX_SELECTED} selected nodes.")
    if whole_number("n", n) < 1:
        raise UsageError(f"n must be at least 1, not {n}.")
    for node, kind in kinds.items():
        if node not in dag.nodes:
            raise UsageError(f"types names {node!r}, which is not in the graph.")
        one_of("type", kind, KIND_SHARES)


def _signal(inputs: list[Any], n: int, nonlinear: bool, rng: np.random.Generator) -> Floats:
    terms = [standardised(_transformed(values, nonlinear, rng)) for values in inputs]
    if nonlinear and len(terms) > 1 and rng.random() < 0.5:
        terms.append(np.tanh(terms[0]) * np.tanh(terms[1]))
    return sum((rng.choice([-1, 1]) * rng.uniform(0.5, 1) * term for term in terms), np.zeros(n))


def _transformed(values: Any, nonlinear: bool, rng: np.random.Generator) -> Floats:
    if isinstance(values, pd.Categorical):
        return rng.permutation(len(values.categories))[values.codes].astype(float)
    scores = standardised(values.astype(float))
    # A curve could map both values of a binary cause to the same number, and so cut the edge.
    if not nonlinear or len(np.unique(values)) <= 2:
        return scores
    return CURVES[rng.integers(len(CURVES))](scores)


def _respond(kind: str, signal: Floats, rng: np.random.Generator) -> Any:
    if kind == "binary":
        # Logistic noise has 1.8 times the spread of normal noise.
        return coin(rng, 1.8 * signal + rng.uniform(-1, 1))
    if kind == "nominal":
        return choose(rng, np.outer(signal, rng.permutation(np.linspace(-1.3, 1.3, rng.integers(3, 6)))))
    if kind == "count":
        return rng.poisson(np.exp(1 + 1.5 * np.tanh(0.4 * signal)))
    noisy = signal + rng.normal(size=len(signal))
    return np.digitize(standardised(noisy), [-1.1, -0.3, 0.4, 1.2]) + 1 if kind == "ordinal" else noisy
