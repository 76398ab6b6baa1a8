"""Tables of a chosen shape or effect. Those about X and Y come with the keywords that `ci_test` needs."""

import numpy as np
import pandas as pd

from dagcheck import simulate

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


def bent(kind, n, rng):
    """Y's mean depends on X, but has no trend in it: the plain GCM has no power."""
    z1, z2, e, f = rng.normal(size=(4, n))
    link = {"square": 0.25 * e**2, "product": 0.3 * e * z1, "cosine": 0.5 * np.cos(2 * e)}[kind]
    columns = {"X": np.tanh(z1) + e, "Y": z1 - np.sin(z2) + link + f, "Z1": z1, "Z2": z2}
    return columns, {"given": ["Z1", "Z2"]}


def one_confounder(n, rng):
    z, e, f = rng.normal(size=(3, n))
    return {"X": np.sin(z) + e, "Y": z**2 + f, "Z": z}, {"given": "Z"}


def linear_trend(rows, correlation, rng):
    """x and y have this partial correlation given z."""
    z, e, f = rng.normal(size=(3, rows))
    return pd.DataFrame({"z": z, "x": z + e, "y": z + correlation * e + np.sqrt(1 - correlation**2) * f})


def curved_trend(n, rho, noise, rng):
    """x and y bend with z1 and z2, and what is left of them has correlation `rho`."""
    z1, z2 = rng.normal(size=(2, n))
    e, f = rng.normal(size=(2, n)) if noise == "normal" else rng.uniform(-1.7, 1.7, size=(2, n))
    x, y = np.tanh(z1) + 0.5 * z2 + e, z1 - np.sin(z2) + rho * e + np.sqrt(1 - rho**2) * f
    return pd.DataFrame({"x": x, "y": y, "z1": z1, "z2": z2})


def mixed_columns(rows, rng):
    makers = [
        lambda: rng.normal(size=rows).round(4),
        lambda: rng.integers(0, 2, rows),
        lambda: rng.poisson(4, rows),
        lambda: rng.choice(["north", "south", "east", "west"], rows),
    ]
    return pd.DataFrame({f"v{i}": makers[i % 4]() for i in range(20)})


def school_codes(n, rng):
    """Integer codes with no order explain a third of Y."""
    school, z = rng.integers(500, size=n), rng.normal(size=n)
    y = z + rng.normal(size=500)[school] + rng.normal(size=n)
    return simulate.Scenario(pd.DataFrame({"X": school, "Y": y}), (), False)


def parity(n, rng):
    """Y follows X in every cell of Z, but not on average over either of its columns."""
    x, first, second = rng.integers(2, size=(3, n))
    frame = pd.DataFrame({"X": x, "Y": x ^ first ^ second, "Z1": first, "Z2": second})
    return simulate.Scenario(frame, ("Z1", "Z2"), False)
