"""True statements that provoke false alarms, and false ones that are easy to miss."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from dagcheck.common.arrays import Floats
from dagcheck.simulate.draws import Columns, Model, choose, choose_against_baseline, coin, labelled


def shared_mean(mean: Callable[[Floats], Floats], columns: int, noise: float = 1.0) -> Model:
    """X and Y are one function of normal conditioning columns, each with its own noise."""

    def model(rng: Generator, n: int) -> Columns:
        z = rng.normal(size=(columns, n))
        return *(mean(z) + noise * rng.normal(size=(2, n))), *z

    return model


def shared_spread(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    return *(z2 + np.exp(0.7 * z1) * rng.normal(size=(2, n))), z1, z2


def heavy(rng: Generator, n: int) -> Columns:
    z1, z2, e, f = rng.standard_t(2, size=(4, n))
    return z1 + z2 + e, z1 + z2 + f, z1, z2


def lognormal(rng: Generator, n: int) -> Columns:
    z = rng.normal(size=(3, n))
    return *np.exp(0.6 * z.sum(axis=0) + 0.6 * rng.normal(size=(2, n))), *np.exp(z)


def rare(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    logit = 0.7 * (z1 + z2) - 4
    return coin(rng, logit), coin(rng, logit), z1, z2


def tables(rng: Generator, n: int) -> Columns:
    z = rng.integers(3, size=(3, n))
    x, y = (choose(rng, rng.normal(scale=1.5, size=(3, 3, 3, 3))[tuple(z)]) for _ in "xy")
    return x, y, *map(labelled, z)


def many_levels(rng: Generator, n: int) -> Columns:
    group = rng.integers(40, size=n)
    z, e = rng.normal(size=(2, n))
    mean = rng.normal(size=40)[group] + z
    return mean + e, choose(rng, np.outer(mean, np.linspace(-1, 1, 8))), z, labelled(group)


def counts(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    x, y = rng.poisson(np.exp(0.6 * (z1 + z2)), size=(2, n))
    return x * (rng.random(n) >= 0.4), y, z1, z2


def _weak(response: Callable[[Floats, Floats, Floats, float], Floats]) -> Model:
    """The dependence shrinks with the number of rows, so it is about as hard to find at any size."""

    def model(rng: Generator, n: int) -> Columns:
        z1, z2, e, f = rng.normal(size=(4, n))
        x = np.tanh(z1) + 0.5 * z2 + e
        return x, z1 - np.sin(z2) + response(x, z1, f, np.sqrt(800 / n)), z1, z2

    return model


def weak_categories(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    x = choose_against_baseline(rng, z1, z2)
    shift = 0.9 * np.sqrt(800 / n) * (x.codes == 2)
    return x, choose_against_baseline(rng, z1 - np.sin(z2) + shift, z2), z1, z2


TRUE_MODELS: dict[str, Model] = {
    "linear8": shared_mean(lambda z: z.sum(axis=0), 8),
    "nonlinear5": shared_mean(lambda z: np.tanh(z[0] + z[1]) + 0.7 * z[2] * z[3] + np.sin(2 * z[4]), 5),
    "strong": shared_mean(lambda z: z[0] + z[1], 2, noise=0.1),
    "shared_spread": shared_spread,
    "heavy": heavy,
    "lognormal": lognormal,
    "rare": rare,
    "steps": shared_mean(lambda z: 2.0 * (z[0] > 0.3) + 2.0 * (z[1] > 0) * (z[2] > -0.5), 3, noise=0.7),
    "tables": tables,
    "many_levels": many_levels,
    "counts": counts,
}

FALSE_MODELS: dict[str, Model] = {
    "linear": _weak(lambda x, z, f, k: 0.11 * k * x + f),
    "ushape": _weak(lambda x, z, f, k: 0.08 * k * x**2 + f),
    "spread": _weak(lambda x, z, f, k: np.exp(0.12 * k * x) * f),
    "interaction": _weak(lambda x, z, f, k: 0.16 * k * x * z + f),
    "wave": _weak(lambda x, z, f, k: 0.35 * k * np.sin(3 * x) + f),
    "categories": weak_categories,
}
