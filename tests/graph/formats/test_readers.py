"""Each text format, as people write it. The right answer is given in plain dagitty."""

import pytest

from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import read_graph

CHAIN = Graph(("a", "b", "c"), (("a", "b"), ("b", "c")))
GML_NODES = 'node[id "a" label "a"]node[id "b" label "b"]node[id "c" label "c"]'

CHAINS = [
    "a -> b -> c",
    "dag{a->b b->c}",
    "DAG study {\r\n c <- b;\r\n a -> b, \r\n};",
    "# my graph\ndag { a -> b // first\n /* second */ b -> c }",
    'dag {\nbb="0,0,1,1"\na [pos="0,1"]\na -> b [pos="1,2"]\nb -> c [beta=-.6]\n}',
    "dag { graph [rankdir=LR] a --> b → c }",
    "“a” -> 'b' -> c",
    "a -> b, b -> c",
    "digraph { a -> b;\r\n b -> c;\r\n }\r\n",
    'strict digraph "my graph" { node [shape=box]; edge [color=red]; rankdir=LR; "a" -> b -> "c" }',
    "digraph { subgraph cluster_1 { label=x; a -> b } subgraph { { b -> c } } }",
    'digraph { a:p:n -> b:q; "b":"1" -> c }',
    "digraph { b <- a; c -> b [dir=back] }",
    "digraph { a -> b -> c; {rank=same; a, b, c,} }",
    "digraph { node [label=''] a -> b [label='it\\'s'] b -> c }",
    'digraph { 0 [label=a] 1 [label="b"] 2 [label=<<b>c</b>>] 0 -> 1 -> 2 [dir=both, arrowtail=none] }',
    'digraph { "" + "a" -> "\\\nb" -> c [weight=-1.5; penwidth=1e-3][color=red] }',
    "graph { edge [dir=forward] a -- b -- c }",
    "DiGraph { NODE [shape=box] SUBGRAPH s { a } -> b -> c }",
    f'graph[directed 1{GML_NODES}edge[source "a" target "b"]edge[source "b" target "c"]]',
    "graph [directed 1 node [id 'a'] node [id 'b'] node [id 'c']\n"
    "edge [source 'a' target 'b'] edge [source 'a' target 'b'] edge [source 'b' target 'c']]",
    'Creator "igraph"\nVersion 1\ngraph [ directed 1 node [id 0 name "a"] node [id 1label "b" at [x -1.5]]'
    ' node [id 2 label "&#99;"] edge [source 0target 1] edge [source 1 target 2] ]',
    "a 1 @0,1\nb 1 @-1.5,2\nc 1 @1,1\n\na b @0.4,0.6\nb c\n",
    "a 1\r\nb 1\r\nc 1\r\n\r\n0 1 0\r\n0 0 1\r\n0 0 0",
    "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a --> b dd nl\n2. b --> c\n\nGraph Attributes:\nBIC: 3",
    "b ~ a\nc ~ b",
    "b ~ a, c ~ b",
    "# model\nb ~ 1 + k1*a ! note\nc ~\n  start(0.5)*b\n  + 0*a\nc ~~ c; a ~~ 0*c\nind := k1*2\nk1 > 0",
    "from,to\na,b\nb,c\n",
    'My graph;;\n;;\nWeight;"Target ";Source\n0,5;b;a\n1,5;c;b\n;;\n',
    '"","v","w","e"\n"1","a","b","->"\n"2","b","c","->"',
    "a\tb\nb\tc\n",
    "a b\nb  c \n",
    "a b {}\nb c {'weight': 2}\n",
    ",a,b,\n,b,c,",
    "node,a,b,c,\nA,0,1,0,\nB,0,0,1,\nC,0,0,0,",
    "```dot\ndigraph { a -> b -> c }\n```\n",
    "a,->,b\nc,<-,b",
    ",a,b,c\na,0,1,0\nb,0,0,1\nc,0,0,0\n",
    "a,b,c\n0,1,0\n0,0,1\n0,0,0\n",
    "node;a;b;c\nc;;;\na;;0,7;\nb;;;-2\n",
    "  a b c\na FALSE TRUE FALSE\nb FALSE FALSE TRUE\nc FALSE FALSE FALSE",
    "a,b,c\n0,-1,0\n1,0,-1\n0,1,0\n",
]


