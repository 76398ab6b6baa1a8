"""Findings for a graph that is wrong in many ways: join the pair of the largest violation, and repeat.

With faint violations everywhere, some follow-up test would refute any edit. So here edits are ranked by the
misfit that they remove, and the faint violations are left over.
"""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.cover import MAX_EDITS
from dagcheck.diagnose.repair.edits import Edit, Hypothesis, edges_between
from dagcheck.diagnose.repair.habits import Habits
from dagcheck.diagnose.repair.open_paths import StatementIndex, Walks
from dagcheck.diagnose.strength import against_graph, log_pvalue
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import members
from dagcheck.run.outcome import Outcome
from dagcheck.stats.effects import chi_square_quantile

# An edit may lead if it removes this share of what the best one does. The fit is crude, so with the second
# share it still has the same rank.
ABOUT_EQUAL, SAME_RANK = 0.75, 0.55
# So many other pairs, whose effects are at least this share of the largest, may be the ones to join.
RIVAL_PAIRS, RIVAL_EFFECT = 2, 0.75
# The background is judged after the largest faults are mended: at least two, and one for so many nodes.
NODES_PER_FAULT = 5
# It is faint misfit if its median chi-square is this many times that of chance. With no violation in it, it
# must be more, in at least so many tests.
FAINT, FAINT_UNSEEN, FEWEST_UNSEEN = 2.5, 3.5, 12
MEDIAN_CHI_SQUARE = 0.455
OFTEN = 1 / 3  # so it is too if this share of it is violated
# A violation is large if its effect is this many times the background's median, or is at least this large.
STANDS_OUT, LARGE = 4.5, 0.2
# Bounds on the work: the tests that stand for the background, and the edits tried if no pair may be joined.
BACKGROUND_TESTS, MOST_OTHERS = 1000, 12
MOST_RECHECKED = 12  # of the largest violations, after each edit


@dataclass(frozen=True)
class Joined:
    tests: tuple[int, ...]  # the violations that the first edit takes away, the leading one first
    ranked: list[tuple[Edit, int]]  # with their ranks, the best first


