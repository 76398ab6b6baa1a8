"""The facts that a report is made of."""

from dataclasses import dataclass
from typing import Literal

from dagcheck.graph.statement import Statement
from dagcheck.stats.result import CIResult

Status = Literal["violated", "tolerated", "consistent", "skipped"]


@dataclass(frozen=True)
class Outcome:
    """One statement under one engine, judged within its family of tests."""

    statement: Statement
    engine: str
    status: Status
    result: CIResult
    p_value: float | None  # the one that decides: against the tolerance if there is one; None if skipped
    p_adjusted: float | None
    rows_lost: int = 0  # to missing values
    implied: bool = True  # False for a statement that the user asked for and the graph does not imply
    replaces: Statement | None = None  # the vacuous statement that this one stands in for

    @property
    def x(self) -> tuple[str, ...]:
        return self.statement.x

    @property
    def y(self) -> tuple[str, ...]:
        return self.statement.y

    @property
    def given(self) -> tuple[str, ...]:
        return self.statement.given

    @property
    def effect(self) -> float | None:
        return self.result.effect
