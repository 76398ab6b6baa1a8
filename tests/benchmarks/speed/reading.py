"""CPU seconds and peak memory of reading tables, beside plain pandas."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyreadstat

from dagcheck.data.load import load_dataset
from tests.benchmarks import scenarios
from tests.benchmarks.harness import cpu_seconds, markdown

NUMERIC = [f"v{i}" for i in range(25)]


def compare(title, source, nodes, peer=None, repeats=3):
    ours = cpu_seconds(lambda: load_dataset(source, nodes), repeats)
    tracemalloc.start()
    data = load_dataset(source, nodes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = sum(variable.values.nbytes for variable in data.variables.values())
    theirs = f"{cpu_seconds(lambda: peer(source), repeats):.4f}" if peer else ""
    return [
        f"{title}, {data.n_rows:,} rows",
        f"{ours:.4f}",
        f"{peak / 2**20:.1f}",
        f"{size / 2**20:.1f}",
        theirs,
    ]


def numeric_files(folder, rows, rng):
    path = folder / "numeric.csv"
    frame = polars.DataFrame(rng.normal(size=(rows, 25)), schema=NUMERIC)
    frame.write_csv(path)
    yield compare("CSV, 25 numeric", path, NUMERIC, pd.read_csv, repeats=2)
    yield compare("3 of its columns", path, NUMERIC[:3], partial(pd.read_csv, usecols=NUMERIC[:3]), repeats=2)
    yield compare("The 25 as a frame", frame.to_pandas(), NUMERIC)


def mixed_files(folder, sizes, rng):
    small, medium, large = (scenarios.mixed_columns(rows, rng) for rows in sizes)
    nodes = list(small.columns)
    yield compare("Frame, 20 mixed", small, nodes, repeats=20)
    small.to_csv(folder / "small.csv", index=False)
    yield compare("CSV, 20 mixed", folder / "small.csv", nodes, pd.read_csv, repeats=10)
    polars.from_pandas(large).write_csv(folder / "r.csv", quote_style="non_numeric")
    yield compare("Quoted CSV, 20 mixed", folder / "r.csv", nodes, pd.read_csv)
    large.to_parquet(folder / "t.parquet")
    yield compare("Parquet, 20 mixed", folder / "t.parquet", nodes, pd.read_parquet)
    medium.to_excel(folder / "t.xlsx", index=False)
    yield compare("Excel, 20 mixed", folder / "t.xlsx", nodes, partial(pd.read_excel, engine="calamine"))
    pyreadstat.write_sav(medium, str(folder / "t.sav"))
    yield compare("SPSS, 20 mixed", folder / "t.sav", nodes, pd.read_spss)


def table(options):
    rng, rows = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder:
        for n in (200_000, 1_000_000):
            rows += numeric_files(Path(folder), options.rows(n), rng)
        rows += mixed_files(Path(folder), map(options.rows, (2_000, 10_000, 100_000)), rng)
    return markdown(["Table", "Seconds", "Peak MiB", "MiB of values", "pandas, seconds"], rows)


PARTS = {"tables": table}
