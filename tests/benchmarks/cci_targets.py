"""False alarms, power, whole-graph checks, time and tail accuracy of the cci engine.

    python -m tests.benchmarks.cci_targets true weak paper hard unseen graphs time tail

Every finished test is kept in --store, so an interrupted run resumes.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from xgboost import XGBClassifier

from dagcheck import check, ci_test, implications
from dagcheck.engines.cci.engine import CCI
from dagcheck.engines.cci.fits import Fits
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.tail import sequential_test
from dagcheck.simulate import (
    PAPER_FALSE,
    TRUE_STATEMENTS,
    WEAK_FALSE,
    Scenario,
    from_graph,
    random_dag,
    scenario,
)
from tests.benchmarks import cci_unseen, hard_scenarios
from tests.benchmarks.cci_store import LEVEL, pvalue_of, resumed, sample_of
from tests.benchmarks.harness import generator, markdown

ROWS = 800
EXTRA_MODELS = hard_scenarios.MODELS | cci_unseen.MODELS
# The scenarios of each part, and their runs.
SCENARIOS = {
    "true": (TRUE_STATEMENTS, 100),
    "weak": (WEAK_FALSE, 100),
    "paper": (PAPER_FALSE, 20),
    "hard": (tuple(hard_scenarios.MODELS), 10),
    "unseen": (tuple(cci_unseen.MODELS), 30),
}
GRAPHS, NODES, GRAPH_ROWS = 40, 18, 1000
TAIL_SCENARIOS = ("A8", "A7", "rare", "tables")
TAIL_LEVELS = (1e-3, 3e-4, 1e-4)
TAIL_DRAWS = 200_000


def pvalue(name, run):
    rng = generator("cci targets", name, run)
    if name in EXTRA_MODELS:
        drawn = Scenario.of(EXTRA_MODELS[name](rng, ROWS), holds=True)
    else:
        drawn = scenario(name, ROWS, rng=rng)
    return pvalue_of(drawn, CCI(), run)


def rates(part, options):
    names, runs = SCENARIOS[part]
    cases = [(name, run) for run in range(options.runs or runs) for name in names]
    found = np.array(resumed(pvalue, cases, options.store / "scenarios.jsonl"), float).reshape(-1, len(names))
    rejected = (found <= LEVEL).mean(axis=0)
    print(", ".join(f"{name} {rate:.2f}" for name, rate in zip(names, rejected, strict=True)))
    print(
        f"{len(found)} runs: mean {rejected.mean():.3f}, from {rejected.min():.2f} to {rejected.max():.2f}; "
        f"below 0.002: {(found < 0.002).mean():.4f}; skipped: {np.isnan(found).sum()}"
    )


def graph_check(run):
    """Check a correct graph of 100 or more statements, and the same graph less one edge."""
    rng = generator("cci graphs", run)
    graph = random_dag(NODES, rng=rng)
    data = from_graph(graph, GRAPH_ROWS, rng=rng)
    started = time.process_time()
    correct = check(graph, data, engine="cci", n_jobs=1)
    seconds = time.process_time() - started
    dropped = graph.directed[rng.integers(len(graph.directed))]
    wrong = replace(graph, directed=tuple(edge for edge in graph.directed if edge != dropped))
    family = implications(wrong)
    # No result depends on the other statements, so the pair is flagged if it meets Holm's strictest level.
    (pair,) = (each for each in family if {*each.x, *each.y} == set(dropped))
    found = ci_test(data, pair.x, pair.y, pair.given, engine="cci").pvalue <= LEVEL / len(family)
    return len(implications(graph)), correct.verdict == "contradicted", found, seconds


def graphs(options):
    cases = [(run,) for run in range(options.runs or GRAPHS)]
    statements, rejected, found, seconds = np.array(
        resumed(graph_check, cases, options.store / "graphs.jsonl")
    ).T
    print(
        f"{len(cases)} graphs of at least {statements.min():.0f} statements: {rejected.sum():.0f} rejected, "
        f"{found.sum():.0f} dropped edges found, {seconds.mean():.1f} CPU seconds a check"
    )


def timing(options):
    """Against a plain loop of XGBoost fits, of which --runs are timed and scaled up to 1,001."""
    fits = options.runs or 50
    for name in ("A1", "A1-false"):
        seconds = []
        for run in range(11):
            drawn = scenario(name, 2000, rng=generator("cci time", run))
            started = time.process_time()
            ci_test(drawn.data, drawn.x, drawn.y, drawn.given, engine="cci")
            seconds.append(time.process_time() - started)
        warm, loop = seconds[1:], plain_loop(drawn, fits) * 1001 / fits
        print(
            f"{name}: loop {loop:.0f} s; cci mean {np.mean(warm):.2f} s "
            f"({loop / np.mean(warm):.0f} times faster), slowest {max(warm):.2f} s "
            f"({loop / max(warm):.0f} times)"
        )


def plain_loop(drawn, fits):
    rng = np.random.default_rng(0)
    x, y = (np.unique(drawn.data[name], return_inverse=True)[1] for name in (drawn.x, drawn.y))
    z = drawn.data[list(drawn.given)].to_numpy()
    started = time.process_time()
    for _ in range(fits):
        features = np.column_stack([rng.permutation(x), z, z**2, z**3])
        train = rng.random(len(y)) < 0.825
        model = XGBClassifier(n_estimators=120, learning_rate=0.1, n_jobs=1).fit(features[train], y[train])
        model.predict_proba(features[~train])
    return time.process_time() - started


def tail_rates(name):
    """How often a permuted gain is given a p-value under each level, when it should be that often."""
    rng = generator("cci tail", name)
    drawn = scenario(name, 400, rng=rng)
    sample = sample_of(drawn)
    fits = Fits(sample, "auto", {}, Scorer.of("auto"))
    gains = fits.contest(sample, either=True, with_learner=False).null(TAIL_DRAWS, rng)
    largest = np.repeat(np.sort(gains)[-TAIL_DRAWS // 100 :], 2)
    logs = np.array(
        [sequential_test(g, lambda k: rng.choice(gains, k), CCI.permutations)[0] for g in largest]
    )
    return [float((logs <= np.log(level)).sum() / (2 * TAIL_DRAWS) / level) for level in TAIL_LEVELS]


def tail(options):
    found = resumed(tail_rates, [(name,) for name in TAIL_SCENARIOS], options.store / "tail.jsonl")
    rows = [
        [name, *(f"{ratio:.2f}" for ratio in row)] for name, row in zip(TAIL_SCENARIOS, found, strict=True)
    ]
    print(markdown(["Actual over nominal rate", *TAIL_LEVELS], rows))


def main():
    others = {"graphs": graphs, "time": timing, "tail": tail}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=[*SCENARIOS, *others])
    parser.add_argument("--runs", type=int)
    parser.add_argument("--store", type=Path, default=Path("build/cci"))
    options = parser.parse_args()
    for part in options.parts:
        print(f"\n{part}")
        if part in SCENARIOS:
            rates(part, options)
        else:
            others[part](options)


if __name__ == "__main__":
    main()
