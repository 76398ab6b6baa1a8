import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.api.discovery import conditional_independence_graph, variable_importance


@pytest.fixture
def frame():
    a, b, e, f = np.random.default_rng(0).normal(size=(4, 600))
    c = a + 0.5 * b + e
    return pd.DataFrame({"d": c + f, "c": c, "b": b, "a": a})


@pytest.mark.parametrize("engine", ["linear", "gcm"])
def test_graph_is_the_moral_graph(frame, engine):
    graph = conditional_independence_graph(frame, engine=engine)
    assert {"".join(sorted(edge)) for edge in graph.edges} == {"ab", "ac", "bc", "cd"}
    assert len(graph.graph["tests"]) == 6


def test_an_untested_pair_keeps_its_edge(frame):
    graph = conditional_independence_graph(frame.assign(flat=1), ["a", "b", "flat"], engine="linear")
    assert [status for *_, status in graph.edges(data="status")] == ["skipped", "skipped"]


def test_importance_is_ranked_and_corrected(frame):
    table = variable_importance(frame.assign(w=1), "c", engine="linear", correction="bonferroni", weights="w")
    assert list(table.index) == ["d", "a", "b"]
    assert table.p_adjusted.to_numpy() / table.p_value.to_numpy() == pytest.approx(3)
    assert variable_importance(frame, "d", engine="linear").status.to_dict() == {
        "c": "dependent",
        "a": "not_detected",
        "b": "not_detected",
    }


def test_a_file_needs_its_columns_listed(frame, tmp_path):
    frame.to_csv(path := tmp_path / "data.csv", index=False)
    with pytest.raises(dagcheck.UsageError, match="List the columns"):
        variable_importance(path, "d")
    assert variable_importance(path, "d", ["a", "c"], engine="linear").index[0] == "c"


def test_cores_change_nothing_and_each_row_is_a_single_test(frame):
    one, two = (variable_importance(frame, "d", n_jobs=n_jobs) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one.p_value["a"] == dagcheck.ci_test(frame, "a", "d", ["b", "c"]).pvalue
