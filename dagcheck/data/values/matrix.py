"""A correlation or covariance matrix, given in place of the rows that it was computed from."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats
from dagcheck.data.table import Coded, Raw, Times
from dagcheck.errors import DataError

MARGIN = 4  # rows or columns of names, means, standard deviations and counts around a matrix


def refuse_matrix(columns: Mapping[int, Raw], n_rows: int, width: int) -> None:
    """Raise if these columns, by their position in a table of this size, belong to such a matrix."""
    if len(columns) < 2 or n_rows < 3 or abs(n_rows - width) > MARGIN:
        return
    values = np.column_stack([_numbers(raw) for _, raw in sorted(columns.items())])
    kinds = set()
    for shift in range(-MARGIN, MARGIN + 1):
        rows = np.array(sorted(columns)) + shift
        inside = (rows >= 0) & (rows < n_rows)
        if inside.all() or inside.sum() > MARGIN:
            kinds.add(_matrix_kind(values[rows[inside]][:, inside]))
    if kinds - {None}:
        raise DataError(
            f"The table is a {'correlation' if 'correlation' in kinds else 'covariance'} matrix, not data. "
            "Give the observations that it was computed from, or pass --covariance with their number."
        )


def _numbers(raw: Raw) -> Floats:
    if not isinstance(raw, Coded):
        return raw.days if isinstance(raw, Times) else raw
    # Printed tables put stars on their entries.
    texts = [str(cell).rstrip("* ").replace(",", ".").replace("\N{MINUS SIGN}", "-") for cell in raw.cells]
    return raw.spread(pd.to_numeric(texts, errors="coerce"))


@np.errstate(all="ignore")  # huge values may overflow, and are then no matrix
def _matrix_kind(square: Floats) -> str | None:
    above = np.triu_indices(len(square), 1)
    halves = [half for half in (square[above], square.T[above]) if np.nan_to_num(half).any()]
    if not halves or not np.allclose(halves[0], halves[-1], rtol=1e-6, atol=0):
        return None
    entries, diagonal = np.abs(halves[0]), np.diag(square)
    if ((diagonal.round(6) == 1).all() or np.isnan(diagonal).all()) and (entries < 1).all():
        return "correlation"
    # A few small integers can be symmetric by chance.
    if (diagonal > 0).all() and len(np.unique(entries)) >= 3 and (entries.max() > 10 or (entries % 1).any()):
        spreads = np.sqrt(diagonal)
        return "covariance" if (entries <= np.outer(spreads, spreads)[above]).all() else None
    return None
