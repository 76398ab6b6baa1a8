"""Each profile shows the shape that the data were made with."""

import numpy as np
import pandas as pd
import pytest

import dagcheck
from dagcheck.diagnose.profiles import MIN_BIN_ROWS

N = 2000


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=(3, N))


def profile_of(x, y, z, **options):
    report = dagcheck.check("x <- z -> y", pd.DataFrame({"x": x, "y": y, "z": z}), **options)
    assert report.verdict == "contradicted"
    return report.diagnosis.profiles.get(0)


@pytest.mark.parametrize("engine", ["gcm", "linear"])
def test_trend_has_the_slope_of_the_partial_correlation(noise, engine):
    z, e, f = noise
    shown = profile_of(z + e, 3 * z - 0.6 * e + 0.8 * f, z, engine=engine)
    assert np.polyfit(shown.bins, shown.series[0].values, 1)[0] == pytest.approx(-0.6, abs=0.06)


def test_curve_is_drawn_over_the_cause_s_own_values(noise):
    z, e, f = noise
    shown = profile_of(z + np.sin(3 * e) + f, 50 + 10 * e, z)
    assert (shown.x_label, round(np.mean(shown.bins), -1)) == ("y", 50)
    assert np.corrcoef(shown.series[0].values, np.sin(3 * (np.array(shown.bins) - 50) / 10))[0, 1] > 0.9


def test_spread(noise):
    z, e, f = noise
    shown = profile_of(z + np.exp(0.4 * e) * f, z + e, z)
    assert shown.y_label.startswith("spread of x")
    assert shown.series[0].values[0] < -0.3 < 0.3 < shown.series[0].values[-1]


def test_interaction_changes_sign_with_the_modifier(noise):
    z, e, f = noise
    shown = profile_of(e, 0.5 * e * z + f, z)
    assert shown.x_label == "z"
    assert shown.series[0].values[0] < -0.3 < 0.3 < shown.series[0].values[-1]


def test_categories_leave_out_a_rare_level(noise):
    z, e, f = noise
    level = np.array(["low", "mid", "top"])[np.digitize(e, [-0.5, 0.5])]
    level[: MIN_BIN_ROWS - 1] = "few"
    shown = profile_of(z + (level == "mid") + f, level, z)
    assert shown.bins == ("low", "mid", "top")
    assert np.argmax(shown.series[0].values) == 1


def test_two_nominal_variables_get_a_series_for_each_level(noise):
    z, e, f = noise
    x, y = (np.array(["p", "q", "r"])[np.digitize(values, [-0.5, 0.5])] for values in (e, e + f))
    shown = profile_of(x, y, z)
    assert [series.label[-3:] for series in shown.series] == ["= p", "= q", "= r"]
    assert np.argmax(shown.series[0].values) == 0
    assert np.argmax(shown.series[2].values) == 2


def marginal_profile(x, y):
    report = dagcheck.check("dag { x; y }", {"x": x, "y": y}, engine="linear", independent_rows=True)
    assert report.verdict == "contradicted"
    return report.diagnosis.profiles.get(0)


def rows_in_bins(values, centres):
    """Bins are runs of the sorted values, and each centre is the mean of its run."""
    left = np.sort(values)
    for centre in centres:
        misses = np.abs(left.cumsum() / np.arange(1, len(left) + 1) - centre)
        count = np.flatnonzero(misses < 1e-4)[-1] + 1
        yield count
        left = left[count:]


@pytest.mark.parametrize(("n", "tied"), [(20, 0), (25, 0), (100, 0), (120, 72)])
def test_no_bin_averages_fewer_than_ten_rows(noise, n, tied):
    x = np.arange(n) + 0.5
    x[40 : 40 + tied] = 40.5  # equal values share a bin, which leaves eight rows above it
    counts = list(rows_in_bins(x, marginal_profile(x, x + noise[0, :n]).bins))
    assert sum(counts) == n
    assert min(counts) >= 10


def test_rows_too_few_for_two_bins_get_no_profile(noise):
    x, e, _ = noise[:, :19]
    assert marginal_profile(x, x + 0.1 * e) is None


def test_a_level_with_fewer_than_ten_rows_is_not_shown(noise):
    codes = np.repeat([0, 1, 2], [50, 10, 9])
    shown = marginal_profile(np.array(["p", "q", "r"])[codes], 3 * codes + noise[0, :69])
    assert shown.bins == ("p", "q")


def test_a_statement_about_several_nodes_shows_its_guilty_pair(noise):
    z, e, f = noise
    frame = pd.DataFrame({"a": z, "b": e, "y": e + f})
    for engine in ("gcm", "linear"):
        shown = dagcheck.check(
            "dag { a; b; y }", frame, test="y _||_ a, b", engine=engine
        ).diagnosis.profiles[0]
        assert (shown.x_label, shown.series[0].label) == ("b", "y")


def test_findings_and_profiles_follow_the_size_of_the_effect_and_not_the_p_value():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{at}": rng.normal(size=4000) for at in range(6)})
    for at, slope in enumerate([0.3, 0.4, -0.5, 0.6, 0.7, -1.5]):
        frame[f"y{at}"] = slope * frame[f"x{at}"] + rng.normal(size=4000)
    frame.loc[120:, "y5"] = np.nan
    report = dagcheck.check(dagcheck.Graph(tuple(frame)), frame, engine="linear", n_jobs=1)
    leading = [finding.tests[0] for finding in report.findings]
    assert [report.tests[at].statement.x[0] for at in leading] == ["x5", "x4", "x3", "x2", "x1", "x0"]
    assert report.tests[leading[0]].p_value > report.tests[leading[4]].p_value
    assert list(report.diagnosis.profiles) == leading
    assert "5" in report.plot_shape(report.findings[0].tests[0]).get_xlabel()
