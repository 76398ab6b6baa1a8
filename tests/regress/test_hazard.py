import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

import dagcheck
from dagcheck.data.load import load_dataset
from dagcheck.data.study import Study
from dagcheck.regress.hazard import column_to_test

OS = {"survival": {"os": ("time", "event")}}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    z, w, x = rng.normal(size=(3, 800))
    time, end = rng.exponential(np.exp(-0.7 * z + 0.4 * w - 0.2 * x)), rng.exponential(2, 800)
    return pd.DataFrame({"z": z, "w": w, "x": x, "time": np.minimum(time, end).round(2), "event": time < end})


def test_residuals_equal_those_of_statsmodels_cox_model_with_tied_times(frame):
    data = load_dataset(frame, ["os", "z", "w"], study=Study(survival=(("os", "time", "event"),)))
    ratios = np.exp(frame[["z", "w"]] @ PHReg(frame.time, frame[["z", "w"]], frame.event).fit().params)
    times = frame.time.to_numpy()
    at_risk = (times >= times[:, None]) @ ratios
    hazards = ratios * ((times <= times[:, None]) @ (frame.event / at_risk))
    found = column_to_test(data, "os", ("w", "z"), smooth=False).values
    assert found == pytest.approx(hazards - frame.event, abs=0.01)


@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_a_raised_hazard_is_a_shorter_time_about_as_clear_as_in_a_cox_model(frame, engine):
    result = dagcheck.ci_test(frame, "x", "os", ["z", "w"], engine=engine, **OS)
    cox = PHReg(frame.time, frame[["x", "z", "w"]], frame.event).fit()
    assert result.effect < 0
    assert np.log(result.pvalue) == pytest.approx(np.log(cox.pvalues[0]), rel=0.3)


def test_a_censored_time_is_never_conditioned_on(frame):
    assert "no test can condition on it" in dagcheck.ci_test(frame, "x", "z", "os", **OS).reason


def test_statements_about_it_are_given_all_its_causes(frame):
    report = dagcheck.check("{z w} -> os; x", frame, **OS)
    assert "os _||_ x | w, z" in [str(test.statement) for test in report.violations]
    assert "os" in report.to_html()


@pytest.mark.parametrize("marks", [(0, 1), (1, 2), ("Alive", "Dead"), ("no", "yes")])
def test_the_usual_ways_to_mark_an_event_agree(frame, marks):
    marked = frame.assign(event=np.array(marks)[frame.event.astype(int)])
    assert dagcheck.ci_test(marked, "x", "os", **OS) == dagcheck.ci_test(frame, "x", "os", **OS)


def test_a_table_longer_than_the_first_fit_gives_the_residuals_of_a_whole_fit(frame, monkeypatch):
    def residuals():
        data = load_dataset(frame, ["os", "z", "w"], study=Study(survival=(("os", "time", "event"),)))
        return column_to_test(data, "os", ("w", "z"), smooth=False).values

    whole = residuals()
    monkeypatch.setattr("dagcheck.regress.hazard.FITTED_ROWS", 300)
    assert residuals() == pytest.approx(whole, abs=0.02)


def test_a_category_of_many_levels_stratifies_the_baseline_as_in_statsmodels(frame):
    wards = frame.assign(ward=[f"w{at % 100}" for at in range(len(frame))])
    data = load_dataset(wards, ["os", "z", "ward"], study=Study(survival=(("os", "time", "event"),)))
    ratios = np.exp(
        frame[["z"]] @ PHReg(frame.time, frame[["z"]], frame.event, strata=wards.ward).fit().params
    )
    times, same = frame.time.to_numpy(), wards.ward.to_numpy() == wards.ward.to_numpy()[:, None]
    at_risk = (same & (times >= times[:, None])) @ ratios
    hazards = ratios * ((same & (times <= times[:, None])) @ (frame.event / at_risk))
    found = column_to_test(data, "os", ("ward", "z"), smooth=False).values
    assert found == pytest.approx(hazards - frame.event, abs=0.02)


def test_an_edge_into_a_censored_time_shows(frame):
    edges = dagcheck.check("{z w x} -> os", frame, **OS).diagnosis.edges
    assert [(each.edge[0], np.sign(each.effect), each.pvalue < 0.01) for each in edges] == [
        ("w", 1, True),
        ("x", -1, True),
        ("z", -1, True),
    ]
