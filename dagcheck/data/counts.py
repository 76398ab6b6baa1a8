"""A contingency table, in which each row stands for a number of people."""

from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset

# However large the counts, about this many rows are held for them.
MOST_COPIES = 20_000
# A rare cell keeps this many rows, so that no test takes it for too rare to use.
FEWEST_COPIES = 15


def with_counts(table: Dataset, counts: Floats) -> Dataset:
    """Return the table with the people of each row in a bounded number of rows.

    Fits need rows to cut into folds and to compare with their neighbours. So each row is repeated in
    proportion to its count, and the copies share that count as frequency weights. Few people get a row each.
    """
    scaled = np.ceil(counts * min(MOST_COPIES / counts.sum(), 1))
    fewest = min(FEWEST_COPIES, max(MOST_COPIES // len(counts), 1))
    copies = np.minimum(counts, np.maximum(scaled, fewest)).astype(int)
    rows = np.repeat(np.arange(len(counts)), copies)
    people = table.take(rows, table.variables)
    design = people.design
    if len(rows) < counts.sum():
        design = replace(design, weights=counts[rows] / copies[rows], counted=True)
    return replace(table, variables=people.variables, design=design, source_rows=(len(counts), rows))
