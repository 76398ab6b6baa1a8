"""The pairs of one conditioning set, in groups that share their rows and a regression."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.evidence import ShapeEvidence, join
from dagcheck.engines.gcm.leading import Leading
from dagcheck.engines.gcm.screen import Pair, Screen
from dagcheck.errors import Untestable
from dagcheck.regress.encoding import encode
from dagcheck.regress.hazard import comparable
from dagcheck.regress.learners import Learner
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.result import CIResult

NamePair = tuple[str, str]


class PairBatch:
    def __init__(self, data: Dataset, given: Sequence[str], plan: Plan) -> None:
        self.data, self.given, self.plan = data, tuple(sorted(given)), plan
        self.mask = data.complete(given)
        self.n = int(self.mask.sum())
        self._conditionings: dict[tuple[str, ...], Conditioning] = {}

    def screen(self, pairs: Sequence[NamePair]) -> dict[NamePair, CIResult]:
        groups, results = self._grouped(pairs)
        for gapped, group in groups.items():
            screen = self.run(group, gapped)
            for at, names in enumerate(group):
                try:
                    screen.require_residuals(at)
                    results[names] = self._result(screen, at, screen.evidence(at))
                except Untestable as untestable:
                    results[names] = CIResult.skip(untestable, screen.pairs[at].n)
        return results

    def _grouped(
        self, pairs: Sequence[NamePair]
    ) -> tuple[dict[tuple[str, ...], list[NamePair]], dict[NamePair, CIResult]]:
        """The pairs by the variables whose gaps their regression leaves out, and those that have none."""
        skipped = {}
        groups: dict[tuple[str, ...], list[NamePair]] = defaultdict(list)
        for names in pairs:
            n, gapped = self._rows(names), self._gapped(names)
            try:
                shared = n >= max(tuning.SHARED_SHARE * self.n, tuning.SHARED_ROWS)
                gapped = () if shared and not self._conditioning(()).stratified else gapped
                self._conditioning(gapped)
                groups[gapped].append(names)
            except Untestable as untestable:
                skipped[names] = CIResult.skip(untestable, n)
        return groups, skipped

    def residual_pairs(self, pairs: Sequence[NamePair]) -> Iterator[tuple[NamePair, ResidualPair]]:
        """The columns behind each pair's strongest shape."""
        for gapped, group in self._grouped(pairs)[0].items():
            screen = self.run(group, gapped)
            for at, names in enumerate(group):
                if screen.candidates[at]:
                    logs = [shape.log_beyond(self.plan.tolerance) for shape in screen.evidence(at)]
                    leading = Leading(screen, screen.candidates[at][int(np.argmin(logs))], most=1)
                    x, y = (screen.layout.scatter(side[0]).astype(float) for side in (leading.x, leading.y))
                    yield names, ResidualPair(x, y, self.data.complete(self.given + names))

    def confirm(
        self, screened: Mapping[NamePair, CIResult], learner: Learner | None
    ) -> dict[NamePair, CIResult]:
        """On ever more of the rows, until the answer is clear.

        A test on a random part of the rows is as valid as one on all of them, only weaker. So once a part
        confirms a dependence beyond doubt, the rest cannot change the decision.
        """
        results: dict[NamePair, CIResult] = {}
        sizes = {names: _rows_needed(result, self.plan.tolerance) for names, result in screened.items()}
        while sizes:
            first = min(sizes, key=sizes.__getitem__)
            size, gapped = sizes[first], self._gapped(first)
            group = [names for names in sizes if (sizes[names], self._gapped(names)) == (size, gapped)]
            if size == math.inf:
                results |= self._confirm_on_all_rows(group, gapped, learner)
            else:
                parts = self._part(group, int(size))._confirm_on_all_rows(group, gapped, learner)
                results |= {
                    names: _with_all_rows(screened[names], part)
                    for names, part in parts.items()
                    if _is_clear(part)
                }
            for names in group:
                sizes[names] = _affordable(4 * size, screened[names].n)
            sizes = {names: size for names, size in sizes.items() if names not in results}
        return results

    def run(self, pairs: Sequence[NamePair], gapped: tuple[str, ...]) -> Screen:
        """Screen the pairs on the rows where the conditioning set and the `gapped` variables are complete."""
        return Screen(self._conditioning(gapped), list(map(self._pair, pairs)))

    def _part(self, pairs: Sequence[NamePair], size: int) -> "PairBatch":
        """The draw depends on the conditioning set, and not on which pairs are confirmed together."""
        complete = self.data.complete(self.given + pairs[0])
        rows = self.data.design.subsample(size, self.plan.rng("part", self.given), complete)
        part = self.data.take(rows, {*self.given, *(name for names in pairs for name in names)})
        return PairBatch(part, self.given, replace(self.plan, confirm_below=tuning.DECISIVE))

    def _confirm_on_all_rows(
        self, pairs: Sequence[NamePair], gapped: tuple[str, ...], learner: Learner | None
    ) -> dict[NamePair, CIResult]:
        # Most checks never get here, and so never load the second stage's libraries.
        from dagcheck.engines.gcm.confirm import Confirmation
        from dagcheck.engines.gcm.probes import Probes

        try:
            screen = self.run(pairs, gapped)
        except Untestable as untestable:
            return {names: CIResult.skip(untestable, self._rows(names)) for names in pairs}
        exact, results = screen.conditioning.exact, {}
        probes = None if exact else Probes(screen.conditioning, self.plan.rng("probes", self.given))
        for at, names in enumerate(pairs):
            try:
                screen.require_residuals(at)
                shapes = (
                    Confirmation(screen, at, probes, self.plan, learner).evidence()
                    if probes
                    else screen.evidence(at)
                )
                results[names] = self._result(screen, at, shapes)
            except Untestable as untestable:
                results[names] = CIResult.skip(untestable, screen.pairs[at].n)
        return results

    def _result(self, screen: Screen, at: int, shapes: Sequence[ShapeEvidence]) -> CIResult:
        pair = screen.pairs[at]
        explained = {
            side.name: 1 - min(screen.residuals.unexplained_of(side.name), 1) for side in (pair.x, pair.y)
        }
        return join(shapes, pair.n, self.plan.tolerance, {"r_squared": explained})

    def _gapped(self, names: NamePair) -> tuple[str, ...]:
        return tuple(name for name in names if self.data.variables[name].n_missing)

    def _pair(self, names: NamePair) -> Pair:
        x, y = (encode(comparable(self.data, name, self.given, smooth=True)) for name in names)
        return Pair(x, y, self._rows(names))

    def _rows(self, names: NamePair) -> int:
        gapped = self._gapped(names)
        return int(np.count_nonzero(self.mask & self.data.complete(gapped))) if gapped else self.n

    def _conditioning(self, gapped: tuple[str, ...]) -> Conditioning:
        if gapped not in self._conditionings:
            columns = [encode(self.data.variables[name]) for name in self.given]
            self._conditionings[gapped] = Conditioning(
                self.data.design, columns, self.mask & self.data.complete(gapped)
            )
        return self._conditionings[gapped]


