"""The conditioning set as a basis for the Z-only fits: a plain smoother, and one stacked on a learner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.engines.cci.forecasts import Baseline
from dagcheck.engines.determinism import cell_codes
from dagcheck.regress import basis
from dagcheck.regress.columns import encode
from dagcheck.regress.encoding import design_matrix, standardised
from dagcheck.regress.learners import Learner, cross_fit, fit_quality, is_classifier
from dagcheck.regress.leave_one_out import LeaveOneOut
from dagcheck.regress.projection import learn_projection

ALL = slice(None)
# Rows are permuted within each combination of conditioning values, if those are this well filled.
ROWS_PER_CELL = 5
MAX_LONE_SHARE = 0.05
MAX_PRODUCTS = 80
MAX_MODIFIERS = 24
# A variable that is explained this well has so little noise that a small error of fit would stand out.
PRECISE = 0.9
FOLDS = 5
MAX_LEARNED_CLASSES = 4
PREDICTION_BUMPS = 6


@dataclass(frozen=True)
class Learned:
    """What a learner has found out about one variable from the conditioning set."""

    predictions: Floats  # cross-fitted
    features: Floats  # kernels that suit this variable


class Adjustment:
    """`points` places each row in the conditioning space. `cells` is set where the test can be exact."""

    def __init__(self, given: Sequence[Variable], n: int, rng: np.random.Generator) -> None:
        self.given, self.n, self.cells = given, n, _cells(given, n)
        columns = [encode(variable) for variable in given]
        self._coordinates = basis.Coordinates(columns)
        self.points = self._coordinates.at(ALL).T.astype(float) if given else np.empty((n, 0))
        self._size = min(n, 20_000) ** (1 / 3)  # the basis grows slowly with the rows
        bumps = round(2 + 0.7 * self._size)
        terms = [term for column in columns for term in basis.column_terms(column, [bumps])]
        if len(columns) > 1:
            first, second = self._coordinates.pairs()
            terms.append(self._coordinates.products(first[:MAX_PRODUCTS], second[:MAX_PRODUCTS]))
            terms.append(self._coordinates.kernel(self._landmarks(6, rng), 0.6))
        self._features = self._matrix(terms)

    @cached_property
    def smoother(self) -> LeaveOneOut:
        return LeaveOneOut(self._features)

    @cached_property
    def modifiers(self) -> Floats:
        """Bounded functions of the conditioning set, along which an effect may change its sign."""
        return standardised(self.points[:, :MAX_MODIFIERS].clip(-2, 2))

    def learn(self, learner: Learner, baseline: Baseline, rng: np.random.Generator) -> Learned:
        """Cross-fit `learner` to the variable of a baseline from the plain smoother."""
        predictors, kernels = design_matrix(self.given, self.n), []
        if len(self.given) > 1:
            indices, projection = self._directions(baseline, rng)
            # Trees split on one column at a time. The indices let them follow a slanted boundary.
            predictors = np.hstack([predictors, indices])
            kernels.append(self._coordinates.kernel(self._landmarks(4, rng), 0.5, projection))
            if fit_quality(baseline.main, baseline.residuals) > PRECISE:
                kernels.append(self._coordinates.kernel(self._landmarks(20, rng), 0.4))
        targets = baseline.main if is_classifier(learner) else _regression_targets(baseline)
        predictions = cross_fit(learner, predictors, targets, SamplingDesign(self.n).folds(FOLDS, rng), rng)
        features = self._matrix([replace(kernel, scale=1.0) for kernel in kernels])
        return Learned(np.hstack([predictions, self._raw_line(baseline)]), features)

    def _directions(self, baseline: Baseline, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Indices along which the variable rises and bends most, and a projection that keeps its bends."""
        fitted = baseline.fit.held_out
        contrast = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)[2][0]
        target = standardised(baseline.main @ contrast)
        projection = learn_projection(self.points.T, target, rng)
        slope = np.linalg.lstsq(self.points - self.points.mean(axis=0), target)[0]
        return standardised(self.points @ np.column_stack([slope, projection[0]])), projection

    def _raw_line(self, baseline: Baseline) -> Floats:
        """A sum of heavy-tailed causes is plain on the raw scale, and hard to fit as normal scores."""
        if encode(baseline.variable).raw is None or baseline.main.shape[1] > 1:
            return np.empty((self.n, 0))
        values, design = standardised(baseline.variable.values), design_matrix(self.given, self.n)
        line, order = design @ np.linalg.lstsq(design, values)[0], np.argsort(values)
        return np.interp(line, values[order], baseline.main[order, 0])[:, None]

    def stacked(self, learned: Sequence[Learned]) -> LeaveOneOut:
        """A smoother that may also use, and bend, what was learned about every variable of a statement."""
        predictions = standardised(np.hstack([each.predictions for each in learned]))
        terms = []
        for column in predictions.T[predictions.any(axis=0)]:
            terms += [basis.line(column), basis.bumps(column, PREDICTION_BUMPS)]
        extra = [self._matrix(terms), *(each.features for each in learned)]
        return LeaveOneOut(np.hstack([self._features, *extra]))

    def _landmarks(self, per_size: int, rng: np.random.Generator) -> Ints:
        return rng.choice(self.n, min(round(per_size * self._size), self.n // 4), replace=False)

    def _matrix(self, terms: Sequence[basis.Term]) -> Floats:
        blocks = [term.scale * np.atleast_2d(term.make(ALL)).T.astype(float) for term in terms]
        return np.hstack([np.empty((self.n, 0)), *blocks])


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
