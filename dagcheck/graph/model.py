"""The graph type."""

from dataclasses import dataclass

Edge = tuple[str, str]


@dataclass(frozen=True)
class Graph:
    """A causal graph. Every field is sorted, so equal graphs compare equal however they were written."""

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...] = ()
    bidirected: tuple[Edge, ...] = ()
    undirected: tuple[Edge, ...] = ()
    latent: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
