"""A check as an assertion, for test suites and pipelines."""

from typing import Any

from dagcheck.api.check import check
from dagcheck.errors import DagcheckError
from dagcheck.report.report import Report


class InconsistentGraphError(DagcheckError, AssertionError):
    """The data contradict the graph, or could not test it. `report` holds the details."""

    @property
    def report(self) -> Report:
        return self.args[0]


def assert_consistent(graph: object, data: object, *, tolerance: float = 0.0, **options: Any) -> Report:
    """Run `check` and return its report if the verdict is `not_contradicted`. Otherwise raise.

    An inconclusive check raises too: a gate that could see nothing must not open.
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check(graph, data, tolerance=tolerance, **options)
    if report.verdict != "not_contradicted":
        raise InconsistentGraphError(report)
    return report
