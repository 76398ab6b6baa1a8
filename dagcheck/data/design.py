"""The cluster and weights columns. A gap in either is an error, since every test would lose that row."""

import re

import numpy as np
import pandas as pd

from dagcheck.data.cells import as_numbers, without_missing
from dagcheck.data.column import Column
from dagcheck.data.dataset import Floats, Ints, Mask
from dagcheck.data.labels import to_levels
from dagcheck.data.notation import ANY_MISSING, folded, is_number, plain
from dagcheck.data.table import Coded, Raw, Times
from dagcheck.data.wording import counted


def read_weights(column: Column, raw: Raw, empty: Mask) -> Floats:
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
    return np.where(absent, 0.0, weights) if absent.any() else weights


def read_clusters(column: Column, raw: Raw, unused: Mask) -> Ints:
    """Codes 0, 1, ... in the order of the clusters' names. The `unused` rows need no cluster."""
    if not isinstance(raw, Coded):
        codes, cells = pd.factorize(raw.days if isinstance(raw, Times) else raw)
        raw = Coded(codes, cells.tolist())
    coded = to_levels(column, without_missing(column, _without_na(raw)))
    if (gaps := (coded.codes < 0) & ~unused).any():
        raise column.error(
            f"the cluster is missing ({counted(int(gaps.sum()), 'such row')}). Fill it in, or remove the row.",
            gaps,
        )
    if len(coded.cells) < 2:
        raise column.error(
            "all rows are in one cluster. Clustered tests need several, and 15 or more is best."
        )
    return np.maximum(coded.codes, 0)


def _without_na(coded: Coded) -> Coded:
    """Identifiers stay text so that long ones are not rounded, but among numbers NA is no identifier."""
    cells = [str(cell) for cell in coded.cells]
    absent = [folded(cell) in ANY_MISSING for cell in cells]
    if coded.declared or not all(gone or is_number(cell) for cell, gone in zip(cells, absent, strict=True)):
        return coded
    tidy = [
        "" if gone else re.sub(r"(?<=\d)\.0$", "", plain(cell))
        for cell, gone in zip(cells, absent, strict=True)
    ]
    return Coded(coded.codes, tidy)
