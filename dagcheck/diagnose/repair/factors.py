"""Findings for a model whose tetrads are violated.

An edit is ranked by how much it would improve the linear fit, and must take its finding's leading violation
away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from dagcheck.diagnose.linear_model import LinearModels
from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.edits import Edit, edited
from dagcheck.diagnose.results import Explanation, Finding, Repair, RepairPlan, Step
from dagcheck.diagnose.strength import against_graph, largest_first
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import count_separable_pairs
from dagcheck.graph.scaffold import is_scaffold
from dagcheck.graph.tetrads import Implied
from dagcheck.run.outcome import Outcome

MOST_FINDINGS, MOST_TRIED, MOST_LISTED = 8, 40, 6
# On the scale of a chi-square: edits closer than the first tie, and one under the second is not worth making.
TIED, WORTHWHILE = 2.0, 4.0
# A second factor is offered if it removes this many times what the best single edit does.
CLEARLY_BETTER = 1.5


class FactorRepair:
    def __init__(
        self, graph: Graph, outcomes: Sequence[Outcome], models: LinearModels, constraints: Constraints
    ) -> None:
        self._graph, self._outcomes, self._models, self._constraints = graph, outcomes, models, constraints
        self._left = against_graph(outcomes)

    def run(self) -> tuple[tuple[Finding, ...], RepairPlan]:
        """Findings come in the order in which they were made, the largest misfit first."""
        findings: list[Finding] = []
        steps: list[Step] = []
        graph, whole, share_left = self._graph, max(self._models.misfit(self._graph), 1e-9), 1.0
        while self._left and len(findings) < MOST_FINDINGS and (ranked := self._ranked(graph)):
            best = ranked[0][0]
            after = edited(graph, [best])
            gain = self._models.fit(graph).divergence - self._models.fit(after).divergence
            split = self._second_factor(graph, gain)
            findings.append(finding := split or self._finding(ranked))
            self._left = [at for at in self._left if at not in finding.tests]
            if split:  # a new factor is for the user to name, so the plan leaves it
                continue
            share_left -= (share := min(max(gain, 0.0) / whole, share_left))
            steps.append(Step("add", best.arrow, share, len(findings) - 1))
            graph = after
        left = [*self._left, *(at for each in findings if not each.repairs for at in each.tests)]
        left.sort(key=lambda at: largest_first(self._outcomes[at]))
        # Each edit frees a parameter, and so costs at least one constraint.
        lost = max(count_separable_pairs(self._graph) - count_separable_pairs(graph), len(steps))
        return tuple(findings), RepairPlan(tuple(steps), graph, tuple(left), lost)

    def _freed(self, edit: Edit) -> list[int]:
        implied = Implied(edited(self._graph, [edit]))
        return [at for at in self._left if not implied(self._outcomes[at].statement)]

    def _ranked(self, graph: Graph) -> list[tuple[Edit, float]]:
        """The edits that take a violation away, with their chi-squares, best first."""
        if not (edits := list(self._candidates(graph))):
            return []
        sizes = 2 * self._models.n * self._models.fit(graph).gains([edit.arrow for edit in edits])
        # Rounding keeps equivalent edits in the order in which they were listed.
        order = np.argsort(-sizes.round(1), kind="stable")[:MOST_TRIED]
        useful = (
            (edits[at], float(sizes[at]))
            for at in order
            if sizes[at] >= WORTHWHILE and self._freed(edits[at])
        )
        return list(islice(useful, 2 * MOST_LISTED))

    def _candidates(self, graph: Graph) -> Iterator[Edit]:
        """An item causes nothing, and shares an error only with another observed node."""
        factors = {node for node in graph.latent if not is_scaffold(node)}
        nodes = [*sorted(factors), *self._models.names]
        causes = [node for node in nodes if node in factors or factors.isdisjoint(graph.parents[node])]
        edits = [Edit(a, "->", b) for a in causes for b in nodes if b != a and b not in graph.ancestors[a]]
        edits += [
            Edit(a, "<->", b) for a, b in combinations(sorted(nodes), 2) if (a in factors) == (b in factors)
        ]
        for edit in edits:
            new = edit.tail not in (graph.parents if edit.mark == "->" else graph.siblings)[edit.head]
            if (
                new
                and self._constraints.possible(edit.arrow)
                and self._constraints.permits(edit.arrow, graph)
            ):
                yield edit

    def _finding(self, ranked: Sequence[tuple[Edit, float]]) -> Finding:
        tests, repairs, rank, leader = self._freed(ranked[0][0]), [], 1, ranked[0][1]
        for edit, size in ranked:
            if tests[0] in (freed := self._freed(edit)):
                if leader - size > TIED:
                    rank, leader = rank + 1, size
                unexplained = len(set(tests).difference(freed))
                repairs.append(Repair("add", edit.arrow, rank, edited(self._graph, [edit]), unexplained))
        omitted = sum(each.rank == 1 for each in repairs[MOST_LISTED:])
        return Finding(tuple(tests), tuple(repairs[:MOST_LISTED]), omitted=omitted)

    def _second_factor(self, graph: Graph, best_gain: float) -> Finding | None:
        """A factor's items are parted by the main pattern of their residual correlations."""
        fit, names, found = self._models.fit(graph), self._models.names, []
        for factor in filter(lambda node: not is_scaffold(node), graph.latent):
            items = [at for at, name in enumerate(names) if name in graph.children[factor]]
            own = {names[at] for at in items}
            tests = [at for at in self._left if own.issuperset(self._outcomes[at].x)]
            if len(items) < 5 or not tests:
                continue
            axis = np.linalg.eigh(fit.residuals[np.ix_(items, items)])[1][:, -1]
            order = [names[items[at]] for at in np.argsort(axis)]
            cut = 2 + int(np.argmax(np.diff(np.sort(axis))[1:-1]))
            apart = min(order[:cut], order[cut:], key=len)
            gain = fit.divergence - self._models.fit(_split(graph, factor, apart)).divergence
            if gain > CLEARLY_BETTER * best_gain:
                found.append((gain, tests, Explanation("several_factors", (factor, *sorted(apart)))))
        if not found:
            return None
        _, tests, explanation = max(found, key=lambda each: each[0])
        return Finding(tuple(tests), (), explanations=(explanation,))


def _split(graph: Graph, factor: str, items: Sequence[str]) -> Graph:
    """The items get a factor of their own, with the other one's causes and covariances."""
    new = factor + "'" * max(map(len, graph.nodes))
    return replace(
        graph,
        nodes=(*graph.nodes, new),
        latent=(*graph.latent, new),
        directed=(
            *((new if a == factor and b in items else a, b) for a, b in graph.directed),
            *((cause, new) for cause in graph.parents[factor]),
        ),
        bidirected=(*graph.bidirected, *((other, new) for other in (factor, *graph.siblings[factor]))),
    )
