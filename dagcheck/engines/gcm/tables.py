"""Pearson's test as one more shape, for two sides of few categories within the cells of the given ones.

The other shapes look for a dependence that the cells have in common. This one sees any.
"""

import math
from dataclasses import replace

import numpy as np

from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.evidence import ShapeEvidence
from dagcheck.engines.gcm.screen import Pair
from dagcheck.stats.contingency import stratified_pearson
from dagcheck.stats.result import LOG_DECISIVE, Shape


def with_pearson(
    shapes: list[ShapeEvidence], conditioning: Conditioning, pair: Pair, tolerance: float
) -> list[ShapeEvidence]:
    """Add Pearson's test to the shapes, if it applies and could find what the first of them does not."""
    x, y, cells, layout = pair.x, pair.y, conditioning.cells, conditioning.layout
    design, main = layout.design, shapes[0]
    if cells is None or x.codes is None or y.codes is None:
        return shapes
    size = (int(cells.max()) + 1, x.levels, y.levels)
    sampled_simply = design.clusters is None and (design.weights is None or design.counted)
    if not sampled_simply or math.prod(size) > pair.n or main.log_beyond(tolerance) <= LOG_DECISIVE:
        return shapes
    place = [codes[layout.rows] for codes in (cells, x.codes, y.codes)]
    seen = np.minimum(place[1], place[2]) >= 0
    index = (place[0] * x.levels + place[1]) * y.levels + place[2]
    tables = np.bincount(index[seen], design.counts[seen], math.prod(size)).astype(float).reshape(size)
    statistic, df, perfect = stratified_pearson(tables, tuning.LEAST_EXPECTED_COUNT)
    if df <= main.df:
        return shapes
    # Where the main shape compares all the categories, only a change between the cells is left to find.
    shape: Shape = "interaction" if main.df == (x.levels - 1) * (y.levels - 1) else "categories"
    given, error, weight = conditioning.given, perfect**-0.5, tuning.PEARSON_WEIGHT
    about = {"modifier": given[0].name} if shape == "interaction" and len(given) == 1 else {}
    effect = error * math.sqrt(statistic)  # This is Cramér's V, pooled over the cells.
    pearson = ShapeEvidence(shape, weight, statistic, df, effect, error, error, about, False, True)
    return [*(replace(each, weight=each.weight * (1 - weight)) for each in shapes), pearson]
