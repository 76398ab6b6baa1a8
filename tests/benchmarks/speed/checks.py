"""Whole checks beside pgmpy, DoWhy and R's dagitty, and how time and memory grow.

Run it from an installed copy's environment, on an idle machine. The part `peers` needs pgmpy and DoWhy, and
R with dagitty, CCP and fastDummies. The part `commands` needs R with dagitty.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dagcheck
from dagcheck import simulate
from tests.benchmarks import peers, scenarios
from tests.benchmarks.harness import ROOT, cpu_seconds, generator, markdown

COMMAND = [sys.executable, "-m", "dagcheck"]
SLEEP = ROOT / "examples" / "sleep"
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


def ours(graph, data, **options):
    def work():
        return dagcheck.check(graph, data, n_jobs=1, **options)

    work()  # imports are left out, as they are for the peers
    return cpu_seconds(work)


def whole_command(command, runs=1):
    """Wall seconds and peak MiB, the best of the runs."""
    outputs = [subprocess.check_output([sys.executable, "-c", MEASURE, *command]) for _ in range(runs)]
    return min(tuple(map(float, output.split())) for output in outputs)


@contextmanager
def saved(graph, data):
    with tempfile.TemporaryDirectory() as folder:
        model, table = Path(folder, "model.dagitty"), Path(folder, "data.csv")
        model.write_text(graph.to_dagitty())
        data.to_csv(table, index=False, float_format="%.6g")
        yield [str(model), str(table)]


def dagitty_seconds(rscript, graph, data):
    with saved(graph, data) as files:
        return float(peers.run_r(rscript, R_CHECK, *files, "cis.pillai"))


def compared(work, peer, theirs, mine, unit):
    return [work, peer, f"{theirs:.3g} {unit}", f"{mine:.3g} {unit}", f"{theirs / mine:,.0f}"]


def peers_table(options):
    nodes, n = options.nodes(20), options.rows(2000)
    studies = [study(nodes, n, run) for run in range(options.runs(3))]
    dagitty = statistics.mean(dagitty_seconds(options.rscript, *case) for case in studies)
    mine = statistics.mean(ours(*case) for case in studies)
    pgmpy = statistics.mean(cpu_seconds(peers.pgmpy_check(*case)) for case in studies)
    small = study(8, options.rows(1000), types="continuous")
    dowhy, relabelled = cpu_seconds(peers.dowhy_check(*small)), ours(*small, relabel=20)
    rows = [
        compared(
            f"{nodes} mixed nodes, {n:,} rows; mean of {len(studies)} graphs",
            "pgmpy `ImpliedCIs`",
            pgmpy,
            mine,
            "CPU s",
        ),
        compared("The same", "dagitty `cis.pillai`", dagitty, mine, "CPU s"),
        compared(
            f"8 nodes, {len(small[1]):,} rows, 20 relabelled graphs",
            "DoWhy `falsify_graph`",
            dowhy,
            relabelled,
            "CPU s",
        ),
    ]
    return markdown(["Work, in process on one thread", "Peer", "Theirs", "dagcheck", "Times faster"], rows)


def commands_table(options):
    n = options.rows(200_000)
    with saved(*numeric_study(n)) as files:
        commands = {
            "dagitty `localTests`": peers.r_command(options.rscript, R_CHECK, *files, "cis"),
            "`dagcheck --engine linear`": [*COMMAND, *files, "--engine", "linear"],
            "`dagcheck`": [*COMMAND, *files],
            "`dagcheck --jobs 1`": [*COMMAND, *files, "--jobs", "1"],
        }
        found = {name: whole_command(command, options.runs(2)) for name, command in commands.items()}
    dagitty = next(iter(found.values()))[0]
    rows = [
        [name, f"{wall:.2f}", f"{wall / dagitty:.2f}", f"{peak:.0f}"] for name, (wall, peak) in found.items()
    ]
    return markdown(
        [f"25 numeric nodes, {n:,} rows, from CSV", "Seconds", "Share of dagitty's", "Peak MiB"], rows
    )


def growth_table(options):
    n, most = options.rows(100_000), options.rows(1_000_000)
    graph, data = numeric_study(n)
    cases = {
        f"{n:,} rows": lambda: (graph, data),
        f"{most:,} rows": lambda: numeric_study(most),
        f"{n:,} rows, 5% missing in every column": lambda: (graph, data.mask(gaps(data))),
        f"{n:,} rows, nonlinear": lambda: numeric_study(n, nonlinear=True),
        f"{n:,} rows, one edge dropped": lambda: (scenarios.without(graph, graph.directed[:1]), data),
    }
    rows = []
    for name, make in cases.items():
        model, table = make()
        with saved(model, table) as files:
            wall, peak = whole_command([*COMMAND, *files])
        rows.append([name, f"{wall:.1f}", f"{peak:.0f}", f"{table.size * 8 / 2**20:.0f}"])
    return markdown(["25 numeric nodes, whole command", "Seconds", "Peak MiB", "The table's MiB"], rows)


def gaps(data):
    return generator("speed gaps").random(data.shape) < 0.05


def nodes_table(options):
    ours(*study(20, 2000, run=1))
    rows = []
    for usual, missing in ((5, False), (20, False), (20, True), (50, False), (160, False), (500, False)):
        nodes = options.nodes(usual)
        graph, data = study(nodes, 2000)
        data = data.mask(gaps(data)) if missing else data
        seconds = cpu_seconds(partial(dagcheck.check, graph, data, n_jobs=1))
        label = f"{nodes}, with 5% missing in every column" if missing else nodes
        rows.append([label, f"{len(dagcheck.implications(graph)):,}", f"{seconds:.2f}"])
    return markdown(["Mixed nodes, 2,000 rows", "Statements", "CPU seconds"], rows)


def execution_table(options):
    def best(*command):
        return whole_command(command, options.runs(5))[0]

    pandas = best(sys.executable, "-c", "import pandas")
    commands = {
        "`dagcheck --help`": ["--help"],
        "The sleep example": [SLEEP / "model.dot", SLEEP / "data.csv"],
    }
    rows = [['`python -c "import pandas"`', f"{pandas:.2f}", ""]]
    for name, arguments in commands.items():
        wall = best(*COMMAND, *arguments)
        rows.append([name, f"{wall:.2f}", f"{wall / pandas:.2f} times the import of pandas"])
    for engine, usual_nodes, usual_rows in (("gcm", 25, 300_000), ("gcm", 400, 2000), ("pcm", 10, 2000)):
        nodes, n = options.nodes(usual_nodes), options.rows(usual_rows)
        case, times = study(nodes, n, types="continuous", nonlinear=False), []
        for n_jobs in (1, 2):
            started = time.perf_counter()
            dagcheck.check(*case, engine=engine, n_jobs=n_jobs)
            times.append(time.perf_counter() - started)
        one, two = times
        work = f"`{engine}`, {nodes} nodes, {n:,} rows, in process on two cores"
        rows.append([work, f"{two:.1f}", f"{one / two:.2f} times as fast as on one"])
    return markdown(["Work", "Seconds", "Ratio"], rows)


PARTS = {
    "peers": peers_table,
    "commands": commands_table,
    "growth": growth_table,
    "nodes": nodes_table,
    "execution": execution_table,
}
