"""Linear fits of graphs to one table, for checks that test tetrads."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.graph.graph import Graph
from dagcheck.graph.scaffold import is_scaffold
from dagcheck.regress.structural import StructuralFit
from dagcheck.run.outcome import Outcome
from dagcheck.run.tetrads import is_linear


def has_violated_tetrads(outcomes: Sequence[Outcome]) -> bool:
    return any(
        each.statement.kind == "tetrads" and each.status in ("violated", "tolerated") for each in outcomes
    )


class LinearModels:
    """Columns that are not one number count as latent. Each correlation uses the rows that have both."""

    def __init__(self, data: Dataset, outcomes: Sequence[Outcome]) -> None:
        self.names = [
            name for name, each in data.variables.items() if is_linear(each) and each.n_distinct > 1
        ]
        self.n = statistics.median([each.result.n for each in outcomes if each.status != "skipped"] or [1])
        values = np.array([data.variables[name].values for name in self.names])
        seen, shares = ~np.isnan(values), data.design.shares
        values = np.where(seen, values, 0)
        values = seen * (values - (values @ shares / np.maximum(seen @ shares, 1e-300))[:, None])
        squares = (values**2 * shares) @ seen.T
        self._correlations = (values * shares) @ values.T / np.sqrt(np.maximum(squares * squares.T, 1e-300))
        self._fits: dict[Graph, StructuralFit] = {}

    def fit(self, graph: Graph) -> StructuralFit:
        if graph not in self._fits:
            hubs = filter(is_scaffold, graph.latent)
            left_open = [pair for hub in hubs for pair in combinations(graph.children[hub], 2)]
            wider = replace(graph, bidirected=(*graph.bidirected, *left_open))
            self._fits[graph] = StructuralFit(wider, self.names, self._correlations)
        return self._fits[graph]

    def misfit(self, graph: Graph) -> float:
        """Less what chance gives a graph that is right."""
        return max((fit := self.fit(graph)).divergence - fit.df / (2 * self.n), 0.0)
