"""An order of columns and of rows that follows from their values alone.

Folds, subsamples and searches draw on positions. Once a table is in this order, the same values give the
same draws, however its rows were sorted, its columns named or its numbers scaled.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.stats.transforms import codes_by_frequency, standardised


def by_content(variables: Iterable[Variable]) -> list[Variable]:
    """Sort variables by their distributions. Names decide only between equal distributions."""
    return sorted(variables, key=lambda variable: (variable.cached(_signature), variable.name))


def _signature(variable: Variable) -> tuple[float, ...]:
    """Summarise the shape of a distribution in figures that no change of units moves."""
    values = variable.values[~np.isnan(variable.values)]
    if variable.categorical or not len(values):
        counts = np.bincount(values.astype(int)).astype(float)
        return (1, float(counts @ counts), len(values))
    scaled = standardised(values)
    return (
        0,
        round(float(np.abs(scaled).mean()), 9),
        round(float(scaled * scaled @ scaled) / len(scaled), 9),
    )


def row_keys(variables: Sequence[Variable], design: SamplingDesign) -> Floats:
    """Return a number for each row, which two rows share only if they agree in every value.

    It is a sum of standardised columns. The weights are irrational, so that no two columns cancel.
    """
    columns: list[np.ndarray] = [column for variable in variables for column in _columns(variable)]
    columns += [variable.events for variable in variables if variable.events is not None]
    columns += [column for column in (design.weights, design.clusters) if column is not None]
    keys = np.zeros(design.n)
    for at, column in enumerate(columns):
        seen = ~np.isnan(column)
        rows = slice(None) if seen.all() else seen
        keys[rows] += math.cos(at + 0.5) * (math.pi + standardised(column[rows] + 0.0)) if seen.any() else 0
    return keys


def _columns(variable: Variable) -> Floats:
    """A category's levels are numbered by their sizes, so that their labels do not matter either."""
    if not variable.categorical:
        return variable.values.reshape(len(variable.values), -1).T
    codes = np.full(len(variable.values), np.nan)
    codes[variable.observed] = codes_by_frequency(variable.values[variable.observed])[0]
    return codes[None]


def shuffled(keys: Floats, rng: np.random.Generator) -> Ints:
    """Return a random order of the rows that depends on their keys, and not on where they stand."""
    return np.argsort(keys)[rng.permutation(len(keys))]
