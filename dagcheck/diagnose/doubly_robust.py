"""The total effect of an exposure under one adjustment set, by cross-fitting (Chernozhukov et al., 2018).

A binary exposure gets augmented inverse-probability weighting, and a number the partially linear model.
"""

from typing import NamedTuple

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.dataset import Dataset, Variable
from dagcheck.data.sampling import SamplingDesign
from dagcheck.errors import Untestable
from dagcheck.graph.statement import Statement
from dagcheck.regress.crossfit import cross_fit
from dagcheck.regress.encoding import design_matrix, require_room
from dagcheck.regress.learners import fit_estimator
from dagcheck.regress.named import named_estimator

# Under this many rows, trees seldom help, and the luck of one split into folds would show.
MANY_ROWS, FOLDS, SPLITS = 2000, 5, 3
FEWEST_ROWS, FEWEST_IN_ARM = 30, 8
# A row's chance of an arm over that arm's share: under the first is poor overlap. The second caps a weight.
POOR_CHANCE, LEAST_CHANCE = 0.05, 0.02
# A numeric exposure must keep this share of its variance.
LEAST_VARIANCE_LEFT = 1e-3


class Effect(NamedTuple):
    value: float
    influence: Floats  # each row's term in the error, which is their weighted mean
    residuals: tuple[Floats, Floats]  # of the exposure and the outcome
    poor_overlap: float | None  # the share of rows, for a binary exposure


def total_effect(data: Dataset, question: Statement, rng: np.random.Generator) -> Effect:
    """Of x on y, on rows with no gaps. Raises `Untestable` with the reason if there is none to be had."""
    exposure, outcome, *given = (data.variables[name] for name in question.names)
    if data.n_rows < FEWEST_ROWS:
        raise Untestable(f"it needs {FEWEST_ROWS} complete rows, and has {data.n_rows}")
    if constant := [each.name for each in (exposure, outcome) if each.n_distinct < 2]:
        raise Untestable(f"{constant[0]} is constant")
    if unusable := [each for each in given if not each.plain]:
        raise Untestable(f"it cannot adjust for the {unusable[0].kind} {unusable[0].name}")
    data.design.jackknife()  # refuses too few clusters
    require_room(data.n_rows, given)
    features = design_matrix(given, data.n_rows)
    effects: list[Effect] = []
    for _ in range(SPLITS if given and data.n_rows < MANY_ROWS else 1):
        guess = effects[0].value if effects else None
        effects.append(_on_one_split(exposure, outcome.values, _Fits(features, data.design, rng), guess))
    influence = np.mean([each.influence for each in effects], axis=0)
    return effects[0]._replace(value=float(np.mean([each.value for each in effects])), influence=influence)


def _on_one_split(exposure: Variable, y: Floats, fits: "_Fits", guess: float | None) -> Effect:
    x, shares = exposure.values, fits.design.shares
    rx = x - fits.held_out(x)
    if shares @ rx**2 < LEAST_VARIANCE_LEFT * (shares @ (x - shares @ x) ** 2):
        raise Untestable(f"the set all but fixes {exposure.name}")
    # With a first guess at the effect taken out, an error in one fit matters only beside one in the other.
    if guess is None:
        guess = float((shares * rx) @ (y - fits.held_out(y, trees=False)) / (shares @ rx**2))
    ry = y - guess * x - fits.held_out(y - guess * x)
    if exposure.kind == "binary":
        return _augmented_weighting(exposure, x - rx, ry, guess, fits)
    rest = (shares * rx) @ ry / (shares @ rx**2)
    ry = ry - rest * rx
    return Effect(float(guess + rest), rx * ry / (shares @ rx**2), (rx, ry), None)


class _Fits:
    def __init__(self, features: Floats, design: SamplingDesign, rng: np.random.Generator) -> None:
        self._features, self.rng, self.design = features, rng, design
        self._many = design.n >= MANY_ROWS
        self.folds = design.folds(FOLDS if features.shape[1] else 1, rng)

    def held_out(self, target: Floats, among: Mask | None = None, *, trees: bool = True) -> Floats:
        learner = "auto" if trees and self._many else "ridge"
        centre, scale = target.mean(), target.std() or 1.0
        scaled = ((target - centre) / scale)[:, None]
        fit = cross_fit(learner, self._features, scaled, self.folds, self.rng, self.design.weights, among)
        return np.asarray(centre + scale * fit.held_out[:, 0])


def _augmented_weighting(exposure: Variable, fitted: Floats, ry: Floats, guess: float, fits: _Fits) -> Effect:
    """`ry` is the outcome less its fit under the constant effect `guess`. Each arm then corrects that fit."""
    exposed, shares = exposure.values == 1, fits.design.shares
    for arm in (exposed, ~exposed):
        outside_any_fold = arm.sum() - np.bincount(fits.folds[arm]).max() * fits.folds.any()
        if outside_any_fold < FEWEST_IN_ARM:
            raise Untestable(f"too few rows or clusters have one of the levels of {exposure.name}")
    usual = float(shares @ exposed)
    chance = _calibrated(fitted, exposure.values, fits).clip(
        LEAST_CHANCE * usual, 1 - LEAST_CHANCE * (1 - usual)
    )
    with_it, without = (fits.held_out(ry, arm, trees=False) for arm in (exposed, ~exposed))
    errors = ry - np.where(exposed, with_it, without)
    weights = np.where(exposed, 1, -1) / np.where(exposed, chance, 1 - chance)
    scores = guess + with_it - without + weights * errors
    value = float(shares @ scores)
    poor = float(shares @ (np.minimum(chance / usual, (1 - chance) / (1 - usual)) < POOR_CHANCE))
    return Effect(value, scores - value, (exposure.values - chance, errors), poor)


def _calibrated(fitted: Floats, exposure: Floats, fits: _Fits) -> Floats:
    """Least squares ranks the rows well, and a logistic curve through its fit makes that a chance."""
    # In rough logits, so that the curve's penalty ignores a fit that hardly varies.
    score = ((fitted - exposure.mean()) / exposure.var())[:, None]
    logistic = named_estimator("linear", classify=True)
    return fit_estimator(logistic, score, exposure[:, None], fits.rng, fits.design.weights)(score)[:, 0]
