"""Advice on graphs that are wrong in many small ways, and other explanations."""

from unittest import mock

import numpy as np
import pandas as pd

import dagcheck
from dagcheck.api import pipeline
from dagcheck.graph.separation import Separation
from tests.benchmarks.harness import generator, markdown, run_all, timed
from tests.benchmarks.scenarios.real import STUDIES, public_table

FAINT = 0.05
SHAPES = [
    lambda v: v,
    lambda v: 1.5 * np.tanh(v),
    lambda v: 0.7 * v + 0.3 * (v**2 - 1),
    lambda v: 1.3 * (np.abs(v) - 0.8) + 0.4 * v,
]


def rough_study(rng, nodes, n):
    """A true graph less two strong edges, its data, and those edges. Every other pair has a faint effect."""
    graph = dagcheck.simulate.random_dag(nodes, rng=rng)
    scores, columns = {}, {}
    for node in graph.order:
        value = rng.normal(size=n)
        for other, score in scores.items():
            if other in graph.parents[node]:
                value += (
                    rng.choice([-1, 1]) * rng.uniform(0.5, 0.9) * SHAPES[rng.integers(len(SHAPES))](score)
                )
            else:
                value += rng.normal(0, FAINT) * score
        kind = rng.choice(["number", "binary", "ordinal", "nominal"], p=[0.55, 0.15, 0.15, 0.15])
        if kind != "number":
            value = pd.qcut(value, {"binary": 2, "ordinal": 5, "nominal": 3}[kind], labels=False)
        scores[node] = ((value - value.mean()) / value.std()).clip(-4, 4)
        columns[node] = np.array(list("cab"))[value] if kind == "nominal" else value
    dropped = [graph.directed[at] for at in rng.choice(len(graph.directed), 2, replace=False)]
    claim = dagcheck.Graph(graph.nodes, [edge for edge in graph.directed if edge not in dropped])
    return claim, pd.DataFrame(columns), dropped


def leaving_their_violation(report):
    """How many listed edits, made alone, leave their finding's leading violation implied."""
    return sum(
        Separation(repair.graph).implies(report.tests[finding.tests[0]].statement)
        for finding in report.findings
        for repair in finding.repairs
    )


def rough_trial(nodes, n, run):
    claim, frame, dropped = rough_study(generator("rough", nodes, n, run), nodes, n)
    report = dagcheck.check(claim, frame, n_jobs=1)
    best = [[each.edge for each in finding.repairs if each.rank == 1] for finding in report.findings[:2]]
    named = sum(any((a, "->", b) in edges for edges in best) for a, b in dropped)
    ties = np.mean(list(map(len, best)) or [0])
    return named / 2, len(report.violations), len(report.findings), ties, leaving_their_violation(report)


def rough(options):
    runs, rows = options.runs(30), []
    for nodes, n in ((10, 2000), (20, 2000), (10, 20_000), (20, 20_000)):
        trials = np.array(run_all(rough_trial, [(nodes, options.rows(n), run) for run in range(runs)]))
        medians = (f"{value:g}" for value in np.median(trials[:, 1:4], axis=0))
        rows.append([nodes, f"{n:,}", f"{trials[:, 0].mean():.2f}", *medians, int(trials[:, 4].sum())])
    header = [
        f"Missing edges at rank 1 in the first two findings, {runs} graphs",
        "Violations",
        "Findings",
        "Rank-1 edits",
    ]
    return markdown(["Nodes", "Rows", *header, "Edits that leave their violation"], rows)


def omitted_trial(has_cause, run):
    """Of 30 spare columns, ten follow a node. The violation is from one more, or from a missing edge."""
    rng, n = generator("omitted", has_cause, run), 2000
    z, hidden, x, y = rng.normal(size=(4, n))
    hidden = np.sign(hidden) if run % 3 == 0 else hidden
    x = x + 0.6 * z + 0.6 * has_cause * hidden
    y = y + np.tanh(z) + (0.6 * SHAPES[run % 3](hidden) if has_cause else 0.3 * x)
    spare = rng.normal(size=(30, n))
    spare[:10] += rng.uniform(0.3, 1.5, size=(10, 1)) * np.array([x, y, z])[rng.integers(3, size=10)]
    frame = pd.DataFrame({"x": x, "y": y, "z": z, **{f"s{at}": each for at, each in enumerate(spare)}})
    frame["s0" if has_cause else "unused"] = hidden
    named = {
        each.variables[0]
        for finding in dagcheck.check("x <- z -> y", frame, n_jobs=1).findings
        for each in finding.explanations
        if each.kind == "omitted_column"
    }
    return has_cause and "s0" in named, bool(named - ({"s0"} if has_cause else set()))


def reliability_error(reliability, run):
    rng = generator("reliability", reliability, run)
    true, x, y, noise = rng.normal(size=(4, 5000))
    measured = np.sqrt(reliability) * true + np.sqrt(1 - reliability) * noise
    frame = {"x": 0.6 * true + 0.8 * x, "y": 0.6 * true + 0.8 * y, "z": measured}
    found = [
        each for finding in dagcheck.check("x <- z -> y", frame).findings for each in finding.explanations
    ]
    return next((abs(each.reliability - reliability) for each in found if each.reliability), np.nan)


def explanations(options):
    runs = options.runs(100)
    present, absent = (
        np.mean(run_all(omitted_trial, [(each, run) for run in range(runs)]), axis=0)
        for each in (True, False)
    )
    rows = [
        ["An omitted cause among 30 spare columns is named", f"{present[0]:.2f}"],
        ["Another column is named beside it", f"{present[1]:.2f}"],
        ["A column is named where an edge is missing", f"{absent[1]:.2f}"],
    ]
    for reliability in (0.6, 0.8):
        errors = np.array(run_all(reliability_error, [(reliability, run) for run in range(runs)]))
        rows.append(
            [
                f"A reliability of {reliability} is given within 0.05, from 5,000 rows",
                f"{np.mean(errors <= 0.05):.2f}",
            ]
        )
    return markdown(["Case", f"Share of {runs} runs"], rows)


def real_cost(options):
    rows = []
    for name, (source, graph) in STUDIES.items():
        frame, seconds = public_table(source), []

        def diagnose(*arguments, seconds=seconds, diagnose=pipeline.diagnose):
            result, spent = timed(lambda: diagnose(*arguments))
            seconds.append(spent)
            return result

        frame = frame.head(options.rows(len(frame)))
        with mock.patch.object(pipeline, "diagnose", diagnose):
            for _ in range(2):  # the first loads the libraries
                report, whole = timed(lambda graph=graph, frame=frame: dagcheck.check(graph, frame, n_jobs=1))
        figures = [len(report.violations), len(report.plan), leaving_their_violation(report)]
        rows.append([name, *figures, f"{whole - seconds[-1]:.2f}, {seconds[-1]:.2f}"])
    header = [
        "Violations",
        "Edits in the plan",
        "Edits that leave their violation",
        "CPU seconds: check, diagnosis",
    ]
    return markdown(["Study", *header], rows)


PARTS = {"rough": rough, "explanations": explanations, "real-cost": real_cost}
