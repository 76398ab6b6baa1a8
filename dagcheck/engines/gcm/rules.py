"""A forward search for what smooth functions miss: jumps, and products of three or more factors."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.engines.gcm import tuning

# Past this many axes the candidates multiply, and the bar rises with them.
USUAL_AXES = 15
MAX_FACTORS = 4
MAX_AXES_AS_PARENTS = 20
MAX_AXES_IN_PAIRS = 12
SHORTLIST = 40


class Factor(NamedTuple):
    """An axis itself if `side` is 0. Otherwise 1 where the axis is on that side of the threshold."""

    axis: int
    side: int = 0
    threshold: float = 0.0


Rule = tuple[Factor, ...]


def evaluate(rule: Rule, points: Floats) -> Floats:
    values = np.ones_like(points[0])
    for factor in rule:
        axis = points[factor.axis]
        values = values * (axis if factor.side == 0 else (axis > factor.threshold) == (factor.side > 0))
    return values


def find_rules(
    points: Floats, residual: Floats, fitted_space: Floats, root_weights: Floats, lines: int
) -> tuple[list[Rule], Floats]:
    """Rules on `points` (axes by rows) that explain `residual` beyond `fitted_space`, and what they leave.

    The smoother's hat matrix is `fitted_space.T @ fitted_space`. Only the first `lines` axes enter as lines.
    """
    search = _Search(points, root_weights, lines)
    min_gain = tuning.MIN_RULE_GAIN + 7 * np.log(max(lines / USUAL_AXES, 1))
    found: list[Rule] = []
    while len(found) < tuning.MAX_RULES:
        shortlist = search.shortlist(residual.astype(np.float32))
        features = np.array([search.values(rule) for rule in shortlist], dtype=float)
        inside = features @ fitted_space.T
        squares = np.vecdot(features, features)
        novelty = squares - np.vecdot(inside, inside)
        scores = np.where(novelty > 1e-5 * squares, features @ residual, 0) / np.sqrt(
            np.maximum(novelty, 1e-12)
        )
        best = int(np.abs(scores).argmax())
        if scores[best] ** 2 <= min_gain * (residual @ residual) / len(residual):
            break
        direction = (features[best] - inside[best] @ fitted_space) / np.sqrt(novelty[best])
        residual = residual - scores[best] * direction
        fitted_space = np.vstack([fitted_space, direction])
        found.append(shortlist[best])
        search.build_on(shortlist[best])
    return found, residual


class _Search:
    """Each candidate is one more factor on a parent: nothing, a line, or a piece of a rule already found."""

    def __init__(self, points: Floats, root_weights: Floats, lines: int) -> None:
        self.points, self.root_weights, self.lines = points, root_weights, lines
        self.order = np.argsort(points, axis=1)
        self.ordered = np.take_along_axis(points, self.order, axis=1)
        self.distinct = np.diff(self.ordered, axis=1) > 0
        axes = range(lines)
        singles: list[Rule] = [(Factor(axis),) for axis in axes[:MAX_AXES_AS_PARENTS]]
        self.parents = {rule: self.values(rule) for rule in [(), *singles]}
        pairs = combinations_with_replacement(axes if len(axes) <= MAX_AXES_IN_PAIRS else (), 2)
        self.pairs = {rule: self.values(rule) for rule in (tuple(map(Factor, pair)) for pair in pairs)}

    def values(self, rule: Rule) -> Floats:
        return evaluate(rule, self.points) * self.root_weights

    def build_on(self, rule: Rule) -> None:
        last = rule[-1]
        for parent in (rule, (last,), (last._replace(side=-last.side),)):
            if len(parent) < MAX_FACTORS:
                self.parents[parent] = self.values(parent)

    def shortlist(self, residual: Floats) -> list[Rule]:
        candidates = self._thresholds(residual) + self._lines(residual)
        return [rule for _, rule in sorted(candidates, reverse=True)[:SHORTLIST]]

    def _thresholds(self, residual: Floats) -> list[tuple[float, Rule]]:
        candidates = []
        axes = np.arange(len(self.points))
        for parent, values in self.parents.items():
            # The residual has no smooth part left, so its running sum peaks just where it jumps.
            running = np.abs(np.cumsum((values * residual).take(self.order), axis=1)[:, :-1]) * self.distinct
            peak = running.argmax(axis=1)
            # Little of a jump is new to the smoother, so its raw score understates it.
            sizes = 4 * running[axes, peak] / (np.sqrt(values @ values) + 1e-12)
            for axis, (size, at) in enumerate(zip(sizes.tolist(), peak.tolist(), strict=True)):
                threshold = float(self.ordered[axis, at] + self.ordered[axis, at + 1]) / 2
                sides = (1, -1) if parent else (1,)
                candidates += [(size, (*parent, Factor(axis, side, threshold))) for side in sides]
        return candidates

    def _lines(self, residual: Floats) -> list[tuple[float, Rule]]:
        parents = self.parents | self.pairs
        values, lines = np.array(list(parents.values())), self.points[: self.lines].T
        sizes = np.abs((values * residual) @ lines) / (np.sqrt(values**2 @ lines**2) + 1e-12)
        return [
            (size, (*parent, Factor(axis)))
            for parent, row in zip(parents, sizes.tolist(), strict=True)
            for axis, size in enumerate(row)
        ]
