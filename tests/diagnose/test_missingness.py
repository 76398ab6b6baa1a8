"""Which violations are put down to leaving out incomplete rows."""

import numpy as np
import pandas as pd
import pytest

import dagcheck

GRAPH = "x <- z -> y"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw(rng, effect=0.0, n=3000):
    z, e, f, g = rng.normal(size=(4, n))
    y = z + effect * e + f
    return pd.DataFrame({"z": z, "x": z + e, "y": y, "proxy": y + 0.5 * g})


def flagged(frame, graph=GRAPH):
    report = dagcheck.check(graph, frame, test="x _||_ y | z")
    assert report.verdict == "contradicted"
    return report.diagnosis.missingness.get(0)


@pytest.mark.parametrize("gappy", ["x", "y", "z"])
@pytest.mark.parametrize("graph", [GRAPH, GRAPH + " -> proxy"])
def test_gaps_that_depend_on_both_sides_are_flagged(rng, gappy, graph):
    frame = draw(rng)
    frame.loc[frame.x + frame.y - 2 * frame.z > 0.8, gappy] = np.nan
    assert flagged(frame, graph) == (gappy,)


def test_gaps_at_random_are_not(rng):
    frame = draw(rng, effect=0.3)
    assert flagged(frame.mask(rng.random(frame.shape) < 0.15)) is None


def test_gaps_that_depend_on_the_conditioning_set_alone_are_not(rng):
    frame = draw(rng, effect=0.3)
    frame.loc[frame.z + rng.normal(size=len(frame)) > 0.8, "y"] = np.nan
    assert flagged(frame) is None


def test_gaps_in_one_side_that_follow_the_other_need_a_stand_in_to_be_cleared(rng):
    frame = draw(rng, effect=0.3)
    frame.loc[frame.x + rng.normal(size=len(frame)) > 1, "y"] = np.nan
    assert flagged(frame) == ("y",)
    assert flagged(frame, GRAPH + " -> proxy") is None


def test_a_few_gaps_cannot_explain_a_large_effect(rng):
    frame = draw(rng, effect=1.0)
    frame.loc[frame.x + frame.y - 2 * frame.z > 5, "y"] = np.nan
    assert 20 < frame.y.isna().sum() < 100
    assert flagged(frame) is None
