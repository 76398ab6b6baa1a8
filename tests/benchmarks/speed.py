"""Whole checks beside pgmpy, DoWhy and R's dagitty, and how time and memory grow. Writes docs/speed.md.

    python -m tests.benchmarks.speed [--rscript PATH] [TABLE ...]

Run it from an installed copy's environment, on an idle machine. It needs pgmpy and DoWhy, and R with dagitty,
CCP and fastDummies.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

import dagcheck
from dagcheck import simulate
from tests.benchmarks import peers
from tests.benchmarks.harness import generator, markdown, publish

COMMAND = [sys.executable, "-m", "dagcheck"]
SLEEP = Path(__file__).parents[2] / "examples" / "sleep"
R_CHECK = """
files <- commandArgs(TRUE)
graph <- dagitty::dagitty(paste(readLines(files[1]), collapse = "\\n"))
table <- read.csv(files[2], stringsAsFactors = TRUE)
if (files[3] == "cis.pillai") invisible(lapply(c("CCP", "fastDummies"), loadNamespace))
cat(sum(system.time(dagitty::localTests(graph, table, type = files[3]))[1:2]))
"""
# A fresh process, because a child's peak memory starts from its parent's.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
assert subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode <= 1
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def study(nodes, rows, run=0, **options):
    graph = simulate.random_dag(nodes, rng=generator("speed", nodes, run))
    return graph, simulate.from_graph(graph, rows, rng=generator("speed data", nodes, run), **options)


def numeric_study(rows, nonlinear=False):
    return study(25, rows, types="continuous", nonlinear=nonlinear)


def cpu_seconds(work):
    with threadpool_limits(1):
        started = time.process_time()
        work()
        return time.process_time() - started


def ours(graph, data, **options):
    def work():
        return dagcheck.check(graph, data, n_jobs=1, **options)

    work()  # imports are left out, as they are for the peers
    return cpu_seconds(work)


def whole_command(command, runs=1):
    """Wall seconds and peak MiB, the best of the runs."""
    outputs = [subprocess.check_output([sys.executable, "-c", MEASURE, *command]) for _ in range(runs)]
    return min(tuple(map(float, output.split())) for output in outputs)


def saved(folder, graph, data):
    model, table = Path(folder, "model.dagitty"), Path(folder, "data.csv")
    model.write_text(graph.to_dagitty())
    data.to_csv(table, index=False, float_format="%.6g")
    return [str(model), str(table)]


def compared(work, peer, theirs, mine, unit):
    return [work, peer, f"{theirs:.3g} {unit}", f"{mine:.3g} {unit}", f"{theirs / mine:,.0f}"]


def peers_table(folder, rscript):
    studies = [study(20, 2000, run) for run in range(3)]
    mine = statistics.mean(ours(*case) for case in studies)
    pgmpy = statistics.mean(cpu_seconds(peers.pgmpy_check(*case)) for case in studies)
    dagitty = statistics.mean(
        float(subprocess.check_output([rscript, "-e", R_CHECK, *saved(folder, *case), "cis.pillai"]))
        for case in studies
    )
    small = study(8, 1000, types="continuous")
    dowhy, relabelled = cpu_seconds(peers.dowhy_check(*small)), ours(*small, relabel=20)
    rows = [
        compared("20 mixed nodes, 2,000 rows; mean of 3 graphs", "pgmpy `ImpliedCIs`", pgmpy, mine, "CPU s"),
        compared("The same", "dagitty `cis.pillai`", dagitty, mine, "CPU s"),
        compared(
            "8 nodes, 1,000 rows, 20 relabelled graphs", "DoWhy `falsify_graph`", dowhy, relabelled, "CPU s"
        ),
    ]
    return markdown(["Work, in process on one thread", "Peer", "Theirs", "dagcheck", "Times faster"], rows)


def commands_table(folder, rscript):
    files = saved(folder, *numeric_study(200_000))
    commands = {
        "dagitty `localTests`": [rscript, "-e", R_CHECK, *files, "cis"],
        "`dagcheck --engine linear`": [*COMMAND, *files, "--engine", "linear"],
        "`dagcheck`": [*COMMAND, *files],
        "`dagcheck --jobs 1`": [*COMMAND, *files, "--jobs", "1"],
    }
    found = {name: whole_command(command, runs=2) for name, command in commands.items()}
    dagitty = next(iter(found.values()))[0]
    rows = [
        [name, f"{wall:.2f}", f"{wall / dagitty:.2f}", f"{peak:.0f}"] for name, (wall, peak) in found.items()
    ]
    return markdown(
        ["25 numeric nodes, 200,000 rows, from CSV", "Seconds", "Share of dagitty's", "Peak MiB"], rows
    )


def growth_table(folder, rscript):
    graph, data = numeric_study(100_000)
    cases = {
        "100,000 rows": lambda: (graph, data),
        "1,000,000 rows": lambda: numeric_study(1_000_000),
        "100,000 rows, 5% missing in every column": lambda: (graph, data.mask(gaps(data))),
        "100,000 rows, nonlinear": lambda: numeric_study(100_000, nonlinear=True),
        "100,000 rows, one edge dropped": lambda: (replace(graph, directed=graph.directed[1:]), data),
    }
    rows = []
    for name, make in cases.items():
        model, table = make()
        wall, peak = whole_command([*COMMAND, *saved(folder, model, table)])
        rows.append([name, f"{wall:.1f}", f"{peak:.0f}", f"{table.size * 8 / 2**20:.0f}"])
    return markdown(["25 numeric nodes, whole command", "Seconds", "Peak MiB", "The table's MiB"], rows)


def gaps(data):
    return generator("speed gaps").random(data.shape) < 0.05


def nodes_table(folder, rscript):
    ours(*study(20, 2000, run=1))
    rows = []
    for nodes, missing in ((5, False), (20, False), (20, True), (50, False), (160, False), (500, False)):
        graph, data = study(nodes, 2000)
        data = data.mask(gaps(data)) if missing else data
        seconds = cpu_seconds(partial(dagcheck.check, graph, data, n_jobs=1))
        label = f"{nodes}, with 5% missing in every column" if missing else nodes
        rows.append([label, f"{len(dagcheck.implications(graph)):,}", f"{seconds:.2f}"])
    return markdown(["Mixed nodes, 2,000 rows", "Statements", "CPU seconds"], rows)


def execution_table(folder, rscript):
    def best(*command):
        return whole_command(command, runs=5)[0]

    pandas = best(sys.executable, "-c", "import pandas")
    commands = {
        "`dagcheck --help`": ["--help"],
        "The sleep example": [SLEEP / "model.dot", SLEEP / "data.csv"],
    }
    rows = [['`python -c "import pandas"`', f"{pandas:.2f}", ""]]
    for name, arguments in commands.items():
        wall = best(*COMMAND, *arguments)
        rows.append([name, f"{wall:.2f}", f"{wall / pandas:.2f} times the import of pandas"])
    for engine, nodes, n in (("gcm", 25, 300_000), ("gcm", 400, 2000), ("pcm", 10, 2000)):
        case, times = study(nodes, n, types="continuous", nonlinear=False), []
        for n_jobs in (1, 2):
            started = time.perf_counter()
            dagcheck.check(*case, engine=engine, n_jobs=n_jobs)
            times.append(time.perf_counter() - started)
        one, two = times
        work = f"`{engine}`, {nodes} nodes, {n:,} rows, in process on two cores"
        rows.append([work, f"{two:.1f}", f"{one / two:.2f} times as fast as on one"])
    return markdown(["Work", "Seconds", "Ratio"], rows)


TABLES = {
    "peers": peers_table,
    "commands": commands_table,
    "growth": growth_table,
    "nodes": nodes_table,
    "execution": execution_table,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; all by default"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.tables or TABLES:
            publish("speed.md", name, TABLES[name](scratch, arguments.rscript))
