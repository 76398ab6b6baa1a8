"""The graph under work, with every version that undo and redo can reach."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from dagcheck.common.wording import listed
from dagcheck.editor.edits import with_roles_of
from dagcheck.graph.amend.amend import text_afresh, text_in_place
from dagcheck.graph.amend.patterns import newline
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import graph_from_text


@dataclass(frozen=True, eq=False)
class Version:
    """Its graph is read from its text, so that what is checked is what would be saved."""

    graph: Graph
    text: str
    edit: str  # the one that made it, in words
    unwritten: tuple[tuple[str, str], ...]  # nodes with roles that the text does not give them
    is_rewritten: bool  # whether the user's own text had to be given up


class Draft:
    def __init__(self, graph: Graph, columns: Collection[str]) -> None:
        self._columns = columns
        self._versions = [self._version(graph.text or graph.to_dagitty(), _roles(graph), "", False)]
        self._at = 0

    @property
    def current(self) -> Version:
        return self._versions[self._at]

    @property
    def edits(self) -> list[str]:
        return [version.edit for version in self._versions[1 : self._at + 1]]

    @property
    def can_redo(self) -> bool:
        return self._at + 1 < len(self._versions)

    def undo(self) -> None:
        self._at = max(self._at - 1, 0)

    def redo(self) -> None:
        self._at += self.can_redo

    def change(self, edited: Graph, edit: str) -> None:
        now = self.current
        if edited != now.graph:
            kept = text_in_place(now.graph, edited)
            text = kept or text_afresh(now.graph, edited)
            self._add(self._version(text, _roles(edited), edit, now.is_rewritten or not kept))

    def retype(self, text: str) -> None:
        """A browser's text box has only line feeds, so the lines are ended as they were."""
        now = self.current
        text = text.replace("\r\n", "\n").replace("\n", newline(now.text))
        if text != now.text:
            version = self._version(text, now.unwritten, "", now.is_rewritten)
            self._add(replace(version, edit=f"edit the text{_difference(now.graph, version.graph)}"))

    def load(self, text: str) -> None:
        self._add(self._version(text, self.current.unwritten, "load the file again", False))

    def _add(self, version: Version) -> None:
        self._versions[self._at + 1 :] = [version]
        self._at += 1

    def _version(
        self, text: str, roles: Collection[tuple[str, str]], edit: str, is_rewritten: bool
    ) -> Version:
        written = graph_from_text(text).given_columns(self._columns)
        graph = with_roles_of(written, roles)
        return Version(graph, text, edit, tuple(sorted(_roles(graph) - _roles(written))), is_rewritten)


def _roles(graph: Graph) -> set[tuple[str, str]]:
    return {(node, role) for node in graph.nodes for role in graph.roles(node)}


def _difference(before: Graph, after: Graph) -> str:
    old, new = set(before.edges()), set(after.edges())
    changes = [
        f"{verb} {' '.join(edge)}"
        for verb, edges in (("add", new - old), ("remove", old - new))
        for edge in sorted(edges)
    ]
    return f": {listed(changes, 6, '; ')}" if changes else ""
