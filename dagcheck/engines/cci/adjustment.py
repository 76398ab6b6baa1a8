"""The conditioning set as a basis for the Z-only fits: a plain smoother, and one stacked on a learner."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dagcheck.data.dataset import Floats, Ints, Variable
from dagcheck.engines.determinism import cell_codes
from dagcheck.engines.encoding import design_matrix, standardised
from dagcheck.engines.gcm import basis
from dagcheck.engines.gcm.columns import encode
from dagcheck.engines.gcm.directions import learn_projection
from dagcheck.engines.learners import Learner, cross_fit, fold_labels, is_classifier
from dagcheck.engines.leave_one_out import LeaveOneOut

ALL = slice(None)
# Rows are permuted within each combination of conditioning values, if those are this well filled.
ROWS_PER_CELL = 5
MAX_LONE_SHARE = 0.05
MAX_PRODUCTS = 80
MAX_MODIFIERS = 24
MAX_CODES = 100
ROWS_PER_CODE = 8
FOLDS = 5
MAX_LEARNED_CLASSES = 4
PREDICTION_BUMPS = 6


@dataclass(frozen=True)
class Learned:
    """What a learner has found out about one variable from the conditioning set."""

    predictions: Floats  # cross-fitted
    features: Floats  # a kernel that looks only along the directions in which the variable bends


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

    def learn(self, learner: Learner, main: Floats, fitted: Floats, rng: np.random.Generator) -> Learned:
        """Cross-fit `learner` to a variable's columns `main`, for which the smoother gave `fitted`."""
        predictors = design_matrix(self.given, self.n)
        features: Floats = np.empty((self.n, 0))
        if len(self.given) > 1:
            contrast = np.linalg.svd(fitted - fitted.mean(axis=0), full_matrices=False)[2][0]
            target = standardised(main @ contrast)
            projection = learn_projection(self.points.T, target, rng)
            slope = np.linalg.lstsq(self.points - self.points.mean(axis=0), target)[0]
            # Trees split on one column at a time. These two let them follow a slanted boundary.
            indices = standardised(self.points @ np.column_stack([slope, projection[0]]))
            predictors = np.hstack([predictors, indices])
            kernel = self._coordinates.kernel(self._landmarks(4, rng), 0.5, projection)
            features = self._matrix([kernel]) / kernel.scale
        targets = main if is_classifier(learner) else _regression_targets(main, fitted)
        predictions = cross_fit(learner, predictors, targets, fold_labels(self.n, FOLDS, rng), rng)
        return Learned(predictions, features)

    def stacked(self, learned: Sequence[Learned]) -> LeaveOneOut:
        """A smoother that may also use, and bend, what was learned about every variable of a statement."""
        predictions = standardised(np.hstack([each.predictions for each in learned]))
        terms = self._code_terms()
        for column in predictions.T[predictions.any(axis=0)]:
            terms += [basis.line(column), basis.bumps(column, PREDICTION_BUMPS)]
        extra = [self._matrix(terms), *(each.features for each in learned)]
        return LeaveOneOut(np.hstack([self._features, *extra]))

    def _code_terms(self) -> list[basis.Term]:
        """A number with few distinct values may be a code, such as a site's, whose order means nothing."""
        terms = []
        for variable in self.given:
            values, codes = np.unique(variable.values, return_inverse=True)
            if encode(variable).codes is None and len(values) <= min(MAX_CODES, self.n / ROWS_PER_CODE):
                terms.append(basis.levels(codes, len(values), 2.0))
        return terms

    def _landmarks(self, per_size: int, rng: np.random.Generator) -> Ints:
        return rng.choice(self.n, min(round(per_size * self._size), self.n // 4), replace=False)

    def _matrix(self, terms: Sequence[basis.Term]) -> Floats:
        blocks = [term.scale * np.atleast_2d(term.make(ALL)).T.astype(float) for term in terms]
        return np.hstack([np.empty((self.n, 0)), *blocks])


def _regression_targets(main: Floats, fitted: Floats) -> Floats:
    """The commonest classes; or a number and what the smoother left of it, where a slope may hide a jump."""
    if main.shape[1] == 1:
        return np.hstack([main, main - fitted])
    count = 1 if main.shape[1] == 2 else MAX_LEARNED_CLASSES
    return main[:, np.argsort(-main.sum(axis=0), kind="stable")[:count]]


def _cells(given: Sequence[Variable], n: int) -> Ints | None:
    cells = cell_codes([np.zeros(n), *(variable.values for variable in given)])
    sizes = np.bincount(cells)
    filled = len(sizes) * ROWS_PER_CELL <= n and np.count_nonzero(sizes == 1) <= MAX_LONE_SHARE * n
    return cells if filled else None
