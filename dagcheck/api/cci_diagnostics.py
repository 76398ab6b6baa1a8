"""The CCI paper's diagnostics for one statement: the distributions behind its p-value, and their plots."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Unpack

import numpy as np

from dagcheck.api.ci_test import Tester, statement_about
from dagcheck.api.reading import Reading
from dagcheck.common.arrays import Floats
from dagcheck.common.validation import Names, whole_number
from dagcheck.engines.base import Sample
from dagcheck.engines.cci.base import HeldOutEngine
from dagcheck.engines.selection import EngineChoice
from dagcheck.errors import DataError, Untestable, UsageError
from dagcheck.graph.statement import Statement
from dagcheck.regress.learners import Learner
from dagcheck.report import cci_plots
from dagcheck.run.threads import single_threaded
from dagcheck.stats.result import CIResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONTRIBUTION_FITS = 10


@dataclass(frozen=True, eq=False)
class CCIDiagnostics:
    """Each plot draws on `ax`, or on a new figure, and returns the axes."""

    statement: Statement
    result: CIResult
    label: str  # what the statistic is
    null: Floats = field(repr=False)  # the statistics with X permuted, against which the test was judged
    split_null: Floats = field(repr=False)  # the same on random held-out rows
    split_statistics: Floats = field(repr=False)  # with X as it is, on random held-out rows
    split_pvalues: Floats = field(repr=False)
    # How much worse the learner's held-out score gets when each predictor is shuffled, largest first.
    contributions: Mapping[str, float]

    def plot_null(self, ax: "Axes | None" = None) -> "Axes":
        """The null distribution with the observed statistic."""
        return cci_plots.null_plot(self.statement, self.result, self.label, self.null, ax)

    def plot_overlay(self, ax: "Axes | None" = None) -> "Axes":
        """The statistic over repeated splits, with X as it is and with X permuted."""
        return cci_plots.overlay_plot(self.statement, self.label, self.split_null, self.split_statistics, ax)

    def plot_qq(self, ax: "Axes | None" = None) -> "Axes":
        """The p-values of the repeated splits against a uniform distribution."""
        return cci_plots.qq_plot(self.statement, self.split_pvalues, ax)

    def plot_contributions(self, ax: "Axes | None" = None) -> "Axes":
        return cci_plots.contributions_plot(self.statement, self.result, self.contributions, ax)


def cci_diagnostics(
    data: object,
    x: Names,
    y: Names,
    given: Names | None = (),
    *,
    engine: EngineChoice = "cci",
    learner: Learner = "auto",
    splits: int = 100,
    rng: int | np.random.Generator | None = 0,
    **reading: Unpack[Reading],
) -> CCIDiagnostics:
    """Test one statement with `cci` or `cci-paper`, and repeat the scoring on `splits` random splits.

    The other arguments are those of `ci_test`.
    """
    if whole_number("splits", splits) < 1:
        raise UsageError("splits must be at least 1.")
    statement = statement_about(x, y, given)
    runner = Tester(data, statement.names, engine=engine, learner=learner, rng=rng, **reading).runner
    if not isinstance(runner.engine, HeldOutEngine):
        raise UsageError(f"These diagnostics need the cci or cci-paper engine, not {runner.engine.name}.")
    runner.validate([statement])
    canonical = statement.canonical()
    generator = runner.plan.rng(canonical)
    try:
        with single_threaded():
            found = runner.engine.inspect(Sample.of(runner.data, canonical, runner.plan), splits, generator)
            contributions = found.model.contributions(CONTRIBUTION_FITS, generator)
    except Untestable as reason:
        raise DataError(f"{statement} cannot be tested: {reason}.") from reason
    distributions = found.null, found.split_null, found.split_statistics, found.split_pvalues
    return CCIDiagnostics(statement, found.result, found.label, *distributions, contributions)
