"""Two summaries of the whole graph that other fields use. Neither is the verdict."""

import math
from collections.abc import Sequence
from itertools import permutations

from dagcheck.diagnose.results import FisherC, Relabelling
from dagcheck.errors import LimitError
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import implications
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement
from dagcheck.run.outcome import Outcome
from dagcheck.run.runner import SMALL_PVALUE, Runner
from dagcheck.run.settings import Settings
from dagcheck.stats.effects import chi_square_log_tail
from dagcheck.stats.result import deciding_pvalue, log_pvalue

MAX_RELABELLED_TESTS = 1_000_000


def fisher_c(outcomes: Sequence[Outcome], runner: Runner) -> FisherC | None:
    """Minus twice the sum of the log p-values of Shipley's statements. None if none could be tested."""
    results = runner.run([o.statement for o in outcomes if o.replaces is None], SMALL_PVALUE)
    logs = [log_pvalue(result) for result in results if not result.skipped]
    if not logs:
        return None
    statistic, df = abs(2 * math.fsum(logs)), 2 * len(logs)
    return FisherC(statistic, df, math.exp(chi_square_log_tail(statistic, df)), len(results) - len(logs))


def relabelling(graph: Graph, runner: Runner, settings: Settings) -> Relabelling | None:
    """The permutation test of Eulig and others (2023): does the graph fit better than its shape alone?

    A graph's score is the share of its statements with an uncorrected p-value at or under alpha. Scores come
    from the screen alone. That is sound, since a permutation test needs only one rule for every graph.
    """
    statements = implications(graph)
    count = min(settings.relabel, math.factorial(len(graph.observed)) - 1)
    if not statements:
        return None
    if count * len(statements) > MAX_RELABELLED_TESTS:
        raise LimitError(
            f"No comparison with relabelled graphs was made: {count:,} graphs of {len(statements):,} "
            f"statements are over its limit of {MAX_RELABELLED_TESTS:,} tests."
        )
    namings = _namings(graph.observed, count, runner)
    copies = [[_renamed(statement, naming) for statement in statements] for naming in namings]
    # One call lets all the graphs share their conditioning sets.
    distinct = list({statement for copy in [statements, *copies] for statement in copy})
    pvalues = {
        statement: deciding_pvalue(result)
        for statement, result in zip(distinct, runner.run(distinct), strict=True)
        if not result.skipped
    }

    def score(copy: list[Statement]) -> float | None:
        rejected = [pvalues[statement] <= settings.alpha for statement in copy if statement in pvalues]
        return sum(rejected) / len(rejected) if rejected else None

    own = score(statements)
    if own is None:
        return None
    shares = tuple(score(copy) or 0.0 for copy in copies)
    separation = Separation(graph)
    return Relabelling(
        graphs=len(copies),
        violated_share=own,
        relabelled_shares=shares,
        pvalue=(1 + sum(share <= own for share in shares)) / (1 + len(shares)),
        equivalent_share=sum(all(map(separation.implies, copy)) for copy in copies) / len(copies),
    )


def _namings(names: Sequence[str], count: int, runner: Runner) -> list[dict[str, str]]:
    """Random renamings, or all but the identity if that makes `count`."""
    if math.factorial(len(names)) - 1 == count:
        orders = [list(order) for order in permutations(names)][1:]
    else:
        rng = runner.plan.rng("relabel")
        orders = [[names[i] for i in rng.permutation(len(names))] for _ in range(count)]
    return [dict(zip(names, order, strict=True)) for order in orders]


def _renamed(statement: Statement, naming: dict[str, str]) -> Statement:
    parts = (statement.x, statement.y, statement.given)
    return Statement(*(tuple(naming[name] for name in part) for part in parts)).canonical()
