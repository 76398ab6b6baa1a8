"""What the user knows beforehand: a time order, and edges that cannot exist."""

from collections.abc import Iterable, Sequence
from typing import Any

from dagcheck.common.quoting import split_names, split_outside_quotes
from dagcheck.common.wording import did_you_mean, listed
from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import PAST

Arrow = tuple[str, str, str]  # ("a", "->", "b") or ("a", "<->", "b")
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


class Constraints:
    """Which edges a repair may make. Nodes that are in no tier are free."""

    def __init__(self, graph: Graph, order: Tiers, forbid: Iterable[Arrow]) -> None:
        self._past, self._neighbours = graph.children.get(PAST, frozenset()), graph.neighbours
        self._constants = graph.siblings.get(PAST, frozenset())
        self._tier = {name: position for position, tier in enumerate(order) for name in tier}
        self._forbidden = frozenset(forbid)

    def possible(self, arrow: Arrow) -> bool:
        """In a graph with lags, an edge ends in the present, and nothing that changes causes a constant."""
        tail, mark, head = arrow
        if PAST in arrow or (tail in self._past and head in self._past):
            return False
        if mark == "<->":  # beside a lagged edge, a hidden cause would excuse every statement about its head
            return self._past.isdisjoint(arrow) or head not in self._neighbours[tail]
        return head not in self._past and (tail in self._constants or head not in self._constants)

    def permits(self, arrow: Arrow) -> bool:
        tail, mark, head = arrow
        if mark == "<->":
            return arrow not in self._forbidden and (head, mark, tail) not in self._forbidden
        backwards = tail in self._tier and head in self._tier and self._tier[tail] > self._tier[head]
        return not backwards and arrow not in self._forbidden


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
