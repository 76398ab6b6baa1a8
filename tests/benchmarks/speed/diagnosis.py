"""What the diagnosis costs, and what it still finds, when a graph has many faults or is wholly wrong."""

import statistics

import dagcheck
from dagcheck.simulate import from_graph, random_dag
from tests.benchmarks import scenarios
from tests.benchmarks.accuracy.diagnosis import rank_one, timed_check
from tests.benchmarks.harness import cpu_seconds, generator, markdown, run_all

ROWS = 1000
CASES = [(500, None), (500, 5), (100, None), (100, 12), (100, 5), (20, None), (20, 5)]


def trial(nodes, faults):
    """With `faults` None, the graph that is checked is unrelated to the true one."""
    rng = generator("diagnosis scale", nodes, faults)
    truth = random_dag(nodes, rng=rng)
    claim = scenarios.dropped(faults)(truth, rng)[1] if faults else random_dag(nodes, rng=rng)
    diagnosis, check, added = timed_check(claim, from_graph(truth, ROWS, rng=rng))
    edges = {("add", (a, "->", b)) for a, b in truth.directed}
    findings = diagnosis.findings
    return [
        nodes,
        faults or "unrelated graph",
        len({*diagnosis.ungrouped, *(test for finding in findings for test in finding.tests)}),
        len(findings),
        sum(bool(edges & rank_one(finding)) for finding in findings),
        sum(finding.checked for finding in findings),
        f"{check:.1f}, {added:.1f}",
    ]


def relabelling_seconds(run):
    rng = generator("relabelling", run)
    graph = random_dag(8, rng=rng)
    frame = from_graph(graph, ROWS, rng=rng)
    return cpu_seconds(lambda: dagcheck.check(graph, frame, relabel=20, n_jobs=1))


def fault_table(options):
    cases = dict.fromkeys((options.nodes(nodes), faults) for nodes, faults in CASES)
    header = [
        "Nodes",
        "Edges dropped",
        "Violations",
        "Findings",
        "With a true edge at rank 1",
        "Fully tested",
    ]
    return markdown([*header, "CPU s: check, diagnosis"], run_all(trial, cases))


def relabelling(options):
    runs = options.runs(9)
    median = statistics.median(map(relabelling_seconds, range(runs)))
    return f"A check of 8 nodes with 20 relabelled graphs: {median:.2f} CPU s (median of {runs})"


PARTS = {"faults": fault_table, "relabelling": relabelling}
