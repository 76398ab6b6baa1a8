"""How strongly a result speaks against its statement."""

from collections.abc import Sequence

from dagcheck.common.json_values import finite
from dagcheck.run.outcome import Outcome
from dagcheck.stats.result import CIResult, log_pvalue


def least_effect(result: CIResult) -> float:
    """The smallest size that the effect's interval allows."""
    low, high = result.effect_interval or (0.0, 0.0)
    return max(low, -high, 0.0)


def strength(result: CIResult) -> tuple[float, float]:
    """A sort key that puts the strongest evidence first."""
    return (log_pvalue(result), -abs(result.effect or 0.0))


def largest_first(outcome: Outcome) -> tuple[float, float]:
    """The sort key of findings, violations and profiles: the size of the effect, then the p-value."""
    return -abs(finite(outcome.result.effect) or 0.0), 1.0 if outcome.p_value is None else outcome.p_value


def against_graph(outcomes: Sequence[Outcome]) -> list[int]:
    """The positions of the violated statements that the graph implies, largest first."""
    violated = (at for at, each in enumerate(outcomes) if each.implied and each.status == "violated")
    return sorted(violated, key=lambda at: largest_first(outcomes[at]))
