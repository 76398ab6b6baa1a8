"""The pairs of one conditioning set, in groups that share their rows and a smoother."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Mask
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm import shortcut
from dagcheck.engines.gcm.conditioning import Conditioning
from dagcheck.engines.gcm.evidence import DECISIVE, ShapeEvidence, join
from dagcheck.engines.gcm.screen import Pair, Screen
from dagcheck.errors import Untestable
from dagcheck.regress.encoding import encode
from dagcheck.stats.result import CIResult

NamePair = tuple[str, str]

# A pair shares the set's smoother if it has this share of the set's rows, and this many.
SHARED_SHARE = 0.7
SHARED_ROWS = 100


class PairBatch:
    def __init__(self, data: Dataset, given: Sequence[str], plan: Plan) -> None:
        self.data, self.given, self.plan = data, tuple(sorted(given)), plan
        self.mask = data.complete(given)
        self.n = int(self.mask.sum())
        self._conditionings: dict[tuple[str, ...], Conditioning] = {}

    def screen(self, pairs: Sequence[NamePair]) -> dict[NamePair, CIResult]:
        results = {}
        groups: dict[tuple[str, ...], list[Pair]] = defaultdict(list)
        for names in pairs:
            pair, gapped = self.pair(names)
            try:
                shared = (
                    pair.n >= max(SHARED_SHARE * self.n, SHARED_ROWS)
                    and not self._conditioning(()).stratified
                )
                self._conditioning(() if shared else gapped)
                groups[() if shared else gapped].append(pair)
            except Untestable as untestable:
                results[names] = CIResult.skip(untestable, pair.n)
        for gapped, group in groups.items():
            screen = self.run(group, gapped)
            for at, pair in enumerate(group):
                results[pair.x.name, pair.y.name] = self.result(screen, at, gapped)
        return results

    def confirm(self, names: NamePair, screened: CIResult) -> CIResult:
        """The second stage: on a part of the rows if that is already decisive, and otherwise on all."""
        rng = self.plan.rng("part", names, self.given)
        if part := shortcut.random_part(self.data, names + self.given, screened, self.plan.tolerance, rng):
            batch = PairBatch(part, self.given, replace(self.plan, confirm_below=DECISIVE))
            if result := shortcut.settled(screened, batch._confirm_on_all_rows(names)):
                return result
        return self._confirm_on_all_rows(names)

    def _confirm_on_all_rows(self, names: NamePair) -> CIResult:
        """Screen one pair again on exactly its own rows, and confirm its significant shapes."""
        # Most checks never get here, and so never load the second stage's libraries.
        from dagcheck.engines.gcm.confirm import Confirmation

        pair, gapped = self.pair(names)
        try:
            screen = self.run([pair], gapped)
            if not (result := self.result(screen, 0, gapped)).provisional:
                return result
            return self.result(screen, 0, gapped, Confirmation(self.data, screen, self.plan).evidence())
        except Untestable as untestable:
            return CIResult.skip(untestable, pair.n)

    def pair(self, names: NamePair) -> tuple[Pair, tuple[str, ...]]:
        """The pair, and those of its variables that have missing values."""
        x, y = (encode(self.data.variables[name]) for name in names)
        gapped = tuple(column.name for column in (x, y) if column.observed is not None)
        return Pair(x, y, int(np.count_nonzero(self._rows(gapped))) if gapped else self.n), gapped

    def run(self, pairs: Sequence[Pair], gapped: tuple[str, ...]) -> Screen:
        """Screen the pairs on the rows where the conditioning set and the `gapped` variables are complete."""
        return Screen(self._conditioning(gapped), pairs, self.plan.rng("screen", self.given))

    def result(
        self,
        screen: Screen,
        at: int,
        gapped: tuple[str, ...],
        evidence: Sequence[ShapeEvidence] | None = None,
    ) -> CIResult:
        pair = screen.pairs[at]
        if vanished := [c.name for c in (pair.x, pair.y) if "main" not in screen.residuals.parts[c.name]]:
            return CIResult.skip(Untestable.fixed(vanished, self.given), pair.n)
        explained = {
            c.name: 1 - min(screen.residuals.unexplained[screen.residuals.parts[c.name]["main"]], 1)
            for c in (pair.x, pair.y)
        }
        return join(evidence or screen.evidence(at), pair.n, self.plan, {"r_squared": explained})

    def _rows(self, gapped: Sequence[str]) -> Mask:
        rows = self.mask
        for name in gapped:
            rows = rows & self.data.variables[name].observed
        return rows

    def _conditioning(self, gapped: tuple[str, ...]) -> Conditioning:
        if gapped not in self._conditionings:
            columns = [encode(self.data.variables[name]) for name in self.given]
            self._conditionings[gapped] = Conditioning(self.data, columns, self._rows(gapped))
        return self._conditionings[gapped]
