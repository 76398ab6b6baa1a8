"""False alarms, power, whole-graph checks and tail accuracy of the cci engine.

Every finished test is kept in --store, so an interrupted run resumes. Delete its file to redo it.
"""

import numpy as np

from dagcheck import check, ci_test, implications
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan, Sample
from dagcheck.engines.cci.engine import CCI
from dagcheck.engines.cci.fits import Fits
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.tail import sequential_test
from dagcheck.graph.statement import Statement
from dagcheck.run.runner import Runner
from dagcheck.simulate import (
    PAPER_FALSE,
    TRUE_STATEMENTS,
    WEAK_FALSE,
    from_graph,
    random_dag,
    scenario,
)
from tests.benchmarks import scenarios
from tests.benchmarks.harness import generator, markdown, resumed, timed

LEVEL, ROWS = 0.05, 800
GRAPHS, NODES, GRAPH_ROWS = 40, 18, 1000
TAIL_SCENARIOS = ("A8", "A7", "rare", "tables")
TAIL_LEVELS = (1e-3, 3e-4, 1e-4)
TAIL_DRAWS = 200_000


def _loaded(drawn):
    statement = Statement((drawn.x,), (drawn.y,), drawn.given)
    return load_dataset(drawn.data, statement.names), statement


def sample_of(drawn):
    return Sample.of(*_loaded(drawn), Plan())


def pvalue_of(drawn, engine, seed):
    """The p-value of `ci_test` wherever that is at most `LEVEL`, or None for a skip. The rest cost less."""
    data, statement = _loaded(drawn)
    (result,) = Runner(data, engine, Plan(seed)).run([statement], level=LEVEL)
    return None if result.skipped else result.pvalue


def pvalue(name, run):
    return pvalue_of(scenarios.draw(name, ROWS, generator("cci targets", name, run)), CCI(), run)


def rate_row(label, names, runs, options):
    cases = [(name, run) for run in range(options.runs(runs)) for name in names]
    answers = resumed(pvalue, cases, options.store / "cci-scenarios.jsonl")
    found = np.array(answers, float).reshape(-1, len(names))
    rejected = (found <= LEVEL).mean(axis=0)
    ends = [f"{rejected[at]:.2f} (`{list(names)[at]}`)" for at in (rejected.argmin(), rejected.argmax())]
    figures = [f"{rejected.mean():.3f}", *ends, f"{(found < 0.002).mean():.4f}", np.isnan(found).sum()]
    return [f"{len(names)} {label}", len(found), *figures]


def rates(options):
    sets = [
        ("true, used in development", TRUE_STATEMENTS, 100),
        ("true, with no part in the design", scenarios.CCI_UNSEEN, 30),
        ("true, hard cases", scenarios.HARD, 10),
        ("false, weak", WEAK_FALSE, 100),
        ("false, from the paper", PAPER_FALSE, 20),
    ]
    header = ["Statements", "Runs each", "Rejected", "Least", "Most", "Share under 0.002", "Skipped"]
    return markdown(header, [rate_row(*each, options) for each in sets])


def graph_check(run):
    """Check a correct graph of 100 or more statements, and the same graph less one edge."""
    rng = generator("cci graphs", run)
    graph = random_dag(NODES, rng=rng)
    data = from_graph(graph, GRAPH_ROWS, rng=rng)
    correct, seconds = timed(lambda: check(graph, data, engine="cci", n_jobs=1))
    wrong, dropped = scenarios.without_random_edge(graph, rng)
    family = implications(wrong)
    # No result depends on the other statements, so the pair is flagged if it meets Holm's strictest level.
    (pair,) = (each for each in family if {*each.x, *each.y} == set(dropped))
    found = ci_test(data, pair.x, pair.y, pair.given, engine="cci").pvalue <= LEVEL / len(family)
    return len(implications(graph)), correct.verdict == "contradicted", found, seconds


def graphs(options):
    cases = [(run,) for run in range(options.runs(GRAPHS))]
    statements, rejected, found, seconds = np.array(
        resumed(graph_check, cases, options.store / "cci-graphs.jsonl")
    ).T
    return (
        f"{len(cases)} graphs of at least {statements.min():.0f} statements: {rejected.sum():.0f} rejected, "
        f"{found.sum():.0f} dropped edges found, {seconds.mean():.1f} CPU seconds a check"
    )


def tail_rates(name, draws):
    """How often a permuted gain is given a p-value under each level, when it should be that often."""
    rng = generator("cci tail", name)
    drawn = scenario(name, 400, rng=rng)
    sample = sample_of(drawn)
    fits = Fits(sample, "auto", {}, Scorer.of("auto"))
    gains = fits.contest(sample, either=True, with_learner=False).null(draws, rng)
    largest = np.repeat(np.sort(gains)[-draws // 100 :], 2)
    logs = np.array(
        [sequential_test(g, lambda k: rng.choice(gains, k), CCI.permutations)[0] for g in largest]
    )
    return [float((logs <= np.log(level)).sum() / (2 * draws) / level) for level in TAIL_LEVELS]


def tail(options):
    cases = [(name, options.runs(TAIL_DRAWS)) for name in TAIL_SCENARIOS]
    found = resumed(tail_rates, cases, options.store / "cci-tail.jsonl")
    rows = [
        [name, *(f"{ratio:.2f}" for ratio in row)] for name, row in zip(TAIL_SCENARIOS, found, strict=True)
    ]
    return markdown(["Actual over nominal rate", *TAIL_LEVELS], rows)


PARTS = {"rates": rates, "graphs": graphs, "tail": tail}
