"""Findings: the violations that one edit explains, with the edits that fit."""

from collections.abc import Sequence

from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.cover import Cover
from dagcheck.diagnose.repair.edits import member_dags, repaired
from dagcheck.diagnose.repair.followup_tests import FollowUpTests
from dagcheck.diagnose.repair.search import MAX_TIES, Fault, Option, Search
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
    graph: Graph, outcomes: Sequence[Outcome], runner: Runner, settings: Settings
) -> tuple[Finding, ...]:
    """Largest effect first. At least one statement that the graph implies must be violated."""
    followups = FollowUpTests(outcomes, runner, settings)
    constraints = Constraints(graph, settings.order, settings.forbid)
    cover = Cover(member_dags(graph, runner.plan.rng("readings")), followups, constraints)
    found = []
    for fault in Search(cover, graph.nodes).faults():
        tests = {test for position in members(fault.violations) for test in followups.sources[position]}
        strongest_first = sorted(tests, key=lambda position: (strength(outcomes[position].result), position))
        found.append(_finding(graph, fault, tuple(strongest_first), cover))
    return tuple(sorted(found, key=lambda finding: largest_first(outcomes[finding.tests[0]])))


def _finding(graph: Graph, fault: Fault, tests: tuple[int, ...], cover: Cover) -> Finding:
    permitted = [option for option in fault.options if cover.constraints.permits(option.edit.arrow)]
    least = permitted[0].misfit if permitted else float("inf")
    tied = sum(option.misfit == least for option in permitted)
    shown = min(tied, MAX_TIES if fault.checked and not least else MAX_DOUBTFUL_TIES)
    kept = permitted[:shown] if shown < tied else permitted[: tied + RUNNERS_UP]
    misfits = sorted({option.misfit for option in kept})

    def repair(option: Option) -> Repair:
        followups, left = cover.followups, option.left
        own = left & fault.violations & followups.original
        return Repair(
            option.edit.action,
            option.edit.arrow,
            rank=1 + misfits.index(option.misfit),
            graph=repaired(graph, option.context.hypothesis.base, option.edit),
            unexplained=own.bit_count(),
            new_violations=(left & ~own).bit_count(),
            refuted_by=followups.violations.statements[followups.strongest(left)] if left else None,
        )

    # Forbidden edits are not followed up, so only those of the leading pair are known to fit.
    excluded = [o.edit.arrow for o in fault.options if o.misfit < least and o.edit.pair == fault.edit.pair]
    return Finding(tests, tuple(map(repair, kept)), fault.checked, tied - shown, tuple(excluded))
