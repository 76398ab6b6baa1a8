"""Clustered and weighted samples. Each returns a frame, the conditioning set and the options to pass."""

import numpy as np
import pandas as pd

from dagcheck.simulate.draws import choose, coin

CLUSTER_ROWS = 1000


def clustered(rng, clusters, icc, kind, effect=0.0):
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
    return frame, [] if kind == "marginal" else ["Z"], {"cluster": "site"}


def weighted(rng, kind, effect=0.0):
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
    return frame, [] if kind == "age and region" else ["Z"], {"weights": "w"}


CLUSTER_KINDS = ("marginal", "row-level Z", "cluster-level Z", "categories")
WEIGHT_KINDS = ("age and region", "continuous")
