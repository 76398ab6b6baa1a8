"""A graph's linear structural equations, fitted to a correlation matrix by maximum likelihood.

The covariance is T S T', where T sums the coefficients along all paths and S is the errors' covariance. Each
parameter moves it by a b' + b a' for two vectors, which gives scores and information in closed form.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.graph.graph import Graph
from dagcheck.graph.traversal import Arrow

MAX_STEPS, CONVERGED, MAX_DAMPING = 100, 1e-7, 1e4
LEAST_EIGENVALUE, UNIDENTIFIED = 1e-3, 1e-7


class StructuralFit:
    """`correlations` are those of `names`. All other nodes count as latent, with errors of variance 1."""

    def __init__(self, graph: Graph, names: Sequence[str], correlations: Floats) -> None:
        values, vectors = np.linalg.eigh(correlations)  # from pairs of columns, it may not be a valid matrix
        self._observed = (vectors * values.clip(LEAST_EIGENVALUE)) @ vectors.T
        nodes = [*names, *(node for node in graph.nodes if node not in names)]
        self._at, self._count = {node: at for at, node in enumerate(nodes)}, len(names)
        self._free = self._places([*graph.edges(), *((name, "<->", name) for name in names)])
        self._values = self._start(graph)
        self._fit()

    @property
    def divergence(self) -> float:
        """Of the fit from the data, in nats for each row. Twice the rows times it is the usual chi-square."""
        return self._divergence(self._values)

    @cached_property
    def parameters(self) -> int:
        """How many of them the covariances can tell apart."""
        return int(
            np.linalg.matrix_rank(self._information(self._free, self._free), UNIDENTIFIED, hermitian=True)
        )

    @property
    def df(self) -> int:
        return self._count * (self._count + 1) // 2 - self.parameters

    @property
    def residuals(self) -> Floats:
        return self._observed - self._moments(self._values)[1][:, : self._count]

    def gains(self, edges: Sequence[Arrow]) -> Floats:
        """The divergence that each new edge alone would remove, by Rao's score (the modification index)."""
        new = self._places(edges)
        shared = self._information(new, self._free)
        inverse = np.linalg.pinv(self._information(self._free, self._free), UNIDENTIFIED, hermitian=True)
        a, b = self._whitened_sides(new)
        own = (a * a).sum(axis=0) * (b * b).sum(axis=0) + (a * b).sum(axis=0) ** 2
        left = own - ((shared @ inverse) * shared).sum(axis=1)
        score = self._score(new) - shared @ inverse @ self._score(self._free)
        return np.where(left > 1e3 * UNIDENTIFIED * own, score**2 / (2 * np.maximum(left, 1e-12)), 0.0)

    def _places(self, edges: Sequence[Arrow]) -> np.ndarray:
        """Three rows: the heads, the tails, and whether each edge is directed."""
        return np.array([(self._at[b], self._at[a], mark == "->") for a, mark, b in edges], dtype=int).T

    def _start(self, graph: Graph) -> Floats:
        """Loadings get their signs from the items' first principal component."""
        heads, tails, directed = self._free
        values = np.where(directed, 0.3, 0.3 * (heads == tails))
        for tail in set(tails[(directed == 1) & (tails >= self._count)]):
            own = np.flatnonzero((directed == 1) & (tails == tail) & (heads < self._count))
            if len(own):
                sizes, axes = np.linalg.eigh(self._observed[np.ix_(heads[own], heads[own])])
                values[own] = 0.8 * np.sqrt(sizes[-1]) * axes[:, -1] * (np.sign(axes[:, -1].sum()) or 1)
        return np.where((directed == 1) & (tails < self._count), 0.0, values)

    def _moments(self, values: Floats) -> tuple[Floats, Floats]:
        """The total effect of each error on the observed nodes, and their covariances with all nodes."""
        heads, tails, directed = self._free
        size = len(self._at)
        slopes, errors = np.zeros((2, size, size))
        np.add.at(slopes, (heads, tails), values * directed)
        np.add.at(errors, (heads, tails), values * (1 - directed))
        errors = errors + errors.T + np.diag(np.arange(size) >= self._count)
        total = np.linalg.inv(np.eye(size) - slopes)
        return total[: self._count], total[: self._count] @ errors @ total.T

    def _divergence(self, values: Floats) -> float:
        try:
            whitening = np.linalg.inv(np.linalg.cholesky(self._moments(values)[1][:, : self._count]))
        except np.linalg.LinAlgError:
            return np.inf
        ratios = np.linalg.eigvalsh(whitening @ self._observed @ whitening.T).clip(1e-300)
        return float((ratios - 1 - np.log(ratios)).sum() / 2)

    def _whitened_sides(self, places: np.ndarray) -> tuple[Floats, Floats]:
        total, covariances = (self._whitening @ each for each in self._moments(self._values))
        heads, tails, directed = places
        return total[:, heads], np.where(directed, covariances[:, tails], total[:, tails])

    @property
    def _whitening(self) -> Floats:
        return np.linalg.inv(np.linalg.cholesky(self._moments(self._values)[1][:, : self._count]))

    def _score(self, places: np.ndarray) -> Floats:
        (a, b), whitening = self._whitened_sides(places), self._whitening
        return np.asarray((a * (whitening @ self.residuals @ whitening.T @ b)).sum(axis=0))

    def _information(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        (a, b), (c, d) = self._whitened_sides(rows), self._whitened_sides(columns)
        return (a.T @ c) * (b.T @ d) + (a.T @ d) * (b.T @ c)

    def _fit(self) -> None:
        """Fisher scoring, damped as by Levenberg, so that parameters need not be identified."""
        damping, now = 0.01, self.divergence
        for _ in range(MAX_STEPS):
            information, score = self._information(self._free, self._free), self._score(self._free)
            while damping < MAX_DAMPING:
                moved = self._values + np.linalg.solve(information + damping * np.eye(len(score)), score)
                if (then := self._divergence(moved)) < now:
                    break
                damping *= 10
            else:
                return
            self._values, damping, gain, now = moved, max(damping / 10, 1e-8), now - then, then
            if gain < CONVERGED:
                return
