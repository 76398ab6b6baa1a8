"""The fewest edits after which the graph implies none of the known violations. No test is run here."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product

from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.edits import Edit, Hypothesis, edges_between, pair_sides
from dagcheck.diagnose.repair.followup_tests import FollowUpTests
from dagcheck.diagnose.repair.open_paths import Walks
from dagcheck.graph.graph import Graph

MAX_EDITS = 25
# With more edits than this the graph is too far off for a search over pairs of them to pay.
MAX_MERGED = 8
# The search is paid for from the same budget as the tests: so much for each node of each graph searched.
NODE_PRICE = 0.015


class Cover:
    """Join the strongest violated pair directly, repeat, then look for fewer edits that do as well."""

    def __init__(self, bases: Sequence[Graph], followups: FollowUpTests, constraints: Constraints) -> None:
        self.followups, self.constraints = followups, constraints
        self._best: tuple[int, Hypothesis] | None = None  # after the number of violations that it is for
        breaches = [sum(not constraints.permits(arrow, base) for arrow in base.edges()) for base in bases]
        self.bases = [base for base, count in zip(bases, breaches, strict=True) if count == min(breaches)]

    def best(self) -> Hypothesis:
        known = len(self.followups.violations.statements)
        if self._best is None or self._best[0] != known:
            self._best = known, self._search()
        return self._best[1]

    def _search(self) -> Hypothesis:
        covers = [self._pruned(self._grown(Hypothesis(base))) for base in self.bases]
        best = min(covers, key=lambda cover: len(cover.edits))
        # One edit in place of several is a bolder claim, and is made only while it can be tested.
        while not self.followups.exhausted and (merged := self._merged(best)):
            best = self._pruned(merged)
        return best

    def walks(self, hypothesis: Hypothesis) -> Walks:
        self.followups.spend(NODE_PRICE * len(hypothesis.base.nodes))
        return Walks(hypothesis, self.followups.violations)

    def preference(self, edit: Edit) -> tuple[bool, bool, float, bool, Edit]:
        """An order for edits that fit equally well: a tested reversal adds no edge, so it comes first."""
        permitted, persistence = self.constraints.permits(edit.arrow), self.followups.persistence(edit.sides)
        simplest = edit.action == "reverse" and not self.followups.exhausted
        return (not permitted, not simplest, -persistence, edit.mark == "<->", edit)

    def _grown(self, hypothesis: Hypothesis) -> Hypothesis:
        while len(hypothesis.edits) < MAX_EDITS and (walks := self.walks(hypothesis)).implied:
            seed = self.followups.violations.statements[self.followups.strongest(walks.implied)]
            pair = max(product(seed.x, seed.y), key=lambda p: self.followups.persistence(pair_sides(*p)))
            edits = [
                e for e in edges_between(*pair) if walks.allows(e) and self.constraints.possible(e.arrow)
            ]
            hypothesis = hypothesis.plus(self._best_of(edits, walks))
        return hypothesis

    def _best_of(self, edits: Iterable[Edit], walks: Walks) -> Edit:
        return min(edits, key=lambda edit: (walks.after(edit).bit_count(), self.preference(edit)))

    def _pruned(self, hypothesis: Hypothesis) -> Hypothesis:
        left = self.walks(hypothesis).implied
        for edit in reversed(hypothesis.edits):
            rest = hypothesis.without(edit)
            if rest.order and not self.walks(rest).implied & ~left:
                hypothesis = rest
        return hypothesis

    def _merged(self, hypothesis: Hypothesis) -> Hypothesis | None:
        """The hypothesis with one edit in place of all of its edits, or else of two."""
        edits = hypothesis.edits
        groups = [edits] if len(edits) > 1 else []
        groups += combinations(edits, 2) if 2 < len(edits) <= MAX_MERGED else ()
        for group, base in product(groups, self.bases):
            rest = Hypothesis(base, hypothesis.without(*group).edits)
            if not rest.order or not (walks := self.walks(rest)).implied:
                continue
            options = [
                *walks.additions(self.followups.strongest(walks.implied)),
                *walks.reversals(walks.implied),
            ]
            if fitting := [
                edit for edit in options if self.constraints.possible(edit.arrow) and not walks.after(edit)
            ]:
                return rest.plus(min(fitting, key=self.preference))
        return None
