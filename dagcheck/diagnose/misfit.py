"""How far the data are from a graph, in nats for each row.

The divergence of the data from the nearest distribution that fits a DAG is a sum over its nodes: what the
earlier nodes still tell about each, given its parents. For a partial correlation r that is -log(1 - r^2) / 2.
Only the pairs that a test has found dependent are counted, so a graph that fits has a misfit of 0.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from dagcheck.common.json_values import finite
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import Nodes, Separation
from dagcheck.regress.additive import Additive
from dagcheck.run.outcome import Outcome

# One pair counts for no more than this correlation, or a computed column would be all of the misfit.
LARGEST_EFFECT = 0.99
FEWEST_SPARE_ROWS = 5
PERSISTING = 0.7  # of an effect


def information(effect: float | None) -> float:
    return -math.log1p(-(min(abs(finite(effect) or 0.0), LARGEST_EFFECT) ** 2)) / 2


class Misfit:
    """Of any graph on these variables, as far as the dependences that were `found` show it."""

    def __init__(self, found: Sequence[Outcome], additive: Additive) -> None:
        self._additive = additive
        self._found = [each for each in found if each.statement.kind == "independence"]
        self._totals: dict[Graph, float] = {}
        self._separation = lru_cache(maxsize=16)(Separation)
        self._terms: dict[tuple[str, Nodes, Nodes], float] = {}

    @classmethod
    def of_check(cls, outcomes: Sequence[Outcome], additive: Additive) -> "Misfit":
        return cls(
            [each for each in outcomes if each.implied and each.status in ("violated", "tolerated")], additive
        )

    def of(self, graph: Graph) -> float:
        if graph not in self._totals:
            self._totals[graph] = self._total(graph) if self._found else 0.0
        return self._totals[graph]

    def _total(self, graph: Graph) -> float:
        separation = self._separation(graph)
        partners: dict[tuple[str, Nodes], set[str]] = defaultdict(set)
        least: dict[tuple[str, Nodes], float] = defaultdict(float)
        for outcome in self._found:
            own = None
            for x, y in product(outcome.x, outcome.y):
                if found := _later_and_separator(separation, x, y):
                    partners[own := found].add(x if found[0] == y else y)
            # The engine sees shapes that the additive fit does not.
            if (
                own
                and (size := information(outcome.effect)) > least[own]
                and separation.implies(outcome.statement)
            ):
                least[own] = size
        return sum(max(self._term(key, others), least[key]) for key, others in partners.items())

    def persists(self, outcome: Outcome, graph: Graph) -> bool:
        """Whether a pair stays much as dependent, given what separates it in another graph."""
        pair = outcome.pair_statement
        key = _later_and_separator(self._separation(graph), pair.x[0], pair.y[0])
        least = information(PERSISTING * (outcome.effect or 1.0))
        return key is not None and self._term(key, {pair.x[0], pair.y[0]} - {key[0]}) >= least

    def _term(self, key: tuple[str, Nodes], others: set[str]) -> float:
        node, given = key
        term = (node, tuple(sorted(others)), given)
        if term not in self._terms:
            self._terms[term] = self._mutual_information(*term)
        return self._terms[term]

    def _mutual_information(self, node: str, others: Nodes, given: Nodes) -> float:
        if not self._additive.usable(names := (node, *others, *given)):
            return 0.0
        moments = self._additive.fit(names)
        x, y, z = moments.features([node], curved=False), moments.features(others), moments.features(given)
        if (spare := moments.n - len(x + y + z)) < FEWEST_SPARE_ROWS or not (x and y):
            return 0.0
        correlations = np.linalg.svd(moments.correlations(x, y, z), compute_uv=False)
        return max(sum(map(information, correlations.tolist())) - len(x) * len(y) / (2 * spare), 0.0)


def _later_and_separator(separation: Separation, x: str, y: str) -> tuple[str, Nodes] | None:
    """The later node of a pair that can be separated, with its observed parents if those will do."""
    graph, later = separation.graph, separation.later(x, y)
    if y in graph.neighbours[x]:
        return None
    if separation.screened_by_parents(later):
        return later, tuple(sorted(graph.parents[later].difference(graph.selected)))
    given = separation.separator(x, y)
    return None if given is None else (later, given)
