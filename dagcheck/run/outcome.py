"""The facts that a report is made of."""

from dataclasses import dataclass
from typing import Literal

from dagcheck.graph.statement import Statement, Tetrads
from dagcheck.stats.result import CIResult

Status = Literal["violated", "unresolved", "tolerated", "consistent", "skipped"]


@dataclass(frozen=True)
class Outcome:
    """One statement under one engine, judged within its family of tests.

    Attributes
    ----------
    statement : Statement
        What was tested. `x`, `y` and `given` are its parts.
    engine : str
        The engine's label.
    status : {"violated", "unresolved", "tolerated", "consistent", "skipped"}
        Rejected after correction; rejected or not, by the answer to the question in ``result.reason``;
        dependent, but not shown to exceed the tolerance; not rejected; or not testable, for that reason.
    result : CIResult
        The evidence. `effect` is its effect size.
    p_value : float or None
        The p-value that decides: against the tolerance if there is one. None if skipped.
    p_adjusted : float or None
        The same, corrected for the number of tests.
    rows_lost : int
        How many rows were left out for missing values.
    implied : bool
        False for a statement that the user asked for and the graph does not imply.
    replaces : Statement or None
        The statement that this one stands in for, whose conditioning set fixed one of its variables.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> (outcome,) = dagcheck.check("a -> b -> c", frame).tests
    >>> outcome.status, outcome.given
    ('consistent', ('b',))
    """

    statement: Statement
    engine: str
    status: Status
    result: CIResult
    p_value: float | None
    p_adjusted: float | None
    rows_lost: int = 0
    implied: bool = True
    replaces: Statement | None = None

    def __repr__(self) -> str:
        figures = {"effect": self.effect, "p_adjusted": self.p_adjusted}
        known = "".join(f", {name}={value:.3g}" for name, value in figures.items() if value is not None)
        return f"Outcome({str(self.statement)!r}, status={self.status!r}{known})"

    @property
    def x(self) -> tuple[str, ...]:
        """The names on one side of the statement."""
        return self.statement.x

    @property
    def y(self) -> tuple[str, ...]:
        """The names on its other side."""
        return self.statement.y

    @property
    def given(self) -> tuple[str, ...]:
        """The names that it conditions on."""
        return self.statement.given

    @property
    def effect(self) -> float | None:
        """The size of the dependence, on the scale of a partial correlation."""
        return self.result.effect

    @property
    def pair_statement(self) -> Statement:
        """The statement, narrowed to its strongest pair if it is a joint test and the engine names one."""
        pair = self.result.pair
        if self.statement.kind == "tetrads" and self.result.side:
            return Tetrads(self.x, (self.result.side,))
        if pair and set(pair) < {*self.x, *self.y}:
            return Statement(pair[:1], pair[1:], self.given)
        return self.statement
