import networkx as nx
import numpy as np
import pandas as pd
import pydot
import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.read import read_graph

EDGES = [("a", "b"), ("b", "c")]
NAMES = ["a", "b", "c"]


@pytest.mark.parametrize(
    "source",
    [
        EDGES,
        set(EDGES),
        np.array(EDGES),
        [("a", "->", "b"), ["c", "<-", "b"]],
        [("a", "b", 0.5), ("b", "c", {"weight": 2})],
        {"a": ["b"], "b": "c", "c": []},
        nx.DiGraph(EDGES),
        nx.MultiDiGraph(EDGES * 2),
        nx.DiGraph(EDGES).edges,
        nx.to_pandas_edgelist(nx.DiGraph(EDGES)),
        nx.to_pandas_adjacency(nx.DiGraph(EDGES)).iloc[::-1],
        pd.DataFrame(EDGES),
        pd.DataFrame(np.eye(3, k=1, dtype=bool), columns=NAMES),
        pydot.graph_from_edges(EDGES, directed=True),
    ],
    ids=lambda source: type(source).__name__,
)
def test_chains(source):
    assert read_graph(source) == read_graph("a -> b -> c")


def test_networkx_attributes():
    source = nx.DiGraph([(1, 2), ("u", 1)])
    source.add_edge(2, 3, dir="both")
    source.add_node("u", observed=False, pos=(0, 1))
    before = source.copy()
    assert read_graph(source) == read_graph("u [latent]; u -> 1 -> 2 <-> 3")
    assert nx.utils.graphs_equal(source, before)
    assert read_graph(nx.Graph(EDGES)) == read_graph("a -- b -- c")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "type NoneType"),
        (b"a -> b", "type bytes"),
        (["a", "b"], "list of edges"),
        ([("a", "b", "c")], "not a pair"),
        (np.eye(3, k=1), "needs names"),
        (nx.DiGraph([(1, "1")]), "Two nodes"),
        (pd.DataFrame(np.random.default_rng(0).normal(size=(9, 2))), "graph first"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(GraphError, match=message):
        read_graph(source)


def test_pgmpy():
    base = pytest.importorskip("pgmpy.base")
    dag = base.DAG(EDGES, latents={"b"}, exposures={"a"}, outcomes={"c"})
    assert read_graph(dag) == read_graph("a [e] b [u] c [o] a -> b -> c")
    assert read_graph(base.PDAG([("a", "b")], [("a", "c")])) == read_graph("b <- a -- c")
    assert read_graph(base.ADMG(EDGES, [("a", "c")])) == read_graph("a -> b -> c <-> a")
    mag = base.MAG([("b", "a", ">", "-"), ("b", "c", ">", ">")])
    assert read_graph(mag) == read_graph("mag { a -> b <-> c }")


@pytest.mark.filterwarnings("ignore")
def test_dowhy():
    dowhy, gcm = pytest.importorskip("dowhy"), pytest.importorskip("dowhy.gcm")
    assert read_graph(gcm.StructuralCausalModel(nx.DiGraph(EDGES))) == read_graph(EDGES)
    gml = "".join(nx.generate_gml(nx.DiGraph(EDGES)))
    model = dowhy.CausalModel(pd.DataFrame({"a": [0, 1], "c": [1, 2]}), "a", "c", graph=gml)
    assert read_graph(model) == read_graph("a [e] b [u] c [o] a -> b -> c")


def test_causal_learn():
    pc = pytest.importorskip("causallearn.search.ConstraintBased.PC").pc
    fci = pytest.importorskip("causallearn.search.ConstraintBased.FCI").fci
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 2000))
    data, names = np.column_stack([a, b, a + b + c, a + d]), [*NAMES, "d"]
    found = pc(data, alpha=0.001, node_names=names, show_progress=False)
    expected = read_graph("d -- a -> c <- b")
    assert read_graph(found) == read_graph(found.G) == read_graph(str(found.G)) == expected
    assert read_graph({"G": found.G, "score": 0}) == read_graph(pd.DataFrame(found.G.graph, names, names))
    with pytest.raises(GraphError, match="PAG"):
        read_graph(fci(data, show_progress=False))


@pytest.mark.filterwarnings("ignore")
def test_pgmpys_sem_graph():
    sem = pytest.importorskip("pgmpy.models").SEMGraph(EDGES, latents=["b"], err_corr=[("a", "c")])
    assert read_graph(sem) == read_graph("b [latent] a -> b -> c <-> a")


def test_causal_learns_dag():
    node_class = pytest.importorskip("causallearn.graph.GraphNode").GraphNode
    a, b, c = nodes = [node_class(name) for name in NAMES]
    b.set_node_type(pytest.importorskip("causallearn.graph.NodeType").NodeType.LATENT)
    dag = pytest.importorskip("causallearn.graph.Dag").Dag(nodes)
    dag.add_directed_edge(a, b)
    dag.add_directed_edge(b, c)
    assert read_graph(dag) == read_graph("b [latent] a -> b -> c")