@pytest.mark.parametrize("text", CHAINS)
def test_ways_to_write_a_chain(text):
    assert read_graph(text) == CHAIN


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("dag { a -> {b -> c} }", "a -> b; a -> c; b -> c"),
        ("dag { {a, b} <-> c; a <-> a }", "a <-> c; b <-> c"),
        ("dag { x[e] y[o] {u v}[u] s[s] }", "dag { x[exposure] y[outcome] u[latent] v[latent] s[selected] }"),
        ("Größe -> 年龄 -> आयु", '"Größe" -> "年龄" -> "आयु"'),
        ("a -> e\u0301; \xe9 -> b", "a -> \xe9 -> b"),
        ("x -> m o->y", "x -> m; o -> y"),
        ("digraph { a <-> b }", "a <-> b"),
        ("digraph { a <- b; c -> d }", "b -> a; c -> d"),
        ("digraph { a -> b <-> c -- d }", "a -> b; b <-> c; c -- d"),
        ("digraph { a -> {b, c} }", "a -> b; a -> c"),
        ("digraph { a, b -> c, d }", "{a b} -> {c d}"),
        ("digraph { {a -> b} -> c }", "a -> b; {a b} -> c"),
        ("digraph { subgraph s {a} edge [dir=both] subgraph s {a -> b} }", "a <-> b"),
        ("digraph { subgraph s {} -> subgraph s {a b} [dir=both] }", "a <-> b"),
        ("digraph { subgraph s {a} subgraph s {b} -> c }", "{a b} -> c"),
        ("digraph { a -> b; {edge [dir=both] b -> c} c -> d }", "a -> b <-> c -> d"),
        ("digraph { a -> b [arrowhead=none]; c -> d [style=dashed, arrowhead=tee] }", "a -- b; c -> d"),
        ('digraph { a; node [observed="no"]; u -> a; b [observed=yes] }', "u [latent]; u -> a; b"),
        ("digraph { u, v [observed=no] u -> a }", "{u v} [latent]; u -> a"),
        ('digraph { nodes -> "node" -> edges -> "a:b" -> -1 }', 'nodes -> "node" -> edges -> "a:b" -> "-1"'),
        ("digraph { 1 [label=x] 2 [label=x] 1 -> 2 }", "1 -> 2"),
        ('digraph { n1 [label="blood\\npressure"] n1 -> b }', '"blood pressure" -> b'),
        ('digraph { a [target="_blank", s=1] a -> b }', "a -> b"),
        ('graph [directed 0 node [id 1 observed "no"] node [id 2] edge [source 1 target 2]]', "1 [u] 1 -- 2"),
        ("my%20x E\ny O\nu U\n\nu my%20x y", 'u [u] "my x" [e] y [o] u -> {"my x" y}'),
        ("y1 + y2 ~ a:b\ny1 ~~ y2", "{a b} -> {y1 y2}; y1 <-> y2"),
        ("f =~ NA*x1 + c(1, 2)*x2\n`my y` ~ f", 'f [latent]; f -> {x1 x2 "my y"}'),
        ("from,to,type\na,b,directed\nb,c,<->\nc,d,--\ne,,", "a -> b <-> c -- d; e"),
        (",a,b\na,0,1\nb,1,0", "a -- b"),
        ("cause -> effect", "dag { cause -> effect }"),
        ("// from a to b\na -> b", "dag { a -> b }"),
        ("target ~ source", "dag { source -> target }"),
        (
            "dag { edge [exposure] node [latent] node -> edge }",
            'dag { "node" -> "edge" "edge" [e] "node" [u] }',
        ),
        ("# a comment\nfrom,to\n#rooms,NA", '"#rooms" -> NA'),
        ("name,direction,to\na,->,b\nb,NA,NA", "a -> b"),
        ("pag { a -> b }", "mag { a -> b }"),
    ],
)
def test_meaning(text, meaning):
    assert read_graph(text) == read_graph(meaning)


