"""Time reading and listing graphs, beside dagitty. Times are CPU seconds, the median of three runs.

    DAGCHECK_CORPUS=... python -m tests.benchmarks.listing [--rscript PATH]

With R's dagitty installed, this also compares adjustment sets with dagitty's on random graphs.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from dagcheck.graph.adjustment import minimal_adjustment_sets
from dagcheck.graph.implications import implications
from dagcheck.graph.read import read_graph
from dagcheck.graph.separation import Separation
from tests.support.graph_oracle import as_mag, random_graph

R_LISTING = """
text <- paste(readLines(file("stdin")), collapse = "\\n")
invisible(dagitty::impliedConditionalIndependencies(dagitty::dagitty("a -> b -> c")))
times <- replicate(3, sum(system.time(
  found <<- dagitty::impliedConditionalIndependencies(dagitty::dagitty(text)))[1:2]))
cat(length(found), median(times))
"""
R_ADJUSTMENT = """
for (line in readLines(file("stdin"))) {
  sets <- dagitty::adjustmentSets(dagitty::dagitty(line))
  cat(vapply(sets, function(set) paste0("{", paste(set, collapse = ","), "}"), ""), "\\n")
}
"""


def timed(work):
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, statistics.median(times)


def run_r(rscript, script, text):
    return subprocess.run(
        [rscript, "-e", script], input=text, text=True, capture_output=True, check=True
    ).stdout


def sparse_graph(size, *, hidden=False):
    """Two parents for each node. With `hidden`, one in ten is latent, with as many `<->` edges."""
    rng = random.Random(size)
    edges = [(f"x{j}", "->", f"x{i}") for i in range(2, size) for j in rng.sample(range(i), 2)]
    if not hidden:
        return read_graph(edges)
    edges += [(f"x{rng.randrange(size)}", "<->", f"x{rng.randrange(size)}") for _ in range(size // 10)]
    return read_graph(edges, latent=[f"x{i}" for i in rng.sample(range(size), size // 10)])


def real_graphs(folder, rscript):
    for name in ("hepar2", "hailfinder", "andes", "munin"):
        kind = "all-minimal" if name.startswith("h") else "pairs"
        text = (folder / f"bnrepo_{name}.dagitty").read_text()
        statements, seconds = timed(partial(implications, text, kind))
        line = f"{name}, {kind}: {len(statements):,} statements in {seconds:.3f} s"
        if rscript and kind == "all-minimal":
            count, theirs = run_r(rscript, R_LISTING, text).split()
            line += f"; dagitty {int(count):,} in {float(theirs):.2f} s, ratio {float(theirs) / seconds:.0f}"
        print(line)


def scaling():
    for hidden in (False, True):
        for size in (50, 158, 500):
            statements, seconds = timed(partial(implications, sparse_graph(size, hidden=hidden)))
            print(f"{size} nodes, {hidden=}: {len(statements):,} statements in {seconds:.3f} s")
    graph = sparse_graph(500)
    chain = " -> ".join(graph.nodes)
    texts = {
        "500 nodes as dagitty": graph.to_dagitty(),
        "500 nodes as DOT": graph.to_dot(),
        "a chain of 500 as dagitty": chain,
        "a chain of 500 as DOT": f"digraph {{ {chain} }}",
    }
    for name, text in texts.items():
        _, seconds = timed(partial(read_graph, text))
        print(f"reading {name}: {seconds:.3f} s")


def queries():
    graph = sparse_graph(20)
    separation, statements = Separation(graph), implications(graph) * 10
    _, seconds = timed(lambda: [Separation(graph) for _ in range(1000)])
    print(f"20 nodes: Separation {seconds * 1000:.0f} us")
    _, seconds = timed(lambda: [separation.implies(statement) for statement in statements])
    print(f"20 nodes: implies {seconds / len(statements) * 1e6:.1f} us")


def adjustment_questions(count):
    for seed in range(count):
        graph = random_graph(seed, size=8, latent=0.1, bidirected=0.04, selected=0.08 * (seed % 3 == 1))
        if seed % 3 == 2:
            graph = as_mag(graph)
        if len(graph.observed) > 1:
            x, y = sorted(random.Random(seed).sample(graph.observed, 2), key=Separation(graph).order.index)
            yield replace(graph, exposure=(x,), outcome=(y,))


def compare_adjustment(rscript):
    graphs = list(adjustment_questions(600))
    text = "".join(graph.to_dagitty().replace("\n", " ") + "\n" for graph in graphs)
    agreed = 0
    for graph, line in zip(graphs, run_r(rscript, R_ADJUSTMENT, text).splitlines(), strict=True):
        theirs = {tuple(sorted(filter(None, names[1:-1].split(",")))) for names in line.split()}
        ours = set(minimal_adjustment_sets(graph, graph.exposure, graph.outcome))
        agreed += ours == theirs
        if ours != theirs:
            print(" ".join(graph.to_dagitty().split()), f"dagcheck {ours}, dagitty {theirs}")
    print(f"adjustment sets equal dagitty's for {agreed} of {len(graphs)} graphs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default=shutil.which("Rscript"))
    rscript = parser.parse_args().rscript
    if corpus := os.environ.get("DAGCHECK_CORPUS"):
        real_graphs(Path(corpus, "graphs"), rscript)
    else:
        print("DAGCHECK_CORPUS is unset, so the real graphs are left out.")
    scaling()
    queries()
    if rscript:
        compare_adjustment(rscript)


if __name__ == "__main__":
    main()
