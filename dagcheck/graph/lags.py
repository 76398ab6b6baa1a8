"""Graphs of a process that repeats in time, in which `x[t-1]` is x one step earlier.

Every edge holds at every step, so only statements about the present are tested. The past is cut off at some
lag, and what lies before may join any of its nodes. A latent node stands for that.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.graph import ROOTS_NOTE, Edge, Graph
from dagcheck.graph.limits import MAX_LAG, check_node_count
from dagcheck.graph.scaffold import PAST, is_scaffold

# A check looks one step further back than the graph does, and at least this far.
LEAST_DEPTH = 3
_LAGGED = re.compile(r"(.+?) ?\[ ?t ?(?:([-+\u2212\u2013]) ?(\d{1,9}) ?)?\]")


def split_lag(name: str) -> tuple[str, int]:
    """A node's variable, and how many steps back it is."""
    if not (found := _LAGGED.fullmatch(name)):
        return name, 0
    return found[1], int(found[3] or 0) * (-1 if found[2] == "+" else 1)


def lagged(variable: str, lag: int) -> str:
    return f"{variable}[t{-lag:+d}]" if lag else variable


def has_lags(graph: Graph) -> bool:
    return any(split_lag(node)[1] for node in graph.nodes)


def variables_of(nodes: Collection[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(split_lag(node)[0] for node in nodes))


def with_past(graph: Graph, constants: Collection[str] = (), longest: float = MAX_LAG) -> Graph:
    """The graph to test: each edge once, ending in the present, and each variable at each lag.

    `constants` do not change within a series. The data have little to say of lags beyond `longest`.
    """
    if graph.ancestral:
        raise GraphError("A MAG cannot have lagged nodes. Write it as a dag, with <-> for hidden causes.")
    lags = [split_lag(node) for node in graph.nodes]
    now, variables = min(lag for _, lag in lags), variables_of(graph.nodes)
    constants = set(constants).intersection(variables).difference(name for name, lag in lags if lag)
    directed, bidirected, undirected = (
        [_ending_now(a, mark, b) for a, each, b in graph.edges() if each == mark]
        for mark in ("->", "<->", "--")
    )
    drawn = max((split_lag(a)[1] for a, _ in directed + bidirected), default=0)
    depth = max(min(max(drawn + 1, LEAST_DEPTH), int(longest)), max(lag for _, lag in lags) - now)
    if depth > MAX_LAG + 1:
        raise LimitError(f"A lag can be at most {MAX_LAG} steps.")
    check_node_count(len(variables) * (depth + 1))
    past = [lagged(name, lag) for name in variables if name not in constants for lag in range(1, depth + 1)]

    def at_every_lag(role: Collection[str]) -> tuple[str, ...]:
        named = variables_of(role)
        return tuple(node for node in (*variables, *past) if split_lag(node)[0] in named)

    def shifted(role: Collection[str]) -> tuple[str, ...]:
        return tuple(lagged(name, lag - now) for name, lag in map(split_lag, role))

    return replace(
        graph,
        nodes=(*variables, *past, PAST),
        directed=(*directed, *((PAST, node) for node in past)),
        bidirected=(*bidirected, *((PAST, node) for node in constants)),
        undirected=tuple(undirected),
        latent=(*at_every_lag(graph.latent), PAST),
        selected=at_every_lag(graph.selected),
        exposure=shifted(graph.exposure),
        adjusted=shifted(graph.adjusted),
        outcome=shifted(graph.outcome),
        notes=tuple(note for note in graph.notes if not note.startswith(ROOTS_NOTE)),
        free_in_lavaan=(),
    )


def _ending_now(a: str, mark: str, b: str) -> Edge:
    (first, first_lag), (second, second_lag) = split_lag(a), split_lag(b)
    if first_lag < second_lag and mark == "<->":
        return _ending_now(b, mark, a)
    if first_lag < second_lag and mark == "->":
        raise GraphError(f"The edge {a} -> {b} points back in time.")
    if first_lag != second_lag and mark == "--":
        raise GraphError(f"Time gives the edge {a} -- {b} a direction. Write it with an arrow.")
    return lagged(first, first_lag - second_lag), second


def unrolled(graph: Graph) -> Graph:
    """A graph `with_past`, with its edges at every step, as questions about an earlier cause need them."""
    if PAST not in graph.nodes:
        return graph
    constants = graph.siblings[PAST]
    depth = max(split_lag(node)[1] for node in graph.nodes)

    def earlier(node: str, steps: int) -> str:
        name, lag = split_lag(node)
        return (
            node
            if node in constants or is_scaffold(node)
            else PAST
            if lag + steps > depth
            else lagged(name, lag + steps)
        )

    def repeated(edges: tuple[Edge, ...]) -> Iterator[Edge]:
        pairs = (
            (earlier(a, steps), earlier(b, steps))
            for a, b in edges
            if PAST not in (a, b)
            for steps in range(depth + 1)
        )
        return (pair for pair in pairs if pair != (PAST, PAST))

    return replace(
        graph,
        directed=tuple(repeated(graph.directed)),
        bidirected=(*repeated(graph.bidirected), *((PAST, node) for node in constants)),
        undirected=tuple(repeated(graph.undirected)),
    )
