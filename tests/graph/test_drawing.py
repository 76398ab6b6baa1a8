"""Where nodes and lines go."""

from itertools import combinations

import pytest
from hypothesis import given, settings, strategies as st

from dagcheck import Graph, read_graph
from dagcheck.graph.drawing import placement
from dagcheck.graph.drawing.shapes import Overlay, Stroke, draw
from tests.support.reports import graph_of

needs_graphviz = pytest.mark.skipif(not placement.available(), reason="pygraphviz is not installed")


@needs_graphviz
@settings(max_examples=30)
@given(st.data())
def test_every_line_runs_from_its_first_node_to_its_second(data):
    names = data.draw(
        st.permutations([f"v{index}" for index in range(data.draw(st.sampled_from([2, 7, 35])))])
    )
    pair = st.sampled_from(list(combinations(names, 2)))
    directed, bidirected = (tuple(sorted(data.draw(st.sets(pair, max_size=size)))) for size in (30, 4))
    marks = [
        Stroke(kind, "", (b, mark, a), number, on_selection=number > 2)
        for number, (a, b) in enumerate(data.draw(st.lists(pair, max_size=5)), 1)
        for kind, mark in (("violation", "--"), ("repair", "->"))
    ]
    place = st.builds("{},{}".format, st.integers(0, 9), st.integers(0, 9))
    positions = data.draw(st.just(()) | st.tuples(*(st.tuples(st.just(name), place) for name in names[1:])))
    drawing = draw(Graph(tuple(sorted(names)), directed, bidirected, positions=positions), Overlay(marks))
    boxes = {node.name: node.box for node in drawing.nodes}
    assert len(drawing.lines) == len(directed) + len(bidirected) + len(marks)
    for a, b in combinations(boxes.values(), 2):
        apart = a.centre - b.centre
        assert 2 * abs(apart.real) >= a.width + b.width or 2 * abs(apart.imag) >= a.height + b.height
    for line in drawing.lines:
        for node, point in ((line.stroke.link[0], line.points[0]), (line.stroke.link[2], line.points[-1])):
            box = boxes[node]
            assert abs((point - box.centre).real) < box.width / 2 + 3
            assert abs((point - box.centre).imag) < box.height / 2 + 3


@needs_graphviz
def test_a_graph_that_would_take_long_to_lay_out_is_not_tried():
    assert draw(graph_of(*combinations([f"v{index:02}" for index in range(60)], 2))) is None


@pytest.mark.parametrize(("keyword", "down"), [("dag", 1), ("digraph", -1)])
def test_the_users_positions_are_used(keyword, down):
    graph = read_graph(keyword + '{ a [pos="0.9,0"]; b [pos="0,0"]; c [pos="0.3,2"]; a -> b -> c }')
    a, b, c = (node.box.centre for node in draw(graph).nodes)
    assert a.imag == b.imag and down * (c.imag - b.imag) > 0
    assert (c.real - b.real) / (a.real - b.real) == pytest.approx(1 / 3)


def test_a_name_of_thirty_characters_is_drawn_whole():
    names = ["systolic_blood_pressure_at_age", "SystolicBloodPressureAtEntry30", "x" * 30]
    assert ["".join(node.label) for node in draw(Graph(names)).nodes] == sorted(names)


def test_the_legacy_format_has_positions_too():
    assert read_graph("a E @-1.5,2\nb O @3,0.25\n\na b\n").positions == (("a", "-1.5,2"), ("b", "3,0.25"))
