"""The default engine's false alarms and power.

The part `peers` needs pgmpy, DoWhy, causal-learn and tigramite.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import dagcheck
from dagcheck import simulate
from examples.hospital import generate as hospital
from tests.benchmarks import peers, scenarios
from tests.benchmarks.harness import generator, markdown, run_all

ALPHA, FAR_TAIL = 0.05, 0.002
PEER_RUNS = {"pgmpy": 4, "DoWhy": 4, "CMIknn": 1}
HOSPITAL = Path(hospital.__file__).parent


def draw(name, n, run):
    return scenarios.draw(name, n, generator("accuracy", name, n, run))


def pvalue(name, n, run, variant=None):
    scenario = draw(name, n, run)
    if variant in peers.TESTS:
        try:
            return peers.TESTS[variant](scenario)
        except ImportError:
            raise
        except Exception:  # a peer's failure counts as no rejection, and is reported as a skip
            return np.nan
    data = scenario.data
    if variant == "codes":
        data = peers.as_codes(data)
    return dagcheck.ci_test(data, scenario.x, scenario.y, scenario.given, rng=run).pvalue


def pvalue_and_doubt(name, n, run):
    scenario = draw(name, n, run)
    result = dagcheck.ci_test(scenario.data, scenario.x, scenario.y, scenario.given, rng=run)
    return result.pvalue, result.unresolved


def pvalues(names, n, runs, variant=None):
    """Scenarios by runs."""
    found = run_all(pvalue, [(name, n, run, variant) for run in range(runs) for name in names])
    return np.reshape(found, (runs, len(names))).T


def rate(values, level=ALPHA):
    return f"{np.mean(np.asarray(values) < level):.3f}"


def false_alarm_table(names, usual_runs, options):
    sizes = [(n, options.runs(runs)) for n, runs in usual_runs.items()]
    found = [
        run_all(pvalue_and_doubt, [(name, n, run) for name in names for run in range(runs)])
        for n, runs in sizes
    ]
    columns, doubts = zip(
        *(np.reshape(each, (len(names), -1, 2)).transpose(2, 0, 1) for each in found), strict=True
    )
    rows = [[f"`{name}`", *(rate(column[at]) for column in columns)] for at, name in enumerate(names)]
    summary = [
        ["**Mean**", *map(rate, columns)],
        ["**Worst scenario**", *(max(map(rate, column)) for column in columns)],
        [f"**Share under {FAR_TAIL}**", *(f"{np.mean(column < FAR_TAIL):.4f}" for column in columns)],
        ["**Unresolved**", *(f"{each.mean():.3f}" for each in doubts)],
        ["**Skipped**", *(f"{np.isnan(column).sum()} of {column.size:,}" for column in columns)],
    ]
    return markdown(["Scenario", *(f"{n:,} rows, {runs} runs" for n, runs in sizes)], summary + rows)


def power_table(options):
    rows = []
    for label, names, n, runs in (
        ("weak", simulate.WEAK_FALSE, 800, options.runs(300)),
        ("paper", simulate.PAPER_FALSE, 500, options.runs(200)),
    ):
        found = pvalues(names, n, runs)
        rows.append([f"**Mean, {label}**", n, runs, rate(found), ""])
        for name, own in zip(names, found, strict=True):
            labelled = (draw(name, n, 0).data.dtypes == "category").any()
            rows.append(
                [f"`{name}`", n, runs, rate(own), rate(pvalues([name], n, runs, "codes")) if labelled else ""]
            )
    return markdown(["False statement", "Rows", "Runs", "Power", "With categories as integers"], rows)


def peers_table(options):
    rows = []
    for tool in (None, *peers.TESTS):
        runs = options.runs(PEER_RUNS.get(tool, 20))
        true, false = (
            pvalues(names, 800, runs, tool) for names in (simulate.TRUE_STATEMENTS, simulate.WEAK_FALSE)
        )
        failed = np.isnan(true).sum() + np.isnan(false).sum()
        rows.append([tool or "dagcheck", runs, rate(true), max(map(rate, true)), rate(false), failed])
    return markdown(["Tool", "Runs a scenario", "False alarms", "Worst", "Power", "Failed or skipped"], rows)


def judge(report, pair=None):
    """Whether the graph was rejected or the pair flagged, and the counts of skipped tests and of all."""
    flagged = [{*test.statement.x, *test.statement.y} for test in report.violations]
    skipped = sum(test.status == "skipped" for test in report.tests)
    return (set(pair) in flagged if pair else bool(flagged)), skipped, len(report.tests)


def random_graph(nodes, n, dropped, run):
    rng = generator("accuracy graphs", nodes, run)
    graph = simulate.random_dag(nodes, edges_per_node=1.5 if nodes > 6 else 1.0, rng=rng)
    data, edge = simulate.from_graph(graph, n, rng=rng), None
    if dropped:
        graph, edge = scenarios.without_random_edge(graph, rng)
    return judge(dagcheck.check(graph, data, n_jobs=1), edge)


def hospital_study(model, run):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "raw.csv")
        hospital.write_raw(hospital.simulate(generator("accuracy hospital", run)), path)
        report = dagcheck.check(HOSPITAL / model, path, cluster="hospital", weights="survey_weight", n_jobs=1)
    return judge(report, ("bmi", "drug") if model.startswith("flawed") else None)


def graph_table(studies, options):
    rows = []
    for label, function, arguments, usual in studies:
        runs = range(usual.start, usual.start + options.runs(len(usual)))
        hits, skipped, tests = np.sum(run_all(function, [(*arguments, run) for run in runs]), axis=0)
        rows.append([label, f"{hits} of {len(runs)}", f"{hits / len(runs):.1%}", f"{skipped:,} of {tests:,}"])
    return markdown(["Study", "Count", "Rate", "Tests skipped"], rows)


def covered(noise, n, rho, run):
    rng = generator("accuracy coverage", noise, n, rho, run)
    frame = scenarios.curved_trend(n, rho, noise, rng)
    low, high = dagcheck.ci_test(frame, "x", "y", ["z1", "z2"]).effect_interval
    return low <= rho <= high


def coverage_table(options):
    runs = options.runs(400)
    cases = [
        ("normal", 800, 0.0),
        ("normal", 800, 0.1),
        ("normal", 200, 0.3),
        ("normal", 800, 0.6),
        ("uniform", 800, 0.3),
    ]
    rows = [
        [*case, f"{np.mean(run_all(covered, [(*case, run) for run in range(runs)])):.1%}"] for case in cases
    ]
    return markdown(["Noise", "Rows", "Partial correlation", f"Coverage, {runs} runs"], rows)


def design_pvalue(design, arguments, effect, honoured, run):
    frame, keywords = design(generator("accuracy design", arguments, run), *arguments, effect)
    return dagcheck.ci_test(
        frame, "X", "Y", **(keywords if honoured else {"given": keywords["given"], "independent_rows": True})
    ).pvalue


def design_table(options):
    runs, fewer = options.runs(300), options.runs(50)
    cases = [
        (f"{count} clusters, ICC {icc}, {kind}", scenarios.awkward_clusters, (count, icc, kind))
        for count, icc in ((15, 0.3), (25, 0.2), (25, 0.3), (100, 0.3))
        for kind in (scenarios.CLUSTER_KINDS if icc == 0.3 else scenarios.CLUSTER_KINDS[:1])
    ] + [
        (f"Informative weights, {kind}", scenarios.informative_sample, (kind,))
        for kind in scenarios.WEIGHT_KINDS
    ]
    settings = ((0.0, True, runs), (0.0, False, fewer), (0.3, True, fewer))
    rows = [
        [label]
        + [
            rate(run_all(design_pvalue, [(design, arguments, effect, honoured, run) for run in range(count)]))
            for effect, honoured, count in settings
        ]
        for label, design, arguments in cases
    ]
    header = [
        f"False alarms, {runs} runs",
        f"As independent rows, {fewer} runs",
        f"Power, {fewer} runs",
    ]
    return markdown(["Design", *header], rows)


RANDOM_GRAPHS = [
    ("20 nodes, 2,000 rows: correct graph rejected", random_graph, (20, 2000, False), range(800)),
    ("The same with an edge dropped: that pair flagged", random_graph, (20, 2000, True), range(200)),
    ("6 nodes, 60 rows: correct graph rejected", random_graph, (6, 60, False), range(500)),
]
HOSPITAL_STUDIES = [
    ("Correct graph rejected", hospital_study, ("model.dagitty",), range(200)),
    ("`bmi -> drug` dropped: that pair flagged", hospital_study, ("flawed.dagitty",), range(200)),
]
PARTS = {
    "true": partial(false_alarm_table, simulate.TRUE_STATEMENTS, {200: 300, 800: 300, 5000: 100}),
    "unseen": partial(false_alarm_table, scenarios.UNSEEN, {200: 100, 800: 50, 5000: 10}),
    "hard": partial(false_alarm_table, scenarios.HARD, {200: 30, 800: 30}),
    "power": power_table,
    "graphs": partial(graph_table, RANDOM_GRAPHS),
    "hospital": partial(graph_table, HOSPITAL_STUDIES),
    "coverage": coverage_table,
    "designs": design_table,
    "peers": peers_table,
}
