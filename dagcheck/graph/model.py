"""The graph type."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from dagcheck.graph.write import write_dagitty, write_dot

Edge = tuple[str, str]
ROLES = ("latent", "selected", "exposure", "outcome")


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
    # In a MAG an undirected edge stands for selection. Elsewhere it is an edge of unknown direction.
    ancestral: bool = False
    # (node, another name that the file gives it), such as a DOT label. A column may have either name.
    aliases: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    # What the user should know about how the source was read.
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def type(self) -> Literal["dag", "pdag", "mag"]:
        if self.ancestral:
            return "mag"
        return "pdag" if self.undirected else "dag"

    @property
    def observed(self) -> tuple[str, ...]:
        """The nodes that need a column: neither latent nor selected."""
        unmeasured = {*self.latent, *self.selected}
        return tuple(node for node in self.nodes if node not in unmeasured)

    def edges(self) -> Iterator[tuple[str, str, str]]:
        """Every edge as (a, mark, b), where the mark is `->`, `<->` or `--`."""
        for mark, pairs in (("->", self.directed), ("<->", self.bidirected), ("--", self.undirected)):
            yield from ((a, mark, b) for a, b in pairs)

    def roles(self, node: str) -> tuple[str, ...]:
        return tuple(role for role in ROLES if node in getattr(self, role))

    def to_dict(self) -> dict[str, Any]:
        return {
            "type": self.type,
            "nodes": list(self.nodes),
            "directed": [list(edge) for edge in self.directed],
            "bidirected": [list(edge) for edge in self.bidirected],
            "undirected": [list(edge) for edge in self.undirected],
            **{role: list(getattr(self, role)) for role in ROLES},
        }

    def to_dagitty(self) -> str:
        """dagitty text that reads back as an equal graph."""
        return write_dagitty(self)

    def to_dot(self) -> str:
        """DOT text that reads back as an equal graph."""
        return write_dot(self)
