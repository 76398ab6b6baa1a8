"""True statements written after the default engine was designed. Nothing in it was tuned on them."""

import numpy as np

from dagcheck.simulate.draws import choose, coin, labelled
from dagcheck.simulate.stress import shared_mean


def means_test(rng, n):
    income, size = rng.lognormal(0, 0.7, n), 1 + rng.poisson(1.5, n)
    poor = income / np.sqrt(size) < 0.5
    return coin(rng, 3.0 * poor - 1.5), rng.poisson(np.exp(0.5 + 0.8 * poor)), income, size


def seasons(rng, n):
    day, latitude = rng.integers(1, 366, n), rng.uniform(-60, 60, n)
    warmth = np.cos(2 * np.pi * day / 365) * latitude / 20 - np.abs(latitude) / 30
    return warmth + 0.5 * rng.normal(size=n), rng.poisson(np.exp(1 + 0.5 * warmth)), day, latitude


def niches(rng, n):
    z = rng.normal(size=(3, n))
    centres = rng.normal(size=(4, 3))
    nearest = ((z.T[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
    return choose(rng, 2.5 * np.eye(4)[nearest]), nearest + rng.normal(size=n), *z


def likert(rng, n):
    trait = rng.normal(size=n)
    z = np.digitize(trait + rng.normal(size=(4, n)), [-1.5, -0.5, 0.5, 1.5]) + 1
    score = (z - 3).mean(axis=0) + 0.5 * (z.min(axis=0) == 1)
    return *(np.digitize(score + 0.7 * rng.normal(size=(2, n)), [-1.5, -0.5, 0.5, 1.5]) + 1), *z


def doses(rng, n):
    dose, weight = rng.choice([0, 1, 2.5, 5, 10, 20, 40.0], n), rng.normal(75, 12, n)
    level = 3 * dose / (dose + weight / 15)
    return level + 0.4 * rng.normal(size=n), coin(rng, 2 * level - 3), dose, weight


def survival(rng, n):
    z = rng.normal(size=(4, n))
    scale = np.exp(0.8 * z[0] - 0.5 * z[1] ** 2 + 0.6 * (z[2] > 1))
    return *np.minimum(scale * rng.weibull(1.5, size=(2, n)), 2), *z


def shares(rng, n):
    z = rng.dirichlet([0.7, 1, 2, 1], n).T
    mean = 0.1 + 0.8 * np.sqrt(z[0] * z[1] * 4)
    return *rng.beta(8 * mean, 8 * (1 - mean), size=(2, n)), *z[:3]


def branches(rng, n):
    kind = rng.integers(5, size=n)
    z = rng.normal(size=(3, n))
    mean = np.select([kind == 0, kind == 1, kind == 2], [2.0 * (z[0] > 0), z[1] * z[2], -z[0]], 1.0)
    return *(mean + rng.normal(size=(2, n))), labelled(kind), *z


def correlated_dozen(rng, n):
    z = 0.7 * rng.normal(size=n) + 0.7 * rng.normal(size=(12, n))
    logit = np.exp(0.5 * z[0]) - z[4] * z[9] + 1.5 * (z[7] > 0.5) - 1
    return coin(rng, logit), logit + rng.standard_t(4, n), *z


def mixture(rng, n):
    z = 4.0 * rng.integers(3, size=(2, n)) + 0.5 * rng.normal(size=(2, n))
    return *(np.sin(z[0]) * np.cos(z[1]) * 2 + rng.laplace(size=(2, n)) * 0.5), *z


def heaped_gaps(rng, n):
    age = 5 * np.round(rng.uniform(20, 80, n) / 5)
    z = rng.gamma(2, size=n)
    x, y = np.log(z) * (age / 40) + rng.gumbel(size=(2, n))
    return np.where(coin(rng, age / 20 - 4), np.nan, x), np.where(coin(rng, z - 4), np.nan, y), age, z


MODELS = {
    "means_test": means_test,
    "seasons": seasons,
    "niches": niches,
    "likert": likert,
    "doses": doses,
    "survival": survival,
    "shares": shares,
    "branches": branches,
    "correlated_dozen": correlated_dozen,
    "mixture": mixture,
    "heaped_gaps": heaped_gaps,
    "hyperbola": shared_mean(lambda z: 1.5 * (z[0] * z[1] > 0.4), 3, noise=0.8),
    "window": shared_mean(lambda z: 2.0 * (np.abs(z[0] - 0.2) < 0.5) * (z[1] < 1) + 0.5 * z[2], 5),
    "distance": shared_mean(lambda z: 2 * np.sqrt((z[0] - z[1]) ** 2 + z[2] ** 2), 4, noise=0.7),
}
