"""True statements that were kept aside until the cci engine was fixed, and had no part in its design."""

import numpy as np

from dagcheck.simulate.draws import choose, coin, labelled
from dagcheck.simulate.stress import shared_mean


def pension(rng, n):
    age, savings, e = rng.uniform(45, 85, n), rng.gamma(2, 1, n), rng.normal(size=n)
    retired = age > 67
    return coin(rng, 3.0 * retired - 1.5 + 0.3 * savings), savings - 1.2 * retired + e, age, savings


def rings(rng, n):
    z1, z2 = rng.normal(size=(2, n))
    return (
        labelled(np.digitize(np.hypot(z1, z2), [0.7, 1.3])),
        labelled(np.digitize(z1 * z2, [-0.3, 0.3])),
        z1,
        z2,
    )


def ratings(rng, n):
    z = rng.normal(size=(4, n))
    latent = z[0] + 0.6 * z[1] ** 2 - 0.5 * z[2] + rng.logistic(size=(2, n))
    return *(np.digitize(latent, [-1.5, 0, 1, 2.5]) + 1), *z


def bills(rng, n):
    z1, z2 = rng.normal(size=(2, n))
    ward = rng.integers(5, size=n)
    scale = np.exp(0.5 * z1 + 0.3 * ward * np.tanh(z2))
    return rng.gamma(1.5, scale), rng.gamma(0.8, scale) * (rng.random(n) < 0.7), z1, z2, labelled(ward)


def brands(rng, n):
    z = rng.normal(size=(3, n))
    logits = np.column_stack([z[0], z[1] * z[2], -z[0] + np.abs(z[1]), np.sin(2 * z[2]), 0 * z[0]])
    return choose(rng, 1.5 * logits), choose(rng, 1.5 * logits), *z


def volatile(rng, n):
    z = rng.normal(size=(3, n))
    return *(z[0] + (0.4 + np.abs(z[1]) + (z[2] > 0)) * rng.standard_t(5, size=(2, n))), *z


MODELS = {
    "pension": pension,
    "rings": rings,
    "ratings": ratings,
    "bills": bills,
    "brands": brands,
    "volatile": volatile,
    "terraces": shared_mean(lambda z: np.floor(z[0]) + 1.5 * (z[1] > 0.8), 3, noise=0.8),
    "wedge": shared_mean(lambda z: 1.5 * (np.abs(z[0]) < z[1] + 0.5), 2, noise=0.8),
    "sparse_ten": shared_mean(lambda z: np.cos(2 * z[2]) + 0.8 * z[5] * np.tanh(z[7]), 10),
    "bump": shared_mean(lambda z: 3 * np.exp(-(z[:3] ** 2).sum(axis=0) / 2), 5, noise=0.6),
}
