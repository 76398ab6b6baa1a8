"""Whether other variables fix a variable exactly, which makes a test given them vacuous.

A close fit is not enough: a variable with even a little noise of its own can be tested. So each check looks
for an exact rule, up to the digits that the values were stored with.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.regress.encoding import design_matrix, robust_range, standardised

# Most variables are not determined, and a few hundred rows show that.
TRIAL_ROWS = 400
MAX_FORMULA_TERMS = 60
# Rows that must agree with a rule, beyond those needed to state it, before chance is ruled out.
SPARE_ROWS = 8
SINGLE_PRECISION = 2e-6


def is_determined(variable: Variable, given: Sequence[Variable]) -> bool:
    """True if `variable` is a formula, a recoding or a banding of `given`. All rows must be complete."""
    given = [other for other in given if other.values.ndim == 1]
    if not given or variable.values.ndim > 1:
        return False
    n = len(variable.values)
    if n > 2 * TRIAL_ROWS:
        rows = np.linspace(0, n - 1, TRIAL_ROWS).astype(int)
        trial = variable.take(rows)
        if np.ptp(trial.values) > 0 and not _has_rule(trial, [other.take(rows) for other in given], spare=0):
            return False
    return _has_rule(variable, given, SPARE_ROWS)


def cell_codes(columns: Sequence[np.ndarray]) -> Ints:
    """One code for each combination of values that occurs."""
    cells = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        levels, codes = np.unique(column, return_inverse=True)
        cells = np.unique(cells * len(levels) + codes, return_inverse=True)[1]
    return cells


def _has_rule(variable: Variable, given: Sequence[Variable], spare: int) -> bool:
    values = variable.values
    if np.ptp(values) == 0:
        return False
    # A continuous value repeats when whole rows or clusters do, which says nothing about a rule.
    discrete = [other.values for other in given if other.kind != "continuous"]
    if discrete and _is_recoding(values, cell_codes(discrete), spare):
        return True
    numbers = [other.values for other in given if not other.categorical]
    if any(_follows_order(values, number, spare) for number in numbers):
        return True
    return variable.kind != "nominal" and _is_formula(values, given, numbers)


def _is_recoding(values: Floats, cells: Ints, spare: int) -> bool:
    """Rows with the same conditioning values have the same value."""
    example = np.empty(cells.max() + 1)
    example[cells] = values
    if not np.array_equal(example[cells], values):
        return False
    # Agreement on the commonest value is no evidence: a rare event is absent from most cells anyway.
    levels, counts = np.unique(values, return_counts=True)
    uncommon = cells[values != levels[counts.argmax()]]
    return len(uncommon) - len(np.unique(uncommon)) >= spare


def _follows_order(values: Floats, number: Floats, spare: int) -> bool:
    """The values rise or fall with one column, or are bands of it, as an age group is of age."""
    order = np.argsort(number)
    steps = np.diff(values[order])
    if np.any(steps[np.diff(number[order]) == 0] != 0):
        return False
    counts = np.unique(values, return_counts=True)[1]
    monotone = bool((steps >= 0).all() or (steps <= 0).all())
    banded = np.count_nonzero(steps) == len(counts) - 1 and 4 * len(counts) <= len(values)
    return bool((monotone or banded) and len(values) - counts.max() >= 2 * spare)


def _is_formula(values: Floats, given: Sequence[Variable], numbers: list[Floats]) -> bool:
    """A sum, a quadratic, or a product of powers such as weight / height ** 2."""
    n = len(values)
    usable = [other for other in given if other.kind != "nominal" or len(other.levels) < MAX_FORMULA_TERMS]
    slack = _rounding(values)
    linear = design_matrix(usable, n)
    designs = [linear]
    if 0 < len(numbers) <= 6:
        pairs = combinations_with_replacement([standardised(number) for number in numbers], 2)
        designs.append(np.column_stack([linear, *(a * b for a, b in pairs)]))
    if any(_fits(values, design, slack) for design in designs):
        return True
    logs = [np.log(number) for number in numbers if number.min() > 0]
    return bool(logs and values.min() > 0 and _fits(np.log(values), np.column_stack(logs), slack / values))


def _rounding(values: Floats) -> float:
    """The last decimal place in use, if rounding to it is a negligible part of the values' spread."""
    spread = robust_range(values)
    for places in range(7):
        step = 10.0**-places
        if step < spread / 50 and np.allclose(values, values.round(places), rtol=0, atol=step / 1000):
            return step
    return 0.0


def _fits(values: Floats, design: Floats, slack: Floats | float) -> bool:
    """Whether a linear rule gives every row, to within what storing that row could have lost."""
    if len(values) < design.shape[1] + 1 + SPARE_ROWS // 2 or not (scale := robust_range(values)):
        return False
    target = (values - np.median(values)) / scale
    allowed = 0.75 * slack / scale + SINGLE_PRECISION * (2 + np.abs(target))
    design = np.column_stack([np.ones(len(values)), design]) / allowed[:, None]
    errors = target / allowed - design @ np.linalg.lstsq(design, target / allowed)[0]
    return bool(np.all(np.abs(errors) <= 1))
