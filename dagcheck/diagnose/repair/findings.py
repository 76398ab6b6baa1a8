"""Findings: the violations that one edit explains, with the edits that fit."""

from collections.abc import Sequence

from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.cover import Cover
from dagcheck.diagnose.repair.edits import Edit, Hypothesis, member_dags, repaired
from dagcheck.diagnose.repair.followup_tests import FollowUpTests, is_pair
from dagcheck.diagnose.repair.greedy import Greedy, Joined
from dagcheck.diagnose.repair.habits import Habits
from dagcheck.diagnose.repair.open_paths import StatementIndex, Walks
from dagcheck.diagnose.repair.search import MAX_TIES, Fault, Option, Search, too_many
from dagcheck.diagnose.results import Finding, Repair
from dagcheck.diagnose.strength import largest_first, strength
from dagcheck.graph.graph import Graph
from dagcheck.graph.separation import members
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings

MAX_DOUBTFUL_TIES = 6  # of edits that misfit alike, or that the budget left untested
RUNNERS_UP = 3


def findings(
    graph: Graph, outcomes: Sequence[Outcome], runner: Runner, settings: Settings, misfit: Misfit
) -> tuple[tuple[Finding, ...], Graph]:
    """Largest effect first, with the reading of the graph, free of undirected edges, that suits them.

    At least one statement that the graph implies must be violated.
    """
    followups = FollowUpTests(outcomes, runner, settings)
    constraints = Constraints(graph, settings.order, settings.forbid)
    cover = Cover(member_dags(graph, runner.plan.rng("readings")), followups, constraints)
    base, found = cover.bases[0], None
    greedy = (
        Greedy(base, outcomes, constraints, misfit)
        if all(map(is_pair, followups.violations.statements))
        else None
    )
    if not greedy or not (
        greedy.is_needed(lambda: len(cover.best().edits)) or too_many(cover.best(), len(graph.nodes))
    ):
        faults = Search(cover, graph.nodes).faults()
        found = [_tested(graph, fault, outcomes, cover) for fault in faults]
        base = next((fault.options[0].context.hypothesis.base for fault in faults if fault.options), base)
    if greedy and (found is None or _explained_away(found, base, outcomes, misfit)):
        base = cover.bases[0]
        found = [_joined(graph, base, each) for each in greedy.faults()]
    assert found is not None
    return tuple(sorted(found, key=lambda finding: largest_first(outcomes[finding.tests[0]]))), base


def _explained_away(
    found: Sequence[Finding], base: Graph, outcomes: Sequence[Outcome], misfit: Misfit
) -> bool:
    """Whether the first edits take the largest violation's statement away, yet leave its pair as dependent.

    One hidden cause can stand in for two missing edges on paper, by opening a path that the data do not use.
    """
    edits = [Edit(*each.repairs[0].edge, each.repairs[0].action) for each in found if each.repairs]
    largest = min(
        (outcomes[each.tests[0]] for each in found if each.repairs), key=largest_first, default=None
    )
    together = Hypothesis(base, tuple(edits))
    return bool(largest and together.order and misfit.persists(largest, together.graph))


def _joined(graph: Graph, base: Graph, fault: Joined) -> Finding:
    repairs = (
        Repair(edit.action, edit.arrow, rank, repaired(graph, base, edit)) for edit, rank in fault.ranked
    )
    return Finding(fault.tests, tuple(repairs), checked=False)


class _Alone:
    """Which of some tests each edit takes away if it is the only one made."""

    def __init__(self, tests: Sequence[int], outcomes: Sequence[Outcome]) -> None:
        self._tests, self._index = tests, StatementIndex(outcomes[at].statement for at in tests)
        self._walks: dict[Graph, Walks] = {}

    def removed_by(self, option: Option) -> list[int]:
        base = option.context.hypothesis.base
        if base not in self._walks:
            self._walks[base] = Walks(Hypothesis(base), self._index)
        walks = self._walks[base]
        left = walks.after(option.edit) if walks.allows(option.edit) else self._index.everything
        return [self._tests[bit] for bit in members(self._index.everything & ~left)]


def _tested(graph: Graph, fault: Fault, outcomes: Sequence[Outcome], cover: Cover) -> Finding:
    followups, constraints = cover.followups, cover.constraints
    tests = sorted(
        {test for position in members(fault.violations) for test in followups.sources[position]},
        key=lambda at: (strength(outcomes[at].result), at),
    )
    alone = _Alone(tests, outcomes)
    permitted = [o for o in fault.options if constraints.permits(o.edit.arrow, o.context.hypothesis.base)]
    # A violation that takes two edits to explain cannot lead either finding.
    leading = next((removed[0] for option in permitted if (removed := alone.removed_by(option))), tests[0])
    permitted = [option for option in permitted if leading in alone.removed_by(option)]
    habits, pair = Habits(cover.bases[0], constraints), outcomes[leading].pair_statement

    def place(option: Option) -> tuple[int, bool]:
        # A reversal whose consequences were not all tested does not tie with a new edge.
        return option.misfit, option.edit.action == "reverse" and not fault.checked

    permitted.sort(key=lambda option: (place(option), habits.preference(option.edit, pair.x + pair.y)))
    least = permitted[0].misfit if permitted else float("inf")
    tied = sum(place(option) == place(permitted[0]) for option in permitted)
    shown = min(tied, MAX_TIES if fault.checked and not least else MAX_DOUBTFUL_TIES)
    kept = permitted[:shown] if shown < tied else permitted[: tied + RUNNERS_UP]
    places = sorted(set(map(place, kept)))

    def repair(option: Option) -> Repair:
        left = option.left
        own = left & fault.violations & followups.original
        return Repair(
            option.edit.action,
            option.edit.arrow,
            rank=1 + places.index(place(option)),
            graph=repaired(graph, option.context.hypothesis.base, option.edit),
            unexplained=own.bit_count(),
            new_violations=(left & ~own).bit_count(),
            refuted_by=followups.violations.statements[followups.strongest(left)] if left else None,
        )

    # Forbidden edits are not followed up, so only those of the leading pair are known to fit.
    ruled_out = (o for o in fault.options if not constraints.permits(o.edit.arrow, o.context.hypothesis.base))
    excluded = [o.edit.arrow for o in ruled_out if o.misfit < least and o.edit.pair == fault.edit.pair]
    tests.sort(key=lambda at: at != leading)
    return Finding(tuple(tests), tuple(map(repair, kept)), fault.checked, tied - shown, tuple(excluded))
