"""The pairs of one conditioning set: which can share rows and a smoother, and which cannot be tested."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Plan
from dagcheck.engines.determinism import is_determined
from dagcheck.engines.gcm import shortcut
from dagcheck.engines.gcm.conditioning import MIN_SPARE_ROWS, Conditioning
from dagcheck.engines.gcm.evidence import DECISIVE, Evidence, join
from dagcheck.engines.gcm.screen import Pair, Screen
from dagcheck.errors import Untestable
from dagcheck.regress.columns import encode
from dagcheck.stats.result import CIResult

Names = tuple[str, str]

# A pair shares the set's smoother if it has this share of the set's rows, and this many.
SHARED_SHARE = 0.7
SHARED_ROWS = 100
# A variable is examined for an exact rule if the smoother leaves less than this share of it unexplained.
SUSPICIOUS = {"number": 0.05, "levels": 0.4}


class Batch:
    def __init__(self, data: Dataset, given: Sequence[str], plan: Plan) -> None:
        self.data, self.given, self.plan = data, tuple(sorted(given)), plan
        self.mask = data.complete(given)
        self.n = int(self.mask.sum())
        self._conditionings: dict[tuple[str, ...], Conditioning] = {}
        self._flaws: dict[tuple[str, tuple[str, ...]], str | None] = {}
        self._determined: dict[tuple[str, tuple[str, ...]], bool] = {}

    def screen(self, pairs: Sequence[Names]) -> dict[Names, CIResult]:
        results = {}
        groups: dict[tuple[str, ...], list[Pair]] = defaultdict(list)
        for names in pairs:
            pair, gapped = self.pair(names)
            try:
                self._require_variation(pair, gapped)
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

    def confirm(self, names: Names, screened: CIResult) -> CIResult:
        """The second stage: on a part of the rows if that is already decisive, and otherwise on all."""
        rng = self.plan.rng("part", names, self.given)
        if part := shortcut.random_part(self.data, names + self.given, screened, self.plan.tolerance, rng):
            batch = Batch(part, self.given, replace(self.plan, confirm_below=DECISIVE))
            if result := shortcut.settled(screened, batch._confirm_on_all_rows(names)):
                return result
        return self._confirm_on_all_rows(names)

    def _confirm_on_all_rows(self, names: Names) -> CIResult:
        """Screen one pair again on exactly its own rows, and confirm its significant shapes."""
        # Most checks never get here, and so never load the second stage's libraries.
        from dagcheck.engines.gcm.confirm import Confirmation

        pair, gapped = self.pair(names)
        try:
            self._require_variation(pair, gapped)
            screen = self.run([pair], gapped)
            if not (result := self.result(screen, 0, gapped)).provisional:
                return result
            return self.result(screen, 0, gapped, Confirmation(self.data, screen, self.plan).evidence())
        except Untestable as untestable:
            return CIResult.skip(untestable, pair.n)

    def pair(self, names: Names) -> tuple[Pair, tuple[str, ...]]:
        """The pair, and those of its variables that have missing values."""
        x, y = (encode(self.data.variables[name]) for name in names)
        gapped = tuple(column.name for column in (x, y) if column.observed is not None)
        return Pair(x, y, int(np.count_nonzero(self._rows(gapped))) if gapped else self.n), gapped

    def run(self, pairs: Sequence[Pair], gapped: tuple[str, ...]) -> Screen:
        """Screen the pairs on the rows where the conditioning set and the `gapped` variables are complete."""
        return Screen(self._conditioning(gapped), pairs, self.plan.rng("screen", self.given))

    def result(
        self, screen: Screen, at: int, gapped: tuple[str, ...], evidence: Sequence[Evidence] | None = None
    ) -> CIResult:
        pair = screen.pairs[at]
        determined = tuple(c.name for c in (pair.x, pair.y) if self._is_determined(screen, c.name, gapped))
        if determined:
            return CIResult.skip(
                Untestable(f"{determined[0]} is fixed by {_listed(self.given)}", determined), pair.n
            )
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

    def _require_variation(self, pair: Pair, gapped: tuple[str, ...]) -> None:
        if pair.n <= MIN_SPARE_ROWS:
            raise Untestable(f"too few complete rows ({pair.n})")
        for column in (pair.x, pair.y):
            if (column.name, gapped) not in self._flaws:
                unique = column.position is None and column.counts is not None and column.counts[0] < 3
                flaw = _lack_of_variation(self.data.variables[column.name].values, self._rows(gapped))
                self._flaws[column.name, gapped] = flaw or (
                    "has no level with three rows" if unique else None
                )
            if flaw := self._flaws[column.name, gapped]:
                raise Untestable(f"{column.name} {flaw}")

    def _is_determined(self, screen: Screen, name: str, gapped: tuple[str, ...]) -> bool:
        if (name, gapped) not in self._determined:
            main = screen.residuals.parts[name].get("main")
            if main is None:
                determined = True
            elif (
                screen.residuals.unexplained[main] > SUSPICIOUS["levels" if main.column.levels else "number"]
            ):
                determined = False
            else:
                rows = self._rows([*gapped, name])
                variable, *given = (self.data.variables[other].take(rows) for other in (name, *self.given))
                determined = is_determined(variable, given)
            self._determined[name, gapped] = determined
        return self._determined[name, gapped]


def _lack_of_variation(values: Floats, rows: Mask) -> str | None:
    # The first rows nearly always settle it.
    for stop in (256, len(values)):
        present = values[:stop][rows[:stop]]
        differing = min((np.count_nonzero(present != value) for value in present[:2]), default=0)
        if differing > 1:
            return None
    return "differs in only one row" if differing else "is constant"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]])) or "the rows in use"
