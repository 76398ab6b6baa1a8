"""The drop-in tests, inside the real packages where those are installed."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck import UsageError
from dagcheck.integrations import causallearn_test, dowhy_test, pgmpy_test

EDGES = {("a", "c"), ("b", "c"), ("c", "d")}


@pytest.fixture(scope="module")
def frame():
    """a -> c <- b and c -> d. The U shape hides a -> c from a linear test, and b is text."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, 400), rng.choice(["red", "green", "blue"], 400)
    c = a**2 + 1.5 * (b == "green") + rng.normal(size=400)
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": c + rng.normal(size=400)})


def test_dowhy_falsify_graph(frame):
    falsify = pytest.importorskip("dowhy.gcm.falsify")
    test = dowhy_test()

    def violations(edges, data):
        result = falsify.falsify_graph(
            nx.DiGraph(edges),
            data,
            independence_test=test,
            conditional_independence_test=test,
            significance_ci=0.01,
            n_permutations=2,
            n_jobs=1,
            show_progress_bar=False,
        )
        summary = result.summary[falsify.FalsifyConst.VALIDATE_LMC]
        return summary[falsify.FalsifyConst.GIVEN_VIOLATIONS], summary[falsify.FalsifyConst.N_TESTS]

    assert violations(EDGES, frame) == (0, 4)
    assert violations([("b", "c"), ("c", "d"), ("b", "a")], frame)[0] > 0
    assert violations(EDGES, frame.assign(d=1.0)) == (0, 2)


@pytest.mark.parametrize("options", [{"variant": "stable"}, {"orient_rule": "pvalue", "n_jobs": 1}])
def test_pgmpy_pc(frame, options):
    discovery = pytest.importorskip("pgmpy.causal_discovery")
    pc = discovery.PC(ci_test=pgmpy_test(frame), show_progress=False, **options).fit(frame)
    assert set(pc.causal_graph_.edges()) == EDGES
    assert dagcheck.check(pc.causal_graph_, frame).verdict == "not_contradicted"


def test_causallearn_pc(frame):
    search = pytest.importorskip("causallearn.search.ConstraintBased.PC")
    coded = frame.assign(b=frame["b"].factorize()[0])
    test = causallearn_test(type={1: "nominal"})
    found = search.pc(coded.to_numpy(), 0.01, test, node_names=list(frame), show_progress=False)
    assert set(dagcheck.read_graph(found.G).directed) == EDGES


def test_bare_arrays_give_the_same_answer_in_any_order_of_parents(frame):
    test, (a, d) = dowhy_test(), (frame["a"].values, frame["d"].values)
    assert test(a, d, frame[["b", "c"]].values) == test(a, d, frame[["c", "b"]].values) > 0.01
    assert test(a, frame["c"].values) < 1e-6
    with pytest.raises(UsageError, match="bare arrays"):
        dowhy_test(cluster="site")


def test_a_test_that_cannot_run_is_never_independence(frame):
    assert dowhy_test()(np.ones(400), frame["a"].values) is None
    assert pgmpy_test(frame)("a", "b", significance_level=0.01) is True
    assert pgmpy_test(frame.assign(b=1.0))("a", "b", significance_level=0.01) is False
