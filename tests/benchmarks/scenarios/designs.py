"""Clustered and weighted samples. Each gives a frame with X and Y, and the keywords for `ci_test`."""

import numpy as np
import pandas as pd

from dagcheck.simulate.draws import choose, coin

CLUSTER_ROWS = 1000
CLUSTER_KINDS = ("marginal", "row-level Z", "cluster-level Z", "categories")
WEIGHT_KINDS = ("age and region", "continuous")


def awkward_clusters(rng, clusters, icc, kind, effect=0.0):
    """Clusters of unequal size that shift X and Y independently. `kind` says what else is awkward."""
    sizes = rng.lognormal(0, 0.5, clusters)
    site = rng.choice(clusters, CLUSTER_ROWS, p=sizes / sizes.sum())

    def noise():
        return np.sqrt(icc) * rng.normal(size=clusters)[site] + np.sqrt(1 - icc) * rng.normal(
            size=CLUSTER_ROWS
        )

    z = rng.normal(size=clusters)[site] if kind == "cluster-level Z" else noise()
    mean = 0 if kind == "marginal" else z + np.tanh(z)
    e = noise()
    x, y = mean + e, mean + effect * e + noise()
    if kind == "categories":
        x, y = choose(rng, 3 * np.column_stack([e, noise(), noise() + z])), coin(rng, 3 * (y - mean) + z)
    frame = pd.DataFrame({"X": x, "Y": y, "Z": z, "site": site})
    return frame, {"given": [] if kind == "marginal" else ["Z"], "cluster": "site"}


def informative_sample(rng, kind, effect=0.0):
    """A sample whose inclusion depends on both X and Y, so that ignoring the weights finds a dependence."""
    n = 6000
    z, e, f = rng.normal(size=(3, n))
    if kind == "age and region":
        x, y = 55 + 15 * e, choose(rng, np.outer(effect * e, np.linspace(-1.5, 1.5, 6)))
        chance = np.where((x > 65) & (y.codes < 2), 0.9, 0.3)
    else:
        x, y = z + e, np.sin(z) + effect * e + f
        chance = 0.08 + 0.7 / (1 + np.exp(1 - 1.5 * e * f - z))
    frame = pd.DataFrame({"X": x, "Y": y, "Z": z, "w": 1 / chance})[rng.random(n) < chance]
    return frame, {"given": [] if kind == "age and region" else ["Z"], "weights": "w"}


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
