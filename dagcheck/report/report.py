"""The result of a check. Each renderer is imported when it is asked for, to keep small checks quick."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagcheck.common.json_values import finite
from dagcheck.diagnose.results import Diagnosis, Finding
from dagcheck.graph.graph import Graph
from dagcheck.report.saving import saves
from dagcheck.report.verdict import Coverage, Verdict
from dagcheck.run.outcome import Outcome
from dagcheck.run.settings import Settings

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


@dataclass(frozen=True)
class ColumnSummary:
    kind: str
    levels: int | None = None  # how many, for a category
    missing: int = 0


def strongest_first(outcome: Outcome) -> tuple[float, float]:
    """A sort key: the size of the effect, then the p-value for engines that give no effect."""
    return -abs(finite(outcome.result.effect) or 0.0), 1.0 if outcome.p_value is None else outcome.p_value


def violations_first(outcome: Outcome) -> tuple[bool, bool, tuple[float, float]]:
    """The order in which tests are shown: violations, then the rest by effect, then those skipped."""
    return outcome.status != "violated", outcome.status == "skipped", strongest_first(outcome)


@dataclass(frozen=True, repr=False)
class Report:
    """What the data say about a graph. Print it, or write it out with one of the `to_` methods."""

    graph: Graph
    settings: Settings
    tests: tuple[Outcome, ...]  # engine by engine, the first engine's first
    diagnosis: Diagnosis
    n_rows: int
    columns: Mapping[str, ColumnSummary]
    notes: tuple[str, ...] = ()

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
        return sorted((test for test in self.tested if test.status == "violated"), key=strongest_first)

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
        return sorted(self.diagnosis.findings, key=lambda found: strongest_first(self.tests[found.tests[0]]))

    def to_dict(self) -> dict[str, Any]:
        """The JSON report as plain lists, dictionaries, numbers and strings."""
        from dagcheck.report.json_report import report_document

        return report_document(self)

    @saves
    def to_json(self) -> str:
        """Strict JSON."""
        from dagcheck.report.json_report import json_text

        return json_text(self.to_dict())

    def to_frame(self) -> "DataFrame":
        """One row for each test, indexed by its position in `tests`."""
        from dagcheck.report.tabular import report_frame

        return report_frame(self)

    @saves
    def to_csv(self) -> str:
        """The table of `to_frame`, with no cell that a spreadsheet would run."""
        from dagcheck.report.tabular import report_csv

        return report_csv(self)

    @saves
    def to_html(self) -> str:
        """One self-contained page. It holds no rows of the data."""
        from dagcheck.report.html_report import report_page

        return report_page(self)

    @saves
    def to_dot(self) -> str:
        """The graph as DOT, with the findings marked on its nodes and listed in its caption."""
        from dagcheck.report.dot_report import annotated_dot

        return annotated_dot(self)

    def plot(self, ax: "Axes | None" = None, *, top: int = 20) -> "Axes":
        """A forest plot of the `top` tests, violations first, on `ax` or on a figure outside pyplot."""
        from dagcheck.report.plots import forest_plot

        return forest_plot(self, ax, top)

    def plot_shape(self, test: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """How the two sides of a violation are related. `test` is a position in `tests`."""
        from dagcheck.report.plots import shape_plot

        return shape_plot(self, test, ax)

    def __repr__(self) -> str:
        from dagcheck.report.terminal import report_text

        return report_text(self)

    def _repr_html_(self) -> str:
        from dagcheck.report.html_report import framed

        return framed(self.to_html())
