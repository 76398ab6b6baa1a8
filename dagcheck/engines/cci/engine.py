"""The recommended CCI test: a held-out score with X against without, judged by permuting like rows.

It runs twice, on the Z-only fits of a smoother and on those of a learner stacked with it. The larger p-value
counts, so the test is valid if either fit is good enough.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Plan, Sample
from dagcheck.engines.cci.base import MIN_ROWS, HeldOutEngine, Inspection
from dagcheck.engines.cci.fits import Fits, fast_learner
from dagcheck.engines.cci.holdout import TRAIN_SHARE, Holdout
from dagcheck.engines.cci.metrics import Scorer, log_loss
from dagcheck.engines.cci.permutation import Contest
from dagcheck.engines.cci.tail import FEWEST_FOR_A_TAIL, counted_pvalue
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.encoding import design_matrix, response
from dagcheck.regress.learners import Learner
from dagcheck.stats.result import CIResult, max_pvalue

PERMUTATIONS_PER_SPLIT = 99


@dataclass(frozen=True)
class _Round:
    result: CIResult
    null: Floats
    contest: Contest


@dataclass(frozen=True)
class CCI(HeldOutEngine):
    """Does one side improve a held-out forecast of the other? Rows with like forecasts are permuted to tell.

    Parameters
    ----------
    learner : {"auto", "xgboost", "forest", "linear"} or scikit-learn estimator
        The regression. An estimator is cloned, seeded and given one thread.
    metric : {"auto", "logloss", "kappa", "rmse", "mae"}, function or Metric
        How forecasts are scored. "auto" is the log loss, which for a number scores its centre and spread.
    predict : str or list of str, optional
        The variables to predict, wherever a statement has one. Otherwise the data choose.
    tune : bool or dict
        True for a small built-in search, or the values to try for each of the learner's parameters.
    tuning_share : float
        The share of the rows that the search uses, and the test then leaves out.
    max_rows : int or None
        Of more rows, this many are drawn at random.
    permutations : int
        The most that are drawn. A clear answer takes fewer, and a tail is fitted past them.

    References
    ----------
    Thorjussen, Liland, Måge and Solberg (2024). Computational test for conditional independence.
    Algorithms 17, 323.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("A1-false", 800, rng=0)
    >>> engine = dagcheck.CCI(learner="linear")
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue < 0.05
    True
    """

    permutations: int = 2000

    name: ClassVar[str] = "cci"
    min_rows: ClassVar[int] = MIN_ROWS
    thread_safe: ClassVar[bool] = True

    def smallest_pvalue(self) -> float:
        return 0.0 if self.permutations >= FEWEST_FOR_A_TAIL else super().smallest_pvalue()

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        sample, details = self.prepared(sample, rng)
        return self._both_rounds(sample, details).result

    def screen(self, data: Dataset, statements: Sequence[Statement], plan: Plan) -> list[CIResult]:
        """By default the learner waits for `confirm`. A learner that the user chose or tunes always runs."""
        if self.tune or not (isinstance(self.learner, str) and self.learner == "auto"):
            return super().screen(data, statements, plan)
        return self._shared_round(data, statements, plan, with_learner=False)

    def confirm(
        self, data: Dataset, statements: Sequence[Statement], screened: Sequence[CIResult], plan: Plan
    ) -> list[CIResult]:
        again = self._shared_round(data, statements, plan, with_learner=True)
        return [_larger(first, second) for first, second in zip(screened, again, strict=True)]

    def _shared_round(
        self, data: Dataset, statements: Sequence[Statement], plan: Plan, with_learner: bool
    ) -> list[CIResult]:
        results, fits = [], None
        for statement in statements:
            sample = Sample.of(data, statement.canonical(), plan)
            try:
                sample, details = self.prepared(sample.canonical(), plan.rng("test"))
                if not (fits and fits.serves(sample)):
                    fits = self._fits(sample, details)
                results.append(self._round(sample, details, fits, with_learner).result)
            except Untestable as untestable:
                results.append(CIResult.skip(untestable, sample.n))
        return results

    def _fits(self, sample: Sample, details: dict[str, Any]) -> Fits:
        return Fits(sample, self.learner, details["tuned"], Scorer.of(self.metric))

    def _round(self, sample: Sample, details: dict[str, Any], fits: Fits, with_learner: bool) -> _Round:
        rng = sample.plan.rng("cci", with_learner)
        # Gains in log loss are in the same units whichever side is predicted, so the data can choose.
        either = Scorer.of(self.metric).score is log_loss and len(self.candidates(sample.x, sample.y)) == 2
        oriented = sample if either else self.oriented(sample)
        contest = fits.contest(oriented, either=either, with_learner=with_learner)
        result, null = contest.test(self.permutations, rng)
        exact = fits.covariates.cells is not None
        details = {**result.details, **details, "exact": exact, "learner_fit": with_learner}
        result = replace(result, provisional=not (exact or with_learner), details=details)
        return _Round(result, null, contest)

    def _both_rounds(self, sample: Sample, details: dict[str, Any]) -> _Round:
        fits = self._fits(sample, details)
        first = self._round(sample, details, fits, with_learner=False)
        if not first.result.provisional:
            return first
        second = self._round(sample, details, fits, with_learner=True)
        larger = max(second, first, key=lambda each: each.result.log_pvalue or 0)
        return replace(larger, result=_larger(first.result, second.result))

    def inspect(self, sample: Sample, splits: int, rng: np.random.Generator) -> Inspection:
        """The test scores every row. Each split scores only a random share of them, as the paper's do."""
        sample, details = self.prepared(sample, rng)
        final = self._both_rounds(sample, details)
        size = math.ceil((1 - TRAIN_SHARE) * sample.n)
        held_out = [rng.choice(sample.n, size, replace=False) for _ in range(splits)]
        gains = np.array([final.contest.observed(rows).max() for rows in held_out])
        nulls = np.array([final.contest.null(PERMUTATIONS_PER_SPLIT, rng, rows) for rows in held_out])
        pvalues = np.array([counted_pvalue(gain, null) for gain, null in zip(gains, nulls, strict=True)])
        if sample.y[0].name not in final.result.details["predicted"]:
            sample = replace(sample, x=sample.y, y=sample.x)
        model = Holdout(sample, self.learner, details["tuned"], final.contest.scorer)
        label = f"gain in {final.contest.scorer.name}"
        return Inspection(final.result, label, final.null, nulls.ravel(), gains, pvalues, model)

    def tuning_problem(self, sample: Sample) -> tuple[Learner, Floats, Floats]:
        features = design_matrix(sample.given, sample.n)
        return fast_learner(self.learner), features, response(sample.y[0])


def _larger(first: CIResult, second: CIResult) -> CIResult:
    """The weaker evidence. If only the learner finds that nothing is left to test, it is believed."""
    return replace(max_pvalue(first, second), provisional=False)
