"""Edge lists and other line-based formats, and text that only resembles them."""

import networkx as nx
import pandas as pd
import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.read import read_graph

WEIGHTED = [("a", "b", 1.0), ("b", "c", -0.5), ("a", "c", 0.0)]
NETWORK = nx.DiGraph([(a, b, {"weight": weight}) for a, b, weight in WEIGHTED])


@pytest.mark.parametrize(
    "source",
    [
        "from,to,weight\na,b,1\nb,c,\na,c,0\n",
        "Coefficient;from;to\n1,5;a;b\n2;b;c\n0,0;a;c\n",
        "a,b,1\nb,c,2\na,c,0\n",
        "\n".join(nx.generate_edgelist(NETWORK)),
        "\n".join(nx.generate_gml(NETWORK)),
        WEIGHTED,
        NETWORK,
        NETWORK.edges(data=True),
        pd.DataFrame(WEIGHTED),
        nx.to_pandas_edgelist(NETWORK),
    ],
)
def test_a_weight_of_zero_is_no_edge(source):
    graph = read_graph(source)
    assert graph == read_graph("a -> b -> c") and "zero: a -> c" in graph.notes[0]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("from,to,lag\na,b,0\n", "a -> b"),
        ('"from" "to"\n"1" "a" "b"\n"2" "b" "c"\n', "a -> b -> c"),
        ("from,to\ntotal fat,b\nc,\n", '"total fat" -> b; c'),
        ("mother's age,mass (kg)\nmass (kg),Größe [cm]\n", '"mother\'s age" -> "mass (kg)" -> "Größe [cm]"'),
        ("a 1 @0,0\nb 1 @1,1\nc 1 @2,2\n\na b\nb a c\n", "a <-> b -> c"),
        (
            "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a --> b [a --> b]:0.99;[no edge]:0.01;\n"
            "2. b --> c [b --> c dd nl]:0.6000;[b <-- c]:0.4000;[edge]:1.0000 dd nl\n",
            "a -> b -> c",
        ),
    ],
)
def test_meaning(text, meaning):
    assert read_graph(text) == read_graph(meaning)


@pytest.mark.parametrize(
    "text",
    [
        "My graph\na,b\nb,c\n",
        "Edges\na,b\nb,c\n",
        "My graph, version two\na,b\nb,c\n",
        "from,to,weight\na,b,1\nb,c,2\nTotal,,3\n",
        "from,to\na,b\nb,c\nTotal,2\n",
        "from,to\na,b\nSource: our survey\n",
        'from,to\na,"b\nb,c\n',
        "Rain makes mud, we think.\nMud is slippery, too.\n",
        "Go from here to there\nand come back\nsoon after that time\n",
        "hello world\ngood morning\n",
        "import numpy\nimport pandas\n",
        "plot(a, b)\nplot(b, c)\n",
        "x = 1, y\ny, z\n",
        'x <- c("a")',
        "n <- 100\nm <- n\n",
        'path <- "data.csv"\n',
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(GraphError):
        read_graph(text)
