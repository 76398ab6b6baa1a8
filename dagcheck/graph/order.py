"""Causal order, the cycles that prevent one, and what a node leads to."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from dagcheck.errors import GraphError


def causal_order(nodes: Sequence[str], directed: Iterable[tuple[str, str]]) -> list[str]:
    """Causes before effects: by the longest path from a root, then by name. A cycle is a `GraphError`."""
    parents: dict[str, list[str]] = {node: [] for node in nodes}
    for parent, child in directed:
        parents[child].append(parent)
    sorter = TopologicalSorter(parents)
    try:
        sorter.prepare()
    except CycleError as error:
        raise GraphError(_describe(error.args[1][:-1])) from None
    order: list[str] = []
    while layer := sorter.get_ready():
        order += sorted(layer)
        sorter.done(*layer)
    return order


def reach(links: Mapping[str, set[str]], start: set[str]) -> set[str]:
    """These nodes, and all that the links lead to from them."""
    found, todo = set(start), list(start)
    while todo:
        new = links.get(todo.pop(), set()) - found
        found |= new
        todo += new
    return found


def _describe(cycle: list[str]) -> str:
    first = cycle.index(min(cycle))
    cycle = cycle[first:] + cycle[:first]
    advice = "Remove or reverse one of these edges, or give each time point its own node."
    if len(cycle) == 2:
        a, b = cycle
        advice += f" For a hidden common cause write {a} <-> {b}, and for an unknown direction {a} -- {b}."
    return f"The graph has a cycle: {' -> '.join([*cycle, cycle[0]])}. {advice}"
