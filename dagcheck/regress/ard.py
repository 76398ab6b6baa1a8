"""Ridge regression that learns a penalty for each term, so that useless terms cost nothing.

This is automatic relevance determination (MacKay 1992), from cross-products alone.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.regress.basis import FREE, Features, Term
from dagcheck.regress.row_blocks import RowBlocks

ROUNDS = 6
# A term stays only if it explains this many times what noise would, and more where terms crowd the rows.
SPARSITY = 1.3
CROWDING = 4.0
# A term that uses fewer degrees of freedom than this is dropped.
NEGLIGIBLE = 0.05
# Keeps the system positive definite when features repeat each other exactly.
JITTER = 1e-10


class ARD:
    """Fits each row of `targets`. A prior holds each coefficient's variance over the noise variance.

    Each target has its own prior, unless they are `pooled`. The fit uses the layout's `rows`, or all of them.
    """

    def __init__(
        self,
        layout: RowBlocks,
        terms: Sequence[Term],
        targets: Floats,
        start: Floats | None = None,
        *,
        rows: Mask | None = None,
        pooled: bool = False,
    ) -> None:
        self.layout, self.targets, self.features = layout, targets, Features(layout, terms)
        self.rows = np.ones(layout.n, dtype=bool) if rows is None else rows
        self._n = int(self.rows.sum())
        size = len(self.features.scales)
        self.gram, self.moments = np.zeros((size, size)), np.zeros((len(targets), size))
        for block in layout.blocks:
            features = self.features.at(block).compress(self.rows[block.span], axis=1).astype(float)
            self.gram += features @ features.T
            self.moments += targets[:, block.span][:, self.rows[block.span]] @ features.T
        self.squares = (targets[:, self.rows] ** 2).sum(axis=1)
        opens = np.concatenate([(np.arange(term.size) == 0) | term.separate for term in terms])
        self._groups, self._free = np.cumsum(opens) - 1, self.features.scales == FREE
        self.priors = np.tile(np.where(self._free, FREE**2, 0.1 * self.features.scales**2), (len(targets), 1))
        penalty_factor = np.repeat([term.penalty_factor for term in terms], [term.size for term in terms])[
            opens
        ]
        # Single features crowd each other, and so do blocks, but many products say nothing against a block.
        single = np.bincount(self._groups) == 1
        rivals = np.where(single, single.sum(), (~single).sum())
        self._sparsity = penalty_factor * (SPARSITY + CROWDING * rivals / self._n)
        if start is not None:
            self.priors[:, : start.shape[1]] = start
        for _ in range(ROUNDS if start is None else ROUNDS // 2):
            for group in [slice(None)] if pooled else [slice(at, at + 1) for at in range(len(targets))]:
                self._update_prior(group)

    def extended(self, terms: Sequence[Term]) -> "ARD":
        """A new fit on the terms that proved useful here, and on `terms`."""
        sizes = [term.size for term in self.features.terms]
        useful = np.logical_or.reduceat(self.priors.any(axis=0), np.cumsum([0, *sizes[:-1]]))
        kept = [term for term, keep in zip(self.features.terms, useful, strict=True) if keep]
        return ARD(
            self.layout, [*kept, *terms], self.targets, self.priors[:, useful.repeat(sizes)], rows=self.rows
        )

    def fitted(self) -> Floats:
        return self._predict(
            np.array([self._solve(p, m) for p, m in zip(self.priors, self.moments, strict=True)])
        )

    def relevant_terms(self) -> list[Term]:
        """The features that any target needs, each scaled so that a ridge penalty of 1 gives it its prior."""
        terms = self.features.terms
        priors = np.split(self.priors.max(axis=0), np.cumsum([term.size for term in terms[:-1]]))
        return [_scaled(term, prior) for term, prior in zip(terms, priors, strict=True) if prior.any()]

    def fitted_space(self, side: int) -> Floats:
        """A matrix M over the fitted rows, such that `M.T @ M` is their hat matrix."""
        live, _, whitening = self._factorise(self.priors[side])
        pieces = [
            self.features.at(block)[live].compress(self.rows[block.span], 1) for block in self.layout.blocks
        ]
        return whitening @ np.hstack(pieces)

    def _update_prior(self, group: slice) -> None:
        """MacKay's update: a term's prior variance is its coefficients' size for each that the data fix."""
        live, penalty, whitening = self._factorise(self.priors[group][0])
        scores = self.moments[group][:, live] @ whitening.T
        sizes = ((scores @ whitening) ** 2).sum(axis=0)
        used = 1 - penalty * (whitening**2).sum(axis=0)
        square = self.squares[group].sum()
        rss = max(square - (scores**2).sum() - penalty @ sizes, JITTER * square, 1e-30)
        noise = rss / max(self._n * (1 - self.layout.absorbed / self.layout.n) - used.sum(), 1)
        energy, df = (np.bincount(self._groups[live], v, self._groups[-1] + 1) for v in (sizes, used))
        learned = energy / (self._sparsity * noise * np.maximum(df, NEGLIGIBLE))
        learned[(df <= NEGLIGIBLE) | (learned < 1e-12)] = 0
        self.priors[group] = np.where(self._free, FREE**2, learned[self._groups])

    def _factorise(self, prior: Floats) -> tuple[Ints, Floats, Floats]:
        live = np.flatnonzero(prior)
        gram = self.gram.take(live, 0).take(live, 1)
        penalty = 1 / prior[live] + JITTER * (np.diag(gram) + 1)
        return live, penalty, _whitening(gram, penalty)

    def _solve(self, prior: Floats, moments: Floats) -> Floats:
        live, _, whitening = self._factorise(prior)
        coefficients = np.zeros_like(moments)
        coefficients[..., live] = moments[..., live] @ whitening.T @ whitening
        return coefficients

    def _predict(self, coefficients: Floats) -> Floats:
        return np.hstack(
            [coefficients.astype(np.float32) @ self.features.at(block) for block in self.layout.blocks]
        )


def _scaled(term: Term, prior: Floats) -> Term:
    if not term.separate:
        return replace(term, scale=float(prior[0]) ** 0.5)
    live = np.flatnonzero(prior)
    factors = np.sqrt(prior[live, None], dtype=np.float32)
    return Term(lambda rows: np.atleast_2d(term.make(rows))[live] * factors, len(live), 1.0)


def _whitening(gram: Floats, penalty: Floats) -> Floats:
    """The inverse Cholesky factor of the penalised Gram matrix."""
    return lapack.dtrtri(np.linalg.cholesky(gram + np.diag(penalty)), lower=1)[0]
