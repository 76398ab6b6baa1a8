"""Start-up, growth with the number of statements, and the gain from a second core.

python -m tests.benchmarks.execution [startup] [statements] [cores]
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import dagcheck
from dagcheck.simulate import from_graph, random_dag

SLEEP = Path(__file__).parents[2] / "examples" / "sleep"
COMMAND = [sys.executable, "-m", "dagcheck"]


def seconds(command):
    """The wall and CPU time of one process. An exit status of 1 is a verdict."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    wall, used = time.perf_counter(), cpu()
    assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode <= 1
    return time.perf_counter() - wall, cpu() - used


def startup():
    commands = {
        "import pandas": [sys.executable, "-c", "import pandas"],
        "--help": [*COMMAND, "--help"],
        "small passing check": [*COMMAND, SLEEP / "model.dot", SLEEP / "data.csv"],
    }
    runs = [{name: seconds(command)[1] for name, command in commands.items()} for _ in range(5)]
    best = {name: min(run[name] for run in runs) for name in commands}
    for name, cpu in best.items():
        print(f"{name:20} {cpu:.2f} CPU s, {cpu / best['import pandas']:.2f} times import pandas")


def statements():
    for engine in ("linear", "gcm"):
        for nodes in (50, 160, 500):
            graph = random_dag(nodes, rng=nodes)
            data = from_graph(graph, 500, rng=0, nonlinear=False)
            started = time.process_time()
            count = len(dagcheck.check(graph, data, engine=engine, n_jobs=1).tests)
            cpu = time.process_time() - started
            print(f"{engine:6} {nodes:3} nodes {count:7,} statements {cpu:6.2f} CPU s")


def cores():
    """Needs two idle cores. The time of `check` includes starting its workers."""
    for engine, nodes, rows in (("gcm", 40, 200_000), ("gcm", 400, 2_000), ("pcm", 10, 2_000)):
        graph = random_dag(nodes, rng=2)
        data, times = from_graph(graph, rows, rng=0), []
        dagcheck.ci_test(data.head(100), *graph.nodes[:3], engine=engine)  # imports the engine
        for n_jobs in (1, 2):
            started = time.perf_counter()
            dagcheck.check(graph, data, engine=engine, n_jobs=n_jobs)
            times.append(time.perf_counter() - started)
        one, two = times
        print(f"{engine} {nodes} nodes {rows:,} rows: {one:.1f} s, then {two:.1f} s, {one / two:.2f} times")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (startup, statements, cores)}
    for name in sys.argv[1:] or parts:
        parts[name]()
