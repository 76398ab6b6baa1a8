"""What a check found, as plain values that the renderers read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from dagcheck.common.json_values import finite
from dagcheck.common.validation import as_names
from dagcheck.data.dependence import Dependence, DependenceKind
from dagcheck.diagnose.results import Diagnosis, Finding, Step
from dagcheck.diagnose.strength import largest_first
from dagcheck.graph.graph import Graph
from dagcheck.report.verdict import Coverage, Verdict
from dagcheck.run.outcome import Outcome
from dagcheck.run.settings import Settings


@dataclass(frozen=True)
class ColumnSummary:
    kind: str
    levels: int | None = None  # how many, for a category
    missing: int = 0


def violations_first(outcome: Outcome) -> tuple[int, tuple[float, float]]:
    """The order in which tests are shown: violated, unresolved, the rest by effect, and the skipped."""
    return {"violated": 0, "unresolved": 1, "skipped": 3}.get(outcome.status, 2), largest_first(outcome)


@dataclass(frozen=True, repr=False)
class CheckResult:
    """The tests of one graph and their diagnosis. `Report` explains the fields, and shows them."""

    graph: Graph
    settings: Settings
    tests: tuple[Outcome, ...]  # engine by engine, the first engine's first
    diagnosis: Diagnosis
    n_rows: int
    columns: Mapping[str, ColumnSummary]
    notes: tuple[str, ...] = ()

    @property
    def declared(self) -> list[Dependence]:
        settings = self.settings
        named: list[tuple[DependenceKind, tuple[str, ...]]]
        named = [("cluster", (name,)) for name in as_names(settings.cluster)]
        named += [("time", as_names(settings.time)), ("space", as_names(settings.space))]
        return [Dependence(kind, columns, declared=True) for kind, columns in named if columns]

    @cached_property
    def dependence(self) -> list[Dependence]:
        """How the rows are related: as declared, and then as the tests found, commonest first."""
        found = Counter(each for outcome in self.tests for each in outcome.result.dependence)
        return [*self.declared, *(each for each, _ in found.most_common() if not each.declared)]

    @cached_property
    def by_engine(self) -> Mapping[str, list[Outcome]]:
        families: dict[str, list[Outcome]] = {}
        for outcome in self.tests:
            families.setdefault(outcome.engine, []).append(outcome)
        return families

    @property
    def deciding(self) -> list[Outcome]:
        """The first engine's tests, which give the verdict. They have the same positions as in `tests`."""
        return next(iter(self.by_engine.values()), [])

    @property
    def tested(self) -> list[Outcome]:
        """The deciding tests that bear on the graph: it implies them, and they could be run."""
        return [outcome for outcome in self.deciding if outcome.implied and outcome.status != "skipped"]

    @property
    def violations(self) -> list[Outcome]:
        """The statements that the graph implies and the data contradict, largest effect first."""
        return sorted((test for test in self.tested if test.status == "violated"), key=largest_first)

    @property
    def unresolved(self) -> list[Outcome]:
        """The implied statements whose answer hangs on a question that the data cannot settle."""
        return [test for test in self.tested if test.status == "unresolved"]

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.of(self.deciding, self.diagnosis.detectable, self.settings.tolerance)

    @property
    def verdict(self) -> Verdict:
        if self.violations:
            return "contradicted"
        return "inconclusive" if self.coverage.blind else "not_contradicted"

    @property
    def findings(self) -> list[Finding]:
        """The violations in groups that one edit explains, largest effect first."""
        return list(self.diagnosis.findings)

    @property
    def misfit(self) -> float:
        return self.diagnosis.misfit

    @property
    def plan(self) -> list[Step]:
        return list(self.diagnosis.plan.steps) if self.diagnosis.plan else []

    @property
    def repaired(self) -> Graph:
        return self.diagnosis.plan.graph if self.diagnosis.plan else self.graph


def with_effects(report: CheckResult) -> list[Outcome]:
    """The deciding tests that a forest plot can show, in its order."""
    measured = (
        test for test in report.deciding if test.status != "skipped" and finite(test.effect) is not None
    )
    return sorted(measured, key=violations_first)
