"""Which format a text is in, and that text in no known format is refused."""

import pytest

from dagcheck.errors import GraphError
from dagcheck.graph.read import is_path, read_graph

MARKED = [
    "[a][b|a][c|b]",
    '[1] "[c|b][a] [b|a]"\n',
    'edges = [\n  ("a", "b"),  # first\n  ("b", "c"),\n]\n',
    "[['a', 'b'], ['b', 'c']]",
    '("a", "b"),\n("b", "c")',
    "My graph:\n\n```\na -> b -> c\n```\nIt's a chain.",
    "flowchart LR\n  a --> b\n  b --> c",
    "graph TD; a-->b; b-->c",
    "---\ntitle: Chain\n---\n%% first\nflowchart\n  a --> b --> c",
    "# Notes\n```mermaid\ngraph LR\n  a --> b --> c\n```",
    'DiagrammeR::mermaid("\ngraph LR\n  a --> b\n  b --> c\n")',
    '<?xml version="1.0"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    '<graph edgedefault="directed"><node id="a"/><node id="b"/><node id="c"/>'
    '<edge source="a" target="b"/><edge source="b" target="c"/></graph></graphml>',
]


@pytest.mark.parametrize("text", MARKED)
def test_ways_to_write_a_chain(text):
    assert read_graph(text) == read_graph("a -> b -> c")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("[blood pressure][age][y|age:blood pressure]", '{age "blood pressure"} -> y'),
        ("flowchart -> pie\nnetwork -> {timeline}", "dag { flowchart -> pie network -> timeline }"),
        ("import -> price\nlibrary -> books", "dag { import -> price library -> books }"),
        ("import price\nprice demand", "import -> price -> demand"),
        ("a b c\na -> b -> c\nd", "a -> b -> c; d"),
        ("mass (kg),age>65\nage>65,% fat", '"mass (kg)" -> "age>65" -> "% fat"'),
    ],
)
def test_names_that_look_like_other_formats(text, meaning):
    assert read_graph(text) == read_graph(meaning)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("network walk {\n}\nvariable a {\n type discrete [ 2 ] { no, yes };\n}", "BIF.*BIFReader"),
        ('<?xml version="1.0"?>\n<smile version="1.0"><nodes/></smile>', "XDSL.*XDSLReader"),
        ('<?xml version="1.0"?>\n<BIF VERSION="0.3"></BIF>', "XMLBIF"),
        ("net\n{\n}\nnode a\n{\n}\npotential (b | a)\n{\n}", "Hugin"),
        ("\\begin{tikzpicture}\n\\draw[->] (a) -- (b);\n\\end{tikzpicture}", "TikZ"),
        ("\\node (a) {a};\n\\path (a) edge (b);", "TikZ"),
        ('{"nodes": [{"id": "a"}], "links": []}', "JSON"),
        ('[\n{"from": "a", "to": "b"}]', "JSON"),
        ('<mxfile host="app"><diagram/></mxfile>', "draw.io"),
        ('<?xml version="1.0"?>\n<!-- a -> b -->\n<svg width="1"></svg>', "SVG"),
        ('<gexf version="1.2"></gexf>', "GEXF"),
        ("<html>\n<p>a -> b</p></html>", "HTML"),
        ('*Vertices 2\n1 "a"\n2 "b"\n*Arcs\n1 2', "Pajek"),
        ("stateDiagram-v2\n  a --> b", "Mermaid"),
        ("%% note\r\nclassDiagram\r\n  a --> b", "Mermaid"),
        ("mindmap\n  a\n    b", "Mermaid"),
        ("@startuml\na --> b\n@enduml", "PlantUML"),
        ("{\\rtf1\\ansi a -> b}", "RTF"),
        ("rain: mud\nmud: slip", "not a graph"),
        ("- rain\n- mud", "not a graph"),
        ("(rain, mud)\n(mud, slip)", "not a graph"),
        ("edge(rain, mud).\nedge(mud, slip).", "not a graph"),
        ("My first model\nrain -> mud", "in no edge"),
        ("blood pressure -> stroke", "Quote a name"),
        ("[a][b|a:z]", "'z' is not a node"),
        (" -& a -> b", "expected a node"),
        ('edges = [("a", "b")] + more', "just a list of pairs"),
        ('import networkx as nx\ng = nx.DiGraph([("a", "b")])', "no graph is written out"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(GraphError, match=message):
        read_graph(text)


@pytest.mark.parametrize(
    ("start", "name"),
    [
        (b"\x89PNG\r\n", "picture"),
        (b"\xff\xd8\xff", "picture"),
        (b"%PDF-1.4\n", "PDF"),
        (b"PK\3\4", "spreadsheet"),
    ],
)
def test_binary_files(tmp_path, start, name):
    (tmp_path / "graph").write_bytes(start + b"a -> b")
    with pytest.raises(GraphError, match=name):
        read_graph(tmp_path / "graph")


@pytest.mark.parametrize(
    "text", ["f =~ a + b", "f=~a+b", "log(y)~x", "y~x+(1|a/b)", "y ~ I(a/b)", "[a][b|a]", "dagify(y~a/b)"]
)
def test_one_line_is_text(text):
    assert not is_path(text)


@pytest.mark.parametrize("name", ["model (1).R", "model.R~", "[old] model.txt", "a~b.mmd", "~/model.R"])
def test_a_file_name_is_a_path(name):
    assert is_path(name)