def _rows_needed(screened: CIResult, tolerance: float) -> float:
    """A number of rows that should settle the matter, from a ladder that pairs can share. Infinity is all."""
    effect, df = abs(screened.effect or 0), screened.df or 1
    if effect <= tolerance or screened.statistic <= df:
        return math.inf
    excess = (screened.statistic - df) * (1 - tolerance / effect) ** 2
    wanted = screened.n * (tuning.EXPECTED_STATISTIC + 2 * df) / excess
    return _affordable(
        tuning.FIRST_ROWS * 2 ** max(math.ceil(math.log2(wanted / tuning.FIRST_ROWS)), 0), screened.n
    )


def _affordable(size: float, n: int) -> float:
    return size if 2 * size <= n else math.inf


def _is_clear(part: CIResult) -> bool:
    return not part.provisional and max(part.pvalue, part.pvalue_beyond or 0) <= tuning.DECISIVE


def _with_all_rows(screened: CIResult, part: CIResult) -> CIResult:
    """The p-value from the part, with the effect from every row if the part bears that out."""
    assert part.effect is not None and part.effect_interval and screened.effect is not None
    low, high = part.effect_interval
    agrees = part.shape == screened.shape and abs(part.effect - screened.effect) <= high - low
    return replace(
        screened if agrees else part,
        n=screened.n,
        pvalue=part.pvalue,
        log_pvalue=part.log_pvalue,
        pvalue_beyond=part.pvalue_beyond,
        provisional=False,
        details={**screened.details, "confirmed_on_rows": part.n},
    )
