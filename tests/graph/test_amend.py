"""Edits are made in the user's own text. The reader is the judge, and what surrounds the graph must stay."""

import random
from dataclasses import replace
from itertools import permutations

import pytest

from dagcheck import GraphError, read_graph
from dagcheck.graph.amend.amend import amended_text, text_in_place

# Each has the edges a -> b -> c -> d, a -> c and a -> e, and something that no edit may lose.
FORMS = {
    "dagitty.net": (
        'dag {\nbb="0,0,1,1"\na [exposure,pos="0.1,0.2"]\nb [pos="0.3,0.1"]\nc [pos="0.5,0.5"]\n'
        'd [outcome,pos="0.9,0.5"]\ne [pos="0.2,0.9"]\n'
        'a -> b\na -> c [pos="0.3,0.4"]\na -> e\nb -> c\nc -> d\n}\n',
        'bb="0,0,1,1"',
    ),
    "chains and groups": ("dag { // mine\n  a -> {b c e}\n  b -> c -> d\n}", "// mine"),
    "one line": ("dag Mine { a -> b -> c -> d; e <- a -> c }", "Mine"),
    "dot": (
        'digraph G { // mine\r\n  node [shape=box];\r\n  a [label="Age"];\r\n  a -> b -> c [color=red];\r\n'
        '  "a" -> "c"; c -> d;\r\n  a -> e\r\n}\r\n',
        "node [shape=box];\r\n",
    ),
    "script": (
        "library(dagitty)\ng <- dagitty('dag {\n  a -> b\n  b -> c\n  c -> d\n  a -> { c e }\n}')\n"
        "show <- function(a) {\n  a\n}\n",
        "show <- function(a) {\n  a\n}\n",
    ),
    "lavaan": ("b ~ a # first\nc ~ 0.5*a +\n  b\nd ~ c\ne ~ a\n", "# first"),
    "lavaan script": (
        "library(lavaan)\nmodel <- '\n  b ~ a\n  c ~ a + b\n  d ~ c\n  e ~ a\n'\n"
        "fit <- sem(model, data = d)\n",
        "fit <- sem(model, data = d)",
    ),
    "mermaid": ("flowchart LR\n  a --> b --> c\n  c --> d\n  a --> c\n  a --> e\n", "flowchart LR"),
    "dagify": ('g <- dagify(b ~ a, c ~ a + b, d ~ c, e ~ a, exposure = "a")\nplot(g)\n', "plot(g)"),
    "edge list": ("from,to\na,b\nb,c\nc,d\na,c\na,e\n", "from,to"),
}
WITH_ROLES = ["dagitty.net", "chains and groups", "one line", "dot", "script"]


def random_edit(graph, rng, roles):
    a, b = rng.choice(graph.directed)
    others = [edge for edge in graph.directed if edge != (a, b)]
    node = rng.choice(graph.nodes)
    match rng.choice(["add", "remove", "reverse", "drop"] + ["role", "node", "hidden"] * roles):
        case "add":
            return replace(graph, directed=[*graph.directed, rng.choice(list(permutations(graph.nodes, 2)))])
        case "hidden":
            return replace(graph, bidirected=[*graph.bidirected, rng.sample(graph.nodes, 2)])
        case "remove":
            return replace(graph, directed=others)
        case "reverse":
            return replace(graph, directed=[*others, (b, a)])
        case "node":
            return replace(graph, nodes=[*graph.nodes, "new one"])
        case "role":
            role = rng.choice(["latent", "exposure", "outcome", "adjusted"])
            return replace(graph, **{role: set(getattr(graph, role)) ^ {node}})
    return graph.without(node)


@pytest.mark.parametrize("form", FORMS)
def test_any_run_of_edits_is_made_in_place(form):
    text, kept = FORMS[form]
    for seed in range(12):
        rng, graph = random.Random(seed), read_graph(text)
        for _ in range(6):
            try:
                edited = random_edit(graph, rng, form in WITH_ROLES)
            except GraphError:  # a cycle
                continue
            alone = not all(edited.neighbours.values())
            if len(edited.directed) < 2 or (alone and form in ("dagify", "edge list")):
                continue
            written = text_in_place(graph, edited)
            assert written, (graph.text, edited)
            graph = read_graph(written)
            assert graph == edited and graph.positions == edited.positions and kept in written


@pytest.mark.parametrize(
    ("text", "edited", "expected"),
    [
        ("dag {\n a -> b\n b -> c\n}", "a -> b -> c <- a", "dag {\n a -> b\n b -> c\n a -> c\n}"),
        ("dag {\n a -> b\n b -> c\n}", "a -> b <- c", "dag {\n a -> b\n c -> b\n}"),
        ("dag { a -> b -> c }", "dag { a b -> c }", "dag { a; b -> c }"),
        ("dag {\n a\n a -> b\n}", "dag { a [exposure] a -> b }", "dag {\n a [exposure]\n a -> b\n}"),
        ("y ~ a + s(b) + c + (1|site)", "y ~ a + c + (1|site)", "y ~ a + c + (1|site)"),
    ],
)
def test_an_edit_changes_little(text, edited, expected):
    assert amended_text(read_graph(text), read_graph(edited)) == expected


def test_formulas_keep_their_form_when_a_role_has_no_place():
    graph = read_graph("f =~ a + b + c\ny ~ f")
    written = text_in_place(graph, replace(graph, outcome=["y"], directed=[*graph.directed, ("a", "y")]))
    assert read_graph(written).linear and ("a", "y") in read_graph(written).directed


def test_a_format_that_cannot_take_an_edit_becomes_dagitty():
    graph = read_graph("[a][b|a][c|b]")
    edited = replace(graph, bidirected=[("a", "c")])
    assert text_in_place(graph, edited) is None
    assert read_graph(amended_text(graph, edited)) == edited


def test_random_effects_are_never_dropped_without_a_word():
    graph = read_graph("b ~ a + (1|site)\nd ~ c")
    with pytest.raises(GraphError, match="random effects"):
        amended_text(graph, graph.without("b"))
