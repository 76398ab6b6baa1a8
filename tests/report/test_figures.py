"""The plots and the drawing."""

import io
import warnings

import matplotlib
import numpy as np
import pytest
from matplotlib import _pylab_helpers
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import dagcheck
from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from tests.support.reports import chain_report, report_of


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


def test_a_long_label_still_states_its_own_test():
    a, b, c, d = (f"{word}_{'x' * 20}_{word}" for word in ("first", "second", "third", "fourth_and_longest"))
    labels = [
        " ".join(label.get_text().split()) for label in chain_report([a, b, c, d]).plot().get_yticklabels()
    ]
    assert labels[0] == f"{a} ⊥ {c} | second_xxxxxxxxxxxxx...xx_second"
    assert all(label.count("⊥") == label.count("|") == 1 for label in labels)


def test_every_finding_has_a_shape():
    causes, noise = np.random.default_rng(0).normal(size=(2, 7, 400))
    frame = {f"a{at}": causes[at] for at in range(7)} | {f"b{at}": causes[at] + noise[at] for at in range(7)}
    report = dagcheck.check(Graph(list(frame)), frame, n_jobs=1)
    assert len(report.findings) == 7
    for finding in report.findings:
        assert report.plot_shape(finding.tests[0]).get_xlabel() in finding.statement.names
