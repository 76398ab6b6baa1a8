"""Whole studies whose rows are not independent. Each is a function of a generator and the strength of one
edge, b -> e, that the graph leaves out. At 0 the graph is true."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

GRAPH = "a -> b -> c; a -> d -> e"
LAGGED_EDGES = [
    ("a", 1, "a"), ("b", 1, "b"), ("c", 1, "c"), ("d", 1, "d"), ("e", 1, "e"),
    ("a", 1, "b"), ("b", 2, "c"), ("a", 0, "d"), ("d", 1, "e"), ("c", 3, "e"),
]  # fmt: skip


@dataclass(frozen=True)
class Study:
    data: pd.DataFrame
    options: dict = field(default_factory=dict)
    graph: str = GRAPH


def structural(noise, extra, **columns):
    """`noise()` draws one node's disturbance, with variance near 1."""
    a = noise()
    b = 0.7 * a + noise()
    c = np.tanh(b) + 0.3 * b + noise()
    d = 0.6 * np.abs(a) + 0.3 * a + noise()
    return pd.DataFrame({**columns, "a": a, "b": b, "c": c, "d": d, "e": 0.6 * d + extra * b + noise()})


def autoregressive(rng, shape, rho):
    shocks = rng.normal(size=shape) * np.sqrt(1 - rho**2)
    shocks[..., 0] = rng.normal(size=shocks[..., 0].shape)
    return lfilter([1], [1, -rho], shocks).ravel()


def shuffled(frame, rng):
    return frame.sample(frac=1, random_state=rng).reset_index(drop=True)


def independent(rng, extra, n=500, by=None):
    frame = structural(lambda: rng.normal(size=n), extra)
    frame = frame.assign(serial=np.arange(n), batch=rng.integers(40, size=n), near_b=(3 * frame.b).round())
    return Study(frame if by is None else frame.sort_values(by, ignore_index=True))


def series(rng, extra, rho, n=500, dated=False, declared=False):
    frame = structural(lambda: autoregressive(rng, n, rho), extra)
    if dated:
        frame = shuffled(frame.assign(date=pd.date_range("2020-01-01", periods=n)), rng)
    return Study(frame, {"time": "date"} if declared else {})


def seasons(rng, extra, n=240):
    def noise():
        return np.sin(2 * np.pi * (np.arange(n) / 12 + rng.random())) + 0.7 * rng.normal(size=n)

    return Study(structural(noise, extra))


def walks(rng, extra, n=500):
    return Study(structural(lambda: rng.normal(size=n).cumsum() * 2.5 / np.sqrt(n), extra))


def trends(rng, extra, n=200):
    return Study(
        structural(
            lambda: rng.normal(0, 2) * np.linspace(-1, 1, n) + 0.5 * autoregressive(rng, n, 0.5), extra
        )
    )


def growth(rng, extra, n=100):
    return Study(structural(lambda: np.exp(rng.normal(0.015, 0.01, size=n).cumsum()), extra))


def panel(rng, extra, units=100, length=8, order="unit", rho=0.5, declared=()):
    unit, visit = np.divmod(np.arange(units * length), length)

    def noise():
        return 0.7 * rng.normal(size=units)[unit] + 0.7 * autoregressive(rng, (units, length), rho)

    frame = structural(noise, extra, id=rng.permutation(units)[unit], visit=visit)
    frame = {"unit": frame, "visit": frame.sort_values(["visit", "id"]), "random": shuffled(frame, rng)}[
        order
    ]
    return Study(
        frame, {key: value for key, value in {"cluster": "id", "time": "visit"}.items() if key in declared}
    )


def repeated(rng, extra, n=300):
    frame = structural(lambda: rng.normal(size=n), extra)
    frame = frame.assign(c=frame.c > 0, d=frame.d.round(2))
    return Study(shuffled(frame.loc[frame.index.repeat(rng.integers(1, 7, size=n))], rng))


def imputations(rng, extra, n=300, with_id=True):
    """Each copy draws a fifth of the last nodes afresh, from their true distribution."""
    frame, copies = structural(lambda: rng.normal(size=n), extra), []
    gaps = rng.random((2, n)) < 0.2
    for copy in range(5):
        c = np.where(gaps[0], np.tanh(frame.b) + 0.3 * frame.b + rng.normal(size=n), frame.c)
        e = np.where(gaps[1], 0.6 * frame.d + extra * frame.b + rng.normal(size=n), frame.e)
        copies.append(frame.assign(c=c, e=e, **({".imp": copy, ".id": np.arange(n)} if with_id else {})))
    return Study(pd.concat(copies, ignore_index=True))


def groups(rng, extra, sizes, nested, per_cell=1, declared=True):
    outer, inner = np.divmod(np.arange(sizes[0] * sizes[1]).repeat(per_cell), sizes[1])
    inner = outer * sizes[1] + inner if nested else inner

    def noise():
        shared = sum(rng.normal(size=codes.max() + 1)[codes] for codes in (outer, inner))
        return (shared + rng.normal(size=len(outer))) / np.sqrt(3)

    frame = shuffled(structural(noise, extra, site=outer, part=inner), rng)
    return Study(frame, {"cluster": ["site", "part"]} if declared else {})


def few_groups(rng, extra, count=6, n=480):
    site = rng.integers(count, size=n)
    frame = structural(lambda: 0.7 * (rng.normal(size=count)[site] + rng.normal(size=n)), extra, site=site)
    return Study(frame, {"cluster": "site"})


