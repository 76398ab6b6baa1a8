import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings, strategies as st

import dagcheck

pytestmark = pytest.mark.filterwarnings("error")
N = 400
Z, W, E, F = np.random.default_rng(0).normal(size=(4, N))
HEIGHT, WEIGHT = (170 + 9 * Z).round(), (75 + 12 * W).round(1)
BMI = WEIGHT / (HEIGHT / 100) ** 2
CURVED = np.tanh(Z) + np.sin(W)


def run(options=None, **columns):
    return dagcheck.ci_test(
        pd.DataFrame(columns), "x", "y", sorted(set(columns) - {"x", "y"}), **options or {}
    )


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"x": np.ones(N), "y": F, "z": Z}, "x is constant"),
        ({"x": 2 * Z, "y": Z + F, "z": Z}, "x is fixed by z"),
        ({"x": np.exp(Z), "y": Z**3, "z": Z}, "fixed by z"),
        ({"x": BMI, "y": BMI + F, "h": HEIGHT, "w": WEIGHT}, "x is fixed by h, w"),
        ({"x": BMI.round(1), "y": BMI + F, "h": HEIGHT, "w": WEIGHT}, "x is fixed by h, w"),
        ({"x": np.digitize(Z, [-1, 0, 1]), "y": Z + F, "z": Z}, "x is fixed by z"),
        ({"x": CURVED, "y": 2 * CURVED, "z": Z, "w": W}, "almost exactly fixed"),
        ({"x": E, "y": F, "z": [f"id{i}" for i in range(N)]}, "z differs in every row"),
        ({"x": [f"id{i}" for i in range(N)], "y": F}, "x has no level with three rows"),
        ({"x": np.arange(N) == 0, "y": F}, "x differs in only one row"),
        ({"x": E[:5], "y": F[:5]}, "only 5 complete rows"),
        ({"x": np.where(Z > 0, E, np.nan), "y": F, "z": np.where(Z > 0, np.nan, Z)}, "only 0 complete rows"),
        ({"x": Z > 0, "y": np.where(Z > 0, F, np.nan)}, "x is constant"),
    ],
)
def test_what_cannot_be_tested_is_skipped_with_its_reason(columns, reason):
    result = run(**columns)
    assert reason in result.reason
    assert math.isnan(result.pvalue)


def test_two_copies_of_an_unrecognised_formula_are_no_violation():
    result = run(x=np.sin(Z) * W, y=2 * np.sin(Z) * W, z=Z, w=W)
    assert "almost exactly fixed" in result.reason


