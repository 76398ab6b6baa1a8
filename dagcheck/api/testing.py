"""A check as an assertion, for test suites and pipelines."""

from __future__ import annotations

from collections.abc import Sequence

from dagcheck.api.check import check
from dagcheck.api.keywords import (
    Correction,
    DaskClient,
    Data,
    Decimal,
    Missing,
    Seed,
    keywords_for,
    public,
)
from dagcheck.common.validation import Names
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.data.study import Survival
from dagcheck.diagnose.repair.background import ForbidOption, OrderOption
from dagcheck.engines.selection import EngineChoice
from dagcheck.errors import DagcheckError
from dagcheck.graph.read import GraphSource
from dagcheck.graph.tetrads import AskedKind
from dagcheck.regress.learners import Learner
from dagcheck.report.report import Report
from dagcheck.report.save import File
from dagcheck.run.progress import Progress
from dagcheck.run.statements import Tests


class InconsistentGraphError(DagcheckError, AssertionError):
    """The data contradict the graph, or could not test it.

    Attributes
    ----------
    report : Report
        The details. Its summary is the error's message.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> try:
    ...     dagcheck.assert_consistent("a -> b <- c", frame)
    ... except dagcheck.InconsistentGraphError as error:
    ...     print(error.report.verdict)
    contradicted
    """

    @property
    def report(self) -> Report:
        """The report of the check that failed."""
        return self.args[0]


@public
def assert_consistent(
    graph: GraphSource,
    data: Data,
    *,
    engine: EngineChoice | Sequence[EngineChoice] | None = None,
    learner: Learner = "auto",
    statements: AskedKind = "pairs",
    test: Tests = None,
    alpha: float = 0.05,
    correction: Correction = "holm",
    tolerance: float = 0.0,
    latent: Names = (),
    exposure: Names = (),
    outcome: Names = (),
    unspecified: OrderOption = None,
    order: OrderOption = None,
    forbid: ForbidOption = None,
    holdout: float | None = None,
    estimate: bool = False,
    relabel: int = 0,
    rng: Seed = 0,
    n_jobs: int | None = None,
    scheduler: str | DaskClient | None = None,
    progress: bool | Progress = False,
    json: File = None,
    csv: File = None,
    html: File = None,
    dot: File = None,
    repaired: File = None,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    covariance: int | None = None,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> Report:
    """Run `check`, and raise unless the verdict is "not_contradicted".

    Set a tolerance for a growing table, which ends up detecting every imperfection. Report files are
    written whatever the verdict.

    Parameters
    ----------
    %(graph, data)s
    %(options)s

    Returns
    -------
    Report
        The report of a check that passed.

    Raises
    ------
    InconsistentGraphError
        If the graph is contradicted, or the check is inconclusive: a gate that could see nothing must not
        open.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> dagcheck.assert_consistent("a -> b -> c", frame, tolerance=0.05).verdict
    'not_contradicted'
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    report = check(graph, data, **keywords_for(check, locals()))
    if report.verdict != "not_contradicted":
        raise InconsistentGraphError(report)
    return report
