"""The cluster and weights columns. A gap in either is an error, since every test would lose that row."""

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.common.wording import counted
from dagcheck.data.sampling import SamplingDesign
from dagcheck.data.table import Raw
from dagcheck.data.values.cells import as_categories, as_numbers
from dagcheck.data.values.column import SourceColumn

UNEVEN_WEIGHTS = 0.1  # Kish's effective sample size, as a share of the rows


def read_weights(column: SourceColumn, raw: Raw, empty: Mask) -> Floats:
    """Sampling weights. The `empty` rows, which no test can use, need none."""
    weights = as_numbers(column, raw)
    absent = np.isnan(weights)
    if (gaps := absent & ~empty).any():
        raise column.error(
            f"the weight is missing or infinite ({counted(int(gaps.sum()), 'such row')}). "
            "Fill it in. A weight of 0 leaves a row out.",
            gaps,
        )
    if (negative := weights < 0).any():
        raise column.error(f"the weight {weights[negative][0]:g} is negative.", negative)
    if not (weights > 0).any():
        raise column.error("no weight is above zero.")
    if zeros := int((weights == 0).sum()):
        column.note(f"{counted(zeros, 'row')} with a weight of zero left out.")
    weights = np.where(absent, 0.0, weights) if absent.any() else weights
    if (
        worth := round(SamplingDesign(len(weights), weights).effective_units)
    ) < UNEVEN_WEIGHTS * np.count_nonzero(weights):
        column.note(f"the weights are so uneven that the rows are worth about {worth:,} of equal weight.")
    return weights


def read_clusters(column: SourceColumn, raw: Raw, unused: Mask) -> Ints:
    """Codes 0, 1, ... in the order of the clusters' names. The `unused` rows need no cluster."""
    coded = as_categories(column, raw)
    if (gaps := (coded.codes < 0) & ~unused).any():
        raise column.error(
            f"the cluster is missing ({counted(int(gaps.sum()), 'such row')}). "
            "Fill it in, or remove the row.",
            gaps,
        )
    if len(coded.cells) < 2:
        raise column.error("all rows are in one cluster. Clustered tests need several, best 15 or more.")
    return np.maximum(coded.codes, 0)
