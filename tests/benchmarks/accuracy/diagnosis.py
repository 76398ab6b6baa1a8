"""How often the true repair has rank 1, how many edits tie with it, and what the diagnosis costs."""

from functools import partial

import numpy as np

from dagcheck.data.load import load_dataset
from dagcheck.diagnose.diagnose import diagnose
from dagcheck.engines.base import Plan
from dagcheck.engines.gcm.engine import GCM
from dagcheck.graph.implications import implications
from dagcheck.run.decide import run_family
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.simulate import from_graph, random_dag
from tests.benchmarks import scenarios
from tests.benchmarks.harness import generator, markdown, run_all, timed


def timed_check(claim, frame):
    """The diagnosis, with the CPU seconds of the check without it and of the diagnosis alone."""
    import xgboost  # noqa: F401  # loading it once is charged to neither

    settings = Settings()

    def check():
        statements = implications(claim)
        runner = Runner(load_dataset(frame, claim.observed), GCM(), Plan(level=0.05 / len(statements)))
        return run_family(claim, statements, "gcm", runner, settings), runner

    (outcomes, runner), checking = timed(check)
    diagnosis, diagnosing = timed(lambda: diagnose(claim, outcomes, runner, settings))
    return diagnosis, checking, diagnosing


def rank_one(finding):
    return {(repair.action, repair.edge) for repair in finding.repairs if repair.rank == 1}


def trial(fault, run, rows, nodes):
    rng = generator("diagnosis", fault, run)
    dag = random_dag(int(rng.integers(nodes[0], nodes[1] + 1)), rng=rng)
    truth, claim, wanted = scenarios.FAULTS[fault](dag, rng)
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
    if not violated:
        return [fault, len(trials), 0, 0, 0, "", "", ""]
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


def fault_table(options, *, graphs, nodes):
    """`graphs` has the number of graphs for each fault."""
    rows = []
    for fault, count in graphs.items():
        cases = [(fault, run, 2000, nodes) for run in range(options.runs(count))]
        rows.append(summary(fault, run_all(trial, cases)))
    header = ["Fault", "Graphs", "With a violation", "Truth has rank 1", "One finding a fault"]
    header += ["Rank-1 edits: median, 90th centile", "Mean CPU s: check, diagnosis"]
    return markdown([*header, "Their ratio: median, 90th centile, largest"], rows)


PARTS = {
    "ranks": partial(
        fault_table, graphs={"one": 100, "two": 100, "hidden": 170, "reversed": 100}, nodes=(12, 20)
    )
}
