"""Whether the order of a table's rows fixes a column. Each function takes the values in that order."""

from collections.abc import Sequence

import numpy as np

from dagcheck.run.related.candidates import FEW_LEVELS
from dagcheck.stats.transforms import cell_codes, is_evenly_spaced

# A sorted column may turn back in this share of its changes, and a cycle may break in this share of its rows.
TURNS = 0.05
LONGEST_CYCLE = 60
# The times of stacked series take at least this many steps before they start again, and do so this often.
SHORTEST_RUN = 4


def is_sorted(values: np.ndarray) -> bool:
    """Whether they rise or fall but for a few rows or, if they are few, come in long blocks."""
    rises, falls = _changes(values)
    if _are_few(values):
        return 0 < rises + falls <= 2 * TURNS * len(values)
    return min(rises, falls) < TURNS * (rises + falls)


def is_cyclic(values: np.ndarray) -> bool:
    """Whether a few values repeat in a cycle, as a treatment does that is dealt out in turn."""
    first = values[: 20 * LONGEST_CYCLE]
    periods = range(2, min(LONGEST_CYCLE, len(first) // 2) + 1)
    varies = _are_few(values) and sum(_changes(first)) > 2 * TURNS * len(first)
    return varies and any(np.mean(first[at:] != first[:-at]) <= TURNS for at in periods)


def are_grouped(columns: Sequence[np.ndarray]) -> bool:
    """Whether rows that agree in all these categories stand together, as in an expanded table of counts."""
    cells = cell_codes(columns)
    count = int(cells.max()) + 1
    return SHORTEST_RUN * count <= len(cells) and bool(np.count_nonzero(np.diff(cells)) < (1 + TURNS) * count)


def is_counter(values: np.ndarray) -> bool:
    """Whether they count along the table, as years and serial numbers do."""
    return not _are_few(values) and is_sorted(values) and is_evenly_spaced(np.unique(values))


def restarts(values: np.ndarray) -> bool:
    """Whether they run through the same values again and again, as the times of stacked series do."""
    turns, steps = sorted(_changes(values))
    repeated = SHORTEST_RUN * len(np.unique(values)) <= len(values)
    return repeated and turns >= SHORTEST_RUN and steps >= (SHORTEST_RUN - 1) * turns


def _changes(values: np.ndarray) -> tuple[int, int]:
    steps = np.diff(values)
    return int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))


def _are_few(values: np.ndarray) -> bool:
    return len(np.unique(values[:1000])) <= FEW_LEVELS and len(np.unique(values)) <= FEW_LEVELS
