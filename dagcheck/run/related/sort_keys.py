"""The columns that the order of a table's rows fixes, and how their effects are taken out of a residual."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.spare import SpareColumn
from dagcheck.run.related.candidates import FEW_LEVELS
from dagcheck.run.related.sorting import TURNS, are_grouped, is_counter, is_cyclic, is_sorted
from dagcheck.stats.transforms import cell_codes, mid_ranks, without_curves

# A number's effect is followed in at most this many curved pieces, each with this many different values.
MAX_PIECES, VALUES_PER_PIECE = 8, 12


@dataclass(frozen=True, eq=False)
class Explanatory:
    """A column whose effect can be taken out: by its levels' means, or by curves in its ranks."""

    name: str
    pieces: Ints
    ranks: Floats
    degree: int

    @classmethod
    def of(cls, name: str, values: np.ndarray, categorical: bool = False) -> "Explanatory":
        levels, codes = np.unique(values, return_inverse=True)
        ranks = mid_ranks(codes + 0.0)
        if categorical or len(levels) <= FEW_LEVELS:
            return cls(name, codes, ranks, 0)
        count = np.clip(len(levels) // VALUES_PER_PIECE, 1, MAX_PIECES)
        return cls(name, (count * ranks).astype(int), ranks, 2)


def explanatory(variable: Variable) -> Explanatory:
    values = variable.values.reshape(len(variable.values), -1)[:, 0]
    return Explanatory.of(variable.name, values, variable.categorical)


def crossed(columns: Sequence[Explanatory]) -> list[Explanatory]:
    """Return the columns with all their categories joined into one."""
    levels = [column.pieces for column in columns if not column.degree]
    return [Explanatory.of("", cell_codes(levels), True), *(column for column in columns if column.degree)]


def remainder(values: Floats, columns: Iterable[Explanatory], rows: Mask) -> Floats:
    """Take the effect of each column out of a residual."""
    for column in columns:
        values = without_curves(values, column.pieces, column.ranks, rows, column.degree)
    return values


def sort_keys(order: Ints, nodes: Sequence[Variable], spare: Sequence[SpareColumn]) -> list[Explanatory]:
    """Return the columns that this order nearly fixes. Dates and counters are the order itself."""
    plain = [each for each in nodes if each.plain]
    labels = [each.values[order] for each in plain if each.cached(explanatory).degree == 0]
    expanded = bool(labels) and are_grouped(
        [*labels, *(c.codes[order] for c in spare if c.codes.max() < FEW_LEVELS)]
    )
    keys = [each.cached(explanatory) for each in plain]
    keys = [
        key
        for key, each in zip(keys, plain, strict=True)
        if (expanded and not key.degree) or _is_key(each.values[order])
    ]
    for column in spare:
        codes = column.codes[order]
        counts_rows = (np.abs(np.diff(codes)) == 1).mean() > 1 - TURNS and is_counter(_numbers(column)[order])
        is_quantity = column.numbers is not None and not column.is_date and not counts_rows
        if (codes.max() < FEW_LEVELS or is_quantity) and _is_key(codes):
            keys.append(Explanatory.of(column.name, column.codes))
    return keys


def _numbers(column: SpareColumn) -> np.ndarray:
    return column.codes if column.numbers is None else column.numbers


def _is_key(values: np.ndarray) -> bool:
    return is_sorted(values) or is_cyclic(values)
