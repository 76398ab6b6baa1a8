"""A dagitty user's calls in R, each with its counterpart."""

from pathlib import Path

import dagcheck

data = Path(__file__).parents[1] / "sleep" / "data.csv"

# g <- dagitty("dag { ... }")
g = dagcheck.read_graph("dag { age -> stress -> coffee -> sleep -> mistake  stress -> sleep }")

# impliedConditionalIndependencies(g)
for statement in dagcheck.implications(g, kind="all-minimal"):
    print(statement)

# localTests(g, d, type = "cis")
tests = dagcheck.check(g, data, statements="all-minimal", engine="linear", correction="none").to_frame()
print(tests[["x", "y", "given", "effect", "p_value"]])

# adjustmentSets(g, "coffee", "sleep")
print(list(dagcheck.minimal_adjustment_sets(g, "coffee", "sleep")))
