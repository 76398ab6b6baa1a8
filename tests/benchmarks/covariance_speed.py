"""CPU seconds of the covariance engines on large tables, without the time to read them.

python -m tests.benchmarks.covariance_speed
"""

import time
from collections import defaultdict

import numpy as np
import pandas as pd

import dagcheck
from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan
from dagcheck.graph.statement import Statement
from dagcheck.simulate import random_dag
from tests.benchmarks import covariance_models as models


def timed(label, engine, data, statements):
    groups = defaultdict(list)
    for statement in statements:
        groups[statement.given].append(statement.canonical())
    plan, start = Plan(level=0.05 / len(statements)), time.process_time()
    for group in groups.values():
        engine.screen(data, group, plan)
    print(
        f"| {engine.name} | {label} | {len(statements):,} | {time.process_time() - start:.2f} |", flush=True
    )


def numeric_table(graph, n, rng):
    """Linear in the parents, so that the graph is true for the linear engine."""
    import networkx

    dag = networkx.DiGraph(graph.directed)
    dag.add_nodes_from(graph.nodes)
    columns = {}
    for node in networkx.topological_sort(dag):
        values = rng.normal(size=n) + sum(0.5 * columns[parent] for parent in dag.pred[node])
        columns[node] = values / values.std()
    return pd.DataFrame(columns)


def linear(nodes, n, rng):
    graph = random_dag(nodes, rng=rng)
    frame, statements = numeric_table(graph, n, rng), dagcheck.implications(graph)
    for missing in (0, 0.05):
        data = load_dataset(frame.mask(rng.random(frame.shape) < missing), graph.nodes)
        timed(f"{nodes} nodes, {n:,} rows, {missing:.0%} missing", dagcheck.Linear(), data, statements)


def single(label, engine, frame, options):
    data = load_dataset(frame, "XYZ", types=options.get("type"), groups=options.get("group"))
    timed(label, engine, data, [Statement(("X",), ("Y",), ("Z",))])


def main():
    rng = np.random.default_rng(0)
    print("| Engine | Table | Statements | CPU s |\n|---|---|---|---|")
    linear(25, 200_000, rng)
    linear(500, 2000, rng)
    single("1,000,000 rows, 5,000 strata", dagcheck.ChiSquare(), *models.categories(10**6, 5000, 3, rng))
    single("20,000 rows, three curves of 40 points", dagcheck.GHCM(), *models.curves("curves", 20_000, rng))
    z, e, f = rng.normal(size=(3, 50_000))
    for engine in (dagcheck.TextbookGCM("xgboost"), dagcheck.PCM()):
        single("50,000 rows", engine, {"X": np.sin(z) + e, "Y": z**2 + f, "Z": z}, {})


if __name__ == "__main__":
    main()
