"""The plots and the drawing."""

import io
import warnings
from itertools import combinations

import matplotlib
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib import _pylab_helpers
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement
from dagcheck.report import placement
from dagcheck.report.drawing import Marked, draw
from tests.support.reports import chain_report, graph_of, report_of

needs_graphviz = pytest.mark.skipif(not placement.available(), reason="pygraphviz is not installed")


def test_the_forest_plot_shows_each_effect_against_its_statement():
    ax = chain_report().plot()
    assert isinstance(ax, Axes)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    marks = {labels[int(y)]: (x, line.get_marker()) for line in ax.lines[:2] for x, y in line.get_xydata()}
    assert marks == {"a ⊥ c | b": (-0.3, "s"), "a ⊥ d | b": (0.15, "s"), "b ⊥ d | c": (0.01, "o")}
    assert ax.collections[0].get_segments()[0][:, 0] == pytest.approx([-0.38, -0.22])
    assert ax._repr_png_().startswith(b"\x89PNG")


def test_plots_use_the_axes_given_and_touch_no_global_state():
    def state():
        return dict(dict.items(matplotlib.rcParams)), _pylab_helpers.Gcf.get_num_fig_managers()

    before, ax, report = state(), Figure().add_subplot(), chain_report()
    assert report.plot(ax, top=1) is ax and len(ax.get_yticks()) == 1
    report.plot_shape()
    report.to_html()
    assert state() == before


def test_names_are_not_read_as_mathematics():
    report = chain_report([r"$\frac{x$", "$x$", "_c", "d"])
    with warnings.catch_warnings(action="error"):
        for ax in (report.plot(), report.plot_shape(0), report.plot_shape(1)):
            ax.figure.savefig(io.BytesIO(), format="svg")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\frac{x$", "_c"]


def test_nothing_to_plot():
    report = report_of([])
    assert report.plot().texts[0].get_text() == "No test has an effect to show"
    with pytest.raises(UsageError, match="no violation"):
        report.plot_shape()
    with pytest.raises(UsageError, match=r"one of \[0, 1\]"):
        chain_report().plot_shape(2)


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
        Marked(number, [Statement((a,), (b,))], [((b, "->", a), "add")])
        for number, (a, b) in enumerate(data.draw(st.lists(pair, max_size=5)), 1)
    ]
    drawing = draw(Graph(tuple(sorted(names)), directed, bidirected), marks)
    boxes = {node.name: node.box for node in drawing.nodes}
    assert len(drawing.lines) == len(directed) + len(bidirected) + 2 * len(marks)
    for line in drawing.lines:
        for node, point in ((line.link[0], line.points[0]), (line.link[2], line.points[-1])):
            box = boxes[node]
            assert abs((point - box.centre).real) < box.width / 2 + 3
            assert abs((point - box.centre).imag) < box.height / 2 + 3


@needs_graphviz
def test_a_graph_that_would_take_long_to_lay_out_is_not_tried():
    assert draw(graph_of(*combinations([f"v{index:02}" for index in range(60)], 2))) is None
