"""Ask R's dagitty for the vanishing tetrads of our random graphs, and store them in tetrads.jsonl.

python -m tests.reference.make_tetrads PATH_OF_RSCRIPT
"""

import json
import sys
from pathlib import Path

from tests.benchmarks.peers import run_r
from tests.support.graph_oracle import random_graph

GRAPHS = 300
ASK = """
stopifnot(packageVersion("dagitty") == "0.3.4")
for (line in readLines(file("stdin"))) {
  found <- dagitty::vanishingTetrads(dagitty::dagitty(line))
  cat(if (length(found)) apply(matrix(found, ncol = 4), 1, paste, collapse = ""), "\\n")
}
"""


def main(rscript):
    drawn = (random_graph(seed, size=8, density=0.4, latent=0.25, bidirected=0.05) for seed in range(GRAPHS))
    graphs = [" ".join(graph.to_dagitty().split()) for graph in drawn]
    answers = run_r(rscript, ASK, text="\n".join(graphs) + "\n").splitlines()
    with Path(__file__).with_name("tetrads.jsonl").open("w", newline="\n") as file:
        for graph, answer in zip(graphs, answers, strict=True):
            print(json.dumps({"graph": graph, "tetrads": answer.strip()}), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
