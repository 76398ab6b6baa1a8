"""The misfit against divergences that are known in closed form."""

import numpy as np
import pandas as pd
import pytest

import dagcheck


def misfit(graph, frame):
    return dagcheck.check(graph, frame, n_jobs=1).misfit


def gaussian(n):
    a, e, f = np.random.default_rng(n).normal(size=(3, n))
    return pd.DataFrame({"a": a, "b": a + e, "c": 0.6 * a + e + f})


@pytest.mark.parametrize("n", [2000, 20_000])
def test_it_is_the_divergence_from_the_nearest_fit_at_any_number_of_rows(n):
    frame = gaussian(n)
    assert misfit("dag { a; b; c }", frame) == pytest.approx(
        -np.linalg.slogdet(frame.corr())[1] / 2, abs=0.02
    )
    precision = np.linalg.inv(frame.cov())
    partial = precision[0, 2] ** 2 / (precision[0, 0] * precision[2, 2])
    assert misfit("a -> b -> c", frame) == pytest.approx(-np.log1p(-partial) / 2, abs=0.01)


def test_a_graph_that_fits_has_none(chain):
    assert misfit("a -> b -> c -> d", chain) == 0


def test_labels_count_as_much_as_the_numbers_that_they_stand_for():
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=3000)
    frame = pd.DataFrame({"g": np.array(list("bca"))[level], "y": 0.5 * level + rng.normal(size=3000)})
    expected = -np.log1p(-(np.corrcoef(level, frame.y)[0, 1] ** 2)) / 2
    assert misfit("dag { g; y }", frame) == pytest.approx(expected, abs=0.01)


def test_a_latent_cause_excuses_the_pair_that_it_joins():
    frame = gaussian(2000)
    whole = misfit("dag { a; b; c }", frame)
    assert 0 < misfit("dag { u [latent]; u -> {a b}; c }", frame) < whole - 0.2
