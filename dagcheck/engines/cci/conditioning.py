"""The conditioning set as a basis for the Z-only fits: a plain smoother, and one stacked on a learner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import ALL_ROWS, Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.engines.cci.forecasts import Baseline
from dagcheck.regress import basis
from dagcheck.regress.basis import Basis
from dagcheck.regress.crossfit import cross_fit, fit_quality
from dagcheck.regress.encoding import design_matrix, encode
from dagcheck.regress.learners import Learner, is_classifier
from dagcheck.regress.projection import learn_projection
from dagcheck.regress.ridge import Smoother
from dagcheck.regress.row_blocks import RowBlocks
from dagcheck.stats.transforms import cell_codes, standardised

# Rows are permuted within each combination of conditioning values, if those are this well filled.
ROWS_PER_CELL = 5
MAX_LONE_SHARE = 0.05
MAX_MODIFIERS = 24
# A variable that is explained this well has so little noise that a small error of fit would stand out.
PRECISE = 0.9
FOLDS = 5
MAX_LEARNED_CLASSES = 4
PREDICTION_RADIALS = 6


@dataclass(frozen=True)
class Learned:
    """What a learner has found out about one variable from the conditioning set."""

    predictions: Floats  # cross-fitted
    features: Floats  # kernels that suit this variable


class Covariates:
    """`points` places each row in the conditioning space. `cells` is set where the test can be exact."""

    def __init__(self, given: Sequence[Variable], n: int) -> None:
        self.given, self.n, self.cells = given, n, _cells(given, n)
        self._basis = Basis(
            [encode(variable) for variable in given], RowBlocks(SamplingDesign(n), np.ones(n, dtype=bool))
        )
        self.points = self._basis.points(ALL_ROWS).T.astype(float) if given else np.empty((n, 0))
        self._features = self._matrix(self._basis.terms()[1:])  # the smoother has its own intercept

    @cached_property
    def smoother(self) -> Smoother:
        return Smoother(self._features)

    @cached_property
    def modifiers(self) -> Floats:
        """Bounded functions of the conditioning set, along which an effect may change its sign."""
        return standardised(self.points[:, :MAX_MODIFIERS].clip(-2, 2))

    def learn(self, learner: Learner, baseline: Baseline, rng: np.random.Generator) -> Learned:
        """Cross-fit `learner` to the variable of a baseline from the plain smoother."""
        predictors, kernels = design_matrix(self.given, self.n), []
        if len(self.given) > 1:
            indices, projection = self._directions(baseline)
            # Trees split on one column at a time. The indices let them follow a slanted boundary.
            predictors = np.hstack([predictors, indices])
            kernels.append(self._basis.kernel(4 * self._basis.resolution, 0.5, projection))
            if fit_quality(baseline.main, baseline.residuals) > PRECISE:
                kernels.append(self._basis.kernel(20 * self._basis.resolution, 0.4))
        targets = baseline.main if is_classifier(learner) else _regression_targets(baseline)
        predictions = cross_fit(
            learner, predictors, targets, SamplingDesign(self.n).folds(FOLDS, rng), rng
        ).held_out
        features = self._matrix([replace(kernel, scale=1.0) for kernel in kernels])
        return Learned(np.hstack([predictions, self._raw_line(baseline)]), features)

    def _directions(self, baseline: Baseline) -> tuple[Floats, Floats]:
        """Indices along which the variable rises and bends most, and a projection that keeps its bends."""
        fitted = baseline.fit.held_out
        contrast = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)[2][0]
        target = standardised(baseline.main @ contrast)
        projection = learn_projection(self.points.T, target)
        slope = np.linalg.lstsq(self.points - self.points.mean(axis=0), target)[0]
        return standardised(self.points @ np.column_stack([slope, projection[0]])), projection

    def _raw_line(self, baseline: Baseline) -> Floats:
        """A sum of heavy-tailed causes is plain on the raw scale, and hard to fit as normal scores."""
        if encode(baseline.variable).raw is None or baseline.main.shape[1] > 1:
            return np.empty((self.n, 0))
        values, design = standardised(baseline.variable.values), design_matrix(self.given, self.n)
        line, order = design @ np.linalg.lstsq(design, values)[0], np.argsort(values)
        return np.interp(line, values[order], baseline.main[order, 0])[:, None]

    def stacked(self, learned: Sequence[Learned]) -> Smoother:
        """A smoother that may also use, and bend, what was learned about every variable of a statement."""
        predictions = standardised(np.hstack([each.predictions for each in learned]))
        terms = []
        for column in predictions.T[predictions.any(axis=0)]:
            terms += [basis.linear(column), basis.radial(column, PREDICTION_RADIALS)]
        extra = [self._matrix(terms), *(each.features for each in learned)]
        return Smoother(np.hstack([self._features, *extra]))

    def _matrix(self, terms: Sequence[basis.Term]) -> Floats:
        return basis.features_of(terms, ALL_ROWS, self.n).T * basis.scales_of(terms)


def _regression_targets(baseline: Baseline) -> Floats:
    """The commonest classes; or a number and what the smoother left of it, where a slope may hide a jump."""
    main = baseline.main
    if main.shape[1] == 1:
        return np.hstack([main, baseline.residuals])
    count = 1 if main.shape[1] == 2 else MAX_LEARNED_CLASSES
    return main[:, np.argsort(-main.sum(axis=0), kind="stable")[:count]]


def _cells(given: Sequence[Variable], n: int) -> Ints | None:
    cells = cell_codes([np.zeros(n), *(variable.values for variable in given)])
    sizes = np.bincount(cells)
    filled = len(sizes) * ROWS_PER_CELL <= n and np.count_nonzero(sizes == 1) <= MAX_LONE_SHARE * n
    return cells if filled else None
