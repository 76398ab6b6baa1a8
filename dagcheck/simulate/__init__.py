"""Simulated data whose truth is known, for power studies: single statements, and whole graphs."""

from dagcheck.simulate.graphs import from_graph, random_dag
from dagcheck.simulate.scenarios import (
    PAPER_FALSE,
    PAPER_TRUE,
    TRUE_STATEMENTS,
    WEAK_FALSE,
    Scenario,
    scenario,
)

__all__ = [
    "PAPER_FALSE",
    "PAPER_TRUE",
    "TRUE_STATEMENTS",
    "WEAK_FALSE",
    "Scenario",
    "from_graph",
    "random_dag",
    "scenario",
]
