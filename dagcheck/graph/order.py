"""Causal order, and the cycles that prevent one."""

from collections.abc import Iterable, Sequence

from dagcheck.errors import GraphError


def causal_order(nodes: Sequence[str], directed: Iterable[tuple[str, str]]) -> list[str]:
    """Causes before effects: by the longest path from a root, then by name. A cycle is a `GraphError`."""
    children: dict[str, list[str]] = {node: [] for node in nodes}
    waiting = dict.fromkeys(nodes, 0)
    for parent, child in directed:
        children[parent].append(child)
        waiting[child] += 1
    order: list[str] = []
    layer = [node for node in nodes if not waiting[node]]
    while layer:
        order += sorted(layer)
        parents, layer = layer, []
        for parent in parents:
            for child in children[parent]:
                waiting[child] -= 1
                if not waiting[child]:
                    layer.append(child)
    if len(order) < len(nodes):
        raise GraphError(_describe(_find_cycle(children, set(nodes).difference(order))))
    return order


def _find_cycle(children: dict[str, list[str]], unordered: set[str]) -> list[str]:
    # Every node left unordered has an unordered parent, so walking upwards must come round.
    parent_of = {child: node for node in sorted(unordered, reverse=True) for child in children[node]}
    steps: dict[str, int] = {}
    node = min(unordered)
    while node not in steps:
        steps[node] = len(steps)
        node = parent_of[node]
    cycle = list(steps)[steps[node] :][::-1]
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def _describe(cycle: list[str]) -> str:
    advice = "Remove or reverse one of these edges, or give each time point its own node."
    if len(cycle) == 2:
        a, b = cycle
        advice += f" For a hidden common cause write {a} <-> {b}, and for an unknown direction {a} -- {b}."
    return f"The graph has a cycle: {' -> '.join([*cycle, cycle[0]])}. {advice}"
