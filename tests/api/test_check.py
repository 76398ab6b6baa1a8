import json
import os
import random
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_info, threadpool_limits

import dagcheck
from dagcheck import CIResult, DagcheckError, Engine, EngineError, GraphError, UsageError
from dagcheck.engines.registry import ENGINES, engine_class

GOOD, BAD = "a -> b -> c -> d", "a -> b  c -> d"


class Answers:
    def __init__(self, answer):
        self.answer = answer

    def test(self, sample, rng):
        return self.answer


class NeverRuns(Engine):
    def test(self, sample, rng):
        pytest.fail("a test ran")


def test_verdicts(chain):
    assert dagcheck.check(GOOD, chain).verdict == "not_contradicted"
    assert dagcheck.check(BAD, chain).verdict == "contradicted"


def test_a_complete_graph_is_inconclusive(chain):
    report = dagcheck.check("a -> b -> c  a -> c", chain)
    assert (report.verdict, report.tests) == ("inconclusive", ())


def test_dependent_parents_of_a_collider_are_violated_with_an_empty_set(chain):
    (violation,) = dagcheck.check("a -> c <- b", chain).violations
    assert (violation.x, violation.y, violation.given) == (("a",), ("b",), ())


def test_every_unmatched_node_is_listed_before_any_test(chain):
    frame = chain.rename(columns={"a": "z_temp", "b": "humidity"})
    with pytest.raises(DagcheckError) as raised:
        dagcheck.check("temp -> humid -> c", frame, engine=NeverRuns())
    assert all(word in str(raised.value) for word in ("z_temp", "humidity", "latent"))


def test_a_column_that_differs_in_case_and_padding_is_matched_with_a_note(chain):
    report = dagcheck.check("drug -> b -> c", chain.rename(columns={"a": "Drug "}))
    assert report.verdict == "not_contradicted"
    assert any("Drug" in note for note in report.notes)


def test_a_latent_node_needs_no_column(chain):
    exported = 'dag {\nbb="0,0,1,1"\nu [latent,pos="0.1,0.2"]\nu -> a [pos="0.3,0.1"]\nu -> b\nb -> c\n}'
    assert len(dagcheck.check(exported, chain).tests) == 1
    assert dagcheck.check("a <- hidden -> b -> c", chain, latent="hidden").graph.latent == ("hidden",)


def test_labels_match_the_columns(chain):
    numbered = "digraph { 0 [label=a]; 1 [label=b]; 2 [label=c]; 0 -> 1; 1 -> 2 }"
    lettered = "digraph { P [label=a]; Q [label=b]; R [label=c]; P -> Q; Q -> R }"
    assert (
        dagcheck.check(numbered, chain).verdict
        == dagcheck.check(lettered, chain).verdict
        == "not_contradicted"
    )


def test_each_test_drops_its_own_incomplete_rows(chain):
    chain.loc[:29, "d"] = np.nan
    counts = {"".join(t.x + t.y): (t.result.n, t.rows_lost) for t in dagcheck.check(GOOD, chain).tests}
    assert counts == {"ac": (300, 0), "ad": (270, 30), "bd": (270, 30)}


def test_a_statement_that_the_graph_does_not_imply_cannot_contradict_it(chain):
    report = dagcheck.check(GOOD, chain, test=["a _||_ b", "a _||_ c | b", "c _||_ a | b"])
    assert [(t.implied, t.status) for t in report.tests] == [(False, "violated"), (True, "consistent")]
    assert report.verdict == "not_contradicted"
    assert dagcheck.check(GOOD, chain, test="a _||_ b").verdict == "inconclusive"


def test_engines_side_by_side_are_separate_families_and_the_first_decides(chain):
    report = dagcheck.check(GOOD, chain, engine=[Answers(0.5), Answers(0.01), "linear"])
    assert list(report.by_engine) == ["Answers", "Answers#2", "linear"]
    assert [t.p_adjusted for t in report.by_engine["Answers#2"]] == pytest.approx([0.03] * 3)
    assert report.verdict == "not_contradicted"


