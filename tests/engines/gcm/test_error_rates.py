"""A quick, seeded part of the accuracy study. The bounds leave room for the chance in so few runs."""

import numpy as np
import pytest

from dagcheck import GCM, Statement, simulate
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan
from tests.benchmarks import scenarios
from tests.benchmarks.accuracy import gcm as accuracy


def pvalues(name, n, runs, variant=None):
    return np.array([accuracy.pvalue(name, n, run, variant) for run in range(runs)])


def test_true_statements_seldom_raise_an_alarm_and_are_not_skipped():
    found = np.array([pvalues(name, 200, 12) for name in simulate.TRUE_STATEMENTS])
    assert np.mean(found < 0.05) <= 0.06
    assert np.sum(found < 0.002) <= 2
    # A side of these is a step function of Z, which a refit may learn exactly, or has almost no events.
    skipped = {name for name, own in zip(simulate.TRUE_STATEMENTS, found, strict=True) if np.isnan(own).any()}
    assert skipped <= {"A1", "A2", "A3", "A4", "A5", "rare"}
    assert np.isnan(found).mean() < 0.03


@pytest.mark.parametrize(
    "name", ["steps", "A3", "circle", "ridge", "triple", "site_codes", "postcodes", "checkers"]
)
def test_the_second_stage_clears_what_fools_the_screen(name):
    for run in range(3):
        drawn = accuracy.draw(name, 800, run)
        statement = Statement((drawn.x,), (drawn.y,), drawn.given).canonical()
        [screened] = GCM().screen(load_dataset(drawn.data, statement.names), [statement], Plan(run))
        assert screened.pvalue < 0.002 < accuracy.pvalue(name, 800, run)


def test_weak_dependence_of_every_shape_is_usually_found():
    power = [np.mean(pvalues(name, 800, 12) < 0.05) for name in simulate.WEAK_FALSE]
    assert np.mean(power) >= 0.72
    assert min(power) >= 0.5


@pytest.mark.parametrize("variant", [None, "codes"])
def test_the_papers_false_statements_are_found(variant):
    assert np.mean([pvalues(name, 500, 3, variant) < 0.05 for name in simulate.PAPER_FALSE]) >= 0.94


def test_correct_graphs_pass_and_a_dropped_edge_is_flagged():
    # A rate of 5% passes this bound 97 times in 100.
    assert sum(accuracy.random_graph(20, 2000, False, run)[0] for run in range(100)) <= 9
    assert sum(accuracy.random_graph(20, 2000, True, run)[0] for run in range(5)) >= 4
    assert sum(accuracy.random_graph(6, 60, False, run)[0] for run in range(50)) <= 4


def test_the_interval_of_a_trend_covers_the_truth():
    assert 0.88 <= np.mean([accuracy.covered("normal", 200, 0.3, run) for run in range(100)]) <= 0.99


@pytest.mark.parametrize(
    ("design", "arguments"),
    [
        (scenarios.awkward_clusters, (25, 0.2, "marginal")),
        (scenarios.informative_sample, ("age and region",)),
    ],
)
def test_a_declared_design_stops_the_alarms_that_it_causes(design, arguments):
    def alarms(effect, honoured, runs):
        found = [accuracy.design_pvalue(design, arguments, effect, honoured, run) for run in range(runs)]
        return np.mean(np.array(found) < 0.05)

    assert alarms(0.0, True, 60) <= 0.12
    assert alarms(0.0, False, 60) >= 0.2
    assert alarms(0.4, True, 10) >= 0.8


def test_the_hospital_study_runs_from_its_raw_file():
    assert sum(accuracy.hospital_study("model.dagitty", run)[0] for run in range(4)) <= 1
    assert sum(accuracy.hospital_study("flawed.dagitty", run)[0] for run in range(3)) >= 2
