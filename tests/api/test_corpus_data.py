"""Whole checks on real data."""

import pandas as pd
import pytest

import dagcheck


def checked(corpus, name, **options):
    folder = corpus / "data" / name
    return dagcheck.check(folder / "model.dagitty", folder / "data.csv", **options)


def violated_pairs(report):
    return {frozenset(test.x + test.y) for test in report.violations}


def test_light_tunnel(corpus):
    report = checked(corpus, "light_tunnel")
    roots = set(report.graph.nodes) - {child for _, child in report.graph.directed}
    assert len(roots) == 11
    assert violated_pairs(report) >= {frozenset((f"ir_{j}", f"vis_{j}")) for j in (1, 2, 3)}
    assert not any(pair <= roots for pair in violated_pairs(report))
    assert sum({*test.x, *test.y} <= roots for test in report.tested) == 55


@pytest.mark.parametrize("name", ["keeley_fire", "waffle_divorce"])
def test_published_models_that_pass(corpus, name):
    assert checked(corpus, name).verdict == "not_contradicted"


def test_auto_mpg(corpus):
    assert frozenset(("acceleration", "weight")) in violated_pairs(checked(corpus, "auto_mpg"))


def test_sachs_baseline_condition(corpus):
    folder = corpus / "data" / "sachs_cc0"
    report = dagcheck.check(folder / "model.dagitty", pd.read_csv(folder / "data.csv", nrows=853))
    assert len(report.tested) == len(report.tests)
    assert violated_pairs(report) <= {frozenset(("jnk", "p38"))}


def test_shipleys_trees_pass_once_their_sites_are_clusters(corpus):
    assert checked(corpus, "shipley_trees", cluster="site").verdict == "not_contradicted"
    assert checked(corpus, "shipley_trees", engine="linear", independent_rows=True).verdict == "contradicted"


@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_the_wrong_shipley_model_fails_within_trees_and_the_published_one_passes(corpus, engine):
    options = {"cluster": ["site", "tree"], "engine": engine}
    wrong = dagcheck.check(
        "DD ~ lat; Date ~ DD; Growth ~ DD", corpus / "data/shipley_trees/data.csv", **options
    )
    assert violated_pairs(wrong) == {frozenset(("Date", "Growth"))}
    assert checked(corpus, "shipley_trees", **options).verdict == "not_contradicted"
