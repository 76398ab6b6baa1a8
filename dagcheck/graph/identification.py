"""What a graph says about the effect of its exposure on its outcome, before any data."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from dagcheck.graph.adjustment import causal_paths, is_adjustment_set, minimal_adjustment_sets
from dagcheck.graph.graph import Graph
from dagcheck.graph.instruments import instruments
from dagcheck.graph.lags import unrolled
from dagcheck.graph.scaffold import is_scaffold
from dagcheck.graph.separation import Nodes, Separation
from dagcheck.graph.traversal import reach

MAX_SETS = 20  # a graph can have exponentially many minimal sets

Problem = Literal["latent", "mediator", "effect", "collider", "open_path", "unidentified"]


@dataclass(frozen=True)
class Instrument:
    instrument: str
    given: Nodes
    first_stage_f: float | None = None  # with data


@dataclass(frozen=True)
class OwnSet:
    """The nodes marked as adjusted. A `problem` is with `variables`, and may open a `path`."""

    names: Nodes
    valid: bool = True
    problem: Problem | None = None
    variables: Nodes = ()
    path: Nodes = ()  # nodes and arrows in turn
    instead: tuple[Nodes, ...] = ()  # if no valid set holds them all: the sets without that demand


@dataclass(frozen=True)
class AdjustmentSets:
    """The minimal adjustment sets of the user's graph. No sets means that adjustment cannot work."""

    exposure: Nodes
    outcome: Nodes
    sets: tuple[Nodes, ...]
    truncated: bool = False
    adjusted: OwnSet | None = None
    instruments: tuple[Instrument, ...] = ()


def adjustment_of(graph: Graph) -> AdjustmentSets | None:
    """None without both an exposure and an outcome. Raises `GraphError` where sets are not defined."""
    if not graph.exposure or not graph.outcome:
        return None
    graph = unrolled(graph)
    sets, own = smallest_sets(graph, MAX_SETS + 1), _own_set(graph) if graph.adjusted else None
    if own and not sets:
        own = replace(own, instead=smallest_sets(replace(graph, adjusted=()), MAX_SETS))
    found = tuple(Instrument(*each) for each in instruments(graph))
    return AdjustmentSets(graph.exposure, graph.outcome, sets[:MAX_SETS], len(sets) > MAX_SETS, own, found)


def smallest_sets(graph: Graph, limit: int) -> tuple[Nodes, ...]:
    found = islice(minimal_adjustment_sets(graph, graph.exposure, graph.outcome), limit)
    return tuple(sorted(found, key=lambda names: (len(names), names)))


def _own_set(graph: Graph) -> OwnSet:
    names = tuple(name for name in graph.adjusted if name not in graph.exposure + graph.outcome)
    if is_adjustment_set(graph, graph.exposure, graph.outcome, names):
        return OwnSet(names)
    on_paths, below, cut = causal_paths(Separation(graph).graph, graph.exposure, graph.outcome)
    barred: dict[Problem, Collection[str]] = {"latent": graph.latent, "mediator": on_paths, "effect": below}
    for problem, nodes in barred.items():
        if culprits := tuple(name for name in names if name in nodes):
            return OwnSet(names, False, problem, culprits)
    if not (path := _open_path(cut, {*names, *graph.selected})):
        return OwnSet(names, False, "unidentified")
    colliders = {path[at] for at in range(2, len(path) - 1, 2) if ">" in path[at - 1] and "<" in path[at + 1]}
    opening = tuple(name for name in names if name in reach(cut.children, colliders))
    shown = tuple("(hidden)" if is_scaffold(part) else part for part in path)
    return OwnSet(names, False, "collider" if opening else "open_path", opening, shown)


def _open_path(graph: Graph, given: set[str]) -> Nodes:
    """A shortest one from the exposure to the outcome. It is empty if all are blocked."""
    opened = reach(graph.parents, given)
    links = {"->": graph.children, "<-": graph.parents, "<->": graph.siblings}
    queue: deque[Nodes] = deque((node,) for node in graph.exposure)
    seen = {(node, head) for node in graph.exposure for head in (False, True)}
    while queue:
        node, entered = (path := queue.popleft())[-1], len(path) > 1 and ">" in path[-2]
        if node in graph.outcome:
            return path
        for arrow, others in links.items():
            if node in opened if entered and "<" in arrow else node not in given:
                steps = sorted({(other, ">" in arrow) for other in others[node]} - seen)
                seen.update(steps)
                queue.extend((*path, arrow, other) for other, _ in steps)
    return ()
