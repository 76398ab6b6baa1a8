from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import dagcheck
from dagcheck import GraphError, read_graph
from dagcheck.cli.command import main
from dagcheck.data.load import load_dataset
from dagcheck.data.study import Study
from dagcheck.data.timeline import with_lags
from dagcheck.graph.lags import lagged, split_lag, with_past
from tests.benchmarks.scenarios import related

CHAIN = read_graph('"x[t-1]" -> x; "x[t-2]" -> y')


def tigramite_array():
    array = np.full((2, 2, 3), "", dtype="<U3")
    array[0, 0, 1] = array[0, 1, 2] = "-->"
    return array


@pytest.mark.parametrize(
    "source",
    [
        "x[t-1] -> x; x[t - 2] -> y",
        "digraph { x[t-1] -> x[t]; x[t-2] -> y[t] }",
        "x ~ lag(x); y ~ dplyr::lag(x, n = 2)",
        "x ~ x[t-1]; y ~ log(lag(lag(x)))",
        "x[t-2] -> x[t-1] -> x; x[t-2] -> y",
        "x[t] -> x[t+1]; x[t-1] -> y[t+1]",
        (tigramite_array(), ["x", "y"]),
        ({"graph": tigramite_array(), "p_matrix": None}, pd.Index(["x", "y"])),
        ({0: [(0, -1)], 1: [(0, -2)]}, ["x", "y"]),
        {"x": [(("x", -1), 0.5, abs)], "y": [("x", -2)]},
    ],
)
def test_every_way_to_write_a_process_gives_the_same_graph(source):
    assert with_past(read_graph(source)) == with_past(CHAIN)


@pytest.mark.parametrize(
    ("text", "message"), [("x -> y[t-1]", "back in time"), ("x -- y[t-1]", "a direction")]
)
def test_an_edge_against_time_is_refused(text, message):
    with pytest.raises(GraphError, match=message):
        with_past(read_graph(text))


@given(st.integers(0, 10**6))
def test_each_statement_holds_in_the_process_unrolled_far_back_and_is_listed_once(seed):
    rng = np.random.default_rng(seed)
    options = [(a, lag, b) for a, lag, b in product("abcu", range(3), "abcu") if lag or a < b]
    edges = [("a", 1, "a"), *(edge for edge in options if rng.random() < 0.12)]
    graph = read_graph(f"dag {{ a b c u [latent]; {related.lagged_graph(edges)} }}")
    whole = nx.DiGraph(((a, t + lag), (b, t)) for a, lag, b in edges for t in range(12))
    whole.add_nodes_from(product("abcu", range(14)))
    statements = dagcheck.implications(with_past(graph))
    for each in statements:
        x, y, given = ({split_lag(name) for name in part} for part in (each.x, each.y, each.given))
        assert nx.is_d_separator(whole, x, y, given)
        assert min(lag for _, lag in x | y) == 0
    assert len({frozenset(each.x + each.y) for each in statements}) == len(statements)


@given(st.integers(0, 10**6), st.sampled_from(["D", "MS", "QE", "7D", "YS"]))
def test_lags_equal_a_join_on_the_calendar_with_gaps_and_in_any_order(seed, frequency):
    rng = np.random.default_rng(seed)
    unit, step = np.divmod(rng.permutation(120)[:100], 40)
    dates = pd.date_range("1990-01-01", periods=40, freq=frequency)[step]
    frame = pd.DataFrame({"id": unit, "date": dates, "x": rng.normal(size=100)})
    data = with_lags(load_dataset(frame, ["x"], study=Study(("id",), "date")), ["x[t-1]", "x[t-3]"])
    known = frame.x.set_axis(pd.MultiIndex.from_arrays([unit, step]))
    for lag in (1, 3):
        expected = known.reindex(list(zip(unit, step - lag, strict=True))).to_numpy()
        np.testing.assert_array_equal(data.variables[lagged("x", lag)].values, expected)


@pytest.fixture(scope="module")
def series():
    return related.lagged_study(np.random.default_rng(0), 0)


@pytest.mark.parametrize("dropped", [("b", 2, "c"), ("c", 3, "e"), ("d", 1, "d")])
def test_a_dropped_edge_is_found_with_its_lag_and_no_repair_points_back(series, dropped):
    graph = related.lagged_graph(edge for edge in related.LAGGED_EDGES if edge != dropped)
    report = dagcheck.check(graph, series.data, time="step")
    best = report.findings[0].repairs[0]
    assert best.edge == (lagged(*dropped[:2]), "->", dropped[2])
    edges = [repair.edge for finding in report.findings for repair in finding.repairs]
    assert not any(split_lag(head)[1] for _, mark, head in edges if mark == "->")
    assert dagcheck.check(best.graph.to_dagitty(), series.data, time="step").verdict == "not_contradicted"
    assert "\0" not in report.to_json().replace("\\u0000", "\0") + report.to_html() + report.to_dot()


def test_a_mediator_in_the_past_is_not_adjusted_for_and_a_confounder_is(series):
    graph = "a[t-1] -> b; b[t-1] -> c; d -> a; d[t-2] -> c"
    report = dagcheck.check(f"{graph}; a[t-2]", series.data, time="step", exposure="a[t-2]", outcome="c")
    assert report.diagnosis.adjustment.sets == (("d[t-2]",),)


def test_what_never_changes_in_a_series_has_no_lags():
    study = related.lagged_study(np.random.default_rng(1), 0, units=60, length=12)
    frame = study.data.assign(sex=study.data.id % 2)
    report = dagcheck.check(f"{study.graph}; sex -> a", frame, **study.options)
    assert report.verdict == "not_contradicted" and "sex[t-1]" not in report.graph.nodes


def test_without_times_the_error_names_the_option_and_a_listing_needs_none(series, capsys):
    with pytest.raises(dagcheck.DataError, match="--time"):
        dagcheck.check(series.graph, series.data)
    assert main(["x[t-1] -> x"]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["x _||_ x[t-2] | x[t-1]", "x _||_ x[t-3] | x[t-1]"]
