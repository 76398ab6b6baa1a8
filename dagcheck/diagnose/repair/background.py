"""What the user knows beforehand: a time order, and edges that cannot exist."""

from collections.abc import Iterable, Sequence
from typing import Any

from dagcheck.common.quoting import split_names, split_outside_quotes
from dagcheck.common.wording import did_you_mean, listed
from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.scaffold import PAST, is_scaffold, left_open
from dagcheck.graph.traversal import Arrow, reach

Tiers = tuple[tuple[str, ...], ...]
OrderOption = str | Iterable[str | Iterable[str]] | None
ForbidOption = str | Iterable[str | Sequence[str]] | None

_MARKS = ("<->", "->", "<-", "--")


def parse_order(order: OrderOption, graph: Graph) -> Tiers:
    """Tiers from the text `age, sex < drug < stroke`, or from a list with a name or names for each tier."""
    tiers = []
    for tier in split_outside_quotes(order, "<") if isinstance(order, str) else _items(order):
        if isinstance(tier, str):
            tier = split_names(tier, graph.nodes)
        tiers.append(tuple(sorted({_node(name, graph, "time order") for name in _items(tier)})))
    names = [name for tier in tiers for name in tier]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise UsageError(f"The time order puts {listed(repeated)} in more than one tier.")
    if len(tiers) == 1:
        raise UsageError('A time order needs two tiers or more, earliest first: "age, sex < drug < stroke".')
    return tuple(tiers)


def parse_forbidden(forbid: ForbidOption, graph: Graph) -> tuple[Arrow, ...]:
    """Edges from texts such as `a -> b, c <-> d`, pairs or triples. `a -- b` forbids all three edges."""
    arrows: set[Arrow] = set()
    for item in _items(forbid):
        written = (
            [_edge_parts(text) for text in split_outside_quotes(item, "[,;]")]
            if isinstance(item, str)
            else [item]
        )
        for parts in written:
            arrows.update(_arrows(_items(parts), graph))
    return tuple(sorted(arrows))


def parse_unspecified(unspecified: OrderOption, graph: Graph) -> Tiers:
    """Groups from the text `a, b, c`, or a list of such texts or of lists. A list of names is one group."""
    items = _items(unspecified)
    if items and all(isinstance(item, str) and item in graph.nodes for item in items):
        items = [items]
    groups = []
    for item in items:
        names = split_names(item, graph.nodes) if isinstance(item, str) else _items(item)
        groups.append(tuple(sorted({_node(name, graph, "unspecified group") for name in names})))
        if len(groups[-1]) < 2:
            raise UsageError('An unspecified group needs two nodes or more: --unspecified "age, sex, race".')
    return tuple(groups)


class Constraints:
    """Which edges a repair may make. Nodes that are in no tier are free."""

    def __init__(self, graph: Graph, order: Tiers, forbid: Iterable[Arrow]) -> None:
        self._graph, self._forbidden = graph, frozenset(forbid)
        self._past, self._constants = (
            links.get(PAST, frozenset()) for links in (graph.children, graph.siblings)
        )
        self._tier = {name: position for position, tier in enumerate(order) for name in tier}

    def possible(self, arrow: Arrow) -> bool:
        """No edit is about what the user left open. With lags, an edge ends in the present."""
        tail, mark, head = arrow
        if is_scaffold(tail) or is_scaffold(head) or left_open(self._graph, tail, head):
            # Two constants of a panel are both joined to the past, but not by it to each other.
            return tail in self._constants and head in self._constants
        if mark == "<->":  # beside a lagged edge, a hidden cause would excuse every statement about its head
            return self._past.isdisjoint(arrow) or head not in self._graph.neighbours[tail]
        return head not in self._past and (tail in self._constants or head not in self._constants)

    def permits(self, arrow: Arrow, graph: Graph | None = None) -> bool:
        """Whether an edge is not forbidden, and makes no path back in time in this graph or the user's."""
        tail, mark, head = arrow
        if mark == "<->":
            return arrow not in self._forbidden and (head, mark, tail) not in self._forbidden
        return arrow not in self._forbidden and not (
            self._tier and self._leads_back(tail, head, graph or self._graph)
        )

    def precedes(self, a: str, b: str) -> bool:
        return a in self._tier and b in self._tier and self._tier[a] < self._tier[b]

    def _leads_back(self, tail: str, head: str, graph: Graph) -> bool:
        # A reversal takes the old edge away.
        parents = {**graph.parents, tail: graph.parents[tail] - {head}}
        children = {**graph.children, head: graph.children[head] - {tail}}
        above, below = (
            [self._tier[node] for node in reach(links, {end}) if node in self._tier]
            for links, end in ((parents, tail), (children, head))
        )
        return bool(above and below) and max(above) > min(below)


def _items(value: object) -> list[Any]:
    """A lone value stands for a list of one, and None for an empty list."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]


def _edge_parts(text: str) -> list[str]:
    return split_outside_quotes(text, f"({'|'.join(_MARKS)})")


def _arrows(parts: Sequence[str], graph: Graph) -> list[Arrow]:
    if len(parts) == 2 and not set(parts) & set(_MARKS):
        parts = (parts[0], "->", parts[1])
    if len(parts) != 3 or parts[1] not in _MARKS:
        raise UsageError(
            f"Cannot read the forbidden edge {' '.join(map(str, parts))!r}. "
            'Write "a -> b", "a <-> b", or "a -- b" for any edge between the two.'
        )
    a, b = (_node(name, graph, "forbidden edge") for name in (parts[0], parts[2]))
    if a == b:
        raise UsageError(f"The forbidden edge joins {a} to itself.")
    arrows = {"->": (a, "->", b), "<-": (b, "->", a), "<->": (min(a, b), "<->", max(a, b))}
    return list(arrows.values()) if parts[1] == "--" else [arrows[parts[1]]]


def _node(written: object, graph: Graph, where: str) -> str:
    name = str(written)
    for spelling in (name, name.removeprefix('"').removesuffix('"')):
        if spelling in graph.nodes:
            return spelling
    hint = did_you_mean(name, graph.nodes)
    raise UsageError(f"The {where} names {name!r}, which is not a node of the graph.{hint}")
