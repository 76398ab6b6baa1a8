"""Rows that are copies of each other, as a join or stacked imputations make them.

Discrete rows are often equal by chance. What marks copies is that rows which agree in all columns but one
agree in that one too, whichever it is.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dagcheck.common.arrays import Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.dependence import Dependence
from dagcheck.data.relations import Relation

FEWEST_ORIGINALS, REPEATED_SHARE = 15, 0.03
# A value that is this many times as common as the usual copy, such as a row of zeros, is no copy.
COMMONPLACE = 10
# The last column must agree this often, or this many times as often as it does by chance.
NEARLY_ALWAYS, BEYOND_CHANCE = 0.9, 10


def repeated_rows(variables: Sequence[Variable], rows: Mask) -> list[Relation]:
    """The copies among these rows, in these variables, if there are any."""
    hashes = [
        each.cached(_hashes) * np.uint64(2 * at + 1)
        for at, each in enumerate(variables)
        if each.kind != "curve"
    ]
    if len(hashes) < 2:
        return []
    whole = np.sum(hashes, axis=0)
    codes = pd.factorize(whole)[0]
    sizes = np.bincount(codes, rows)
    if np.count_nonzero(sizes > 1) < FEWEST_ORIGINALS:
        return []
    rows = rows & (sizes[codes] <= COMMONPLACE * np.median(sizes[sizes > 1]))
    equal, n = _equal_pairs(whole[rows]), np.count_nonzero(rows)
    if equal < REPEATED_SHARE * n:
        return []
    for column in hashes:
        chance = _equal_pairs(column[rows]) / (n * (n - 1))
        if equal < min(NEARLY_ALWAYS, BEYOND_CHANCE * chance) * _equal_pairs((whole - column)[rows]):
            return []
    return [Relation(Dependence("duplicates"), np.where(rows, codes, len(sizes) + (~rows).cumsum()))]


def _hashes(variable: Variable) -> NDArray[np.uint64]:
    return np.asarray(pd.util.hash_array(variable.values))


def _equal_pairs(hashes: NDArray[np.uint64]) -> int:
    sizes = np.bincount(pd.factorize(hashes)[0])
    return int(sizes @ (sizes - 1))
