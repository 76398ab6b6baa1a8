"""The options of a check, as recorded in its report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dagcheck.common.validation import CORRECTIONS, fraction, one_of, whole_number
from dagcheck.graph.implications import KINDS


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
    reading: Mapping[str, Any] = field(default_factory=dict)  # options for reading the table, as JSON values

    def __post_init__(self) -> None:
        if self.statements != "custom":
            one_of("statements", self.statements, KINDS)
        one_of("correction", self.correction, CORRECTIONS)
        fraction("alpha", self.alpha)
        fraction("tolerance", self.tolerance, zero_allowed=True)
        whole_number("seed", self.seed)
        whole_number("relabel", self.relabel)
