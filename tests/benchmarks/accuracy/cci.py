"""False alarms, power, whole-graph checks, time and tail accuracy of the cci engine.

Every finished test is kept in --store, so an interrupted run resumes. Delete its file to redo it.
"""

from functools import partial

import numpy as np
from xgboost import XGBClassifier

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
from tests.benchmarks.harness import cpu_seconds, generator, markdown, resumed, timed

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
    (result,) = Runner(data, engine, Plan(seed)).run([statement], confirm_below=LEVEL)
    return None if result.skipped else result.pvalue


def pvalue(name, run):
    return pvalue_of(scenarios.draw(name, ROWS, generator("cci targets", name, run)), CCI(), run)


def rates(names, runs, options):
    cases = [(name, run) for run in range(options.runs(runs)) for name in names]
    answers = resumed(pvalue, cases, options.store / "cci-scenarios.jsonl")
    found = np.array(answers, float).reshape(-1, len(names))
    rejected = (found <= LEVEL).mean(axis=0)
    rows = [
        ["**Mean**", f"{rejected.mean():.3f}"],
        ["**Range**", f"{rejected.min():.2f} to {rejected.max():.2f}"],
        ["**Share under 0.002**", f"{(found < 0.002).mean():.4f}"],
        ["**Skipped**", np.isnan(found).sum()],
        *([f"`{name}`", f"{rate:.2f}"] for name, rate in zip(names, rejected, strict=True)),
    ]
    return markdown(["Scenario", f"Rejected, {len(found)} runs"], rows)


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


def timing(options):
    """Against a plain loop of XGBoost fits, of which 50 are timed and scaled up to 1,001."""
    fits, rows = options.runs(50), []
    for name in ("A1", "A1-false"):
        seconds = []
        for run in range(1 + options.runs(10)):
            drawn = scenario(name, 2000, rng=generator("cci time", run))
            seconds.append(
                cpu_seconds(partial(ci_test, drawn.data, drawn.x, drawn.y, drawn.given, engine="cci"))
            )
        warm, loop = seconds[1:], cpu_seconds(partial(plain_loop, drawn, fits)) * 1001 / fits
        ours = [f"{own:.2f} ({loop / own:.0f} times faster)" for own in (np.mean(warm), max(warm))]
        rows.append([name, f"{loop:.0f}", *ours])
    return markdown(["CPU seconds", "Loop", "cci, mean", "cci, slowest"], rows)


def plain_loop(drawn, fits):
    rng = np.random.default_rng(0)
    x, y = (np.unique(drawn.data[name], return_inverse=True)[1] for name in (drawn.x, drawn.y))
    z = drawn.data[list(drawn.given)].to_numpy()
    for _ in range(fits):
        features = np.column_stack([rng.permutation(x), z, z**2, z**3])
        train = rng.random(len(y)) < 0.825
        model = XGBClassifier(n_estimators=120, learning_rate=0.1, n_jobs=1).fit(features[train], y[train])
        model.predict_proba(features[~train])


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


PARTS = {
    "true": partial(rates, TRUE_STATEMENTS, 100),
    "weak": partial(rates, WEAK_FALSE, 100),
    "paper": partial(rates, PAPER_FALSE, 20),
    "unseen": partial(rates, scenarios.CCI_UNSEEN, 30),
    "hard": partial(rates, scenarios.HARD, 10),
    "graphs": graphs,
    "time": timing,
    "tail": tail,
}