def field_study(rng, extra, smooth, reach, nugget, n=500):
    places = rng.random((n, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=2) / reach
    root = np.linalg.cholesky(
        (1 - nugget) * np.exp(-(distances ** (1 + smooth))) + (nugget + 1e-6) * np.eye(n)
    )
    frame = structural(lambda: root @ rng.normal(size=n), extra, east=places[:, 0], north=places[:, 1])
    return Study(frame, {"space": ("east", "north")})


def censored(rng, extra, n=600, crossing=False):
    """e is a time to an event. Follow-up is shorter where b or c is large."""
    frame = structural(lambda: rng.normal(size=n), 0)
    rate = np.exp(0.5 * frame.d + 0.4 * np.abs(frame.d - 1) + 0.8 * extra * frame.b - 1)
    time = (rng.exponential(size=n) / rate) ** (np.exp(0.4 * np.tanh(frame.d - 0.5)) if crossing else 0.7)
    end = rng.uniform(0.3, 3, size=n) * np.exp(-0.6 * frame.b - 0.2 * frame.c)
    frame = frame.drop(columns="e").assign(time=np.minimum(time, end), event=time <= end)
    return Study(frame, {"survival": {"e": ("time", "event")}})


def lagged_graph(edges):
    arrows = [f'"{a}[t-{lag}]" -> {b}' if lag else f"{a} -> {b}" for a, lag, b in edges]
    return "; ".join(arrows)


def lagged_values(rng, units, length, extra=0.0, level=0.0):
    """Variables by series by steps. Each edge is a line, a saturating curve or a bump on a line."""
    shapes = [lambda v: v, lambda v: 1.5 * np.tanh(v), lambda v: v * (1 + 1.5 * np.exp(-(v**2) / 2)) / 1.5]
    edges = [(*edge, 0.45, shapes[rng.integers(3)]) for edge in LAGGED_EDGES] + [
        ("b", 1, "e", extra, shapes[0])
    ]
    values = {
        name: rng.normal(size=(units, length + 50)) + level * rng.normal(size=(units, 1)) for name in "abcde"
    }
    for step in range(3, length + 50):
        for cause, lag, effect, size, shape in edges:
            values[effect][:, step] += size * shape(values[cause][:, step - lag])
    return {name: each[:, 50:].ravel() for name, each in values.items()}


def lagged_study(rng, extra, units=1, length=500, level=0.0, gaps=0.0):
    unit, step = np.divmod(np.arange(units * length), length)
    frame = pd.DataFrame({"id": unit, "step": step, **lagged_values(rng, units, length, extra, level)})
    frame = shuffled(frame[rng.random(len(frame)) >= gaps], rng)
    return Study(frame, {"time": "step", "cluster": "id" if units > 1 else None}, lagged_graph(LAGGED_EDGES))


UNDECLARED = {
    "AR(1) at 0.6": partial(series, rho=0.6),
    "AR(1) at 0.9": partial(series, rho=0.9),
    "AR(1) at 0.95": partial(series, rho=0.95),
    "AR(1) at 0.95, 100 rows": partial(series, rho=0.95, n=100),
    "AR(1) at 0.9, shuffled, with dates": partial(series, rho=0.9, dated=True),
    "Seasons": seasons,
    "Panel, by unit": panel,
    "Panel, by visit": partial(panel, order="visit"),
    "Panel, shuffled": partial(panel, order="random"),
    "Panel of 12 long series, shuffled": partial(panel, units=12, length=60, order="random", rho=0.8),
    "Crossed groups, 30 by 20": partial(groups, sizes=(30, 20), nested=False, declared=False),
    "Repeated rows, shuffled": repeated,
    "Stacked imputations": imputations,
    "Stacked imputations, no id": partial(imputations, with_id=False),
    "Random walks": walks,
    "Trends": trends,
    "Steady growth": growth,
}
DECLARED = {
    "Crossed groups, 30 by 12": partial(groups, sizes=(30, 12), nested=False),
    "Nested groups, 20 of 5": partial(groups, sizes=(20, 5), nested=True, per_cell=6),
    "Nested groups, 4 of 10": partial(groups, sizes=(4, 10), nested=True, per_cell=12),
    "Six groups": few_groups,
    "Six groups, each an undeclared series": partial(
        panel, units=6, length=80, rho=0.8, declared=("cluster",)
    ),
    "Series, AR(1) at 0.9": partial(series, rho=0.9, dated=True, declared=True),
    "Panel": partial(panel, order="random", declared=("cluster", "time")),
    "Panel of 5 long series": partial(panel, units=5, length=120, rho=0.8, declared=("cluster", "time")),
    "Lagged series": lagged_study,
    "Lagged series with gaps": partial(lagged_study, gaps=0.1),
    "Lagged panel": partial(lagged_study, units=60, length=12),
    "Lagged panel, units with own levels": partial(lagged_study, units=40, length=25, level=0.7),
    "Rough field": partial(field_study, smooth=False, reach=0.2, nugget=0.0),
    "Smooth field with noise": partial(field_study, smooth=True, reach=0.25, nugget=0.2),
    "Smooth field": partial(field_study, smooth=True, reach=0.2, nugget=0.0),
    "Dependent censoring": censored,
    "The same, hazards not proportional": partial(censored, crossing=True),
}
INDEPENDENT = {
    "In random order": independent,
    **{f"Sorted by {name}": partial(independent, by=name) for name in "abe"},
}
