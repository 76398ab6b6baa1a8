"""CPU time and peak memory of reading tables, beside plain pandas: python -m tests.benchmarks.reading"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pyreadstat

from dagcheck.data.load import load_dataset

NUMERIC = [f"v{i}" for i in range(25)]


def cpu_seconds(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare(title, source, nodes, peer=None, repeats=3):
    ours = cpu_seconds(lambda: load_dataset(source, nodes), repeats)
    tracemalloc.start()
    data = load_dataset(source, nodes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = sum(variable.values.nbytes for variable in data.variables.values())
    line = f"{title:44} {ours:8.4f} s   peak {peak / 2**20:6.1f} MiB for {size / 2**20:6.1f} MiB of values"
    if peer:
        theirs = cpu_seconds(lambda: peer(source), repeats)
        line += f"   pandas {theirs:8.4f} s, ratio {ours / theirs:.2f}"
    print(line, flush=True)


def mixed(rows, rng):
    makers = [
        lambda: rng.normal(size=rows).round(4),
        lambda: rng.integers(0, 2, rows),
        lambda: rng.poisson(4, rows),
        lambda: rng.choice(["north", "south", "east", "west"], rows),
    ]
    return pd.DataFrame({f"v{i}": makers[i % 4]() for i in range(20)})


def numeric_files(folder, rows, rng):
    path = folder / "numeric.csv"
    frame = polars.DataFrame(rng.normal(size=(rows, 25)), schema=NUMERIC)
    frame.write_csv(path)
    compare(f"CSV, 25 numeric x {rows:,}", path, NUMERIC, pd.read_csv, repeats=2)
    compare("  3 of its columns", path, NUMERIC[:3], lambda path: pd.read_csv(path, usecols=NUMERIC[:3]), 2)
    compare("  as a frame", frame.to_pandas(), NUMERIC)


def mixed_files(folder, rng):
    small, medium, large = (mixed(rows, rng) for rows in (2_000, 10_000, 100_000))
    nodes = list(small.columns)
    compare("frame, 20 mixed x 2,000", small, nodes, repeats=20)
    small.to_csv(folder / "small.csv", index=False)
    compare("CSV, 20 mixed x 2,000", folder / "small.csv", nodes, pd.read_csv, repeats=10)
    polars.from_pandas(large).write_csv(folder / "r.csv", quote_style="non_numeric")
    compare("CSV, 20 mixed x 100,000, quoted", folder / "r.csv", nodes, pd.read_csv)
    large.to_parquet(folder / "t.parquet")
    compare("Parquet, 20 mixed x 100,000", folder / "t.parquet", nodes, pd.read_parquet)
    medium.to_excel(folder / "t.xlsx", index=False)
    compare(
        "Excel, 20 mixed x 10,000", folder / "t.xlsx", nodes, lambda p: pd.read_excel(p, engine="calamine")
    )
    pyreadstat.write_sav(medium, str(folder / "t.sav"))
    compare("SPSS, 20 mixed x 10,000", folder / "t.sav", nodes, pd.read_spss)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, nargs="*", default=[200_000, 1_000_000], help="of the numeric files"
    )
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for rows in parser.parse_args().rows:
            numeric_files(Path(folder), rows, rng)
        mixed_files(Path(folder), rng)


if __name__ == "__main__":
    main()
