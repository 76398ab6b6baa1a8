"""Checks of factor models, on simulated truth."""

import html

import numpy as np
import pytest
from scipy import stats

import dagcheck
from dagcheck.cli import main
from dagcheck.regress.structural import StructuralFit
from tests.benchmarks.accuracy.factors import FAULTS, model, responses

MODEL = model(3, 3)


def draw(n=1500, **options):
    return responses(np.random.default_rng(0), n, **options)


def words(report):
    return " ".join(str(report).split())


@pytest.mark.parametrize("shape", ["normal", "skewed", "five-point", "five-point, skewed"])
def test_a_true_model_passes_and_the_assumption_is_stated(shape):
    report = dagcheck.check(MODEL, draw(shape=shape))
    assert (report.verdict, len(report.to_dict()["constraints"])) == ("not_contradicted", 9)
    assert "Linear relations to the latent nodes" in words(report)


@pytest.mark.parametrize(
    ("fault", "said", "line"),
    [
        ("cross-loading", "x0_0 also loads on f1", "f1 =~ x0_0"),
        ("shared error", "x0_0 and x1_0 share an error", "x0_0 ~~ x1_0"),
    ],
)
def test_a_fault_is_named_in_the_users_terms_and_repaired(fault, said, line):
    report = dagcheck.check(MODEL, frame := draw(fault=fault))
    assert [step.edge for step in report.plan] == [FAULTS[fault]] and report.misfit > 0
    assert said in words(report) and said in html.unescape(report.to_html())
    assert report.to_repaired().endswith(f"{line}\n")
    assert dagcheck.check(report.to_repaired(), frame).verdict == "not_contradicted"
    assert set(report.to_frame().kind) == {"tetrads"} and dagcheck.read_graph(report.to_dot()) == report.graph


def test_items_that_are_not_one_factor_are_parted():
    frame = draw(factors=2)
    [finding] = dagcheck.check("f =~ " + " + ".join(frame), frame).findings
    [found] = finding.explanations
    assert found.kind == "several_factors" and len({name[:2] for name in found.variables[1:]}) == 1
    assert len(found.variables) == 4


def test_other_graphs_need_the_option_and_are_told_so():
    graph, frame = dagcheck.read_graph(MODEL).to_dagitty(), draw(fault="cross-loading")
    report = dagcheck.check(graph, frame)
    assert report.verdict == "inconclusive" and "--statements tetrads" in words(report)
    assert dagcheck.check(graph, frame, statements="tetrads").verdict == "contradicted"


def test_a_tolerance_lets_a_small_fault_through():
    report = dagcheck.check(MODEL, draw(fault="cross-loading"), tolerance=0.3)
    assert report.verdict == "not_contradicted" and any(each.status == "tolerated" for each in report.tests)


@pytest.mark.parametrize(
    ("fault", "verdict"), [(None, "not_contradicted"), ("cross-loading", "contradicted")]
)
def test_gaps_weights_and_clusters(fault, verdict):
    frame, rng = draw(fault=fault), np.random.default_rng(1)
    gappy = dagcheck.check(MODEL, frame.mask(rng.random(frame.shape) < 0.15))
    assert gappy.verdict == verdict and min(each.result.n for each in gappy.tests) > 1000
    assert dagcheck.check(MODEL, frame.assign(w=rng.uniform(1, 3, 1500)), weights="w").verdict == verdict
    copies = frame.assign(person=frame.index).loc[frame.index.repeat(6)]
    assert dagcheck.check(MODEL, copies, cluster="person").verdict == verdict
    assert dagcheck.check(MODEL, copies).verdict == (verdict if fault else "inconclusive")


def test_a_nominal_item_is_skipped_by_name():
    report = dagcheck.check(MODEL, draw().assign(x0_0=np.resize(list("abc"), 1500)))
    assert sum("x0_0 is nominal" in (each.result.reason or "") for each in report.tests) == 2


@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_pvalues_of_a_true_group_are_uniform(engine):
    rng = np.random.default_rng(0)
    frames = (responses(rng, 600, 2, 3) for _ in range(60))
    pvalues = [dagcheck.check(model(2, 3), each, engine=engine, n_jobs=1).tests[0].p_value for each in frames]
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


def test_the_linear_fit_agrees_with_factor_analysis_and_with_its_own_refit():
    from sklearn.decomposition import FactorAnalysis

    frame = draw(factors=2, fault="shared error")
    names, correlations = list(frame), frame.corr().to_numpy()
    fit = StructuralFit(dagcheck.read_graph("f =~ " + " + ".join(names)), names, correlations)
    theirs = FactorAnalysis(1, tol=1e-9, svd_method="lapack").fit((frame - frame.mean()) / frame.std(ddof=0))
    ratios = np.linalg.eigvals(np.linalg.solve(theirs.get_covariance(), correlations)).real
    assert fit.df == 9 and fit.divergence <= (ratios - 1 - np.log(ratios)).sum() / 2 + 1e-5
    before, after = (
        StructuralFit(dagcheck.read_graph(model(2, 3) + more), names, correlations)
        for more in ("", "; x0_0 ~~ x1_0")
    )
    assert before.gains([FAULTS["shared error"]])[0] == pytest.approx(
        before.divergence - after.divergence, rel=0.1
    )


def test_rival_factor_models_are_told_apart():
    frame = draw(factors=2)
    rivals = {"one": "f =~ " + " + ".join(frame), "two": model(2, 3)}
    assert [(each.name, each.rank, each.equivalent) for each in dagcheck.compare(rivals, frame).graphs] == [
        ("two", 1, ()),
        ("one", 2, ()),
    ]


def test_a_listing_gives_groups_or_each_tetrad(capsys):
    for options, said in (([], "9 tetrad groups"), (["--statements", "tetrads"], "162 vanishing tetrads")):
        assert main([MODEL, *options]) == 0 and said in capsys.readouterr().out
