"""Which of many statements a graph implies, and which of them each possible edit would take away.

A statement fails when a walk joins its two sides, with every collider on the walk in the conditioning set
and every other node outside it. One search finds where such walks from either side can go. A new edge then
takes the statement away exactly when it joins a walk from one side to a walk from the other, so no edited
graph needs a search of its own.

A set of statements is an int with one bit for each, so that the search serves all of them at once.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import cycle, product

from dagcheck.diagnose.repair.edits import Edit, Hypothesis
from dagcheck.graph.statement import Statement

Masks = dict[str, int]  # for each node, a set of statements


class StatementIndex:
    """Statements, indexed by the part that each node plays in them."""

    def __init__(self, statements: Iterable[Statement] = ()) -> None:
        self.statements: list[Statement] = []
        self.x: Masks = defaultdict(int)
        self.y: Masks = defaultdict(int)
        self.given: Masks = defaultdict(int)
        for statement in statements:
            self.append(statement)

    @property
    def everything(self) -> int:
        return (1 << len(self.statements)) - 1

    def append(self, statement: Statement) -> None:
        bit = 1 << len(self.statements)
        self.statements.append(statement)
        for masks, names in ((self.x, statement.x), (self.y, statement.y), (self.given, statement.given)):
            for name in names:
                masks[name] |= bit


class Walks:
    """The open walks of a batch of statements in one acyclic graph."""

    def __init__(self, hypothesis: Hypothesis, batch: StatementIndex) -> None:
        self.hypothesis, self._batch = hypothesis, batch
        graph = hypothesis.graph
        self._order = graph.order
        self._parents, self._children, self._siblings = graph.parents, graph.children, graph.siblings
        self._given = {node: batch.given[node] for node in graph.nodes}
        self._given.update(dict.fromkeys(graph.selected, batch.everything))
        self._x_tail, self._x_head = self._spread(batch.x)
        self.implied = batch.everything
        for node, statements in batch.y.items():
            self.implied &= ~(self._x_tail[node] & statements)

    def after(self, edit: Edit) -> int:
        """The statements that are still, or newly, implied once the edit is made."""
        if edit.action == "reverse":
            return Walks(self.hypothesis.plus(edit), self._batch).implied
        return self.implied & ~self._opened(edit)

    def allows(self, edit: Edit) -> bool:
        """Whether the edit changes the graph and keeps it acyclic."""
        tail, mark, head, action = edit
        if mark == "<->":
            return tail != head and head not in self._siblings[tail]
        ancestors = self.hypothesis.graph.ancestors
        if action == "add":
            return head != tail and head not in ancestors[tail] and head not in self._children[tail]
        others = self._parents[tail] - {head}
        return head in self._parents[tail] and not any(head in ancestors[node] for node in others)

    def additions(self, position: int) -> set[Edit]:
        """Every new edge that takes away one statement."""
        x_tail, x_head, y_tail, y_head, feeding = (
            [node for node, statements in masks.items() if statements >> position & 1]
            for masks in (self._x_tail, self._x_head, *self._from_y, self._feeding)
        )
        both = set(x_tail).intersection(y_tail)
        arrows = {*product(x_tail, y_head), *product(y_tail, x_head), *product(both, feeding)}
        edits = {Edit(tail, "->", head) for tail, head in arrows}
        edits.update(Edit(min(pair), "<->", max(pair)) for pair in product(x_head, y_head))
        return set(filter(self.allows, edits))

    def reversals(self, statements: int) -> Iterator[Edit]:
        """The reversals that might take away all these statements.

        A reversal opens no walk that would stay shut with the edge running both ways.
        """
        for parent, child in self.hypothesis.base.directed:
            edit = Edit(child, "->", parent, "reverse")
            if not statements & ~self._opened(edit) and self.allows(edit):
                yield edit

    def _opened(self, edit: Edit) -> int:
        a, b = edit.tail, edit.head
        x_tail, x_head, (y_tail, y_head) = self._x_tail, self._x_head, self._from_y
        if edit.mark == "<->":
            return x_head[a] & y_head[b] | y_head[a] & x_head[b]
        # The last term: both sides reach `a`, and the edge makes that collider a cause of a given node.
        return x_tail[a] & y_head[b] | y_tail[a] & x_head[b] | x_tail[a] & y_tail[a] & self._feeding[b]

    @cached_property
    def _from_y(self) -> tuple[Masks, Masks]:
        return self._spread(self._batch.y)

    @cached_property
    def _feeding(self) -> Masks:
        """The statements that condition on a node or on one of its descendants."""
        feeding = dict(self._given)
        for node in reversed(self._order):
            for parent in self._parents[node]:
                feeding[parent] |= feeding[node]
        return feeding

    def _spread(self, start: Masks) -> tuple[Masks, Masks]:
        """For each node, the statements whose walks can leave it by a tail, and by an arrowhead."""
        by_tail = {node: start.get(node, 0) for node in self._order}
        by_head = dict(by_tail)
        stale = {
            other for node in by_tail if by_tail[node] for other in self.hypothesis.graph.neighbours[node]
        }
        # Walks run up and down in long stretches, so sweeps in causal order settle them in few visits.
        for node in cycle([*reversed(self._order), *self._order]):
            if not stale:
                break
            if node not in stale:
                continue
            stale.remove(node)
            at_tail = at_head = 0
            for child in self._children[node]:
                at_tail |= by_head[child]
            for parent in self._parents[node]:
                at_head |= by_tail[parent]
            for sibling in self._siblings[node]:
                at_head |= by_head[sibling]
            given = self._given[node]
            tail = by_tail[node] | (at_tail | at_head) & ~given
            head = by_head[node] | at_tail & ~given | at_head & given
            if tail != by_tail[node]:
                by_tail[node] = tail
                stale |= self._children[node]
            if head != by_head[node]:
                by_head[node] = head
                stale.update(self._parents[node], self._siblings[node])
        return by_tail, by_head
