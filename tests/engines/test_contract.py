"""What every engine must do, whatever its method."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.engines.registry import ENGINES, engine_class

# Settings that keep the slow engines quick.
SETTINGS = {
    "cci-paper": {"learner": "linear", "permutations": 39},
    "pcm": {"learner": "linear", "splits": 2},
    "gcm-textbook": {"learner": "linear"},
    "ghcm": {"learner": "linear"},
}
ROWS = 400


@pytest.fixture(params=ENGINES)
def engine(request):
    return engine_class(request.param)(**SETTINGS.get(request.param, {}))


@pytest.fixture
def table():
    """Small whole numbers, which every engine takes. `y` follows `x`, and `free` follows only `z`."""
    rng = np.random.default_rng(0)
    z = rng.integers(-2, 3, ROWS)
    first, second, third = rng.integers(0, 3, (3, ROWS))
    return pd.DataFrame({"z": z, "x": z + first, "y": z + 2 * first + second // 2, "free": z + third})


def run(engine, frame, x="x", y="y", given="z", **options):
    return dagcheck.ci_test(frame, x, y, given, engine=engine, **options)


def test_it_goes_by_its_registered_name(engine):
    assert engine_class(engine.name) is type(engine)
    assert pickle.loads(pickle.dumps(engine)) == engine


def test_it_finds_a_plain_dependence_and_passes_a_plain_independence(engine, table):
    found, passed = run(engine, table), run(engine, table, y="free")
    assert found.pvalue < 0.05 and found.n == ROWS and not found.provisional
    assert 0.01 < passed.pvalue <= 1
    if found.effect is not None:
        assert found.effect_interval[0] <= found.effect <= found.effect_interval[1] <= 1
        assert abs(passed.effect) < found.effect
    if found.log_pvalue is not None:
        assert math.exp(found.log_pvalue) == pytest.approx(found.pvalue)


def test_the_seed_alone_fixes_the_result_and_the_table_is_left_alone(engine, table):
    before = table.copy()
    assert run(engine, table, y="free") == run(engine, table[table.columns[::-1]], "free", "x")
    pd.testing.assert_frame_equal(table, before)


def test_missing_rows_are_left_out(engine, table):
    gapped = table.assign(x=table.x.mask(table.index < 30), z=table.z.mask(table.index >= ROWS - 20))
    result = run(engine, gapped)
    assert result.n == ROWS - 50 and result.pvalue < 0.05


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        (lambda table: table.z**2, "x is fixed by z"),
        (lambda table: 3 * table.z - 1, "x is fixed by z"),
        (lambda table: table.z > 0, "x is fixed by z"),
        (lambda table: pd.Categorical(["a"] * ROWS), "x is constant"),
        (lambda table: table.index == 5, "x differs in only one row"),
        (lambda table: table.x.where(table.index < 3).astype("category"), "only 3 complete rows"),
    ],
)
def test_what_cannot_be_tested_is_skipped_for_the_same_reason(engine, table, x, reason):
    result = run(engine, table.assign(x=x(table)))
    assert result.reason.startswith(reason)
    assert math.isnan(result.pvalue)


def test_a_fixed_variable_leaves_its_side_and_the_others_are_tested(engine, table):
    assert run(engine, table.assign(square=table.z**2), ["x", "square"]) == run(engine, table)


def test_a_variable_that_is_constant_where_its_side_is_complete_is_no_evidence(engine, table):
    late, odd = np.random.default_rng(0).random((2, len(table))) < 0.25
    frame = table.assign(a=late, b=table.free.mask(late), c=odd, d=table.x.mask(odd))
    result = run(engine, frame, ["a", "b"], ["c", "d"])
    assert result.skipped or result.pvalue > 0.01


@pytest.mark.parametrize("option", [{"weights": "w"}, {"cluster": "site"}, {"tolerance": 0.1}])
def test_an_option_is_honoured_or_refused(engine, table, option):
    frame = table.assign(w=1 + table.index % 4, site=table.index % 25)
    if option.keys() <= engine.supports:
        assert run(engine, frame, **option) != run(engine, frame)
    else:
        with pytest.raises(dagcheck.EngineError, match="does not support"):
            run(engine, frame, **option)


@pytest.mark.parametrize("name", ["gcm", "linear", "ghcm", "kci", "cci", "pcm", "gcm-textbook"])
@pytest.mark.parametrize("seed", range(3))
def test_an_exact_square_of_a_number_is_never_a_pass(name, seed):
    z, y = np.random.default_rng(seed).normal(size=(2, 300))
    report = dagcheck.check("x <- z -> y", {"x": z**2, "y": y, "z": z}, engine=name)
    assert (report.verdict, report.tests[0].result.determined) == ("inconclusive", ("x",))


def test_clusters_mean_the_same_in_every_engine_that_takes_them():
    rng = np.random.default_rng(0)
    site = rng.choice(80, 600, p=np.arange(1, 81) / 3240)
    x, y = rng.normal(size=(2, 80))[:, site] + rng.normal(size=(2, 600))
    frame = {"x": x, "y": y + 0.2 * x, "site": site}
    default, *others = (
        dagcheck.ci_test(frame, "x", "y", engine=name, cluster="site")
        for name in ("gcm", "linear", "gcm-textbook")
    )
    for other in others:
        assert other.effect_interval == pytest.approx(default.effect_interval, abs=2e-3)
        assert other.standard_error == pytest.approx(default.standard_error, rel=0.01)


@pytest.mark.parametrize(
    "options",
    [{"learner": "linear"}, {"engine": dagcheck.GCM(folds=5)}, {"engine": dagcheck.GCM(statistic="max")}],
)
def test_the_textbook_method_has_its_own_label(table, options):
    report = dagcheck.check("x <- z -> free", table, **options)
    assert report.settings.engines == ("gcm-textbook",) == (report.tests[0].engine,)
    assert "textbook" in report.to_html()


def test_only_a_cheap_engine_is_asked_many_follow_up_questions():
    truth = dagcheck.simulate.random_dag(10, rng=1)
    frame = dagcheck.simulate.from_graph(
        truth, 300, types=dict.fromkeys(truth.nodes, "continuous"), nonlinear=False, rng=1
    )
    graph = replace(truth, directed=truth.directed[3:])

    def follow_ups(base, **settings):
        asked = []

        class Counting(base):
            def screen(self, data, statements, plan):
                asked.extend(statements)
                return super().screen(data, statements, plan)

        report = dagcheck.check(graph, frame, engine=Counting(**settings), n_jobs=1)
        return len(asked) - len(report.tests)

    assert 0 < follow_ups(dagcheck.TextbookGCM, learner="linear") <= 160
    assert follow_ups(dagcheck.TextbookGCM, learner="linear") < follow_ups(dagcheck.Linear)
