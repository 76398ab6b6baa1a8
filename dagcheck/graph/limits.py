"""Limits on graphs, set well above what studies bring. Past one, the answer is a quick `LimitError`."""

MAX_FILE_BYTES = 10_000_000
MAX_TOKENS = 500_000
MAX_NESTING = 50
MAX_NODES = 2_000
MAX_EDGES = 50_000
MAX_STATEMENTS = 1_000_000
# `all-minimal` searches for each statement, and their number can grow exponentially with the graph.
MAX_MINIMAL_STATEMENTS = 100_000
MAX_SEPARATORS_PER_PAIR = 2_000
