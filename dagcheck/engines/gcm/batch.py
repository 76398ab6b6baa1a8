"""The pairs of one conditioning set, in groups that share their rows and a regression."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm import tuning
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.evidence import ShapeEvidence, join
from dagcheck.engines.gcm.leading import Leading
from dagcheck.engines.gcm.screen import Pair, Screen
from dagcheck.engines.gcm.tables import with_pearson
from dagcheck.errors import Untestable
from dagcheck.regress.canonical import by_content, row_keys, shuffled
from dagcheck.regress.encoding import encode
from dagcheck.regress.hazard import column_to_test
from dagcheck.regress.learners import Learner
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.result import (
    DECISIVE,
    STRONG_EVIDENCE,
    CIResult,
    Doubt,
    deciding_pvalue,
    doubted,
    max_pvalue,
)

NamePair = tuple[str, str]


class PairBatch:
    def __init__(self, data: Dataset, given: Sequence[str], plan: Plan) -> None:
        self.data, self.plan = data, plan
        self.given = tuple(each.name for each in by_content(data.variables[name] for name in given))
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

    def confirm(self, names: NamePair, screened: CIResult, learner: Learner | None) -> CIResult:
        """Confirm a result on ever more of the rows, until the answer is clear.

        A test on a random part of the rows is as valid as one on all of them, only weaker. So once a part
        confirms a dependence beyond doubt, the rest cannot change the decision.
        """
        sides = by_content(self.data.variables[name] for name in names)
        variables = [*sides, *(self.data.variables[name] for name in self.given)]
        rows = np.flatnonzero(self.data.complete(self.given + names))
        rows = rows[shuffled(row_keys(variables, self.data.design)[rows], self.plan.rng("confirm"))]

        def on(size: float, plan: Plan) -> CIResult:
            table = self.data.take(rows[: int(min(size, len(rows)))], self.given + names)
            return PairBatch(table, self.given, plan)._confirmed((sides[0].name, sides[1].name), learner)

        size = _rows_needed(screened, self.plan.tolerance)
        while size < math.inf:
            part = on(size, replace(self.plan, confirm_below=DECISIVE))
            if not part.provisional and deciding_pvalue(part) <= DECISIVE:
                return _with_all_rows(screened, part)
            size = _affordable(4 * size, screened.n)
        return on(size, self.plan)

    def run(self, pairs: Sequence[NamePair], gapped: tuple[str, ...]) -> Screen:
        """Screen the pairs on the rows where the conditioning set and the `gapped` variables are complete."""
        return Screen(self._conditioning(gapped), list(map(self._pair, pairs)))

    def _confirmed(self, names: NamePair, learner: Learner | None) -> CIResult:
        """The table holds only the pair's complete rows, in random order."""
        # Most checks never get here, and so never load the second stage's libraries.
        from dagcheck.engines.gcm.confirm import Confirmation, may_be_labels

        try:
            screen = self.run([names], ())
            screen.require_residuals(0)
            if screen.conditioning.exact:
                return self._result(screen, 0, screen.evidence(0))
            labels = {name for name in self.given if may_be_labels(self.data.variables[name])}
            confirmation = Confirmation(screen, labels, self.plan, learner)
            result = self._result(screen, 0, confirmation.evidence())
        except Untestable as untestable:
            return CIResult.skip(untestable, self.n)
        if confirmation.before_luck:
            before = self._result(screen, 0, confirmation.before_luck)
            if before.pvalue <= min(STRONG_EVIDENCE, (result.unadjusted or result).pvalue):
                result = doubted(result, before, Doubt("fit"))
        unclear = tuple(name for name in confirmation.unclear if not self.data.variables[name].typed)
        if unclear and result.pvalue <= (STRONG_EVIDENCE if result.doubt else self.plan.confirm_below):
            # A side that is fixed within the groups belongs to them, as the number does.
            with suppress(Untestable):
                shapes = Confirmation(
                    screen, labels.union(confirmation.unclear), self.plan, learner
                ).evidence()
                return doubted(
                    max_pvalue(result, self._result(screen, 0, shapes)), result, Doubt("labels", unclear)
                )
        return result

    def _result(self, screen: Screen, at: int, shapes: list[ShapeEvidence]) -> CIResult:
        pair = screen.pairs[at]
        shapes = with_pearson(shapes, screen.conditioning, pair, self.plan.tolerance)
        explained = {
            side.name: 1 - min(screen.residuals.unexplained_of(side.name), 1) for side in (pair.x, pair.y)
        }
        return join(shapes, pair.n, self.plan.tolerance, {"r_squared": explained})

    def _gapped(self, names: NamePair) -> tuple[str, ...]:
        return tuple(name for name in names if self.data.variables[name].n_missing)

    def _pair(self, names: NamePair) -> Pair:
        x, y = (encode(column_to_test(self.data, name, self.given, smooth=True)) for name in names)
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


def _with_all_rows(screened: CIResult, part: CIResult) -> CIResult:
    """Return the result from every row if the part bears its effect out, and otherwise the part's."""
    assert part.effect is not None and part.effect_interval and screened.effect is not None
    low, high = part.effect_interval
    agrees = part.shape == screened.shape and abs(part.effect - screened.effect) <= high - low
    details = {**screened.details, "confirmed_on_rows": part.n}
    return replace(screened if agrees else part, n=screened.n, provisional=False, details=details)