AWKWARD = {
    "constant condition": lambda x, y: {"x": x, "y": y, "z": np.zeros(N), "w": W},
    "repeated condition": lambda x, y: {"x": x + Z, "y": y + Z, "z": Z, "w": Z},
    "extreme scales": lambda x, y: {"x": (x + Z) * 1e200, "y": (y + Z) * 1e-200, "z": Z * 1e-300},
    "large offset": lambda x, y: {"x": x + Z + 1e12, "y": y + Z, "z": Z + 1e12},
    "infinity": lambda x, y: {"x": np.where(np.arange(N) == 3, np.inf, x), "y": y, "z": Z},
    "outlier": lambda x, y: {"x": x + Z, "y": np.where(np.arange(N) == 3, 1e9, y + Z), "z": Z},
    "little noise": lambda x, y: {"x": Z + 1e-4 * x, "y": Z + 1e-4 * y, "z": Z},
    "ties": lambda x, y: {"x": np.maximum(x, 0), "y": y.round(), "z": Z},
    "level seen once": lambda x, y: {
        "x": np.where(np.arange(N) == 0, "c", np.where(x > 0, "a", "b")),
        "y": y,
    },
    "level never seen": lambda x, y: {"x": pd.Categorical(np.where(x > 0, "a", "b"), list("abc")), "y": y},
    "two rows a level": lambda x, y: {"x": x, "y": y, "z": [f"pair{i // 2}" for i in range(N)], "w": W},
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_columns_neither_hide_a_dependence_nor_invent_one(kind):
    assert run(**AWKWARD[kind](E, F)).pvalue > 0.01
    assert run(**AWKWARD[kind](E, 0.6 * E + F)).pvalue < 1e-4


def test_a_dependence_on_many_levels_is_found():
    group = np.arange(N) % 100
    result = run(x=[f"g{g}" for g in group], y=2 * E[group] + F)
    assert result.pvalue < 1e-4
    assert result.shape == "categories"


def test_identical_columns_with_a_blank_cell_are_violated():
    frame = pd.DataFrame({"a": E[:30], "b": np.where(np.arange(30) == 7, np.nan, E[:30])})
    (violation,) = dagcheck.check("dag { a b }", frame).violations
    assert violation.result.n == 29
    assert violation.result.effect == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("codes", [(1, 2, 3), (2, 1, 3), (30, 7, 8), ("b", "c", "a")])
def test_a_shift_in_the_middle_level_is_found_however_it_is_coded(codes):
    level = np.arange(N) % 3
    result = run(x=np.array(codes)[level], y=Z + 0.7 * (level == 1) + F, z=Z)
    assert result.pvalue < 1e-5


def test_the_labels_of_a_category_change_nothing():
    level = np.digitize(E, [-0.5, 0.2, 1.0])
    first, second = (run(x=np.array(list(names))[level], y=0.2 * E + F, z=Z) for names in ("abcd", "dbac"))
    assert first.pvalue == second.pvalue


def test_a_tiny_effect_in_a_huge_table_is_tolerated():
    z, e, f = np.random.default_rng(1).normal(size=(3, 500_000))
    frame = pd.DataFrame({"z": z, "x": z + e, "y": z + 0.01 * e + f})
    report = dagcheck.check("dag { x <- z -> y }", frame, tolerance=0.05)
    assert [test.status for test in report.tests] == ["tolerated"]
    assert report.verdict == "not_contradicted"


@pytest.mark.parametrize("y", [0.5 * E + F, 0.5 * E**2 + F])
def test_an_effect_of_any_shape_is_judged_against_the_tolerance(y):
    assert run({"tolerance": 0.1}, x=E, y=y, z=Z).pvalue_beyond < 0.01
    assert run({"tolerance": 0.7}, x=E, y=y, z=Z).pvalue_beyond > 0.5


def test_a_small_study_admits_what_it_would_miss():
    e, f = E[:25] - E[:25].mean(), F[:25] - F[:25].mean()
    f -= e * (e @ f) / (e @ e)
    report = dagcheck.check(
        "dag { x y }", pd.DataFrame({"x": e, "y": 0.3 * e / e.std() + 0.954 * f / f.std()})
    )
    assert report.verdict == "inconclusive"
    assert report.diagnosis.detectable[0] > 0.6
    assert "missed" in str(report)


COLUMNS = {
    "normal": lambda rng, z: z + rng.normal(size=len(z)),
    "copy": lambda rng, z: z,
    "constant": lambda rng, z: 0 * z,
    "rare": lambda rng, z: z + rng.normal(size=len(z)) > 2.5,
    "sign": lambda rng, z: z > 0,
    "codes": lambda rng, z: np.round(z + rng.normal(size=len(z))),
    "text": lambda rng, z: np.char.add(
        "k", np.round(9 * z + rng.normal(size=len(z))).astype(int).astype(str)
    ),
    "wild": lambda rng, z: np.exp(9 * z) * rng.standard_cauchy(len(z)),
    "gappy": lambda rng, z: np.where(rng.random(len(z)) < 0.2, np.nan, z**2 + rng.normal(size=len(z))),
}


@settings(max_examples=120)
@given(
    st.lists(st.sampled_from(sorted(COLUMNS)), min_size=2, max_size=5),
    st.sampled_from([8, 12, 30, 150]),
    st.sets(st.sampled_from(["cluster", "weights", "tolerance"])),
    st.integers(0, 1000),
)
@example(["normal", "codes", "gappy"], 150, set(), 0)
@example(["normal", "normal"], 150, {"cluster", "weights", "tolerance"}, 0)
def test_any_mix_of_columns_gives_a_sound_result_or_a_reason(kinds, n, extras, seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    frame = pd.DataFrame({f"v{at}": COLUMNS[kind](rng, z) for at, kind in enumerate(kinds)})
    names = list(frame)
    frame = frame.assign(site=np.arange(n) % 7, w=rng.lognormal(size=n))
    options = {key: {"cluster": "site", "weights": "w", "tolerance": 0.1}[key] for key in extras}
    result = dagcheck.ci_test(frame, names[0], names[1], names[2:], **options)
    assert result.n == len(frame.dropna())
    if result.skipped:
        assert result.reason
        assert n < 150 or set(kinds) - {"normal", "codes", "gappy"}, "ordinary columns must be tested"
    else:
        low, high = result.effect_interval
        assert 0 <= result.pvalue <= 1
        assert -1 <= low <= high <= 1
        assert -1 <= result.effect <= 1
        assert result == dagcheck.ci_test(frame, names[1], names[0], names[:1:-1], **options)
