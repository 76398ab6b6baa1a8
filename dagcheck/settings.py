"""The options of a check, as recorded in its report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Settings:
    engines: tuple[str, ...] = ("gcm",)  # the first gives the verdict
    engine_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # as JSON values
    learner: str = "auto"
    statements: str = "pairs"  # a kind, or "custom" when the user named the statements
    alpha: float = 0.05
    correction: str = "holm"
    tolerance: float = 0.0
    seed: int = 0
    cluster: str | None = None
    weights: str | None = None
    order: tuple[tuple[str, ...], ...] = ()  # tiers in time order: no repair points to an earlier tier
    forbid: tuple[tuple[str, str, str], ...] = ()  # edges that no repair may make, as ("a", "->", "b")
    relabel: int = 0  # how many randomly relabelled graphs to compare with
