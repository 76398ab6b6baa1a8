"""Other explanations than a missing edge, and the drawn edges' own effects, on simulated truth."""

import numpy as np
import pytest

import dagcheck

GRAPH = "x <- z -> y"


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(8, 4000))


def explanations(frame, kind, graph=GRAPH):
    findings = dagcheck.check(graph, frame, n_jobs=1).findings
    assert findings
    return [each for finding in findings for each in finding.explanations if each.kind == kind]


@pytest.mark.parametrize("as_label", [False, True])
def test_the_omitted_cause_is_named_and_effects_of_a_side_are_not(noise, as_label):
    z, u, e, f, g, h = noise[:6]
    u = np.sign(u) if as_label else u
    x, y = z + u + e, z + u + f
    frame = {"x": x, "y": y, "z": z, "u": np.where(u > 0, "high", "low") if as_label else u}
    found = explanations(frame | {"after": x + g, "copy": y + 0.1 * h, "spare": noise[6]}, "omitted_column")
    assert [each.variables for each in found] == [("u",)]


def test_no_column_is_blamed_for_a_missing_edge(noise):
    z, e, f, g = noise[:4]
    frame = {"x": z + e, "y": z + 0.4 * e + f, "z": z, "after": z + e + g, "spare": noise[4]}
    assert not explanations(frame, "omitted_column")


@pytest.mark.parametrize("reliability", [0.6, 0.85])
def test_the_reliability_of_a_noisy_confounder_is_recovered(noise, reliability):
    true, e, f, g = noise[:4]
    frame = {"x": true + e, "y": true + f, "z": np.sqrt(reliability) * true + np.sqrt(1 - reliability) * g}
    [found] = explanations(frame, "measurement_error")
    assert found.variables == ("z",) and found.reliability == pytest.approx(reliability, abs=0.05)


def test_noise_is_not_offered_for_a_dependence_of_the_wrong_sign(noise):
    z, e, f = noise[:3]
    assert not explanations({"x": z + e, "y": z - 0.5 * e + f, "z": z}, "measurement_error")


def test_a_computed_column_is_named_and_planned_as_an_effect(noise):
    report = dagcheck.check("dag { heat; a_square }", {"heat": noise[0], "a_square": noise[0] ** 2})
    [found] = report.findings[0].explanations
    assert (found.kind, found.variables) == ("derived_column", ("a_square", "heat"))
    assert [step.edit for step in report.plan] == ["add heat -> a_square"]


def test_edges_get_their_partial_correlations_and_curves_show(noise):
    a, b, e, f = noise[:4]
    frame = {"a": a, "b": b, "c": 0.5 * a + e, "d": b**2 + f}
    report = dagcheck.check("a -> c <- b -> d", frame)
    edges = {" ".join(each.edge): each for each in report.diagnosis.edges}
    low, high = edges["a -> c"].effect_interval
    assert low < 0.5 / np.hypot(0.5, 1) < high < low + 0.07
    assert edges["b -> d"].pvalue < 1e-10 and edges["b -> c"].pvalue > 0.05
    assert "1 of 3 edges does not show in the data: b -> c" in " ".join(str(report).split())


def test_pure_noise_does_not_pass_without_a_word(noise):
    report = dagcheck.check(GRAPH, dict(zip("xyz", noise, strict=False)))
    assert report.verdict == "not_contradicted" and "Neither edge shows" in str(report)
