"""The result of a check."""

from collections.abc import Mapping
from dataclasses import dataclass

from dagcheck.diagnose.model import Diagnosis
from dagcheck.graph.model import Graph
from dagcheck.report.records import Outcome
from dagcheck.settings import Settings


@dataclass(frozen=True)
class Column:
    kind: str
    levels: int | None = None  # how many, for a category
    missing: int = 0


@dataclass(frozen=True)
class Report:
    graph: Graph
    settings: Settings
    tests: tuple[Outcome, ...]  # engine by engine, the first engine's first
    diagnosis: Diagnosis
    n_rows: int
    columns: Mapping[str, Column]
    notes: tuple[str, ...] = ()