def test_an_export_keeps_roles_and_drops_layout():
    text = 'dag {\nbb="0,0,1,1"\n"b-c" [exposure,pos="1,1"]\nU [latent,pos="0,0"]\nU -> "b-c" [pos="1,2"]\n}'
    graph = read_graph(text)
    assert graph == Graph(("U", "b-c"), (("U", "b-c"),), latent=("U",), exposure=("b-c",))
    assert graph.observed == ("b-c",)


def test_a_label_is_another_name():
    graph = read_graph('digraph { A [label="Advertising"]; A -> S }', exposure="Advertising")
    assert (graph.nodes, graph.aliases, graph.exposure) == (("A", "S"), (("A", "Advertising"),), ("A",))
    assert read_graph(graph.to_dot()).aliases == read_graph(graph.to_dagitty()).aliases == graph.aliases


@pytest.mark.parametrize(
    ("text", "meaning", "note"),
    [
        ("digraph { a -> b; b -> c [style=invis] }", "a -> b; c", "b -> c"),
        ("digraph { a -> b; gap [style=invis]; gap -> a [style=invis] }", "a -> b", "gap"),
        ("digraph { a -> b [arrowtail=normal] }", "a -> b", "dir=both"),
        ("age -> BMI; bmi -> y", "{age} -> BMI; {bmi} -> y", "only in case: BMI, bmi"),
        ("one,two\na,b", "one -> two; a -> b", "first row is an edge"),
        ("y ~ a*b", "b -> y", "labels of coefficients"),
        ("y ~ a + b", "{a b} -> y", "independent unless joined"),
    ],
)
def test_nothing_is_left_out_silently(text, meaning, note):
    graph = read_graph(text)
    assert graph == read_graph(meaning) and note in graph.notes[0]


