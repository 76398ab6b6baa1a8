"""The one search that judges every edit, against a separate d-separation query for each edited graph."""

from itertools import combinations

import networkx as nx
import numpy as np
from hypothesis import given, settings, strategies as st

from dagcheck.diagnose.repair.edits import Edit, Hypothesis, edges_between, edited, member_dags
from dagcheck.diagnose.repair.open_paths import StatementIndex, Walks
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import implications
from dagcheck.graph.read import read_graph
from dagcheck.graph.statement import Statement


def random_case(seed):
    rng = np.random.default_rng(seed)
    nodes = [str(name) for name in rng.permutation(list("abcdefg"))]
    directed = sorted(pair for pair in combinations(nodes, 2) if rng.random() < 0.25)
    bidirected = [pair for pair in combinations(sorted(nodes), 2) if rng.random() < 0.05]
    selected = (nodes[rng.integers(7)],) if rng.random() < 0.3 else ()
    graph = Graph(tuple(sorted(nodes)), tuple(directed), tuple(bidirected), selected=selected)
    statements = []
    for _ in range(6):
        names = tuple(str(name) for name in rng.permutation(graph.observed))
        width = rng.integers(2, 4)
        statements.append(Statement(names[:1], names[1:width], names[width : width + rng.integers(4)]))
    return graph, statements


def as_networkx(graph):
    dag = nx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.nodes)
    dag.add_edges_from((pair, node) for pair in graph.bidirected for node in pair)
    return dag


def implied(graph, statements):
    dag = as_networkx(graph)
    return sum(
        nx.is_d_separator(dag, set(s.x), set(s.y), {*s.given, *graph.selected}) << position
        for position, s in enumerate(statements)
    )


@given(st.integers(0, 10**6))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_every_edit_agrees_with_networkx(seed):
    graph, statements = random_case(seed)
    walks = Walks(Hypothesis(graph), StatementIndex(statements))
    assert walks.implied == implied(graph, statements)

    edits = [edit for pair in combinations(graph.nodes, 2) for edit in edges_between(*pair)]
    edits += [Edit(child, "->", parent, "reverse") for parent, child in graph.directed]
    after = {}
    for edit in edits:
        arrows = nx.DiGraph(graph.directed)
        if edit.action == "reverse":
            arrows.remove_edge(edit.head, edit.tail)
        if edit.mark == "->":
            arrows.add_edge(edit.tail, edit.head)
        changed = edited(graph, [edit]) if nx.is_directed_acyclic_graph(arrows) else graph
        assert walks.allows(edit) == (changed != graph)
        if walks.allows(edit):
            after[edit] = implied(changed, statements)
            assert walks.after(edit) == after[edit]

    for position in range(len(statements)):
        if walks.implied >> position & 1:
            opening = {edit for edit in after if not after[edit] >> position & 1}
            assert set(walks.additions(position)) == {edit for edit in opening if edit.action == "add"}
            assert {edit for edit in opening if edit.action == "reverse"} <= set(
                walks.reversals(1 << position)
            )


def test_readings_of_a_cpdag_are_its_members():
    chain = read_graph("pdag { a -- b -- c -- d }")
    members = member_dags(chain, np.random.default_rng(0))
    assert len(set(members)) == 4  # one for each choice of root
    assert all(not member.undirected and implied(member, implications(chain)) == 0b111 for member in members)


def test_reading_of_a_mag_implies_the_same():
    mag = read_graph("mag { a -- b -- c -> d <-> e }")
    [reading] = member_dags(mag, np.random.default_rng(0))
    assert not reading.undirected
    assert implications(reading, "all-minimal") == implications(mag, "all-minimal")
