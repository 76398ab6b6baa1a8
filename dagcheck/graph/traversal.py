"""Following edges: the nodes linked to each node, what they lead to, and causal order."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from dagcheck.errors import GraphError

Arrow = tuple[str, str, str]  # an edge with its mark, as in ("a", "->", "b")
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


def causal_order(children: Links) -> tuple[str, ...]:
    """Causes before effects: by the longest path from a root, then by name. A cycle is a `GraphError`."""
    # The repair search orders hundreds of graphs, and graphlib is slower over each.
    waiting = Counter(chain.from_iterable(children.values()))
    order: list[str] = []
    layer = [node for node in children if node not in waiting]
    while layer:
        order += sorted(layer)
        freed = []
        for node in layer:
            for child in children[node]:
                waiting[child] -= 1
                if not waiting[child]:
                    freed.append(child)
        layer = freed
    if len(order) < len(children):
        raise GraphError(_describe(_cycle(children)))
    return tuple(order)


def _cycle(children: Links) -> list[str]:
    """One of the graph's cycles, and the same one in every run."""
    sorter = TopologicalSorter[str](dict.fromkeys(children, ()))
    for node, effects in children.items():
        for effect in sorted(effects):
            sorter.add(effect, node)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1][:-1])
    return []


def _describe(cycle: list[str]) -> str:
    first = cycle.index(min(cycle))
    cycle = cycle[first:] + cycle[:first]
    advice = "Remove or reverse one of these edges, or give each time point its own node."
    if len(cycle) == 2:
        a, b = cycle
        advice += f" For a hidden common cause write {a} <-> {b}, and for an unknown direction {a} -- {b}."
    return f"The graph has a cycle: {' -> '.join([*cycle, cycle[0]])}. {advice}"
