"""CPU seconds to read graphs and list what they imply, beside dagitty. Each is the median of three runs.

The part `networks` finds its graphs through DAGCHECK_CORPUS, and times dagitty if there is an R.
"""

import os
import statistics
from functools import partial
from pathlib import Path

from dagcheck.graph.implications import implications
from dagcheck.graph.read import read_graph
from tests.benchmarks import peers, scenarios
from tests.benchmarks.harness import cpu_seconds, markdown

R_LISTING = """
text <- paste(readLines(file("stdin")), collapse = "\\n")
invisible(dagitty::impliedConditionalIndependencies(dagitty::dagitty("a -> b -> c")))
times <- replicate(3, sum(system.time(
  found <<- dagitty::impliedConditionalIndependencies(dagitty::dagitty(text)))[1:2]))
cat(length(found), median(times))
"""

median_seconds = partial(cpu_seconds, repeats=3, summary=statistics.median)


def listing_row(label, graph, kind="pairs"):
    work = partial(implications, graph, kind)
    return [label, f"{len(work()):,}", f"{median_seconds(work):.3f}"]


def networks(options):
    if not (corpus := os.environ.get("DAGCHECK_CORPUS")):
        return "DAGCHECK_CORPUS is unset, so the real graphs are left out."
    kinds = {"hepar2": "all-minimal", "hailfinder": "all-minimal", "andes": "pairs", "munin": "pairs"}
    rows = []
    for name, kind in list(kinds.items())[: options.runs(len(kinds))]:
        text, theirs = Path(corpus, "graphs", f"bnrepo_{name}.dagitty").read_text(), ["", ""]
        if options.rscript and kind == "all-minimal":
            count, seconds = peers.run_r(options.rscript, R_LISTING, text=text).split()
            theirs = [f"{int(count):,}", f"{float(seconds):.2f}"]
        rows.append(listing_row(f"{name}, {kind}", text, kind) + theirs)
    return markdown(["Network", "Statements", "CPU s", "dagitty's statements", "dagitty's CPU s"], rows)


def growth(options):
    rows = [
        listing_row(
            f"{size} nodes" + ", with hidden causes" * hidden, scenarios.sparse_graph(size, hidden=hidden)
        )
        for hidden in (False, True)
        for size in map(options.nodes, (50, 158, 500))
    ]
    return markdown(["Graph", "Statements", "CPU s"], rows)


def reading(options):
    graph = scenarios.sparse_graph(options.nodes(500))
    chain = " -> ".join(graph.nodes)
    texts = {
        "Two parents a node, as dagitty": graph.to_dagitty(),
        "The same as DOT": graph.to_dot(),
        "A chain, as dagitty": chain,
        "A chain, as DOT": f"digraph {{ {chain} }}",
    }
    rows = [[name, f"{median_seconds(partial(read_graph, text)):.3f}"] for name, text in texts.items()]
    return markdown([f"{len(graph.nodes)} nodes", "CPU s"], rows)


PARTS = {"networks": networks, "growth": growth, "reading": reading}
