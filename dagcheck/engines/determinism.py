"""Whether other variables fix a variable exactly, which makes a test given them vacuous.

A close fit is not enough: a variable with even a little noise of its own can be tested. So each check looks
for an exact rule, up to the digits that the values were stored with.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Variable
from dagcheck.regress.curves import is_linear_in
from dagcheck.regress.encoding import design_matrix
from dagcheck.stats.transforms import cell_codes, robust_range, standardised

# Most variables are not determined, and a few rows show that.
TRIAL_ROWS = 128
# On those rows, a formula leaves less than this share of the variance, however coarsely it was rounded.
TRIAL_UNEXPLAINED = 0.02
ROUNDED_UNEXPLAINED = 5e-4  # what a formula leaves if its inputs were rounded to three digits
FORMULA_TRIAL_ROWS = 1000  # a near miss shows on these, and a long table is spared the fit
MAX_QUADRATIC_NUMBERS = 6
MAX_FORMULA_TERMS = 60
# Rows that must agree with a rule, beyond those needed to state it, before chance is ruled out.
SPARE_ROWS = 8
SINGLE_PRECISION = 2e-6


def determined_by(variables: Sequence[Variable], given: Sequence[Variable], rows: Mask) -> set[str]:
    """The variables that are a formula, a recoding or a banding of `given`, which is complete on `rows`."""
    scalars = [other for other in given if other.kind != "curve"]
    curves = [other for other in given if other.kind == "curve"]
    suspects = _suspects([each for each in variables if each.kind != "curve"], scalars, np.flatnonzero(rows))
    fixed = set()
    for variable in variables if curves else suspects:
        if not (own := rows & variable.observed).any():
            continue
        target = variable.take(own)
        by_rule = variable in suspects and _has_rule(target, [other.take(own) for other in scalars])
        if by_rule or (variable.kind != "nominal" and any(is_linear_in(target, c.take(own)) for c in curves)):
            fixed.add(variable.name)
    return fixed


def is_computed_from(variable: Variable, sources: Sequence[Variable]) -> bool:
    """Whether a rule gives a variable, even if the sources were rounded afterwards. No row may have a gap."""
    values = variable.values
    if len(values) < 4 * SPARE_ROWS + 2 * len(sources):
        return False
    polynomial, logs = _formula_terms(sources)
    fits = [(values, polynomial[-1]), *([(np.log(values), logs)] if logs.size and values.min() > 0 else [])]
    if variable.kind != "nominal" and any(
        len(values) > 2 * terms.shape[1] and _nearly_spanned(target[None], terms, ROUNDED_UNEXPLAINED)[0]
        for target, terms in fits
    ):
        return True
    return len(sources) == 1 and _has_rule(variable, sources)


def _suspects(variables: Sequence[Variable], given: Sequence[Variable], rows: Ints) -> list[Variable]:
    """Those that a few rows cannot clear. A rule holds on any rows, and all variables are tried at once."""
    if not (variables and given and len(rows)):
        return []
    columns = sum(len(other.levels) + 1 for other in given if _enters_formulas(other))
    rows = rows[:: max(len(rows) // (TRIAL_ROWS + 2 * columns), 1)]
    values = np.array([variable.values[rows] for variable in variables])  # NaN fails every comparison
    given = [other.take(rows) for other in given]
    suspect = np.zeros(len(variables), dtype=bool)
    if discrete := [other.values for other in given if other.kind != "continuous"]:
        cells = cell_codes(discrete)
        order = np.argsort(cells)
        suspect |= ~(np.abs(np.diff(values[:, order]))[:, np.diff(cells[order]) == 0] > 0).any(axis=1)
    # Bands change value once for each of their levels.
    most_changes = np.minimum((np.diff(np.sort(values)) > 0).sum(axis=1), 0.75 * len(rows))
    for number in (other.values for other in given if not other.categorical):
        steps = np.diff(values[:, np.argsort(number)])
        rises, falls = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
        suspect |= (np.minimum(rises, falls) == 0) | (rises + falls <= most_changes)
    polynomial, logs = _formula_terms(given)
    suspect |= _nearly_spanned(values, polynomial[-1])
    if logs.size and (positive := ~(values <= 0).any(axis=1)).any():
        suspect[positive] |= _nearly_spanned(np.log(values[positive]), logs)
    return list(compress(variables, suspect))


def _nearly_spanned(values: Floats, terms: Floats, unexplained: float = TRIAL_UNEXPLAINED) -> Mask:
    """For each row of `values`, whether least squares on the entries that it has leaves almost nothing."""
    seen = ~np.isnan(values)
    values = np.where(seen, values, 0)
    values /= np.maximum(np.abs(values).max(axis=1, keepdims=True), np.finfo(float).tiny)
    values -= seen * values.sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
    basis = np.linalg.qr(np.column_stack([np.ones(len(terms)), terms]))[0]
    moments = values @ basis
    coefficients = moments.copy()
    for at in np.flatnonzero(~seen.all(axis=1)):
        absent = basis[~seen[at]]
        coefficients[at] = np.linalg.solve(
            (1 + 1e-9) * np.eye(basis.shape[1]) - absent.T @ absent, moments[at]
        )
    return np.asarray(np.vecdot(moments, coefficients) >= (1 - unexplained) * np.vecdot(values, values))


def _has_rule(variable: Variable, given: Sequence[Variable]) -> bool:
    values = variable.values
    if np.ptp(values) == 0:
        return False
    # A continuous value repeats when whole rows or clusters do, which says nothing about a rule.
    discrete = [other.values for other in given if other.kind != "continuous"]
    if discrete and _is_recoding(values, cell_codes(discrete)):
        return True
    numbers = [other.values for other in given if not other.categorical]
    if any(_follows_order(values, number) for number in numbers):
        return True
    return variable.kind != "nominal" and _is_formula(values, given)


def _is_recoding(values: Floats, cells: Ints) -> bool:
    """Rows with the same conditioning values have the same value."""
    example = np.empty(cells.max() + 1)
    example[cells] = values
    if not np.array_equal(example[cells], values):
        return False
    # Agreement on the commonest value is no evidence: a rare event is absent from most cells anyway.
    levels, counts = np.unique(values, return_counts=True)
    uncommon = cells[values != levels[counts.argmax()]]
    return len(uncommon) - len(np.unique(uncommon)) >= SPARE_ROWS


def _follows_order(values: Floats, number: Floats) -> bool:
    """The values rise or fall with one column, or are bands of it, as an age group is of age."""
    order = np.argsort(number)
    steps = np.diff(values[order])
    if np.any(steps[np.diff(number[order]) == 0] != 0):
        return False
    counts = np.unique(values, return_counts=True)[1]
    monotone = bool((steps >= 0).all() or (steps <= 0).all())
    banded = np.count_nonzero(steps) == len(counts) - 1 and 4 * len(counts) <= len(values)
    return bool((monotone or banded) and len(values) - counts.max() >= 2 * SPARE_ROWS)


def _is_formula(values: Floats, given: Sequence[Variable]) -> bool:
    """A sum, a quadratic, or a product of powers such as weight / height ** 2."""
    if len(values) > 4 * FORMULA_TRIAL_ROWS:
        some = np.arange(0, len(values), len(values) // FORMULA_TRIAL_ROWS)
        if robust_range(values[some]) and not _is_formula(values[some], [each.take(some) for each in given]):
            return False
    (polynomial, logs), slack = _formula_terms(given), _rounding(values)
    if any(_fits(values, terms, slack) for terms in polynomial):
        return True
    return bool(logs.size and values.min() > 0 and _fits(np.log(values), logs, slack / values))


def _enters_formulas(variable: Variable) -> bool:
    return variable.kind != "nominal" or len(variable.levels) < MAX_FORMULA_TERMS


def _formula_terms(given: Sequence[Variable]) -> tuple[list[Floats], Floats]:
    """The terms of a sum and, if the numbers are few, of a quadratic; and the positive numbers' logs."""
    n, numbers = len(given[0].values), [other.values for other in given if not other.categorical]
    polynomial = [design_matrix(list(filter(_enters_formulas, given)), n)]
    if 0 < len(numbers) <= MAX_QUADRATIC_NUMBERS:
        scaled, (first, second) = standardised(np.column_stack(numbers)), np.triu_indices(len(numbers))
        polynomial.append(np.hstack([polynomial[0], scaled[:, first] * scaled[:, second]]))
    positive = [each for each in numbers if each.min() > 0]
    return polynomial, np.log(np.column_stack([np.empty((n, 0)), *positive]))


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
