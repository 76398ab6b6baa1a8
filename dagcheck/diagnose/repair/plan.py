"""One edit for each finding, such that all can be made together."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.edits import Edit, Hypothesis, repaired
from dagcheck.diagnose.repair.open_paths import StatementIndex, Walks
from dagcheck.diagnose.results import Finding, Repair, RepairPlan, Step
from dagcheck.diagnose.strength import against_graph
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import count_separable_pairs
from dagcheck.run.outcome import Outcome


class Planner:
    """`base` is the reading of `graph` on which the findings' edits were judged."""

    def __init__(
        self, graph: Graph, base: Graph, outcomes: Sequence[Outcome], constraints: Constraints, misfit: Misfit
    ) -> None:
        self._graph, self._base, self._constraints, self._misfit = graph, base, constraints, misfit
        self._violated = against_graph(outcomes)
        self._outcomes = [outcomes[at] for at in self._violated]
        self._index = StatementIndex(each.statement for each in self._outcomes)

    def plan(self, findings: Sequence[Finding], passed_over: Collection[int]) -> RepairPlan:
        """Findings that are `passed_over` have a better explanation than an edge."""
        chosen: dict[Edit, int] = {}
        walks, needed = Walks(Hypothesis(self._base), self._index), 0
        for at, finding in enumerate(findings):
            leading = 1 << (bit := self._violated.index(finding.tests[0]))
            wanted = at not in passed_over and self._stands(bit, walks)
            if wanted and (edit := self._choice(finding, walks, needed | leading)):
                chosen[edit], needed = at, needed | leading
                walks = Walks(walks.hypothesis.plus(edit), self._index)
        shares = self._shares(list(chosen))
        if all(edit.action == "add" for edit in shares):  # a reversal may be what lets a later edit in
            shares = dict(sorted(shares.items(), key=lambda item: -item[1]))
        graph = repaired(self._graph, self._base, *shares) if shares else self._graph
        return RepairPlan(
            tuple(Step(edit.action, edit.arrow, share, chosen[edit]) for edit, share in shares.items()),
            graph,
            tuple(self._violated[bit] for bit in range(len(self._violated)) if self._stands(bit, walks)),
            count_separable_pairs(self._graph) - count_separable_pairs(graph),
        )

    def _stands(self, bit: int, walks: Walks) -> bool:
        """Whether a violation is still implied, or its pair is still as dependent under its new separator."""
        return bool(walks.implied >> bit & 1) or self._misfit.persists(
            self._outcomes[bit], walks.hypothesis.graph
        )

    def _choice(self, finding: Finding, walks: Walks, needed: int) -> Edit | None:
        """The first listed edit that fits with those so far, and leaves none of the `needed` violations."""
        computed = [each.variables[0] for each in finding.explanations if each.kind == "derived_column"]

        def makes_it(repair: Repair) -> bool:
            return repair.edge[1] == "->" and repair.edge[2] in computed

        for repair in sorted(finding.repairs, key=lambda repair: (repair.rank, not makes_it(repair))):
            edit = Edit(*repair.edge, repair.action)
            permitted = self._constraints.permits(edit.arrow, walks.hypothesis.graph)
            if permitted and walks.allows(edit) and not walks.after(edit) & needed:
                return edit
        return None

    def _shares(self, edits: Sequence[Edit]) -> dict[Edit, float]:
        """Of the checked graph's misfit, what each edit removes after those before it."""
        whole = lowest = self._misfit.of(self._graph)
        shares = {}
        for end, edit in enumerate(edits, 1):
            left = min(self._misfit.of(Hypothesis(self._base, tuple(edits[:end])).graph), lowest)
            shares[edit], lowest = (lowest - left) / whole if whole else 0.0, left
        return shares


def planned_first(findings: Sequence[Finding], plan: RepairPlan) -> tuple[Finding, ...]:
    """The findings, each with the plan's edit before the others of its rank."""
    edits = {step.finding: step.edit for step in plan.steps}
    return tuple(
        replace(each, repairs=tuple(sorted(each.repairs, key=lambda r: (r.rank, r.edit != edits.get(at)))))
        for at, each in enumerate(findings)
    )
