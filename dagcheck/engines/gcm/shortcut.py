"""Confirming a blatant dependence in a large table without refitting every row.

A test on a random part of the rows is as valid as one on all of them, only weaker. So if a part confirms the
screen's finding beyond doubt, and at the same size, the rest cannot change the decision.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.engines.gcm.evidence import DECISIVE
from dagcheck.stats.result import CIResult

MIN_ROWS = 2000
# The part is made large enough to expect this chi-square statistic, well past DECISIVE.
EXPECTED_STATISTIC = 110


def random_part(
    data: Dataset, names: Sequence[str], screened: CIResult, tolerance: float, rng: np.random.Generator
) -> Dataset | None:
    """Enough complete rows to settle the matter, or None if that would take over half of them."""
    effect, df = abs(screened.effect or 0), screened.df or 1
    if effect <= tolerance or screened.statistic <= df:
        return None
    excess = (screened.statistic - df) * (1 - tolerance / effect) ** 2
    size = max(math.ceil(screened.n * (EXPECTED_STATISTIC + 2 * df) / excess), MIN_ROWS)
    if 2 * size > screened.n:
        return None
    return data.subsample(size, rng, names)


def settled(screened: CIResult, part: CIResult) -> CIResult | None:
    """The effect from every row with the p-value from the part, if the part bears the effect out."""
    if part.effect is None or part.effect_interval is None or screened.effect is None:
        return None
    low, high = part.effect_interval
    agrees = part.shape == screened.shape and abs(part.effect - screened.effect) <= high - low
    if not agrees or part.provisional or max(part.pvalue, part.pvalue_beyond or 0) > DECISIVE:
        return None
    return replace(
        screened,
        pvalue=part.pvalue,
        log_pvalue=part.log_pvalue,
        pvalue_beyond=part.pvalue_beyond,
        provisional=False,
        details={**screened.details, "confirmed_on_rows": part.n},
    )
