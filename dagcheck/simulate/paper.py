"""The 13 generators of Thorjussen, Liland, Måge and Solberg (2024), Algorithms 17, 323, A1 to A13.

In each, X and Y are independent given Z1 and Z2, and dependent given Z2 alone.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from dagcheck.common.arrays import Mask
from dagcheck.simulate.draws import Columns, Model, choose_against_baseline, labelled


def _first_true(third: Mask, second: Mask, first: Mask) -> pd.Categorical:
    return labelled(np.select([third, second, first], [3, 2, 1], default=0))


def interaction(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    return labelled(2 * (z1 >= 0) + (z2 >= 0)), labelled(np.digitize(z1 + z2, [-1, 0, 1])), z1, z2


def exp_log(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    # As printed. The authors' code cuts X at 0.5 and 1.5, and never gives either side its lowest level.
    x = np.digitize(np.exp(z1) + z2, [-1, 0, 1])
    y = np.digitize(np.log1p(np.abs(z1)) + z2, [-0.5, 0, 0.5])
    return labelled(x), labelled(y), z1, z2


def polynomial(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    x = _first_true(z1**2 + z2**2 > 2, z1**2 + z2 > 0.5, z1 + z2**2 > 0)
    # The minus signs follow the authors' code. As printed, two of Y's levels could never occur.
    y = _first_true(z1**3 + z2 > 1, z1**2 - z2**2 > 0, z1 - z2**3 > -1)
    return x, y, z1, z2


def trigonometric(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.uniform(-np.pi, np.pi, n), rng.normal(size=n)
    a, b = np.sin(z1) + np.cos(z2), np.cos(z1) - np.sin(z2)
    return _first_true(a > 1, a > 0, np.sin(z1) > -1), _first_true(b > 1, b > 0, np.cos(z1) > -1), z1, z2


def nonlinear(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.uniform(-1, 1, size=(2, n))
    x, y = (labelled(np.digitize(wave(np.pi * z1) + z2, [0, 0.5, 1])) for wave in (np.sin, np.cos))
    return x, y, z1, z2


def multinomial(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    x = choose_against_baseline(rng, z2 + 1.5 * z1 * z2 + 1.5 * z1, z2 - 1.5 * z1)
    y = choose_against_baseline(rng, 1.5 * z1 * z2, np.exp(z2) + 1.5 * z1)
    return x, y, z1, z2


def normal(rng: Generator, n: int) -> Columns:
    z1, z2, e, f = rng.normal(size=(4, n))
    return z1 + z2 + e, z1 + z2 + f, z1, z2


def nonlinear_normal(rng: Generator, n: int) -> Columns:
    z1, z2, e, f = rng.normal(size=(4, n))
    return np.exp(z1 * z2) + e, z1 * z2 + f, z1, z2


def uniform_noise(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    return *(z1 + z2 + z1 * z2 + rng.uniform(-2, 2, size=(2, n))), z1, z2


def exponential_noise(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    return *(z1 + z2 + z1 * z2 + rng.exponential(size=(2, n))), z1, z2


def poisson_noise(rng: Generator, n: int) -> Columns:
    z1, z2 = rng.normal(size=(2, n))
    return *(z1 * z2 + rng.poisson(size=(2, n))), z1, z2


def sinusoidal(rng: Generator, n: int) -> Columns:
    z1, z2, e, f = rng.normal(size=(4, n))
    decay = np.exp(-((z1 + z2) ** 2) / 2)
    return decay * np.sin(2 * z1 + 0.1 * z2) + 0.1 * e, decay * np.sin(2 * z2 + 0.1 * z1) + 0.1 * f, z1, z2


MODELS: dict[str, Model] = {
    "A1": interaction,
    "A2": exp_log,
    "A3": polynomial,
    "A4": trigonometric,
    "A5": nonlinear,
    "A6": interaction,  # "complex categorisation" is A1 again: the same quadrants and the same bands
    "A7": multinomial,
    "A8": normal,
    "A9": nonlinear_normal,
    "A10": uniform_noise,
    "A11": exponential_noise,
    "A12": poisson_noise,
    "A13": sinusoidal,
}
