"""Rival graphs on the same nodes, judged on the evidence that all their tests found."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dagcheck.diagnose.linear_model import LinearModels
from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.results import FisherC
from dagcheck.diagnose.strength import strength
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import implications
from dagcheck.graph.statement import Statement
from dagcheck.graph.tetrads import Implied, tetrad_groups
from dagcheck.regress.additive import Additive
from dagcheck.run.outcome import Outcome

# A dependence counts towards a score from this uncorrected p-value on, as one must to repay an edge.
SUGGESTIVE = 0.05
# Scores closer than this are a tie (Kass and Raftery, 1995).
BARE_MENTION = 2.0


@dataclass(frozen=True)
class Standing:
    rank: int
    score: float  # above the best one's
    edges: int  # pairs that cannot be separated, which in a DAG with no latent node are its edges
    equivalent: tuple[str, ...]  # the other graphs that imply the same statements


@dataclass(frozen=True)
class Distinction:
    """A test of a statement that only some of the graphs imply."""

    outcome: Outcome
    implied_by: tuple[str, ...]


class Rivals:
    def __init__(self, graphs: Mapping[str, Graph], families: Mapping[str, Sequence[Outcome]]) -> None:
        self._graphs, self._judges = graphs, {name: Implied(each) for name, each in graphs.items()}
        self._linear = any(
            each.statement.kind == "tetrads" for family in families.values() for each in family
        )
        self._claims = {
            name: [*implications(graph), *(tetrad_groups(graph) if self._linear else ())]
            for name, graph in graphs.items()
        }
        tested = (each for family in families.values() for each in family if each.status != "skipped")
        # A statement that some graph's check found violated is told as that.
        pooled = {each.statement: each for each in sorted(tested, key=lambda each: each.status == "violated")}
        self._evidence = sorted(pooled.values(), key=lambda each: strength(each.result))
        self._implied: dict[tuple[str, Statement], bool] = {}
        for name, claims in self._claims.items():
            self._implied.update(dict.fromkeys(((name, each) for each in claims), True))

    def standings(self, additive: Additive) -> dict[str, Standing]:
        """Best first, by Schwarz's criterion: twice the rows times the misfit, and log rows for each edge."""
        (misfits, edges), n = self._misfits_and_edges(additive), self._effective_rows()
        alike = {
            name: [other for other in self._graphs if self._equivalent(name, other)] for name in self._graphs
        }
        scores = {
            name: 2 * n * statistics.fmean(misfits[each] for each in group) + edges[name] * math.log(n)
            for name, group in alike.items()
        }
        standings: dict[str, Standing] = {}
        rank, leader = 0, -math.inf
        for place, name in enumerate(sorted(scores, key=scores.__getitem__), 1):
            if scores[name] - leader >= BARE_MENTION:
                rank, leader = place, scores[name]
            others = tuple(each for each in alike[name] if each != name)
            standings[name] = Standing(rank, scores[name] - min(scores.values()), edges[name], others)
        return standings

    def distinctions(self) -> tuple[Distinction, ...]:
        """Strongest evidence first."""
        found = (
            Distinction(each, tuple(name for name in self._graphs if self._implies(name, each.statement)))
            for each in self._evidence
        )
        return tuple(each for each in found if len(each.implied_by) < len(self._graphs))

    def _misfits_and_edges(self, additive: Additive) -> tuple[dict[str, float], dict[str, int]]:
        graphs = self._graphs.items()
        if self._linear:
            models = LinearModels(additive.source, self._evidence)
            misfits = {name: models.fit(graph).divergence for name, graph in graphs}
            return misfits, {name: models.fit(graph).parameters - len(models.names) for name, graph in graphs}
        misfit = Misfit([each for each in self._evidence if each.result.pvalue <= SUGGESTIVE], additive)
        edges = {name: math.comb(len(graph.observed), 2) - len(self._claims[name]) for name, graph in graphs}
        return {name: misfit.of(graph) for name, graph in graphs}, edges

    def _effective_rows(self) -> float:
        """One number for all graphs. Weights and related rows show in the tests' standard errors."""
        results = [each.result for each in self._evidence]
        allowed = [each.effective_n for each in results if each.effective_n]
        sizes = [min(each.n, (each.standard_error or each.n**-0.5) ** -2) for each in results]
        related = 2 * len(allowed) > sum(each.pvalue <= SUGGESTIVE for each in results)
        return max(statistics.median(allowed if related else sizes or [0.0]), math.e)

    def _implies(self, name: str, statement: Statement) -> bool:
        if (name, statement) not in self._implied:
            self._implied[name, statement] = self._judges[name](statement)
        return self._implied[name, statement]

    def _equivalent(self, a: str, b: str) -> bool:
        return (self._linear or len(self._claims[a]) == len(self._claims[b])) and all(
            self._implies(name, each) for name, other in ((a, b), (b, a)) for each in self._claims[other]
        )


def cicc(fisher: FisherC | None, parameters: int, n: int) -> float | None:
    """Shipley's (2013) criterion. It needs all of C, and more rows than parameters."""
    if (fisher and fisher.skipped) or n <= parameters + 1:
        return None
    return (fisher.statistic if fisher else 0.0) + 2 * parameters * n / (n - parameters - 1)