@pytest.mark.parametrize(
    "answer", [0.25, np.float32(0.25), SimpleNamespace(pvalue=0.25), CIResult(0.25, 1.0, 300)]
)
def test_what_a_users_engine_may_return(chain, answer):
    record = json.loads(dagcheck.check(GOOD, chain, engine=Answers(answer)).to_json())["tests"][0]
    assert (record["p_value"], record["n"], record["status"]) == (0.25, 300, "consistent")


def test_a_missing_pvalue_is_a_skip_and_never_a_pass(chain):
    report = dagcheck.check(GOOD, chain, engine=Answers(float("nan")))
    assert report.verdict == "inconclusive"
    assert all(test.status == "skipped" and test.result.reason for test in report.tests)


@pytest.mark.parametrize("answer", [None, True, "0.1", 1.5, -0.1])
def test_an_answer_that_is_no_pvalue_is_an_error(chain, answer):
    with pytest.raises(EngineError, match="Answers engine"):
        dagcheck.check(GOOD, chain, engine=Answers(answer))


@pytest.mark.parametrize("option", [{"weights": "d"}, {"cluster": "d"}, {"tolerance": 0.1}])
def test_an_option_that_an_engine_would_ignore_is_refused(chain, option):
    with pytest.raises(EngineError, match=f"does not support {next(iter(option))}.*gcm"):
        dagcheck.check("a -> b -> c", chain, engine=["gcm", NeverRuns()], **option)
    with pytest.raises(EngineError, match="does not support"):
        dagcheck.ci_test(chain, "a", "b", engine=NeverRuns(), **option)


def test_curves_are_refused_by_name(chain):
    frame = chain.assign(t_1=chain.a, t_2=chain.b, t_3=chain.c)
    with pytest.raises(EngineError, match=r"curves \(t\).*ghcm"):
        dagcheck.check("t -> c -> d", frame, group={"t": "t_*"}, engine=NeverRuns())


def test_a_follow_up_that_the_engine_cannot_take_is_skipped(chain):
    frame = chain.assign(t_1=chain.a, t_2=chain.b, t_3=chain.c)
    report = dagcheck.check("a <- t -> c <- b", frame, group={"t": "t_*"}, test="a _||_ b")
    assert report.verdict == "contradicted"


def test_reports_are_written_but_never_over_an_input(study):
    assert (
        dagcheck.check("good.dot", "data.csv", json="out.json").to_json() == (study / "out.json").read_text()
    )
    with open("data.csv", "rb") as table, pytest.raises(UsageError, match="the table"):
        dagcheck.check("good.dot", table, csv=study / "data.csv")


def test_every_engine_is_validated_before_the_first_one_runs(chain):
    with pytest.raises(EngineError, match="chisq"):
        dagcheck.check(GOOD, chain, engine=[NeverRuns(), "chisq"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 5}, "alpha"),
        ({"alpha": float("nan")}, "alpha"),
        ({"alpha": "0.05"}, "alpha"),
        ({"tolerance": -0.1}, "tolerance"),
        ({"correction": "fdr"}, "correction"),
        ({"statements": "custom"}, "statements"),
        ({"engine": "gmc"}, "Did you mean 'gcm'"),
        ({"engine": []}, "No engine"),
        ({"engine": NeverRuns}, "instance"),
        ({"engine": LinearRegression()}, "as the learner"),
        ({"engine": "linear", "learner": "forest"}, "no learner"),
        ({"learner": "tree"}, "learner"),
        ({"rng": -1}, "seed"),
        ({"rng": np.random.RandomState(0)}, "Generator"),
        ({"n_jobs": 0}, "jobs"),
        ({"seed": 1}, "Did you mean 'rng'"),
        ({"types": {"a": "count"}}, "Did you mean 'type'"),
        ({"weights": np.ones(3)}, "name of one column"),
        ({"statements": ["a _||_ c"]}, "statements"),
        ({"html": True}, "name of a file"),
        ({"json": "no such folder/report.json"}, "does not exist"),
        ({"type": "a=count"}, "dict"),
        ({"test": "a _||_ b", "statements": "basis"}, "not both"),
        ({"test": [("a", "b")]}, "as text"),
        ({"test": "a _||_ b", "latent": "a"}, "latent"),
    ],
)
def test_bad_options_are_refused_before_the_table_is_read(options, message):
    with pytest.raises((UsageError, EngineError), match=message):
        dagcheck.check(GOOD, "no such file.csv", **options)


