"""Ask R's dagitty for instruments, and for sets with `[adjusted]`, and store them in identification.jsonl.

python -m tests.reference.make_identification PATH_OF_RSCRIPT
"""

import json
import random
import sys
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.peers import run_r
from tests.support.graph_oracle import random_graph

GRAPHS = 500
ASK = """
stopifnot(packageVersion("dagitty") == "0.3.4")
joined <- function(items, between) paste(unlist(items), collapse = between)
for (line in readLines(file("stdin"))) {
  graph <- dagitty::dagitty(line)
  sets <- lapply(dagitty::adjustmentSets(graph), function(set) joined(c("{", sort(unlist(set)), "}"), ""))
  found <- lapply(dagitty::instrumentalVariables(graph), function(iv) joined(c(iv$I, sort(unlist(iv$Z))), ""))
  cat(joined(sets, " "), "|", joined(found, " "), "\\n")
}
"""


def questions():
    """DAGs with hidden causes. Each node's name is one letter."""
    for seed in range(GRAPHS):
        graph, rng = random_graph(seed, size=9, latent=0.1, bidirected=0.04), random.Random(seed)
        x, y, *adjusted = rng.sample(graph.observed, rng.choice([3, 3, 4]))
        x, y = sorted((x, y), key=graph.order.index)
        yield " ".join(replace(graph, exposure=(x,), outcome=(y,), adjusted=adjusted).to_dagitty().split())


def main(rscript):
    graphs = list(questions())
    answers = run_r(rscript, ASK, text="\n".join(graphs) + "\n").splitlines()
    with Path(__file__).with_name("identification.jsonl").open("w", newline="\n") as file:
        for graph, answer in zip(graphs, answers, strict=True):
            sets, found = (half.split() for half in answer.split("|"))
            # "zab" is the instrument z given a and b.
            record = {"graph": graph, "adjust": [each.strip("{}") for each in sets], "instruments": found}
            print(json.dumps(record), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
