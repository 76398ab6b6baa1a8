"""The graph type."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain, product
from typing import Any, Literal

from dagcheck.common.wording import counted, listed, printable
from dagcheck.errors import GraphError
from dagcheck.graph.traversal import Arrow, causal_order, linked
from dagcheck.graph.write import write_dagitty, write_dot

Edge = tuple[str, str]
ROLES = ("latent", "selected", "exposure", "outcome", "adjusted")
_KINDS = {"->": "directed", "<->": "bidirected", "--": "undirected"}
LABELS_NOTE = "Read as labels of coefficients, not as variables"
ROOTS_NOTE = "Unlike in lavaan's sem(), variables with no cause are independent unless joined by ~~"


@dataclass(frozen=True, repr=False)
class Graph:
    """A causal graph. It is immutable, and equal graphs compare equal however they were written.

    `read_graph` makes one from text. Here the nodes, edges and roles may be lists in any order, and are kept
    as sorted tuples.

    Parameters
    ----------
    nodes : tuple of str
        Every node.
    directed : tuple of (str, str), optional
        Pairs of a cause and its effect.
    bidirected : tuple of (str, str), optional
        Pairs with a hidden common cause.
    undirected : tuple of (str, str), optional
        Edges of unknown direction. In a MAG they stand for selection.
    latent : tuple of str, optional
        Nodes that were not measured.
    selected : tuple of str, optional
        Nodes that have the same value in every row, and so are always conditioned on.
    exposure, outcome : tuple of str, optional
        The two ends of the effect for which adjustment sets are wanted.
    ancestral : bool, default False
        Whether this is a maximal ancestral graph (MAG).
    adjusted : tuple of str, optional
        The covariates that the user adjusts for. Every adjustment set then holds them.

    Attributes
    ----------
    aliases : tuple of (str, str)
        A node with another name that the source gives it, such as a DOT label. A column may have either.
        This field and those below record how the graph was read, and take no part in comparisons.
    notes : tuple of str
        What the user should know about how the source was read.
    possible_edges : tuple of (str, str)
        (a, b) for each formula ``b ~ a*c`` in which ``a`` may be a coefficient's label or a variable.
    groups : tuple of tuple of str
        The grouping terms of random effects, outermost first: ``(1|site/tree)`` is ("site", "tree").
    free_in_lavaan : tuple of (str, str)
        Pairs with no edge here that would covary if these regressions were given to lavaan's ``sem()``.
    positions : tuple of (str, str)
        A node with its `pos` attribute, which dagitty and DOT text keep.
    text : str or None
        The text that the graph was read from. A repaired graph is written in its form.
    linear : bool
        Whether it is a factor model written with ``=~``, whose tetrads are tested by default.

    Raises
    ------
    GraphError
        If an edge or a role names an unknown node, or the directed edges make a cycle.

    Examples
    --------
    >>> from dagcheck import Graph
    >>> graph = Graph(["y", "x", "m"], [("x", "m"), ("m", "y")])
    >>> graph
    <Graph of 3 nodes: m -> y, x -> m>
    >>> graph.order, sorted(graph.parents["y"]), sorted(graph.ancestors["y"])
    (('x', 'm', 'y'), ['m'], ['m', 'x'])
    """

    nodes: tuple[str, ...]
    directed: tuple[Edge, ...] = ()
    bidirected: tuple[Edge, ...] = ()
    undirected: tuple[Edge, ...] = ()
    latent: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()
    exposure: tuple[str, ...] = ()
    outcome: tuple[str, ...] = ()
    ancestral: bool = False
    adjusted: tuple[str, ...] = ()
    aliases: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    possible_edges: tuple[Edge, ...] = field(default=(), compare=False)
    groups: tuple[tuple[str, ...], ...] = field(default=(), compare=False)
    free_in_lavaan: tuple[Edge, ...] = field(default=(), compare=False)
    positions: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    text: str | None = field(default=None, compare=False)
    linear: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        for name in ("nodes", *ROLES):
            object.__setattr__(self, name, _sorted_names(name, getattr(self, name)))
        for name in ("directed", "bidirected", "undirected"):
            object.__setattr__(self, name, _sorted_edges(name, getattr(self, name)))
        roles = (getattr(self, role) for role in ROLES)
        named = set(chain(*self.directed, *self.bidirected, *self.undirected, *roles))
        if unknown := named.difference(self.nodes):
            names = listed(sorted(unknown), quoted=True)
            raise GraphError(f"The graph's edges or roles name {names}, which its nodes must include.")
        _ = self.order  # a cycle has none

    @property
    def type(self) -> Literal["dag", "pdag", "mag"]:
        """The kind of graph, in dagitty's words. A "pdag" has edges of unknown direction."""
        if self.ancestral:
            return "mag"
        return "pdag" if self.undirected else "dag"

    @property
    def observed(self) -> tuple[str, ...]:
        """The nodes that need a column: neither latent nor selected."""
        unmeasured = {*self.latent, *self.selected}
        return tuple(node for node in self.nodes if node not in unmeasured)

    @cached_property
    def parents(self) -> Mapping[str, frozenset[str]]:
        """For each node, its direct causes."""
        return self._linked((child, parent) for parent, child in self.directed)

    @cached_property
    def children(self) -> Mapping[str, frozenset[str]]:
        """For each node, its direct effects."""
        return self._linked(self.directed)

    @cached_property
    def siblings(self) -> Mapping[str, frozenset[str]]:
        """For each node, those joined to it by a bidirected edge."""
        return self._linked(self.bidirected, both_ways=True)

    @cached_property
    def neighbours(self) -> Mapping[str, frozenset[str]]:
        """For each node, those joined to it by an edge of any kind."""
        return self._linked(self.directed + self.bidirected + self.undirected, both_ways=True)

    @cached_property
    def ancestors(self) -> Mapping[str, frozenset[str]]:
        """For each node, the other nodes from which a directed path leads to it."""
        above: dict[str, frozenset[str]] = {}
        for node in self.order:
            above[node] = self.parents[node].union(*(above[parent] for parent in self.parents[node]))
        return above

    @cached_property
    def order(self) -> tuple[str, ...]:
        """The nodes with causes before effects: by the longest path from a root, then by name."""
        return causal_order(self.children)

    def _linked(self, edges: Iterable[Edge], *, both_ways: bool = False) -> dict[str, frozenset[str]]:
        links = linked(self.nodes, edges, both_ways=both_ways)
        return {node: frozenset(others) for node, others in links.items()}

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached, which can be far larger than the graph."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        edges = listed(map(" ".join, self.edges()), 6) or "no edges"
        roles = [f"; {role}: {listed(names, 3)}" for role in ROLES if (names := getattr(self, role))]
        return printable(f"<Graph of {counted(len(self.nodes), 'node')}: {edges}{''.join(roles)}>")

    def _repr_html_(self) -> str:
        from dagcheck.graph.drawing.image import notebook_figure

        return notebook_figure(self, repr(self)[1:-1])

    def edges(self) -> Iterator[tuple[str, str, str]]:
        """Every edge as (a, mark, b), where the mark is `->`, `<->` or `--`."""
        for mark, kind in _KINDS.items():
            yield from ((a, mark, b) for a, b in getattr(self, kind))

    def roles(self, node: str) -> tuple[str, ...]:
        """Which of "latent", "selected", "exposure", "outcome" and "adjusted" the node is."""
        return tuple(role for role in ROLES if node in getattr(self, role))

    def with_edges(self, added: Collection[Arrow] = (), removed: Collection[Arrow] = ()) -> "Graph":
        """The graph with more edges and fewer, written as `edges` gives them. New ends become nodes."""
        edges = {*self.edges(), *added}.difference(removed)
        kinds: dict[str, Any] = {
            kind: [(a, b) for a, its, b in edges if its == mark] for mark, kind in _KINDS.items()
        }
        return replace(self, nodes=(*self.nodes, *(end for edge in added for end in edge[::2])), **kinds)

    def without(self, node: str) -> "Graph":
        """The graph less one node and its edges."""
        named = ("nodes", *ROLES)
        paired = ("directed", "bidirected", "undirected", "possible_edges", "free_in_lavaan")
        kept: dict[str, Any] = {
            **{name: tuple(each for each in getattr(self, name) if each != node) for name in named},
            **{name: tuple(each for each in getattr(self, name) if node not in each) for name in paired},
            **{
                name: tuple(each for each in getattr(self, name) if each[0] != node)
                for name in ("aliases", "positions")
            },
        }
        return replace(self, **kept)

    def given_columns(self, columns: Iterable[str]) -> "Graph":
        """The graph once the table is known: in `b ~ a*c`, `a` is a cause of `b` if it is a column."""
        candidates = {a for a, _ in self.possible_edges}
        variables = candidates.intersection(columns)
        if not variables:
            return replace(self, possible_edges=())
        roots = sorted(variables.union(self.nodes).difference(child for _, child in self.directed))
        free = {(min(pair), max(pair)) for pair in product(variables, roots) if pair[0] != pair[1]}
        notes = [note for note in self.notes if not note.startswith((LABELS_NOTE, ROOTS_NOTE))]
        if labels := sorted(candidates - variables):
            notes.append(f"{LABELS_NOTE}: {listed(labels)}.")
        if free:
            notes.append(f"{ROOTS_NOTE}: {listed(roots)}.")
        return replace(
            self,
            nodes=(*self.nodes, *variables),
            directed=(*self.directed, *(edge for edge in self.possible_edges if edge[0] in variables)),
            notes=tuple(notes),
            possible_edges=(),
            free_in_lavaan=tuple(sorted(free.union(self.free_in_lavaan))),
        )

    def to_dict(self) -> dict[str, Any]:
        """The type, nodes, edges and roles as JSON values, as they stand in a report."""
        return {
            "type": self.type,
            "nodes": list(self.nodes),
            "directed": [list(edge) for edge in self.directed],
            "bidirected": [list(edge) for edge in self.bidirected],
            "undirected": [list(edge) for edge in self.undirected],
            **{role: list(getattr(self, role)) for role in ROLES},
        }

    def to_dagitty(self) -> str:
        """Write the graph as dagitty text.

        Returns
        -------
        str
            Text that reads back as an equal graph, whatever the nodes are called.

        Examples
        --------
        >>> from dagcheck import Graph
        >>> print(Graph(["a", "b"], [("a", "b")]).to_dagitty(), end="")
        dag {
          a
          b
          a -> b
        }
        """
        return write_dagitty(self)

    def to_dot(self) -> str:
        """Write the graph as DOT text.

        Returns
        -------
        str
            Text that reads back as an equal graph, whatever the nodes are called.

        Examples
        --------
        >>> from dagcheck import Graph
        >>> print(Graph(["a", "b"], [("a", "b")]).to_dot(), end="")
        digraph {
          "a";
          "b";
          "a" -> "b";
        }
        """
        return write_dot(self)


def _sorted_names(kind: str, names: Iterable[str]) -> tuple[str, ...]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        given = list(names)
        if all(isinstance(name, str) and name for name in given):
            return tuple(dict.fromkeys(sorted(given)))
    raise GraphError(f"A Graph takes {kind} as names, such as ('a', 'b'). To read text, call read_graph.")


def _sorted_edges(kind: str, edges: Iterable[Edge]) -> tuple[Edge, ...]:
    problem = f"A Graph takes {kind} edges as pairs of two names, such as [('a', 'b')]."
    try:
        given = list(edges)
        pairs = [(a, b) if kind == "directed" or a < b else (b, a) for a, b in given]
        if str not in map(type, given):  # "ab" unpacks as a pair too
            return tuple(dict.fromkeys(sorted(pairs)))
    except (TypeError, ValueError):
        pass
    raise GraphError(problem)
