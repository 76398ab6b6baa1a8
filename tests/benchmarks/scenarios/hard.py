"""True statements aimed at the default engine's weak spots. They were used while developing it."""

import numpy as np

from dagcheck.simulate.draws import choose, coin
from dagcheck.simulate.stress import shared_mean


def noisy_classes(boundary, columns):
    """Two binary readings of one class, each wrong one time in ten."""

    def model(rng, n):
        z = rng.normal(size=(columns, n))
        return *(boundary(z) ^ (rng.random((2, n)) < 0.1)).astype(int), *z

    return model


def eligibility(rng, n):
    age, income, e = rng.uniform(40, 90, n), rng.lognormal(10, 0.6, n), rng.normal(size=n)
    eligible = (age >= 65) | (income < 12_000)
    return coin(rng, 4.0 * eligible - 2), 0.03 * age + 1.5 * eligible + e, age, income


def shared_edge(rng, n):
    z1, z2, z3 = rng.normal(size=(3, n))
    inside = z2 > np.sin(2 * z1)
    return inside * (1 + (z3 > 0)), inside * (1 + coin(rng, z1)), z1, z2, z3


def site_codes(rng, n):
    site = rng.integers(45, size=n)
    z, e, f = rng.normal(size=(3, n))
    mean = rng.normal(size=45)[site] + z
    return mean + e, mean + f, site, z


def group_slopes(rng, n):
    group = rng.integers(6, size=n)
    z, e = rng.normal(size=(2, n))
    mean = 1.5 * np.sin(z * rng.uniform(0.5, 2, 6)[group] + group)
    return mean + e, choose(rng, np.outer(mean, [-1, 0, 1])), group, z


def sharp_logistic(rng, n):
    z = rng.normal(size=(4, n))
    return coin(rng, 3 * z.sum(axis=0)), coin(rng, 3 * z.sum(axis=0)), *z


def skewed_counts(rng, n):
    z = rng.normal(size=(3, n))
    return *rng.negative_binomial(2, 2 / (2 + np.exp(1 + z[0] + 0.5 * z[1] * z[2])), size=(2, n)), *z


def sparse_cells(rng, n):
    z = rng.integers(3, size=(5, n))
    mean = rng.normal(size=(3,) * 5)[tuple(z)]
    return mean + rng.normal(size=n), coin(rng, 1.5 * mean), *z


def wandering(rng, n):
    time = rng.random(n)
    mean = np.interp(time, np.linspace(0, 1, 200), 0.25 * rng.normal(size=200).cumsum())
    return *(mean + rng.normal(size=(2, n))), time


def postcodes(rng, n):
    code = rng.integers(n // 4, size=n)
    z = rng.normal(size=n)
    return *(rng.normal(size=n // 4)[code] + z + rng.normal(size=(2, n))), 10_000 + 7 * code, z


def rare_events(rng, n):
    z = rng.normal(size=(3, n))
    return coin(rng, 2 * z[0] + z[1] - 5), coin(rng, 2 * z[0] - z[2] - 5), *z


def costs(rng, n):
    z = rng.normal(size=(3, n))
    spend = [coin(rng, 2 * z[0] - 1) * np.exp(z[1] + z[2] + rng.normal(size=n)) for _ in "xy"]
    return *spend, *z


def outlying(rng, n):
    z = rng.standard_cauchy(size=(3, n))
    return *(z.sum(axis=0) + rng.normal(size=(2, n))), *z


def near_twins(rng, n):
    z, gap = rng.normal(size=(2, n))
    return *(np.sin(2 * gap) + gap + rng.normal(size=(2, n))), z, z + 0.03 * gap


def spread_jump(rng, n):
    z = rng.normal(size=(3, n))
    shift = np.where(z[0] + z[1] > 0.5, 3, 0.5)
    return *(shift * rng.exponential(size=(2, n))), *z


def many_binary(rng, n):
    z = rng.integers(2, size=(12, n))
    logit = 3 * z[0] * z[1] * z[2] + 2 * (z[3] ^ z[4]) + z[5:].sum(axis=0) * 0.4 - 2.5
    return coin(rng, logit), logit + rng.normal(size=n), *z


def many_bends(rng, n):
    z = rng.normal(size=(12, n))
    return *(0.6 * np.sin(2 * z + np.arange(12)[:, None]).sum(axis=0) + rng.normal(size=(2, n))), *z


MODELS = {
    "sparse_cells": sparse_cells,
    "wandering": wandering,
    "postcodes": postcodes,
    "rare_events": rare_events,
    "costs": costs,
    "outlying": outlying,
    "near_twins": near_twins,
    "spread_jump": spread_jump,
    "many_binary": many_binary,
    "many_bends": many_bends,
    "precise": shared_mean(lambda z: np.sin(z[0] * z[1]) + np.tanh(z[2]) * z[0], 3, noise=0.05),
    "staircase": shared_mean(lambda z: np.floor(z[0] * 1.5) + np.floor(z[1]), 3, noise=0.5),
    "hidden_circle": shared_mean(lambda z: 2.0 * (z[0] ** 2 + z[1] ** 2 > 1.4) + z[2], 10, noise=0.7),
    "sphere": shared_mean(lambda z: 1.5 * ((z**2).sum(axis=0) > 3.4), 4),
    "circle": shared_mean(lambda z: 2.0 * (z[0] ** 2 + z[1] ** 2 > 1.4), 2, noise=0.7),
    "oblique": shared_mean(lambda z: 2.0 * (z[0] + z[1] - z[2] > 0.3), 3, noise=0.7),
    "slope_and_jump": shared_mean(lambda z: 2 * z[0] + 2 * z[1] + 1.5 * (z[2] > 0.5), 3, noise=0.5),
    "checkers": shared_mean(lambda z: np.sign(z[0] * z[1]), 4),
    "dozen": shared_mean(lambda z: np.sin(2 * z[0]) + z[1] * z[2] + np.abs(z[3]), 12),
    "ridge": shared_mean(lambda z: 1.5 * np.sin(z[0] + z[1] + z[2]), 6),
    "triple": shared_mean(lambda z: z[0] * z[1] * z[2], 4),
    "ripple": shared_mean(lambda z: np.sin(6 * z[0]) + z[1], 2, noise=0.7),
    "largest": shared_mean(lambda z: 2 * z.max(axis=0), 4, noise=0.7),
    "curved_classes": noisy_classes(lambda z: z[1] > z[0] ** 2 - 1, 2),
    "flat_classes": noisy_classes(lambda z: z[0] + z[1] > 0, 3),
    "shared_edge": shared_edge,
    "eligibility": eligibility,
    "site_codes": site_codes,
    "group_slopes": group_slopes,
    "sharp_logistic": sharp_logistic,
    "skewed_counts": skewed_counts,
}