class Greedy:
    """For violations that are each about one pair."""

    def __init__(
        self, base: Graph, outcomes: Sequence[Outcome], constraints: Constraints, misfit: Misfit
    ) -> None:
        self._outcomes, self._constraints, self._misfit = outcomes, constraints, misfit
        tested = [at for at, each in enumerate(outcomes) if each.implied and each.status != "skipped"]
        violated = against_graph(outcomes)
        others = [at for at in tested if outcomes[at].status != "violated"]
        # The background is a sample of all the tests, in which the violations must not weigh more.
        self._stride = 1 + len(tested) // BACKGROUND_TESTS
        self._tested, self._violated = violated + others[:: self._stride], (1 << len(violated)) - 1
        self._index = StatementIndex(outcomes[at].statement for at in self._tested)
        self._alone = self._walks = Walks(Hypothesis(base), self._index)
        self._habits, self._mended = Habits(base, constraints), 0
        self._steps: list[Joined] = []
        while len(self._steps) < max(2, len(base.observed) // NODES_PER_FAULT) and self._step():
            pass
        left, passed = (
            list(members(self._walks.implied & each)) for each in (self._violated, ~self._violated)
        )
        self._background = [self._outcome(bit) for bit in left[:: self._stride] + passed]

    @property
    def hypothesis(self) -> Hypothesis:
        return self._walks.hypothesis

    def is_needed(self, fewest_edits: Callable[[], int]) -> bool:
        """Whether what the largest faults leave is dependent beyond chance, on the whole."""
        count = len(self._background)
        sized = any(each.effect for each in self._background)  # or the large could not be told from the faint
        if not sized or (count < FEWEST_UNSEEN and fewest_edits() == 1):
            return False
        typical = statistics.median(log_pvalue(each.result) for each in self._background)
        excess = chi_square_quantile(typical, 1) / MEDIAN_CHI_SQUARE
        if violated := sum(each.status == "violated" for each in self._background):
            return excess > FAINT or (violated > 1 and violated >= OFTEN * count and fewest_edits() > 1)
        return excess > FAINT_UNSEEN and count >= FEWEST_UNSEEN

    def faults(self) -> list[Joined]:
        """Until what is left does not stand out from the background."""
        sizes = [abs(each.effect or 0.0) for each in self._background] or [0.0]
        floor = min(STANDS_OUT * statistics.median(sizes), LARGE)

        def is_large(position: int) -> bool:
            effect = self._outcomes[position].effect
            return effect is None or abs(effect) >= floor

        while len(self._steps) < MAX_EDITS and (left := self._left()) and is_large(self._tested[left[0]]):
            self._step()
        return self._steps[:1] + [each for each in self._steps[1:] if is_large(each.tests[0])]

    def _outcome(self, bit: int) -> Outcome:
        return self._outcomes[self._tested[bit]]

    def _left(self) -> list[int]:
        """Largest first. An edit may take away a statement, and yet leave its pair as dependent as before."""
        open_, implied, graph = (
            list(members(self._violated & ~self._mended)),
            self._walks.implied,
            self.hypothesis.graph,
        )
        lasting = {
            bit
            for bit in open_[:MOST_RECHECKED]
            if not implied >> bit & 1 and self._misfit.persists(self._outcome(bit), graph)
        }
        return [bit for bit in open_ if implied >> bit & 1 or bit in lasting]

    def _step(self) -> bool:
        if not (left := self._left()):
            return False
        seed = left[0]
        if ranked := self._ranked(list(dict.fromkeys(self._candidates(left))), self._outcome(seed)):
            self._walks = Walks(self.hypothesis.plus(ranked[0][0]), self._index)
        self._mended |= 1 << seed
        mended = sorted(set(left).difference(self._left()))
        self._mended |= sum(1 << bit for bit in mended)
        self._steps.append(Joined(tuple(self._tested[bit] for bit in mended), ranked))
        return True

    def _candidates(self, left: Sequence[int]) -> Iterator[Edit]:
        """Edits that take the first violation away, alone and after the steps so far."""
        seed, graph = left[0], self.hypothesis.graph
        # Of a statement that is gone already, only joining its own pair is sure to end the dependence.
        least = (
            RIVAL_EFFECT * abs(self._outcome(seed).effect or 1.0) if self._walks.implied >> seed & 1 else 2.0
        )

        def serves(edit: Edit) -> bool:
            allowed = self._constraints.possible(edit.arrow) and self._constraints.permits(edit.arrow, graph)
            return allowed and all(
                w.allows(edit) and not w.after(edit) >> seed & 1 for w in (self._alone, self._walks)
            )

        pairs = [
            self._outcome(bit) for bit in left if bit == seed or abs(self._outcome(bit).effect or 0) >= least
        ]
        joining = [
            edits for each in pairs if (edits := list(filter(serves, edges_between(*each.x, *each.y))))
        ]
        for edits in joining[: 1 + RIVAL_PAIRS]:
            yield from edits
        if not joining:
            yield from list(
                filter(serves, sorted({*self._walks.additions(seed), *self._walks.reversals(1 << seed)}))
            )[:MOST_OTHERS]

    def _ranked(self, edits: Sequence[Edit], seed: Outcome) -> list[tuple[Edit, int]]:
        now = self._misfit.of(self.hypothesis.graph)
        gains = {edit: max(now - self._misfit.of(self.hypothesis.plus(edit).graph), 0.0) for edit in edits}
        # A bold edit must fit clearly better to outrank the others.
        best = max(
            (gain * ABOUT_EQUAL ** self._habits.is_bold(edit) for edit, gain in gains.items()), default=0
        )
        ranks = {edit: 1 + (gain < SAME_RANK * best) for edit, gain in gains.items()}
        order = sorted(
            edits,
            key=lambda edit: (
                ranks[edit],
                gains[edit] < ABOUT_EQUAL * best,
                self._habits.preference(edit, seed.x + seed.y),
                -gains[edit],
            ),
        )
        return [(edit, ranks[edit]) for edit in order]
