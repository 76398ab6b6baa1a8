"""d-separation and m-separation on bit sets.

A path is open given Z when each collider on it (a node entered by two arrowheads) is in Z or has a
descendant there, and no other node on it is in Z. Z separates X from Y when it leaves no path open.

Paths are too many to try. But Z separates X from Y exactly when it cuts them apart in the moral graph of the
ancestors of X, Y, Z and the selected nodes (Lauritzen et al., 1990). Those ancestors are called the `area`
here, and their moral graph joins any two that share an edge or a child. It is never built. `_touched`
searches the area instead, passing through any node outside Z, and through a node of Z only from one arrowhead
to another, which reaches the same nodes.

Take x <- a <- b -> y with x -> c <- y. For x and y alone, the area is {a, b, x, y}. It lacks the collider c,
so the only way from y to x is y - b - a - x, and either a or b cuts it. Given c too, the area takes in c, the
search passes x -> c <- y, and nothing can cut that.

>>> from dagcheck import read_graph
>>> separation = Separation(read_graph("x <- a <- b -> y; x -> c <- y"))
>>> separation.implies(Statement(("x",), ("y",), ("a",)))
True
>>> separation.implies(Statement(("x",), ("y",), ("a", "c")))
False

To find the minimal separators, search from one side and stop at the first observed nodes. Those of them that
the other side touches too are the nearest separator. Pushing it past each of its nodes in turn gives the
rest. From x that is {a}, and pushing past a gives {b}.

>>> list(separation.set_separators(("x",), ("y",)))
[('a',), ('b',)]

A set of nodes is an int with one bit for each node, in the order of the names, so a union is one `|`.

>>> bin(separation.bits(["a", "c"]))
'0b101'
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

from dagcheck.graph.builder import unknown_node
from dagcheck.graph.graph import Edge, Graph
from dagcheck.graph.pdag import consistent_extension
from dagcheck.graph.statement import Statement

Nodes = tuple[str, ...]


def members(nodes: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest


class Separation:
    """An index of one graph that answers separation queries. Selected nodes are always conditioned on."""

    def __init__(self, graph: Graph) -> None:
        if graph.type == "pdag":
            graph = consistent_extension(graph)
        self.graph = graph  # with no edge of unknown direction
        self._nodes = sorted(graph.nodes)
        self._index = {node: i for i, node in enumerate(self._nodes)}
        self._rank = {node: rank for rank, node in enumerate(graph.order)}
        self._children, self._parents = self._link(graph.directed)
        self._siblings = _union(*self._link(graph.bidirected))
        self._lines = _union(*self._link(graph.undirected))
        # Neighbours by the mark at the neighbour's end.
        self._to_tails = _union(self._parents, self._lines)
        self._to_heads = _union(self._children, self._siblings)
        self._ancestors = self._find_ancestors()
        self._selected = self.bits(graph.selected)
        self._observed = (1 << len(self._nodes)) - 1 & ~self.bits(graph.latent) & ~self._selected
        self._selection_area = self._ancestors_of(self._selected)

    def implies(self, statement: Statement) -> bool:
        """Whether the statement holds in every distribution that fits the graph."""
        x, y, given = self.bits(statement.x), self.bits(statement.y), self.bits(statement.given)
        area = self._ancestors_of(x | y | given) | self._selection_area
        return not self._touched(x, (given | self._selected) & ~(x | y), area, stop=y) & y

    def separator(self, x: str, y: str) -> Nodes | None:
        """The minimal separator nearest to the later node, or None if no observed nodes separate the pair.

        Where that node has no hidden cause and no selected effect, this is a subset of its parents.
        """
        return next(self.separators(x, y), None)

    def separators(self, x: str, y: str) -> Iterator[Nodes]:
        """Every minimal separator made of observed nodes, lazily, starting with `separator(x, y)`."""
        self.bits((x, y))
        earlier, later = (x, y) if self.later(x, y) == y else (y, x)
        return self.set_separators((later,), (earlier,))

    def set_separators(self, near: Nodes, far: Nodes, exclude: Iterable[str] = ()) -> Iterator[Nodes]:
        """Every minimal separator of two sets that avoids `exclude`, starting with the nearest to `near`."""
        found = self._minimal_separators(
            self.bits(near), self.bits(far), self._observed & ~self.bits(exclude)
        )
        return map(self.names, found)

    def separators_from_earlier(self, node: str) -> Iterator[tuple[str, Nodes | None]]:
        """`separator(other, node)` for every observed node that comes earlier, in one sweep."""
        known: dict[int | None, Nodes | None] = {None: None}
        for other, separator in self._sweep(node):
            if separator not in known:
                known[separator] = self.names(separator or 0)
            yield other, known[separator]

    def screened_by_parents(self, node: str) -> bool:
        """Whether the node's observed parents are sure to separate it from all earlier nodes."""
        i = self._index[node]
        hidden_cause = self._parents[i] & ~(self._observed | self._selected) or self._siblings[i]
        return not (hidden_cause or self._selection_area >> i & 1 or self.graph.undirected)

    def later(self, x: str, y: str) -> str:
        return x if self._rank[x] > self._rank[y] else y

    def bits(self, names: Iterable[str]) -> int:
        nodes = 0
        for name in names:
            if name not in self._index:
                raise unknown_node(name, self._nodes)
            nodes |= 1 << self._index[name]
        return nodes

    def names(self, nodes: int) -> Nodes:
        return tuple([self._nodes[i] for i in members(nodes)])

    def _link(self, edges: Iterable[Edge]) -> tuple[list[int], list[int]]:
        forward, backward = [0] * len(self._nodes), [0] * len(self._nodes)
        for a, b in edges:
            i, j = self._index[a], self._index[b]
            forward[i] |= 1 << j
            backward[j] |= 1 << i
        return forward, backward

    def _find_ancestors(self) -> list[int]:
        """Each node with its ancestors. In a MAG, undirected edges count as ways up too."""
        ancestors = [0] * len(self._nodes)
        for node in self.graph.order:
            i = self._index[node]
            found, todo = 1 << i, self._to_tails[i]
            while todo:
                j = todo.bit_length() - 1
                found |= ancestors[j] | 1 << j
                todo = (todo | self._to_tails[j]) & ~found
            ancestors[i] = found
        return ancestors

    def _ancestors_of(self, nodes: int) -> int:
        found = 0
        while nodes:
            found |= self._ancestors[nodes.bit_length() - 1]
            nodes &= ~found
        return found

    def _touched(self, start: int, given: int, area: int, stop: int = 0) -> int:
        """The nodes that `start` reaches in the moral graph of `area`, up to and including those of `given`.

        A start inside `given` counts as entered by an arrowhead. Reaching `stop` ends the search early.
        """
        parents, siblings, to_tails, to_heads = self._parents, self._siblings, self._to_tails, self._to_heads
        touched = expanded = todo = start
        while todo and not touched & stop:
            tails = heads = 0
            colliders = todo & given
            todo ^= colliders
            while todo:
                i = todo.bit_length() - 1
                todo ^= 1 << i
                tails |= to_tails[i]
                heads |= to_heads[i]
            while colliders:
                i = colliders.bit_length() - 1
                colliders ^= 1 << i
                tails |= parents[i]
                heads |= siblings[i]
            heads &= area
            touched |= tails | heads
            todo = (tails & ~given | heads) & ~expanded
            expanded |= todo
        return touched

    def _minimal_separators(self, near: int, far: int, allowed: int) -> Iterator[int]:
        """Start beside `near`, then push each separator past one of its nodes (Kloks and Kratsch, 1998)."""
        area = self._ancestors_of(near | far) | self._selection_area
        allowed &= area & ~(near | far)
        selected = self._selected & ~(near | far)

        def beside(nodes: int) -> int:
            return self._touched(nodes, allowed & ~nodes | selected, area, stop=far)

        def trimmed(cut: int) -> int:
            return self._touched(far, cut | selected, area) & cut if cut else 0

        boundary = beside(near)
        if boundary & far:
            return
        queue = deque([trimmed(boundary & allowed)])
        yield queue[0]
        seen = set(queue)
        boundaries: dict[int, int] = {}
        while queue:
            separator = queue.popleft()
            for i in members(separator):
                if i not in boundaries:
                    boundaries[i] = beside(1 << i)
                if boundaries[i] & far:
                    continue
                pushed = trimmed(separator | boundaries[i] & allowed)
                if pushed not in seen:
                    seen.add(pushed)
                    queue.append(pushed)
                    yield pushed

    def _sweep(self, node: str) -> Iterator[tuple[str, int | None]]:
        """The nearest separator is the part of the node's boundary that the other node touches.

        Outside the node's ancestors, a node touches whatever its parents do, so one pass in causal order
        serves every pair. A pair needs a search of its own only if it reaches inside the boundary, or over
        an undirected edge, which that order does not follow. Either is recorded as touching the node.
        """
        near = self.bits((node,))
        area = self._ancestors_of(near) | self._selection_area
        inside = self._touched(near, (self._observed | self._selected) & ~near, area)
        boundary = inside & self._observed & ~near
        given = boundary | self._selected
        enter = self._entry_search(given, area)
        touches = [0] * len(self._nodes)
        for other in self.graph.order[: self._rank[node]]:
            i = self._index[other]
            if area >> i & 1:
                touched = near if boundary >> i & 1 else enter(i)
            else:
                touched = self._parents[i] & given | (near if self._lines[i] else 0)
                for j in members(self._parents[i] & ~area):
                    touched |= touches[j]
                for j in members((self._parents[i] & ~given | self._siblings[i]) & area):
                    touched |= enter(j)
                touches[i] = touched
            if not self._observed >> i & 1:
                continue
            if touched & near:
                yield other, next(self._minimal_separators(near, 1 << i, self._observed), None)
            else:
                yield other, touched & boundary

    def _entry_search(self, given: int, area: int) -> Callable[[int], int]:
        """`_touched` from a single node, remembered for all the nodes that share its answer."""
        known: dict[int, int] = {}

        def enter(i: int) -> int:
            if i not in known:
                touched = known[i] = self._touched(1 << i, given, area)
                if not given >> i & 1:
                    known.update(dict.fromkeys(members(touched & ~given), touched))
            return known[i]

        return enter


def _union(first: list[int], second: list[int]) -> list[int]:
    return [a | b for a, b in zip(first, second, strict=True)]
