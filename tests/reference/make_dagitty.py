"""Ask R's dagitty about our random graphs, and store its answers in dagitty.jsonl.

    python -m tests.reference.make_dagitty PATH_OF_RSCRIPT

Each line has a graph, its minimal adjustment sets and, for the first few, the independences that it implies.
"""

import json
import random
import sys
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.peers import run_r
from tests.support.graph_oracle import as_mag, random_graph

GRAPHS, LISTED = 600, 60
ASK = """
stopifnot(packageVersion("dagitty") == "0.3.4")
joined <- function(items, between) paste(unlist(items), collapse = between)
for (line in readLines(file("stdin"))) {
  graph <- dagitty::dagitty(line)
  sets <- lapply(dagitty::adjustmentSets(graph), function(set) joined(c("{", sort(unlist(set)), "}"), ""))
  claims <- lapply(dagitty::impliedConditionalIndependencies(graph), function(s) joined(c(s$X, s$Y, s$Z), ""))
  cat(joined(sets, " "), "|", joined(claims, " "), "\\n")
}
"""


def questions():
    """DAGs, DAGs with selected nodes and MAGs, in turn. Each node's name is one letter."""
    for seed in range(GRAPHS):
        graph = random_graph(seed, size=8, latent=0.1, bidirected=0.04, selected=0.08 * (seed % 3 == 1))
        if seed % 3 == 2:
            graph = as_mag(graph)
        if len(graph.observed) > 1:
            x, y = sorted(random.Random(seed).sample(graph.observed, 2), key=graph.order.index)
            yield " ".join(replace(graph, exposure=(x,), outcome=(y,)).to_dagitty().split())


def main(rscript):
    graphs = list(questions())
    answers = run_r(rscript, ASK, text="\n".join(graphs) + "\n").splitlines()
    with Path(__file__).with_name("dagitty.jsonl").open("w", newline="\n") as file:
        for number, (graph, answer) in enumerate(zip(graphs, answers, strict=True)):
            sets, statements = (half.split() for half in answer.split("|"))
            record = {"graph": graph, "adjust": [each.strip("{}") for each in sets]}
            # dagitty's list takes no account of selection, where dagcheck always conditions on it.
            if number < LISTED and "selected" not in graph:
                record["independent"] = statements  # "xyab" is x _||_ y | a, b
            print(json.dumps(record), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
