"""How often the true repair has rank 1, how many edits tie with it, and what the diagnosis costs.

python -m tests.benchmarks.diagnosis [--faults one two hidden reversed] [--graphs 100] [--first 0]
"""

import argparse
import time
from dataclasses import replace
from itertools import combinations

import numpy as np

from dagcheck.data.load import load_dataset
from dagcheck.diagnose.diagnose import diagnose
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm.engine import GCM
from dagcheck.graph.implications import implications
from dagcheck.run.decide import run_family
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.run.threads import single_threaded
from dagcheck.simulate import from_graph, random_dag
from tests.benchmarks.harness import generator, markdown, run_all


def dropped(count):
    def fault(dag, rng):
        edges = {dag.directed[at] for at in rng.choice(len(dag.directed), count, replace=False)}
        claim = replace(dag, directed=tuple(edge for edge in dag.directed if edge not in edges))
        return dag, claim, {("add", (a, "->", b)) for a, b in edges}

    return fault


def hidden(dag, rng):
    pairs = list(combinations(dag.nodes, 2))
    a, b = pairs[rng.integers(len(pairs))]
    return replace(dag, bidirected=((a, b),)), dag, {("add", (a, "<->", b))}


def reversed_edge(dag, rng):
    for at in rng.permutation(len(dag.directed)):
        a, b = dag.directed[at]
        rest = dag.directed[:at] + dag.directed[at + 1 :]
        children = [child for parent, child in rest if parent == a]
        while children and b not in children:
            children = list({child for parent, child in rest if parent in children})
        if not children:
            return dag, replace(dag, directed=tuple(sorted((*rest, (b, a))))), {("reverse", (a, "->", b))}


FAULTS = {"one": dropped(1), "two": dropped(2), "hidden": hidden, "reversed": reversed_edge}


def timed_check(claim, frame):
    """The diagnosis, with the CPU seconds of the check without it and of the diagnosis alone."""
    import xgboost  # noqa: F401  # loading it once is charged to neither

    settings = Settings()
    with single_threaded():
        start = time.process_time()
        statements = implications(claim)
        runner = Runner(load_dataset(frame, claim.observed), GCM(), Plan(level=0.05 / len(statements)))
        outcomes = run_family(claim, statements, "gcm", runner, settings)
        middle = time.process_time()
        diagnosis = diagnose(claim, outcomes, runner, settings)
    return diagnosis, middle - start, time.process_time() - middle


def rank_one(finding):
    return {(repair.action, repair.edge) for repair in finding.repairs if repair.rank == 1}


def trial(fault, run, rows, nodes):
    rng = generator("diagnosis", fault, run)
    truth, claim, wanted = FAULTS[fault](random_dag(int(rng.integers(nodes[0], nodes[1] + 1)), rng=rng), rng)
    diagnosis, check, added = timed_check(claim, from_graph(truth, rows, rng=rng))
    best = [rank_one(finding) for finding in diagnosis.findings]
    return {
        "run": run,
        "violated": bool(diagnosis.findings),
        "found": wanted <= set().union(*best),
        "ties": [
            len(edits) + finding.omitted for edits, finding in zip(best, diagnosis.findings, strict=True)
        ],
        "one each": len(best) == len(wanted),
        "check": check,
        "added": added,
    }


def summary(fault, trials):
    violated = [each for each in trials if each["violated"]]
    ties = [count for each in violated for count in each["ties"]]
    check, added = (np.array([each[key] for each in violated]) for key in ("check", "added"))
    return [
        fault,
        len(trials),
        len(violated),
        sum(each["found"] for each in violated),
        sum(each["one each"] for each in violated),
        "{:g}, {:.0f}".format(*np.percentile(ties, [50, 90])),
        f"{check.mean():.2f}, {added.mean():.2f}",
        "{:.2f}, {:.2f}, {:.2f}".format(*np.percentile(added / check, [50, 90, 100])),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    parser.add_argument("--graphs", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the first run's number, which fixes its seed")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--nodes", type=int, nargs=2, default=(12, 20), metavar=("FEWEST", "MOST"))
    options = parser.parse_args()
    runs = range(options.first, options.first + options.graphs)
    rows = [
        summary(fault, run_all(trial, [(fault, run, options.rows, options.nodes) for run in runs]))
        for fault in options.faults
    ]
    header = ["Fault", "Graphs", "With a violation", "Truth has rank 1", "One finding a fault"]
    header += ["Rank-1 edits: median, 90th centile", "Mean CPU s: check, diagnosis"]
    print(markdown([*header, "Their ratio: median, 90th centile, largest"], rows))


if __name__ == "__main__":
    main()
