"""Graphs that were made to be drawn: DOT, Mermaid, GML and GraphML."""

import random

import networkx as nx
import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.graphml import read_graphml
from dagcheck.graph.formats.mermaid import read_mermaid
from dagcheck.graph.read import read_graph


def read(reader, text):
    builder = GraphBuilder()
    reader(text, builder)
    return builder.build()


def graphml(body, keys="", default="directed"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns" '
        f'xmlns:y="http://www.yworks.com/xml/graphml">{keys}\n'
        f'<graph edgedefault="{default}">{body}</graph></graphml>'
    )


@pytest.mark.parametrize(
    ("body", "meaning"),
    [
        ('j [shape=point, label=""] a -> j [arrowhead=none] j -> y; b -> j', "{a b} -> y"),
        (
            "node [shape=point] j; k; node [shape=box] {a b} -- j; {b c} -- k; {j k} -> y",
            "{a b c} -> y",
        ),
        ("{j k} [shape=point] j -> a [dir=none] j -> k [dir=none] j -> x; k -> y", "a -> {x y}"),
        ("j [style=invis] a -> j -> y", "a -> y"),
        ("u [shape=point] u -> {a b}", "u [latent] u -> {a b}"),
        ("node [shape=point] a -> b -> c", "a -> b -> c"),
        ("b [shape=point, xlabel=b] a -> b -> c", "a -> b -> c"),
        ("u [hidden=true] u -> a", "u [latent] u -> a"),
        ('node [latent=true] u; a [latent=""] u -> a', "u [latent] u -> a"),
        ("a -> b [label=<-0.5>] b -> c [label=<+/->, weight=0]", "a -> b -> c"),
    ],
)
def test_dot(body, meaning):
    assert read_graph(f"digraph {{ {body} }}") == read_graph(meaning)


def test_a_point_that_leads_nowhere_is_refused():
    with pytest.raises(GraphError, match="j is drawn as a point"):
        read_graph("digraph { j [shape=point] a -> j -> b [dir=none] }")


@pytest.mark.parametrize("value", ["", 0, 0.0, False, "false", "No", "F", None, float("nan"), "NA", '"0"'])
def test_values_that_give_no_role(value):
    network = nx.DiGraph([("a", "b")])
    network.add_node("a", latent=value, selected=value)
    assert read_graph(network) == read_graph("a -> b")


def test_unset_and_unclear_roles():
    assert read_graph('digraph { a [observed=""] a -> b }').latent == ()
    with pytest.raises(GraphError, match="Write true or false"):
        read_graph("digraph { a [latent=maybe] a -> b }")


@pytest.mark.parametrize(
    ("body", "meaning"),
    [
        ("a --> b\nb-->c", "a -> b -> c"),
        ("a & b --> c & d; d --- e", "{a b} -> {c d}; d -- e"),
        ("a -.-> b ==> c ---> d -..-> e", "a -> b -> c -> d -> e"),
        ('a -->|x; y| b -- "p --> q" --> c -. 0.5 .-> d == no ==> e', "a -> b -> c -> d -> e"),
        ("a <--> b <-.-> c <== t ==> d -.- e === f", "a <-> b <-> c <-> d -- e -- f"),
        ("a --> b ~~~ c", "a -> b; c"),
        ("covid-19-->Größe:::big %% c --> d", '"covid-19" -> Größe'),
        ("subgraph s [One]\ndirection TB\na --> b\nsubgraph Two words\nc\nend\nend\nb --> c", "a -> b -> c"),
        ('classDef k fill:#f9f;a --> b\nclass a k\nstyle b color:red\nclick a "x;y"', "a -> b"),
        ("a e1@--> b\ne1@{ animate: true }", "a -> b"),
        (
            'n1@{ shape: rect, label: "a, b" } --> n2["`**c**`"] --> n3["d<br>#quot;"]',
            '"a, b" -> c -> "d \\""',
        ),
        ("a & b --- j(( )) --> c", "{a b} -> c"),
    ],
)
def test_mermaid(body, meaning):
    assert read(read_mermaid, f"flowchart LR\n{body}\n") == read_graph(meaning)


