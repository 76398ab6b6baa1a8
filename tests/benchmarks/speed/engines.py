"""CPU seconds of the other engines on large tables, without the time to read them."""

from collections import defaultdict
from functools import partial

import numpy as np
from xgboost import XGBClassifier

import dagcheck
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan
from dagcheck.graph.statement import Statement
from dagcheck.simulate import random_dag, scenario
from tests.benchmarks import scenarios
from tests.benchmarks.harness import cpu_seconds, generator, markdown


def row(label, engine, data, statements):
    groups = defaultdict(list)
    for statement in statements:
        groups[statement.given].append(statement.canonical())
    plan = Plan(level=0.05 / len(statements))
    seconds = cpu_seconds(lambda: [len(engine.screen(data, group, plan)) for group in groups.values()])
    return [engine.name, label, f"{len(statements):,}", f"{seconds:.2f}"]


def linear(nodes, n, rng):
    graph = random_dag(nodes, rng=rng)
    frame, statements = scenarios.linear_table(graph, n, rng), dagcheck.implications(graph)
    for missing in (0, 0.05):
        data = load_dataset(frame.mask(rng.random(frame.shape) < missing), graph.nodes)
        yield row(f"{nodes} nodes, {n:,} rows, {missing:.0%} missing", dagcheck.Linear(), data, statements)


def single(label, engine, frame, keywords):
    data = load_dataset(frame, "XYZ", types=keywords.get("type"), groups=keywords.get("group"))
    return row(f"{data.n_rows:,} rows{label}", engine, data, [Statement(("X",), ("Y",), ("Z",))])


def table(options):
    rng = np.random.default_rng(0)
    rows = [*linear(25, options.rows(200_000), rng), *linear(options.nodes(500), 2000, rng)]
    n = options.rows(1_000_000)
    rows.append(
        single(f", {n // 200:,} strata", dagcheck.ChiSquare(), *scenarios.categories(n, n // 200, 3, rng))
    )
    curves = scenarios.curves("curves", options.rows(20_000), rng)
    rows.append(single(", three curves of 40 points", dagcheck.GHCM(), *curves))
    numbers = scenarios.one_confounder(options.rows(50_000), rng)
    rows += [single("", engine, *numbers) for engine in (dagcheck.TextbookGCM("xgboost"), dagcheck.PCM())]
    return markdown(["Engine", "Table", "Statements", "CPU s"], rows)


def beside_the_loop(options):
    """Against a plain loop of XGBoost fits, of which 50 are timed and scaled up to 1,001."""
    fits, rows = options.runs(50), []
    for name in ("A1", "A1-false"):
        seconds = []
        for run in range(1 + options.runs(10)):
            drawn = scenario(name, 2000, rng=generator("cci time", run))
            seconds.append(
                cpu_seconds(
                    partial(dagcheck.ci_test, drawn.data, drawn.x, drawn.y, drawn.given, engine="cci")
                )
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


PARTS = {"large": table, "cci": beside_the_loop}
