"""Limits on graphs, set well above what studies bring. Past one, the answer is a quick `LimitError`."""

from dagcheck.errors import LimitError

MAX_FILE_BYTES = 10_000_000
MAX_TOKENS = 500_000
MAX_NESTING = 50
MAX_NODES = 2_000
MAX_EDGES = 50_000
MAX_LAG = 400
MAX_STATEMENTS = 1_000_000
# `all-minimal` searches for each statement, and their number can grow exponentially with the graph.
MAX_MINIMAL_STATEMENTS = 100_000
MAX_SEPARATORS_PER_PAIR = 2_000


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise LimitError(f"The graph has more than {MAX_NODES:,} nodes, which is the limit.")


def check_edge_count(count: int) -> None:
    if count > MAX_EDGES:
        raise LimitError(f"The graph has more than {MAX_EDGES:,} edges, which is the limit.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise LimitError(f"The graph nests brackets more than {MAX_NESTING} deep, which is the limit.")


def check_token_count(count: int) -> None:
    if count > MAX_TOKENS:
        raise LimitError(f"The graph has more than {MAX_TOKENS:,} words and symbols, which is the limit.")
