"""The smallest effect that each test would usually find."""

import math
from collections.abc import Sequence
from functools import lru_cache

from scipy import special

from dagcheck.run.outcome import Outcome
from dagcheck.run.settings import Settings
from dagcheck.stats.correction import strictest_level

POWER = 0.8
# A provisional result has a second stage to pass, which overturns about one true finding in twenty.
SURVIVING = 0.95
# About what a trend gets of the level, beside the other shapes and a test within the related rows.
RELATED_SHARE = 0.3


def detectable_effects(outcomes: Sequence[Outcome], settings: Settings) -> dict[int, float]:
    """By position, the effect that a test finds with 80% power if it is the check's only violation."""
    tested = sum(not outcome.result.skipped for outcome in outcomes)
    level = strictest_level(tested, settings.correction, settings.alpha)
    effects = {}
    for position, outcome in enumerate(outcomes):
        result = outcome.result
        if result.skipped or not result.standard_error or not math.isfinite(result.standard_error):
            continue
        if result.effective_n:  # the shape that a spurious dependence took says nothing
            errors = _errors_needed(level * RELATED_SHARE, 1.0, POWER)
            effects[position] = min(settings.tolerance + math.tanh(errors * result.standard_error), 1.0)
            continue
        # An engine that looks for several shapes gives each only a share of the level.
        errors = _errors_needed(
            level * result.level_share, result.df or 1.0, POWER / SURVIVING if result.provisional else POWER
        )
        effects[position] = min(settings.tolerance + errors * result.standard_error, 1.0)
    return effects


@lru_cache(maxsize=1024)
def _errors_needed(level: float, df: float, power: float) -> float:
    """How many standard errors long an effect must be, for a chi-square test at this level."""
    return math.sqrt(special.chndtrinc(special.chdtri(df, level), df, 1 - power))
