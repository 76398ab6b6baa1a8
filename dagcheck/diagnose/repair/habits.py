"""Which of several edits that fit about equally a researcher could best defend."""

from collections.abc import Collection

from dagcheck.diagnose.repair.background import Constraints
from dagcheck.diagnose.repair.edits import Edit
from dagcheck.graph.graph import Graph
from dagcheck.graph.scaffold import is_scaffold


class Habits:
    """What the user's own drawing and time order say about which nodes come first."""

    def __init__(self, graph: Graph, constraints: Constraints) -> None:
        self._precedes = constraints.precedes
        self._depth: dict[str, int] = {}
        for node in graph.order:
            causes = (self._depth[each] + 1 for each in graph.parents[node] if not is_scaffold(each))
            self._depth[node] = max(causes, default=0)

    def is_bold(self, edit: Edit) -> bool:
        """It reverses a drawn edge, or gives a cause to a node that was drawn with none."""
        into_root = edit.mark == "->" and self._depth[edit.head] == 0
        return edit.action == "reverse" or (into_root and not self._precedes(edit.tail, edit.head))

    def preference(self, edit: Edit, pair: Collection[str]) -> tuple[bool, bool, int]:
        """Lowest is best. Between nodes at one depth, a hidden cause claims no direction."""
        ordered = self._precedes(edit.tail, edit.head) - self._precedes(edit.head, edit.tail)
        rise = ordered or self._depth[edit.head] - self._depth[edit.tail]
        against = (rise != 0) if edit.mark == "<->" else 0 if rise > 0 else 2
        return (self.is_bold(edit), set(edit.pair) != set(pair), int(against))
