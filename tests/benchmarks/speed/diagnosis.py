"""What the diagnosis costs, and what it still finds, when a graph has many faults or is wholly wrong."""

from dagcheck.simulate import from_graph, random_dag
from tests.benchmarks import scenarios
from tests.benchmarks.accuracy.diagnosis import rank_one, timed_check
from tests.benchmarks.harness import generator, markdown, run_all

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


PARTS = {"faults": fault_table}