@pytest.mark.parametrize(
    "shape",
    ["[x]", "(x)", "([x])", "[[x]]", "[(x)]", "((x))", "(((x)))", ">x]", "{x}", "{{x}}", "[/x\\]", "(-x-)"],
)
def test_mermaid_nodes_are_named_by_their_labels(shape):
    for label, name in (("my rain", "my rain"), ('"rain (mm)"', "rain (mm)")):
        text = f"```mermaid\n---\ntitle: T\n---\n%% note\ngraph TD;r{shape.replace('x', label)}-->m\n```"
        graph = read(read_mermaid, text)
        assert (graph.directed, graph.aliases) == (((name, "m"),), ((name, "r"),))


@pytest.mark.parametrize(
    "line",
    [
        *("a -> b", "a --x b", "a---oats", "a <-- b", "a <--- b", "a b --> c", "a[x (y)] --> b", "a -->"),
        *("end", "subgraph s", "subgraph s; a; end; s --> b", "class a --> b"),
    ],
)
def test_mermaid_that_is_not_understood(line):
    with pytest.raises(GraphError, match="line 2, column"):
        read(read_mermaid, f"graph TD\n{line}")


@pytest.mark.parametrize("seed", range(5))
def test_what_networkx_writes_reads_back(seed):
    rng = random.Random(seed)
    names = rng.sample(["a b", "Größe", "x&y", 'say "hi"', "<b>", "7", "[]", "node"], 8)
    edges = [(a, b) for i, a in enumerate(names) for b in names[i + 1 :] if rng.random() < 0.4]
    network = nx.DiGraph(edges)
    network.add_node(edges[0][0], latent=True)
    from_gml = read_graph("\n".join(nx.generate_gml(network)))
    for graph in (from_gml, read(read_graphml, "\n".join(nx.generate_graphml(network)))):
        assert (set(graph.directed), graph.latent) == (set(edges), (edges[0][0],))


@pytest.mark.parametrize(
    ("source", "target", "mark"),
    [
        ("none", "standard", "->"),
        ("delta", "none", "<-"),
        ("standard", "standard", "<->"),
        ("none", "none", "--"),
    ],
)
def test_yeds_arrows_and_groups(source, target, mark):
    expected = read_graph(f"a {mark} b")
    ends = {"sourceArrow": source, "targetArrow": target}
    arrows = " ".join(f'{end} "{shape}"' for end, shape in ends.items() if shape != "none")
    nodes = 'node [id 0 label "a" gid 2] node [id 1 label "b"] node [id 2 label "Box" isGroup 1]'
    gml = f'Creator "yFiles"\ngraph [directed 1 {nodes} edge [source 0 target 1 graphics [{arrows}]]]'
    assert read_graph(gml) == expected
    node = (
        '<node id="{}"><data key="n"><y:ShapeNode><y:NodeLabel>{}</y:NodeLabel></y:ShapeNode></data></node>'
    )
    body = (
        f'<node id="n0" yfiles.foldertype="group"><graph>{node.format("n0::n0", "a")}</graph></node>'
        f'{node.format("n1", "b")}<edge source="n0::n0" target="n1"><data key="e"><y:PolyLineEdge>'
        f'<y:Arrows source="{source}" target="{target}"/></y:PolyLineEdge></data></edge>'
    )
    keys = '<key id="n" for="node" yfiles.type="nodegraphics"/><key id="e" yfiles.type="edgegraphics"/>'
    assert read(read_graphml, graphml(body, keys)) == expected


def test_graphml_names_directions_and_cytoscapes_selection():
    keys = "".join(f'<key id="{key}" for="node" attr.name="{key}"/>' for key in ("name", "SUID", "selected"))
    data = '<data key="SUID">1</data><data key="selected">true</data>'
    body = "".join(f'<node id="{i}"><data key="name">{n}</data>{data}</node>' for i, n in enumerate("abc"))
    body += '<edge source="1" target="0"/><edge source="1" target="2" directed="false"/>'
    assert read(read_graphml, graphml(body, keys)) == read_graph("a <- b -- c")
    assert read(read_graphml, graphml(body, keys, "undirected")) == read_graph("a -- b -- c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
        (graphml("<node>"), "line 3, column"),
        (graphml('<node id="a"/><edge source="a" target="b"/>'), "at no node"),
        (graphml('<node id="a"/><node id="a"/>'), "id of its own"),
        (graphml('<node id="a"><data key="k">1</data></node>'), "no key k"),
        (graphml("<hyperedge/>"), "hyperedges"),
    ],
)
def test_graphml_refusals(text, message):
    with pytest.raises(GraphError, match=message):
        read(read_graphml, text)
