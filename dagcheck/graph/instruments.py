"""Conditional instruments, as in van der Zander, Textor and Liśkiewicz (2015), and what else to measure."""

from collections.abc import Iterator
from dataclasses import replace

from dagcheck.graph.adjustment import causal_paths
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import count_separable_pairs
from dagcheck.graph.scaffold import is_scaffold
from dagcheck.graph.separation import Nodes, Separation
from dagcheck.graph.statement import Statement
from dagcheck.graph.traversal import reach

MOST_TRIED = 20  # of the latent nodes


def instruments(graph: Graph) -> Iterator[tuple[str, Nodes]]:
    """Nodes that, given some others, are tied to the exposure and reach the outcome only through it.

    They are defined for a DAG with one exposure and one outcome.
    """
    if graph.type != "dag" or len(graph.exposure) != 1 or len(graph.outcome) != 1:
        return
    on_paths, _, cut = causal_paths(graph, graph.exposure, graph.outcome)
    separation, barred = Separation(cut), reach(cut.children, set(graph.outcome)).union(graph.exposure)
    for node in graph.observed:
        if node in graph.exposure + graph.outcome:
            continue
        given = next(separation.set_separators(graph.outcome, (node,), on_paths), None)
        if given is None or not barred.isdisjoint(given):
            continue
        if not separation.implies(Statement(graph.exposure, (node,), given)):
            yield node, given


def worth_measuring(graph: Graph) -> dict[str, int]:
    """The latent nodes that would, if measured, make more pairs testable, with how many. Most first."""
    latent, now = [node for node in graph.latent if not is_scaffold(node)], count_separable_pairs(graph)
    gains = {
        node: count_separable_pairs(replace(graph, latent=tuple(set(graph.latent) - {node}))) - now
        for node in latent[:MOST_TRIED]
    }
    return {node: gain for node, gain in sorted(gains.items(), key=lambda item: -item[1]) if gain > 0}