def test_a_statement_about_an_unknown_node_is_refused(chain):
    with pytest.raises(GraphError, match="Did you mean 'a'"):
        dagcheck.check(GOOD, chain, test="A _||_ c")


def test_a_learner_reaches_the_engine_and_the_record(chain):
    by_keyword = dagcheck.check(GOOD, chain, learner=LinearRegression())
    by_object = dagcheck.check(GOOD, chain, engine=dagcheck.GCM(learner=LinearRegression()))
    assert by_keyword.tests == by_object.tests != dagcheck.check(GOOD, chain).tests
    assert by_object.settings.engine_options["gcm-textbook"]["learner"] == "LinearRegression()"
    with pytest.raises(UsageError, match="one place"):
        dagcheck.check(GOOD, chain, engine=dagcheck.GCM(learner="linear"), learner="forest")


def test_the_recorded_seed_reproduces_a_run_from_a_generator(chain):
    random_answers = SimpleNamespace(test=lambda sample, rng: rng.uniform(0.5, 1))

    def run(rng):
        return dagcheck.check(GOOD, chain, engine=random_answers, rng=rng)

    report = run(np.random.default_rng(5))
    assert report.to_json() == run(report.settings.seed).to_json() != run(0).to_json()


def test_the_order_of_edges_and_columns_changes_nothing(chain):
    reordered = dagcheck.check("d <- c  b <- a", chain[list("cadb")])
    assert reordered.to_json() == dagcheck.check(BAD, chain).to_json()


def test_the_library_is_silent_and_leaves_no_trace(chain, capfd):
    def state():
        limits = sorted((pool["filepath"], pool["num_threads"]) for pool in threadpool_info())
        return random.getstate(), np.random.get_state()[1].tolist(), np.geterr(), dict(os.environ), limits

    dagcheck.check(BAD, chain)  # loads the libraries
    with threadpool_limits(2), warnings.catch_warnings(action="error"):
        before, copy = state(), chain.copy()
        dagcheck.check(BAD, chain, progress=True)
        assert state() == before
    pd.testing.assert_frame_equal(chain, copy)
    assert capfd.readouterr() == ("", "")


def test_ci_test(chain):
    dependent, independent = dagcheck.ci_test(chain, "a", "c"), dagcheck.ci_test(chain, "a", "c", given="b")
    assert dependent.pvalue < 1e-6 < 0.05 < independent.pvalue
    assert not dependent.provisional
    assert (dependent.effect, dependent.n) == (pytest.approx(3**-0.5, abs=0.1), 300)
    assert dagcheck.ci_test(chain.to_dict("series"), "c", ["a"], ["b"]) == independent
    assert dagcheck.ci_test(chain.assign(a=1.0), "a", "c").skipped


def test_ci_test_takes_numbered_columns(chain):
    assert dagcheck.ci_test(pd.DataFrame(chain.to_numpy()), 0, 2, given=1).n == 300


@pytest.mark.parametrize(("x", "y", "given"), [("a", "a", ()), ("a", "b", ["a"]), ([], "b", ())])
def test_ci_test_refuses_a_senseless_statement(chain, x, y, given):
    with pytest.raises(UsageError):
        dagcheck.ci_test(chain, x, y, given)


def test_assert_consistent(chain):
    assert dagcheck.assert_consistent(GOOD, chain).verdict == "not_contradicted"
    assert dagcheck.assert_consistent(BAD, chain, tolerance=0.95).verdict == "not_contradicted"
    with pytest.raises(AssertionError, match="Contradicted") as raised:
        dagcheck.assert_consistent(BAD, chain, tolerance=0.05)
    assert raised.value.report.violations
    with pytest.raises(DagcheckError, match="Inconclusive"):
        dagcheck.assert_consistent("a -> b", chain)


def test_every_public_name_and_engine_resolves():
    assert all(getattr(dagcheck, name) for name in dagcheck.__all__)
    for name in ENGINES:
        engine = engine_class(name)
        assert engine.name == name
        assert getattr(dagcheck, engine.__name__) is engine
