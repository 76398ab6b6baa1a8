"""The second, slower regression: a search for any function of the conditioning set that both sides share.

Fitting error causes a false alarm only when it is the same on both sides, and then it shows in their sum at
twice the size. So the search is run on the sum, and whatever it finds is taken out of both.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dagcheck.data.dataset import Floats
from dagcheck.engines.encoding import standardised
from dagcheck.engines.gcm import basis, rules
from dagcheck.engines.gcm.adaptive import AdaptiveRidge
from dagcheck.engines.gcm.basis import Term
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.directions import learn_projection

MIX = np.array([[1.0, 1.0], [1.0, -1.0]])
MAX_PRODUCTS = 200
# The searches for directions and rules look at this many rows at most. The fits use every row.
DIRECTION_ROWS = 3000
RULE_ROWS = 20_000
# This many rules mean a surface with many edges, which trees fit better than rules do.
ROUGH = 5
NEIGHBOURS = 8
# A row counts for half where the sharp terms moved the fit this much, in squared residual units at 800 rows.
HALF_TRUST = 0.05


@dataclass(frozen=True)
class Refitted:
    residuals: Floats  # two by the layout's rows
    dof: float
    trust: Floats  # near 0 for a row so close to an edge that the fit may have put it on the wrong side


def refit(
    conditioning: Conditioning, targets: Floats, rng: np.random.Generator, *, either_sign: bool
) -> Refitted:
    """`targets` are two prepared rows of like scale. Unless `either_sign`, their residuals rise together."""
    layout = conditioning.layout
    root = np.sqrt(layout.weights)
    points = conditioning.coordinates.at(layout.rows)
    mixed = MIX @ targets
    size = min(layout.n, 30_000) ** (1 / 3)

    terms = _additive_terms(conditioning, size)
    projection = np.eye(len(points))
    if len(conditioning.columns) > 1:
        some = layout.sample(DIRECTION_ROWS, rng)
        projection = learn_projection(points[:, some], (mixed[0] / root)[some], rng)
        terms += _joint_terms(conditioning, projection, points, size, rng)
    smooth = AdaptiveRidge(layout, terms, mixed)
    smooth_fit = smooth.fitted() / root

    sharp_terms: list[Term] = []
    some = layout.sample(RULE_ROWS, rng)
    found = 0
    for side in range(2 if either_sign else 1):
        # A threshold on the smooth fit follows a curved edge.
        index = standardised(smooth_fit[side])
        axes = np.vstack([points, index], dtype=np.float32)
        residual = mixed[side] - smooth_fit[side] * root
        edges = rules.find_rules(axes[:, some], residual[some], smooth.fitted_space(side, some), root[some])
        sharp_terms.append(basis.bumps(layout.scatter(index), round(4 + size)))
        sharp_terms += [basis.line(layout.scatter(rules.evaluate(rule, axes))) for rule in edges]
        found += len(edges)
    if found >= ROUGH:
        from dagcheck.engines.gcm.boosting import cross_fit_trees

        trees = cross_fit_trees(layout, np.vstack([points, MIX @ smooth_fit]), targets / root, rng)
        sharp_terms += [basis.line(layout.scatter(standardised(fit))) for fit in trees]
    sharp = smooth.extended(sharp_terms)

    moved = (((sharp.fitted() / root - smooth_fit) / 2) ** 2).sum(axis=0)
    place = np.vstack([standardised(smooth_fit[0]), projection[:3] @ points])
    fitted, dof = sharp.undersmoothed()
    residuals = MIX @ (mixed - fitted) / 2
    return Refitted(
        residuals, dof + layout.absorbed, _trust(moved, place, float(residuals.std(axis=1).prod()), rng)
    )


def _additive_terms(conditioning: Conditioning, size: float) -> list[Term]:
    few = len(conditioning.columns) <= 8
    counts = [5, round(4 + 1.2 * size)] if few else [round(2 + 0.7 * size)]
    return [basis.intercept(conditioning.layout.n_rows), *conditioning.own_terms(counts)]


def _joint_terms(
    conditioning: Conditioning, projection: Floats, points: Floats, size: float, rng: np.random.Generator
) -> list[Term]:
    coordinates = conditioning.coordinates
    first, second = coordinates.pairs()
    terms = [
        coordinates.products(first[:MAX_PRODUCTS], second[:MAX_PRODUCTS]),
        coordinates.kernel(conditioning.landmarks(round(4 * size), rng), 0.8, projection),
        coordinates.kernel(conditioning.landmarks(round(8 * size), rng), 0.4, projection),
        basis.bumps(conditioning.layout.scatter(standardised(projection[0] @ points)), round(4 + 1.2 * size)),
    ]
    return terms + conditioning.cell_terms()


def _trust(moved: Floats, place: Floats, noise: float, rng: np.random.Generator) -> Floats:
    """Weights that depend on where a row is, and hardly on its own values, leave a true statement true."""
    half = HALF_TRUST * max(noise, 1e-30) * (800 / len(moved)) ** 0.25
    if moved.max() > half / 2:
        # A little jitter keeps the search fast where many rows are at one place.
        points = place.T + 1e-4 * rng.normal(size=place.T.shape)
        moved = moved[KDTree(points).query(points, min(NEIGHBOURS + 1, len(moved)), eps=0.5)[1]].mean(axis=1)
    return 1 / (1 + (moved / half) ** 2)
