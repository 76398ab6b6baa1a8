"""One graph against one table."""

from __future__ import annotations

from collections.abc import Sequence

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
from dagcheck.api.session import Session
from dagcheck.common.validation import Names
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.data.study import Survival
from dagcheck.diagnose.repair.background import ForbidOption, OrderOption
from dagcheck.engines.selection import EngineChoice
from dagcheck.graph.read import GraphSource
from dagcheck.graph.tetrads import AskedKind
from dagcheck.regress.learners import Learner
from dagcheck.report.report import Report
from dagcheck.report.save import File, checked_outputs, write_outputs
from dagcheck.run.options import OUTPUT_OPTIONS
from dagcheck.run.progress import Progress
from dagcheck.run.statements import Tests


@public
def check(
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
    """Test a causal graph against a table.

    Lists the conditional independences that the graph implies by d-separation, tests each on the rows that
    are complete for it, and corrects for their number. Violations are grouped into findings, each with the
    edits to the graph that would explain it. A graph that passes is not contradicted, which does not make
    it true: other graphs imply the same statements.

    Parameters
    ----------
    %(graph, data)s
    %(options)s

    Returns
    -------
    Report
        Its `verdict` is "contradicted", "not_contradicted" or "inconclusive". Print it for a summary.

    Raises
    ------
    DagcheckError
        If the graph, the table or an option cannot be used. The message names the cause.

    See Also
    --------
    Session : Check several graphs against one table without repeating tests.
    assert_consistent : The same as an assertion.
    ci_test : Test one statement, with no graph.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> dagcheck.check("a -> b -> c", frame).verdict
    'not_contradicted'
    >>> report = dagcheck.check("a -> b <- c", frame)
    >>> report.verdict, [str(test.statement) for test in report.violations]
    ('contradicted', ['a _||_ c'])
    """
    options = keywords_for(check, locals())
    outputs = checked_outputs({form.keyword: options[form.keyword] for form in OUTPUT_OPTIONS}, graph, data)
    session = Session(data, copy=False, **keywords_for(Session, options))
    report = session.check(graph, **keywords_for(Session.check, options))
    write_outputs(report, outputs)
    return report
