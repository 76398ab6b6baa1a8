"""Following edges: the nodes linked to each node, what they lead to, and causal order."""

from collections.abc import Iterable, Mapping, Set
from graphlib import CycleError, TopologicalSorter

from dagcheck.errors import GraphError

Links = Mapping[str, Set[str]]  # for each node, some other nodes


def linked(
    nodes: Iterable[str], edges: Iterable[tuple[str, str]], *, both_ways: bool = False
) -> dict[str, set[str]]:
    """For each node, the nodes that its edges lead to, in new sets that the caller may change."""
    found: dict[str, set[str]] = {node: set() for node in nodes}
    for a, b in edges:
        found[a].add(b)
        if both_ways:
            found[b].add(a)
    return found


def reach(links: Links, start: Set[str], stop_at: Set[str] = frozenset()) -> set[str]:
    """These nodes, and all that the links lead to from them. A path may enter `stop_at`, but ends there."""
    found, todo = set(start), list(start)
    while todo:
        new = set(links.get(todo.pop(), ())) - found
        found |= new
        todo += new - stop_at
    return found


def causal_order(parents: Links) -> tuple[str, ...]:
    """Causes before effects: by the longest path from a root, then by name. A cycle is a `GraphError`."""
    # Sorted, so that the same cycle is named in every run.
    sorter = TopologicalSorter({node: sorted(causes) for node, causes in parents.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        raise GraphError(_describe(error.args[1][:-1])) from None
    order: list[str] = []
    while layer := sorter.get_ready():
        order += sorted(layer)
        sorter.done(*layer)
    return tuple(order)


def _describe(cycle: list[str]) -> str:
    first = cycle.index(min(cycle))
    cycle = cycle[first:] + cycle[:first]
    advice = "Remove or reverse one of these edges, or give each time point its own node."
    if len(cycle) == 2:
        a, b = cycle
        advice += f" For a hidden common cause write {a} <-> {b}, and for an unknown direction {a} -- {b}."
    return f"The graph has a cycle: {' -> '.join([*cycle, cycle[0]])}. {advice}"
