"""`--repaired` keeps the user's own text."""

from pathlib import Path

import pytest

import dagcheck
from dagcheck.cli import main

# Each lacks c -> d, and has a mark of its form that must survive.
FORMS = {
    "m.dagitty": ('dag {\na [exposure,pos="0.1,0.2"]\nd [outcome]\na -> b -> c\n}\n', 'pos="0.1,0.2"'),
    "m.dot": ("digraph G { // mine\r\n a -> b [color=red]; b -> c; d }\r\n", "[color=red]"),
    "m.lav": ("b ~ a # first\nc ~ b\nd ~ a\n", "# first"),
    "m.mmd": ("flowchart LR\n a --> b\n b --> c\n d\n", "flowchart LR"),
    "m.csv": ("from,to\na,b\nb,c\na,d\n", "from,to"),
    "m.R": ('g <- dagify(b ~ a, c ~ b, d ~ a, exposure = "a", outcome = "d")\n', "g <- dagify("),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_file_keeps_its_form_and_reads_back_as_the_plan(study, name):
    text, mark = FORMS[name]
    Path(name).write_bytes(text.encode())
    arguments = [name, "data.csv", "--repaired", f"new_{name}"]
    # A second run replaces the file, unless that could be a table of data.
    assert [main(arguments), main(arguments)] == [1, 2 if name == "m.csv" else 1]
    report, written = dagcheck.check(name, "data.csv"), dagcheck.read_graph(f"new_{name}")
    assert mark in Path(f"new_{name}").read_text()
    assert ("c", "->", "d") in written.edges() and written == report.repaired
    assert (written.exposure, written.outcome) == (report.graph.exposure, report.graph.outcome)


def test_a_graph_that_passes_is_written_as_it_is(study):
    assert main(["good.dot", "data.csv", "--repaired", "out.dot"]) == 0
    assert Path("out.dot").read_text() == Path("good.dot").read_text()


def test_positions_survive_in_a_graph_that_is_written_afresh():
    graph = dagcheck.read_graph('dag { a [pos="0.1,0.2"]; b [pos="-1,3"]; a -> b }')
    assert len(graph.positions) == 2
    assert dagcheck.read_graph(graph.to_dagitty()).positions == graph.positions


@pytest.mark.parametrize("target", ["bad.dot", "data.csv", "notes.txt", "other.csv"])
def test_no_input_or_other_file_is_replaced(study, target):
    Path("notes.txt").write_text("Ask about the second wave.\n")
    Path("other.csv").write_text("name,town\nAda,Oslo\nBo,Lund\n")
    before = Path(target).read_bytes()
    assert main(["bad.dot", "data.csv", "--repaired", target]) == 2
    assert Path(target).read_bytes() == before
