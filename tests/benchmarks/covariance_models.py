"""Simulated tables for the covariance engines' study and tests: curves, clusters and sparse categories.

Each function returns a frame with the statement X _||_ Y | Z, and the keywords that `ci_test` needs for it.
"""

import numpy as np
import pandas as pd

POINTS = 40
CURVE_MODELS = ("scalars", "curve-scalar", "curves", "nonlinear", "gaps")


def _brownian(rng, n):
    return rng.normal(size=(n, POINTS)).cumsum(axis=1) / np.sqrt(POINTS)


def curves(model, n, rng, effect=0.0):
    """Z is a curve, but for `nonlinear`. An `effect` ties Y to X's own noise."""
    t = np.linspace(0, 1, POINTS)
    z, own = _brownian(rng, n), _brownian(rng, n)
    shared = z @ np.sin(2 * np.pi * np.outer(t, t)) * 6 / POINTS + 2 * np.sin(6 * t)
    if model == "nonlinear":
        z = rng.normal(size=(n, 2))
        shared = np.sin(z[:, :1] + 3 * t) + np.tanh(z[:, 1:] * z[:, :1]) * t
    wave = own @ np.cos(np.pi * t)
    link = effect * wave / wave.std()
    x, y = shared + own, shared + _brownian(rng, n) + np.outer(link, t)
    if model == "scalars":
        x = shared[:, 15] + wave / wave.std()
    if model in ("scalars", "curve-scalar"):
        y = shared[:, 15] + link + rng.normal(size=n)
    if model == "gaps":  # X and Y are measured at the same eight times, which differ between rows
        unseen = rng.random((n, POINTS)).argsort(axis=1) >= 8
        x[unseen] = y[unseen] = np.nan
    columns, groups = {}, {}
    for name, values in {"X": x, "Y": y, "Z": z}.items():
        if values.ndim == 1:
            columns[name] = values
            continue
        columns |= {f"{name}_{j + 1}": column for j, column in enumerate(values.T)}
        if values.shape[1] == POINTS:
            groups[name] = f"{name}_*"
    return pd.DataFrame(columns), {"given": "Z" if "Z" in groups else ["Z_1", "Z_2"], "group": groups}


def clustered(count, rng, *, uneven=False, effect=0.0):
    """X and Y have an intra-cluster correlation of 0.2. Z1 varies by row, and Z2 only by cluster."""
    sizes = np.ceil(30 * rng.lognormal(0, 0.8, count)).astype(int) if uneven else np.full(count, 30)
    site = np.repeat(np.arange(count), sizes)
    z1, z2 = rng.normal(size=len(site)), rng.normal(size=count)[site]
    e, f = (0.5 * rng.normal(size=count)[site] + rng.normal(size=len(site)) for _ in range(2))
    frame = pd.DataFrame({"X": z1 + z2 + e, "Y": z1 - z2 + effect * e + f, "Z1": z1, "Z2": z2, "site": site})
    return frame, {"given": ["Z1", "Z2"], "cluster": "site"}


def oversampled(n, rng):
    """Rows where X and Y are both high are five times as likely to be kept. The weights undo that."""
    z, e, f = rng.normal(size=(3, 3 * n))
    chance = np.where((e > 0) & (f > 0), 1.0, 0.2)
    frame = pd.DataFrame({"X": z + e, "Y": z + f, "Z": z, "w": 1 / chance})
    return frame[rng.random(3 * n) < chance], {"given": "Z", "weights": "w"}


def categories(n, strata, levels, rng, *, spread=1.0, shift=0.0, effect=0.0):
    """Each stratum has its own logits. `shift` makes the later levels rare; `effect` copies X to Y."""
    z = rng.integers(strata, size=n)
    offsets = np.where(np.arange(levels) > 0, -shift, 0.0)
    x, y = (
        (spread * rng.normal(size=(strata, levels))[z] + offsets + rng.gumbel(size=(n, levels))).argmax(
            axis=1
        )
        for _ in range(2)
    )
    frame = pd.DataFrame({"X": x, "Y": np.where(rng.random(n) < effect, x, y), "Z": z})
    return frame, {"given": "Z", "type": dict.fromkeys("XYZ", "nominal")}
