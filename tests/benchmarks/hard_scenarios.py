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


MODELS = {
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