@pytest.mark.parametrize(
    ("text", "line", "column", "hint"),
    [
        ("a -> b-c", 1, 7, '"b-c"'),
        ("digraph {\n  a -> b-c\n}", 2, 9, '"b-c"'),
        ("dag {\r\n covid-19 -> b }", 2, 7, '"covid-19"'),
        ("dag { a -> bmi(kg) }", 1, 15, '"bmi(kg)"'),
        ("dag { a -> }", 1, 12, "node at each end"),
        ("dag { a => b }", 1, 9, "Write an edge as"),
        ("dag { a - > b }", 1, 9, "no space"),
        ("dag { a -> b", 1, 5, "missing }"),
        ("dag { a -> b } c -> d", 1, 16, "braces"),
        ('dag { "a -> b }', 1, 7, "never closed"),
        ("dag { a -> b, c }", 1, 13, "braces"),
        ("dag { a -> u [latent] }", 1, 14, "u [latent]"),
        ("dag { a [latent -> b }", 1, 17, "end with ]"),
        ("digraph { a -> ; b }", 1, 16, "looks like"),
        ("digraph { a [color=red] -> b }", 1, 25, "looks like"),
        ("digraph { a -> b } digraph { c -> d }", 1, 20, "one graph"),
        ("dag { a -> {} }", 1, 9, "Name a node"),
        ("a -> b /* b -> c", 1, 8, "*/"),
        ("digraph { a <- b; a < b; c -> d }", 1, 21, "Write an edge as"),
        ("graph [node [id 1] node [id 2] edge [source 1 target 2]]", 1, 1, "directed 1"),
        ("graph [directed 1 node [id 1]\nedge [source 1 target 2]]", 2, 1, "declare it"),
        ("graph [directed 1 node [id 1]] edge [source 1 target 2]", 1, 32, "brackets"),
        ("a E @0,0\nb O @1,1\n\na c", 4, 1, "above the blank line"),
        ("y ~ blood pressure", 1, 11, "double quotes"),
        ("y ~ a +", 1, 3, "one formula"),
        ("y ~ a\nb -> y", 2, 1, "one formula"),
    ],
)
def test_syntax_errors_give_place_and_hint(text, line, column, hint):
    with pytest.raises(GraphError, match=f"line {line}, column {column}:") as error:
        read_graph(text)
    assert hint in str(error.value).splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A -> B -> C -> A; C -> D", "cycle: A -> B -> C -> A"),
        ("digraph { a -> a }", "cycle: a -> a"),
        ("a -> b; a -- b", "both a directed and an undirected"),
        ("pag { a @-> b }", "PAG"),
        ("a o-> b", "PAG"),
        ("dag { }", "no nodes"),
        (" \n", "empty"),
        ('dag { "" -> a }', "empty name"),
        ("x,y\n0.1,2.3\n1.5,0.2\n0.7,1.1\n", "graph first"),
        ("x,y,z\n1,2,3\n4,5,6\n", "graph first"),
        ("sex,smokes\nm,yes\nf,no\nm,yes\n", "graph first"),
        (",a,b\na,0,x\nb,0,0", "'x' in row a, column b"),
        (",a,b\na,0,2\nb,3,0", "both ways"),
        ("from,to,type\na,b,->\nb,c,=>", "Row 3"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(GraphError, match=message):
        read_graph(text)


@pytest.mark.parametrize(
    "make",
    [
        lambda: "dag " + "{" * 10_000,
        lambda: "digraph " + "{" * 10_000,
        lambda: "graph [" + "a [" * 10_000,
        lambda: " -> ".join(f"x{i}" for i in range(2001)),
        lambda: "{0} -> {0}".format("{" + " ".join(f"x{i}" for i in range(1000)) + "}"),
        lambda: "a," * 3000 + "\nb",
        lambda: "a -> b" + " " * 10_000_000,
        lambda: "digraph { a" + " -> b; a" * 130_000 + " }",
    ],
)
def test_limits(make):
    with pytest.raises(LimitError, match="limit"):
        read_graph(make())


def test_deep_nesting_below_the_limit():
    assert read_graph("digraph {" + "subgraph {" * 45 + "a -> b -> c" + "}" * 46) == CHAIN


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files(tmp_path, encoding):
    path = tmp_path / "my--model~1.txt"
    path.write_bytes('dag {\r\n "Cámara" -> Größe\r\n}\r\n'.encode(encoding))
    assert read_graph(path).directed == read_graph(str(path)).directed == (("Cámara", "Größe"),)


@pytest.mark.parametrize(
    "name", ["model", "modle.dot", "my model.dot\n", "~/a--b.dot", r"C:\PROGRA~1\m", "dag"]
)
def test_a_mistyped_path_is_not_a_graph(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GraphError, match="does not exist"):
        read_graph(name)


def test_unreadable_files(tmp_path):
    with pytest.raises(GraphError, match="cannot be read"):
        read_graph(tmp_path)
    with pytest.raises(GraphError, match="cannot be read"):
        read_graph("~a\0")
    (tmp_path / "picture").write_bytes(bytes(range(255)))
    with pytest.raises(GraphError, match="not text"):
        read_graph(tmp_path / "picture")


def test_roles_are_added_to_the_files_own():
    graph = read_graph("dag { u [latent] age -> bmi  v }", latent=["v"], exposure="age", outcome=("bmi",))
    assert (graph.latent, graph.exposure, graph.outcome) == (("u", "v"), ("age",), ("bmi",))
    with pytest.raises(GraphError, match="Did you mean 'age'"):
        read_graph(graph, exposure="agee")
