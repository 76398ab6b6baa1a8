"""On independent rows, no order of the rows, name, unit or other statement changes a result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import dagcheck

NAMES = ["x", "y", "a", "b", "other"]


def study(seed, n):
    """Jumps make the second stage refit, and rounding makes ties. The dependence is near the level."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=n).round(seed % 3), rng.exponential(size=n).round(1)
    shared, noise = np.sign(a) * (b > 1), rng.normal(size=(3, n))
    x, y = shared + noise[0], np.exp(0.7 * (shared + 3 * noise[0] / np.sqrt(n) + noise[1]))
    return pd.DataFrame(dict(zip(NAMES, [x, y, a, b, a + noise[2]], strict=True)))


def outcome(frame, names, others, engine):
    x, y, a, b, other = names
    tests = [f"{x} _||_ {y} | {a}, {b}", *[f"{other} _||_ {y} | {a}, {b}", f"{other} _||_ {x}"][:others]]
    options = {"test": tests, "correction": "none", "independent_rows": True, "engine": engine}
    return dagcheck.check(f"{{{a} {b}}} -> {{{x} {y} {other}}}", frame, n_jobs=1, **options).tests[0]


def assert_unchanged(seed, n, names, scales, others, engine):
    frame = study(seed, n)
    changed = (frame * scales + 32).set_axis(names, axis=1).sample(frac=1, random_state=seed)
    first, second = outcome(frame, NAMES, 0, engine), outcome(changed, names, others, engine)
    slack = 0.15 if engine == "cci" else 0.02  # Rounding can change which rows are permuted together.
    assert first.status == second.status
    assert np.log(second.p_value) == pytest.approx(np.log(first.p_value), rel=slack, abs=slack)


CHANGES = {
    "seed": st.integers(0, 10_000),
    "names": st.permutations(["id", "year", "m", "t", "zz"]),
    "scales": st.lists(st.sampled_from([0.001, 1, 2.54, 100]), min_size=5, max_size=5),
    "others": st.integers(0, 2),
}


@settings(max_examples=40)
@given(n=st.sampled_from([150, 600, 2500]), **CHANGES)
def test_the_default_engine(seed, n, names, scales, others):
    assert_unchanged(seed, n, names, scales, others, "gcm")


@pytest.mark.parametrize(
    "engine", ["cci", "linear", dagcheck.PCM("linear"), dagcheck.TextbookGCM("linear")], ids=str
)
@settings(max_examples=4)
@given(**CHANGES)
def test_the_other_engines(engine, seed, names, scales, others):
    assert_unchanged(seed, 200, names, scales, others, engine)


def test_a_long_table():
    assert_unchanged(1, 45_000, ["t", "m", "zz", "id", "year"], [100, 0.001, 1, 2.54, 1], 1, "gcm")
