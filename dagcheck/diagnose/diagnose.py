"""Everything that a check says beyond its tests."""

from collections.abc import Sequence
from typing import Any

from dagcheck.diagnose.model import Diagnosis
from dagcheck.graph.model import Graph
from dagcheck.report.records import Outcome
from dagcheck.settings import Settings


def diagnose(graph: Graph, outcomes: Sequence[Outcome], runner: Any, settings: Settings) -> Diagnosis:
    return Diagnosis(ungrouped=tuple(i for i, outcome in enumerate(outcomes) if outcome.status == "violated"))
