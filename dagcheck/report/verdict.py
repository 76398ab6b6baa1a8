"""What a family of tests says about the graph as a whole."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dagcheck.run.outcome import Outcome

Verdict = Literal["contradicted", "not_contradicted", "inconclusive"]

# A check that would usually miss an effect this far beyond the tolerance is weak, or has seen nothing.
WEAK_EFFECT, BLIND_EFFECT = 0.2, 0.6
# Related rows are looked at only where a plain test would accuse. A check must not turn inconclusive by that
# chance, unless its rows are worth fewer than about ten.
BLIND_EFFECT_IF_ALLOWED = 0.8
# The standard errors that one test at level 0.05 needs for 80% power. No engine does better on a trend.
_FEWEST_ERRORS = 2.8


@dataclass(frozen=True)
class Coverage:
    """How much a check could see of the statements that the graph implies."""

    tested: int
    skipped: int
    lacking_data: int  # of those skipped. The others are vacuous, and more rows would not help.
    unresolved: int  # of those tested
    allowed: bool  # whether some test was corrected for related rows
    rows: int  # of the median test
    detectable: float | None  # the median effect found with 80% power, if the engine can say
    tolerance: float

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], detectable: Mapping[int, float], tolerance: float) -> "Coverage":
        implied = {position: outcome for position, outcome in enumerate(outcomes) if outcome.implied}
        skipped = [outcome.result for outcome in implied.values() if outcome.status == "skipped"]
        rows = [outcome.result.n for outcome in implied.values() if outcome.status != "skipped"]
        sizes = [detectable[position] for position in implied if position in detectable]
        return cls(
            tested=len(rows),
            skipped=len(skipped),
            lacking_data=sum(not result.determined for result in skipped),
            unresolved=sum(outcome.status == "unresolved" for outcome in implied.values()),
            allowed=any(outcome.result.effective_n for outcome in implied.values()),
            rows=statistics.median_low(rows or [0]),
            detectable=statistics.median(sizes) if sizes else None,
            tolerance=tolerance,
        )

    def engine_misses(self, effect: float) -> bool:
        return self.detectable is not None and self.detectable - self.tolerance >= effect

    def misses(self, effect: float) -> bool:
        """Whether an effect this far beyond the tolerance would usually go unseen."""
        return self.engine_misses(effect) or effect * math.sqrt(self.rows) <= _FEWEST_ERRORS

    @property
    def blind_effect(self) -> float:
        return BLIND_EFFECT_IF_ALLOWED if self.allowed else BLIND_EFFECT

    @property
    def blind(self) -> bool:
        return self.unresolved > 0 or self.lacking_data > self.tested or self.misses(self.blind_effect)
