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


def detectable_effects(outcomes: Sequence[Outcome], settings: Settings) -> dict[int, float]:
    """By position, the effect that a test finds with 80% power if it is the check's only violation.

    A pass never claims to rule out more than its own interval does.
    """
    tested = sum(not outcome.result.skipped for outcome in outcomes)
    level = strictest_level(tested, settings.correction, settings.alpha)
    effects = {}
    for position, outcome in enumerate(outcomes):
        result = outcome.result
        if result.skipped or not result.standard_error or not math.isfinite(result.standard_error):
            continue
        # An engine that looks for several shapes gives each only a share of the level.
        power = POWER / SURVIVING if result.provisional else POWER
        size = _errors_needed(level * result.level_share, result.df or 1.0, power) * result.standard_error
        size = settings.tolerance + (
            math.tanh(size) if result.effective_n and result.shape == "trend" else size
        )
        if outcome.status != "violated":
            size = max(size, *map(abs, result.effect_interval or ()), abs(result.effect or 0))
        effects[position] = min(size, 1.0)
    return effects


@lru_cache(maxsize=1024)
def _errors_needed(level: float, df: float, power: float) -> float:
    """How many standard errors long an effect must be, for a chi-square test at this level."""
    return math.sqrt(special.chndtrinc(special.chdtri(df, level), df, 1 - power))
