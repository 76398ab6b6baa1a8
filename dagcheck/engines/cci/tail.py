"""P-values from as few permutations as will do, with a fitted tail beyond their reach."""

import math
from collections.abc import Callable

import numpy as np

from dagcheck.common.arrays import Floats

FIRST_BATCH = 50
ENOUGH_EXCEEDANCES = 20
TAIL_SHARE = 0.05
MIN_TAIL = 20
# The fitted tail is made this much longer, which covers its sampling error and its slow start.
CAUTION = 1.15
FEWEST_FOR_A_TAIL = round(MIN_TAIL / TAIL_SHARE)
OVERWHELMING = math.log(1e-12)
# Scores are sums in single precision, so an equal score can differ in its last digits.
TIE = 1e-5


def sequential_test(observed: float, draw: Callable[[int], Floats], most: int) -> tuple[float, Floats, bool]:
    """The log p-value, the null gains, and whether a tail was fitted. Draws double until it is clear."""
    null = draw(min(FIRST_BATCH, most))
    while len(null) < most and _exceedances(observed, null) < ENOUGH_EXCEEDANCES:
        if fitted_log_tail(observed, null) < OVERWHELMING:
            break
        null = np.append(null, draw(min(len(null), most - len(null))))
    counted = math.log(counted_pvalue(observed, null))
    fitted = 0.0 if _exceedances(observed, null) else fitted_log_tail(observed, null)
    return min(counted, fitted), null, fitted < counted


def _exceedances(observed: float, null: Floats) -> int:
    return int(np.count_nonzero(null >= observed - TIE * float(np.ptp(null))))


def counted_pvalue(observed: float, null: Floats) -> float:
    """The paper's equation 4, for scores where higher is better. The observed score counts itself."""
    return (_exceedances(observed, null) + 1) / (len(null) + 1)


def fitted_log_tail(observed: float, null: Floats) -> float:
    """From an exponential fitted to the largest null gains, or 0 if those cannot support one.

    A gain is close to a weighted sum of chi-squares, and the tail of such a sum is exponential.
    """
    size = int(TAIL_SHARE * len(null))
    if size < MIN_TAIL or np.ptp(null) == 0:
        return 0.0
    threshold, *tail = np.sort(null)[-size - 1 :]
    # Ties, as with kappa, would shorten the mean excess. It cannot be much less than the null's own spread.
    length = CAUTION * max(float(np.mean(tail) - threshold), 0.5 * float(null.std()))
    return min(math.log(size / len(null)) - float(observed - threshold) / length, 0.0)
