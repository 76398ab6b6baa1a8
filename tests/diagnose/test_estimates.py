"""Estimates of the effect against simulated truth."""

import html

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.errors import UsageError
from tests.benchmarks.accuracy.estimates import GRAPH, TRUTH, confounded


def check(graph, frame, **options):
    return dagcheck.check(graph, frame, exposure="x", outcome="y", estimate=True, n_jobs=1, **options)


def first(graph, frame, **options):
    return check(graph, frame, **options).to_dict()["estimates"][0]


def width(estimate):
    return estimate["interval"][1] - estimate["interval"][0]


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(6, 1500))


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("n", [800, 3000])
def test_curved_confounding_is_removed(binary, n):
    found = first(GRAPH, confounded(np.random.default_rng(0), n, binary))
    assert abs(found["estimate"] - TRUTH) < 0.75 * width(found) < 10 / np.sqrt(n)


def test_with_nothing_to_adjust_it_is_the_risk_difference_with_its_usual_error(noise):
    x, y = noise[0] > 0, noise[0] + 2 * noise[1] > 0
    found = first("x -> y", {"x": x, "y": y})
    error = np.sqrt(y[x].var() / x.sum() + y[~x].var() / (~x).sum())
    assert found["estimate"] == pytest.approx(y[x].mean() - y[~x].mean(), abs=1e-4)
    assert width(found) == pytest.approx(2 * 1.96 * error, rel=0.02)


def test_it_is_in_the_outcomes_units(noise):
    z, e, f = noise[:3]
    report = check("x <- z -> y <- x", {"z": z, "x": 1000 * (z + e), "y": (2 * z + e + f) / 1000})
    assert report.diagnosis.estimates.found[0].estimate == pytest.approx(1e-6, rel=0.1)
    assert "Your estimate is 0.00000" in str(report) and "one more unit of x" in str(report)


def test_weights_give_the_populations_effect(noise):
    group, x = noise[0] > 0, noise[1] > 0
    frame = {"g": group, "x": x, "y": 2.0 * x * group + 0.3 * noise[2], "w": np.where(group, 1.0, 9.0)}
    assert first("x <- g -> y <- x", frame, weights="w")["estimate"] == pytest.approx(0.2, abs=0.1)


@pytest.mark.parametrize("declared", [{"cluster": "person"}, {}])
def test_copies_of_rows_add_no_precision(noise, declared):
    z, e, f = noise[:3, :200]
    frame = pd.DataFrame({"z": z, "x": z + e, "y": 2 * z + e + f, "person": range(200)})
    once, copied = (
        first("x <- z -> y <- x", each, **declared) for each in (frame, frame.loc[frame.index.repeat(5)])
    )
    assert width(copied) == pytest.approx(width(once), rel=0.3)


def test_a_missing_confounding_edge_moves_it_and_sets_the_sets_at_odds(noise):
    a, b, e, f = noise[:4]
    b = a + b
    frame = {"a": a, "b": b, "x": a + b + e, "y": (a + b + e) + 2 * b + f}
    report = check("x <- a -> b -> y <- x", frame, order="a < b < x < y")
    found = {(each["graph"], *each["adjust"]): each["estimate"] for each in report.to_dict()["estimates"]}
    assert found["yours", "a"] == pytest.approx(2, abs=0.15)
    assert found["plan", "b"] == found["yours", "b"] == pytest.approx(1, abs=0.1)
    for text in (" ".join(str(report).split()), html.unescape(report.to_html())):
        assert "Your estimate moves" in text and "should agree, and do not" in text


def test_valid_sets_agree(noise):
    a, b, e, f = noise[:4]
    frame = {"a": a, "b": a + b, "x": a + e, "y": 2 * a + b + e + f}
    low, high = check("x <- a -> b -> y <- x", frame).diagnosis.estimates.difference.interval
    assert low < 0 < high < 0.25


def test_poor_overlap_is_reported(noise):
    z, e, f = noise[:3]
    said = [
        "Overlap is poor" in str(check("x <- z -> y <- x", {"z": z, "x": slope * z + e > 0, "y": z + f}))
        for slope in (0.3, 4)
    ]
    assert said == [False, True]


@pytest.mark.parametrize(
    ("graph", "rows", "reason"),
    [
        ("x -> y; x <-> y", 100, "no adjustment set"),
        ("x -> y", 20, "needs 30"),
        ("x <- z -> y", 100, "all but fixes x"),
    ],
)
def test_a_lacking_estimate_has_its_reason(noise, graph, rows, reason):
    x, y = noise[:2, :rows]
    report = check(graph, {"x": x, "y": y, "z": 2 * x})
    assert report.to_dict()["estimates"] == [] and reason in " ".join(str(report).split())


def test_other_questions_are_refused_by_name(noise):
    frame = {"x": np.resize(list("abc"), 1500), "y": noise[0]}
    with pytest.raises(UsageError, match="x is of type nominal"):
        check("x -> y", frame)
    with pytest.raises(UsageError, match="one exposure and one outcome"):
        dagcheck.check("x -> y", frame, estimate=True)
    with pytest.raises(dagcheck.GraphError, match="both an exposure and an outcome"):
        dagcheck.check("x -> y", frame, exposure="y", outcome="y", estimate=True)
    with pytest.raises(UsageError, match="not measured"):
        check("x -> y", frame, latent="x")


def test_it_is_off_by_default(noise):
    report = dagcheck.check("x -> y", {"x": noise[0], "y": noise[1]}, exposure="x", outcome="y")
    assert report.to_dict()["estimates"] == [] and "stimate" not in str(report)
