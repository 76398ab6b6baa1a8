"""A graph as it is drawn, with Graphviz's attributes. Some of what is drawn is layout, not a variable."""

import html
import re
from collections.abc import Mapping

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder, roles_in
from dagcheck.graph.formats.arrows import drawn_mark
from dagcheck.graph.limits import check_edge_count, check_node_count
from dagcheck.graph.traversal import Arrow, reach

Attributes = dict[str, object]


class Diagram:
    def __init__(self) -> None:
        self.nodes: dict[str, Attributes] = {}
        self._edges: list[Arrow] = []
        self._invisible: list[str] = []
        self._undrawn_tails: list[str] = []

    def add_node(self, name: str, attributes: Mapping[str, object]) -> None:
        """Add a node with these attributes, unless it is there already."""
        if name not in self.nodes:
            self.nodes[name] = dict(attributes)
            check_node_count(len(self.nodes))

    def add_edge(self, a: str, written: str, b: str, attributes: Mapping[str, object]) -> None:
        mark = drawn_mark(written, attributes)
        if _is_invisible(attributes):
            self._invisible.append(f"{a} {written} {b}")
        else:
            self._edges.append((b, "->", a) if mark == "<-" else (a, mark, b))
            if mark == "->" and attributes.get("arrowtail", "none") != "none" and "dir" not in attributes:
                self._undrawn_tails.append(f"{a} -> {b}")
        check_edge_count(len(self._edges) + len(self._invisible))

    def add_to(self, builder: GraphBuilder) -> None:
        joined = {node for a, _, b in self._edges for node in (a, b)}
        spacers = [n for n, attributes in self.nodes.items() if _is_invisible(attributes) and n not in joined]
        points = {node for node in joined if _is_point(node, self.nodes[node])}
        if points == joined:  # then a point is how this drawing shows a variable
            points = set()
        for node in self.nodes.keys() - points - set(spacers):
            builder.add_node(node, self.nodes[node])
        for a, mark, b in self._edges:
            if a not in points and b not in points:
                builder.add_edge(a, mark, b)
        builder.note("Left out as layout, since they are invisible", spacers + self._invisible)
        builder.note("As in Graphviz, `arrowtail` needs dir=both. Ignored on", self._undrawn_tails)
        blank = [node for node in sorted(joined - points) if _is_blank(self.nodes[node])]
        builder.note("Read as variables, though blank. If edges only meet there, write shape=point", blank)
        _add_junctions([edge for edge in self._edges if points & {edge[0], edge[2]}], points, builder)


def _add_junctions(edges: list[Arrow], points: set[str], builder: GraphBuilder) -> None:
    """Whatever meets at a point causes what it points to. One where arrows only start is latent."""
    meeting: dict[str, set[str]] = {point: set() for point in points}
    effects: dict[str, set[str]] = {point: set() for point in points}
    for a, mark, b in edges:
        if mark not in ("->", "--"):
            raise _unclear_point(a if a in points else b)
        if b in points:
            meeting[b].add(a)
        if a in points and mark == "--":
            meeting[a].add(b)
        elif b not in points:
            effects[a].add(b)
    junctions = {point for point in points if meeting[point]}
    unexplained = set(points)
    for point in sorted(point for point in points if effects[point]):
        upstream = reach(meeting, {point})
        for cause in upstream - junctions:
            unexplained -= upstream
            for effect in effects[point]:
                builder.add_edge(cause, "->", effect)
    if unexplained:
        raise _unclear_point(min(unexplained))
    for point in points - junctions:
        builder.add_node(point, {"latent": True})
    builder.note("Read as points where edges meet, not as variables", sorted(junctions))
    builder.note("Read as latent, since they are drawn without a name", sorted(points - junctions))


def _unclear_point(point: str) -> GraphError:
    return GraphError(
        f"{point} is drawn as a point without a name, but its edges do not lead from causes to an effect. "
        "Give it a label if it is a variable. Otherwise join the variables directly."
    )


def _is_invisible(attributes: Mapping[str, object]) -> bool:
    return "invis" in str(attributes.get("style"))


def _is_blank(attributes: Attributes) -> bool:
    return attributes.get("label") == "" and attributes.get("shape") in ("none", "plain", "plaintext")


def _is_point(node: str, attributes: Attributes) -> bool:
    """Whether a node is a dot or is invisible, and has no label or role that makes it a variable."""
    if attributes.get("label") or attributes.get("xlabel") or any(roles_in(node, attributes).values()):
        return False
    return attributes.get("shape") == "point" or _is_invisible(attributes)


def shown_text(markup: str) -> str:
    """The words that a label in HTML shows."""
    spaced = re.sub(r"(?i)<br|</td", r" \g<0>", markup)
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z!][^<>]*+>", "", spaced)).split())
