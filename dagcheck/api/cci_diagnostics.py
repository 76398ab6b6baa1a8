"""The CCI paper's diagnostics for one statement: the distributions behind its p-value, and their plots."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dagcheck.api.keywords import (
    Data,
    Decimal,
    Missing,
    Seed,
    keywords_for,
    public,
)
from dagcheck.api.session import Session
from dagcheck.common.arrays import Floats
from dagcheck.common.validation import Names, whole_number
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.data.study import Survival
from dagcheck.engines.base import Sample
from dagcheck.engines.cci.base import HeldOutEngine
from dagcheck.engines.eligibility import review
from dagcheck.engines.selection import EngineChoice
from dagcheck.errors import DataError, Untestable, UsageError
from dagcheck.graph.statement import Statement
from dagcheck.regress.learners import Learner
from dagcheck.report import cci_plots
from dagcheck.run.statements import statement_about
from dagcheck.run.threads import single_threaded
from dagcheck.stats.result import CIResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONTRIBUTION_FITS = 10


@dataclass(frozen=True, eq=False)
class CCIDiagnostics:
    """What `cci_diagnostics` found for one statement.

    Attributes
    ----------
    statement : Statement
        What was tested.
    result : CIResult
        The test's result.
    label : str
        What the statistic is.
    null : numpy.ndarray
        The statistics with X permuted, against which the test was judged.
    split_null : numpy.ndarray
        The same on random held-out rows.
    split_statistics : numpy.ndarray
        The statistics with X as it is, on random held-out rows.
    split_pvalues : numpy.ndarray
        The p-value of each split.
    contributions : dict
        How much worse the learner's held-out score gets when each predictor is shuffled, largest first.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> found = dagcheck.cci_diagnostics(frame, "a", "c", "b", learner="linear", splits=5)
    >>> axes = found.plot_null()
    >>> axes is found.plot_null(axes)
    True
    """

    statement: Statement
    result: CIResult
    label: str
    null: Floats = field(repr=False)
    split_null: Floats = field(repr=False)
    split_statistics: Floats = field(repr=False)
    split_pvalues: Floats = field(repr=False)
    contributions: Mapping[str, float]

    def plot_null(self, ax: Axes | None = None) -> Axes:
        """Draw the null distribution with the observed statistic.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return cci_plots.null_plot(self.statement, self.result, self.label, self.null, ax)

    def plot_overlay(self, ax: Axes | None = None) -> Axes:
        """Draw the statistic over repeated splits, with X as it is and with X permuted.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return cci_plots.overlay_plot(self.statement, self.label, self.split_null, self.split_statistics, ax)

    def plot_qq(self, ax: Axes | None = None) -> Axes:
        """Draw the p-values of the repeated splits against a uniform distribution.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return cci_plots.qq_plot(self.statement, self.split_pvalues, ax)

    def plot_contributions(self, ax: Axes | None = None) -> Axes:
        """Draw each predictor's contribution to the held-out score.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return cci_plots.contributions_plot(self.statement, self.result, self.contributions, ax)


@public
def cci_diagnostics(
    data: Data,
    x: Names,
    y: Names,
    given: Names | None = (),
    *,
    engine: EngineChoice = "cci",
    splits: int = 100,
    learner: Learner = "auto",
    alpha: float = 0.05,
    tolerance: float = 0.0,
    rng: Seed = 0,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> CCIDiagnostics:
    """Test one statement with a CCI engine, and repeat the scoring on random splits of the rows.

    Parameters
    ----------
    %(data, x, y, given)s
    engine : {"cci", "cci-paper"}, CCI or CCIPaper, default "cci"
        The test.
    splits : int, default 100
        How many random splits to score.
    %(options)s
    alpha : float, default 0.05
        The level at which the p-value will be read. The engine must be able to reach it.

    Returns
    -------
    CCIDiagnostics
        The result, the distributions behind it, and methods that plot them.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> found = dagcheck.cci_diagnostics(frame, "a", "c", "b", learner="linear", splits=5)
    >>> len(found.split_pvalues)
    5
    """
    session = Session(data, copy=False, **keywords_for(Session, locals()))
    if whole_number("splits", splits) < 1:
        raise UsageError("splits must be at least 1.")
    statement = statement_about(x, y, given)
    canonical = statement.canonical()
    with session._runner_for([statement]) as runner, single_threaded():
        if not isinstance(runner.engine, HeldOutEngine):
            raise UsageError(f"These diagnostics need the cci or cci-paper engine, not {runner.engine.name}.")
        try:
            (testable,) = review(runner.data, [canonical], runner.engine.min_rows).values()
            if isinstance(testable, CIResult):
                raise Untestable(str(testable.reason))
            generator = runner.plan.rng("test")
            found = runner.engine.inspect(
                Sample.of(runner.data, testable, runner.plan).canonical(), splits, generator
            )
            contributions = found.model.contributions(CONTRIBUTION_FITS, generator)
        except Untestable as reason:
            raise DataError(f"{statement} cannot be tested: {reason}.") from reason
    distributions = found.null, found.split_null, found.split_statistics, found.split_pvalues
    return CCIDiagnostics(statement, found.result, found.label, *distributions, contributions)
