"""What formulas leave open, and the table settles."""

import numpy as np
import pandas as pd
import pytest

import dagcheck


@pytest.fixture
def farm():
    rng = np.random.default_rng(0)
    feed, water, first, second = rng.normal(size=(4, 400))
    roots = feed + water + first
    return pd.DataFrame(
        {"feed": feed, "water": water, "roots": roots, "crop": roots + second, "field": np.arange(400) % 25}
    )


def test_a_starred_name_is_a_cause_if_it_is_a_column(farm):
    model = "roots ~ feed*water; crop ~ roots"
    assert ("feed", "roots") in dagcheck.check(model, farm).graph.directed
    without = dagcheck.check(model, farm.drop(columns="feed"))
    assert "feed" not in without.graph.nodes
    assert "labels of coefficients" in str(without)


def test_a_finding_says_that_lavaan_would_leave_its_pair_free(farm):
    assert "add crop ~~ roots" in " ".join(str(dagcheck.check("roots ~ feed; crop ~ feed", farm)).split())
    assert "lavaan" not in str(dagcheck.check("feed -> {roots crop}", farm))


def test_a_random_effect_clusters_the_rows(farm):
    farm = farm.assign(plant=np.arange(len(farm)) % 7)
    expected = dagcheck.check("feed -> roots -> crop", farm, cluster=["field", "plant"])
    for groups in ("(1|field/plant)", "(1|field) + (1|plant)"):
        declared = dagcheck.check(f"roots ~ feed + {groups}; crop ~ roots", farm)
        assert (declared.tests, declared.dependence) == (expected.tests, expected.dependence)


def test_a_true_two_factor_model_is_not_contradicted():
    rng = np.random.default_rng(1)
    shared = rng.normal(size=(500, 1))
    factors = (shared + rng.normal(size=(500, 2))).repeat(3, axis=1)
    frame = pd.DataFrame(factors + rng.normal(size=(500, 6)), columns=list("abcdef"))
    assert dagcheck.check("u =~ a + b + c; v =~ d + e + f", frame).verdict == "not_contradicted"


def test_a_single_result_carries_the_notes_on_its_table(farm):
    farm.loc[0, "crop"] = np.inf
    assert "infinite" in dagcheck.ci_test(farm, "feed", "crop", "roots").notes[0]
