"""Estimates of the effect and rankings of rival graphs, against simulated truth."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

import dagcheck
from tests.benchmarks.harness import generator, markdown, run_all, timed

GRAPH = "dag { x [exposure]; y [outcome]; {a b c g} -> {x y}; x -> y }"
TRUTH = 1.0


def confounded(rng, n, binary, clustered=False):
    """Curves and an interaction confound an effect that, for a binary exposure, varies around `TRUTH`."""
    site = np.arange(n) // 10
    a, b, c, e, f = rng.normal(size=(5, n))
    if clustered:
        a, e, f = (
            np.sqrt(0.6) * np.array([a, e, f]) + np.sqrt(0.4) * rng.normal(size=(3, site[-1] + 1))[:, site]
        )
    g = rng.integers(3, size=n)
    push = np.sin(1.5 * a) + 0.8 * (np.abs(b) - 0.8) + 0.4 * np.tanh(a * c) + 0.3 * (g - 1)
    x = (0.6 * push + e > 0) * 1.0 if binary else push + e
    y = (TRUTH + 0.5 * c * binary) * x + 1.5 * np.tanh(a) + 0.5 * b**2 + 0.5 * a * c + 0.5 * (g == 2) + f
    return pd.DataFrame({"a": a, "b": b, "c": c, "g": np.array(list("pqr"))[g], "x": x, "y": y, "site": site})


def ours(frame, clustered=False):
    report = dagcheck.check(GRAPH, frame, estimate=True, n_jobs=1, cluster="site" if clustered else None)
    return report.diagnosis.estimates.found[0]


def coverage_trial(n, binary, clustered, run):
    found = ours(
        confounded(generator("estimate", n, binary, clustered, run), n, binary, clustered), clustered
    )
    return found.interval[0] <= TRUTH <= found.interval[1], found.estimate - TRUTH


def coverage(options):
    rows = []
    for n in (500, 5000):
        for binary in (True, False):
            for clustered in (False, True):
                runs = options.runs(200 if n == 500 else 400 if clustered else 100)
                cases = [(n, binary, clustered, run) for run in range(runs)]
                covered, errors = np.array(run_all(coverage_trial, cases)).T
                design = ["binary" if binary else "number", "of 10" if clustered else "none", runs]
                figures = [
                    f"{covered.mean():.3f}",
                    f"{errors.mean():.3f}",
                    f"{np.sqrt(np.mean(errors**2)):.3f}",
                ]
                rows.append([f"{n:,}", *design, *figures])
    return markdown(["Rows", "Exposure", "Clusters", "Runs", "Coverage", "Bias", "RMSE"], rows)


def doubleml_trial(n, binary, run):
    import doubleml
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    frame = confounded(generator("doubleml", n, binary, run), n, binary)
    data = doubleml.DoubleMLData(pd.get_dummies(frame.drop(columns="site"), dtype=float), "y", "x")
    outcome, chance = (
        each(min_samples_leaf=5, random_state=0) for each in (RandomForestRegressor, RandomForestClassifier)
    )
    np.random.seed(run)  # DoubleML draws its folds from the global generator
    model = (
        doubleml.DoubleMLIRM(data, outcome, chance)
        if binary
        else doubleml.DoubleMLPLR(data, outcome, outcome)
    )
    ours(frame.head(100))  # loads the libraries
    (found, our_seconds), (fitted, their_seconds) = timed(lambda: ours(frame)), timed(model.fit)
    return (found.estimate - TRUTH) ** 2, (fitted.coef[0] - TRUTH) ** 2, our_seconds, their_seconds


def beside_doubleml(options):
    rows = []
    for n, runs in ((500, options.runs(30)), (5000, options.runs(10))):
        for binary in (True, False):
            means = np.mean(run_all(doubleml_trial, [(n, binary, run) for run in range(runs)]), axis=0)
            figures = ["{:.3f}, {:.3f}".format(*np.sqrt(means[:2])), "{:.2f}, {:.2f}".format(*means[2:])]
            rows.append([f"{n:,}", "binary" if binary else "number", runs, *figures])
    return markdown(["Rows", "Exposure", "Runs", "RMSE: ours, DoubleML", "CPU seconds: ours, DoubleML"], rows)


def one_edge_away(graph, count, rng):
    """Distinct graphs with an edge dropped, reversed or added, in turn."""
    rivals, kind = [], 0
    absent = [pair for pair in permutations(graph.nodes, 2) if pair[1] not in graph.neighbours[pair[0]]]
    while len(rivals) < count:
        edge, new = (each[rng.integers(len(each))] for each in (graph.directed, absent))
        rest = [each for each in graph.directed if each != edge]
        try:
            rival = replace(graph, directed=[rest, [*rest, edge[::-1]], [*graph.directed, new]][kind % 3])
        except dagcheck.GraphError:  # a cycle
            continue
        if rival not in rivals:
            rivals, kind = [*rivals, rival], kind + 1
    return rivals


def rivals_trial(nodes, count, run):
    rng = generator("rivals", nodes, count, run)
    truth = dagcheck.simulate.random_dag(nodes, rng=rng)
    frame = dagcheck.simulate.from_graph(truth, 1000, rng=rng)
    graphs = {"truth": truth} | {
        f"rival {at}": each for at, each in enumerate(one_edge_away(truth, count, rng))
    }
    dagcheck.compare(graphs, frame.head(200), n_jobs=1)  # loads the libraries
    comparison, comparing = timed(lambda: dagcheck.compare(graphs, frame, n_jobs=1))
    checks = [
        timed(lambda each=each: dagcheck.check(graphs[each], frame, n_jobs=1))[1]
        for each in ("truth", "rival 0")
    ]
    first = any(each.name == "truth" and each.rank == 1 for each in comparison.graphs)
    return first, comparing / checks[0], comparing / checks[1]


def rivals(options):
    rows = []
    for nodes, count, runs in (
        (8, 5, options.runs(100)),
        (15, 5, options.runs(100)),
        (15, 10, options.runs(30)),
    ):
        trials = np.array(run_all(rivals_trial, [(nodes, count, run) for run in range(runs)]))
        ratios = "{:.1f}, {:.1f}".format(*np.median(trials[:, 1:], axis=0))
        rows.append([nodes, count, runs, f"{trials[:, 0].mean():.2f}", ratios])
    header = [
        "Nodes",
        "Rivals",
        "Runs",
        "Truth first or tied",
        "Median time over one check of: the truth, a wrong graph",
    ]
    return markdown(header, rows)


PARTS = {"coverage": coverage, "rivals": rivals, "doubleml": beside_doubleml}
ON_REQUEST = {"doubleml"}
