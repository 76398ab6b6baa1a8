"""Rival graphs against one table."""

from __future__ import annotations

from collections.abc import Mapping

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
from dagcheck.diagnose.repair.background import OrderOption
from dagcheck.engines.selection import EngineChoice
from dagcheck.graph.read import GraphSource
from dagcheck.graph.tetrads import AskedKind
from dagcheck.regress.learners import Learner
from dagcheck.report.comparison import Comparison
from dagcheck.report.save import File, checked_outputs, write_outputs
from dagcheck.run.progress import Progress


@public
def compare(
    graphs: Mapping[str, GraphSource],
    data: Data,
    *,
    engine: EngineChoice | None = None,
    learner: Learner = "auto",
    statements: AskedKind = "pairs",
    alpha: float = 0.05,
    correction: Correction = "holm",
    tolerance: float = 0.0,
    latent: Names = (),
    unspecified: OrderOption = None,
    rng: Seed = 0,
    n_jobs: int | None = None,
    scheduler: str | DaskClient | None = None,
    progress: bool | Progress = False,
    json: File = None,
    html: File = None,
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
) -> Comparison:
    """Rank rival graphs on one table.

    Each graph gets the verdict of `check`, and a score that charges for misfit and for edges. A statement
    that several graphs imply is tested once.

    Parameters
    ----------
    graphs : dict
        Two or more graphs with the same observed nodes, by name. Each is anything that `read_graph` takes.
    %(data)s
    %(options)s

    Returns
    -------
    Comparison
        Its `graphs` come best first. Those that the data cannot tell apart share a rank.

    Raises
    ------
    DagcheckError
        If a graph, the table or an option cannot be used, or the graphs differ in their observed nodes.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> rivals = {"collider": "a -> b <- c", "chain": "a -> b -> c", "fork": "a <- b -> c"}
    >>> [(each.name, each.rank) for each in dagcheck.compare(rivals, frame).graphs]
    [('chain', 1), ('fork', 1), ('collider', 3)]
    """
    options = keywords_for(compare, locals())
    outputs = checked_outputs({"json": json, "html": html}, None, data)
    session = Session(data, copy=False, **keywords_for(Session, options))
    comparison = session.compare(graphs, **keywords_for(Session.compare, options))
    write_outputs(comparison, outputs)
    return comparison
