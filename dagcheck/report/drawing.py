"""The graph with its findings drawn on it, as shapes that the page's template turns into SVG."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from dagcheck.diagnose.model import Finding
from dagcheck.graph.model import Graph
from dagcheck.report import layout, wording
from dagcheck.report.layout import Box, Layout, Link
from dagcheck.report.text import columns_taken, printable, shortened
from dagcheck.statement import Statement

_LONGEST_LABEL = 26
_MOST_ARCS = 8  # of each kind, for one finding
_MARGIN = 12


@dataclass(frozen=True)
class Marked:
    """What one finding puts on the drawing."""

    number: int
    statements: Sequence[Statement]  # strongest first
    edits: Sequence[tuple[Link, str]]  # the best-ranked, each with its description

    @classmethod
    def of(cls, number: int, finding: Finding, statements: Sequence[Statement]) -> "Marked":
        best = [(repair.edge, wording.edit(repair)) for repair in finding.repairs if repair.rank == 1]
        return cls(number, [statements[test] for test in finding.tests[:_MOST_ARCS]], best[:_MOST_ARCS])

    @property
    def nodes(self) -> list[str]:
        """The two sides of the strongest violation, then the ends of the edits."""
        strongest = self.statements[0]
        ends = (end for (a, _, b), _ in self.edits for end in (a, b))
        return list(dict.fromkeys([*strongest.x, *strongest.y, *ends]))


@dataclass(frozen=True)
class Node:
    name: str
    label: str
    roles: tuple[str, ...]
    box: Box
    involved: list[int]  # the findings that it is part of
    held: list[int]  # the findings whose strongest violation holds it fixed


@dataclass(frozen=True)
class Line:
    kind: str  # edge, violation, related or repair
    description: str
    points: Sequence[complex]
    mark: str = "--"
    finding: int | None = None

    @property
    def path(self) -> str:
        return f"M{_pairs(self.points[:1])}C{_pairs(self.points[1:])}"

    @property
    def heads(self) -> str:
        ends = {"--": [], "->": [self.points[::-1]], "<->": [self.points[::-1], self.points]}[self.mark]
        return "".join(map(_arrowhead, ends))

    @property
    def middle(self) -> complex:
        start = 3 * (len(self.points) // 6)
        return layout.along(self.points[start : start + 4], 0.5 if len(self.points) % 6 == 4 else 0)


@dataclass(frozen=True)
class Drawing:
    nodes: list[Node]
    lines: list[Line]
    corner: complex
    size: complex


def draw(
    graph: Graph, findings: Sequence[Marked] = (), only: Collection[str] | None = None, aspect: float = 1.0
) -> Drawing | None:
    """The graph, or its part among the nodes in `only`. None if it is too large, or Graphviz is missing."""
    shown = [node for node in graph.nodes if only is None or node in only]
    if not shown or not layout.available():
        return None
    labels = {node: shortened(printable(node), _LONGEST_LABEL) for node in shown}
    roles = {node: graph.roles(node) for node in shown}
    links = [(a, mark, b) for a, mark, b in graph.edges() if a in labels and b in labels]
    placed = layout.lay_out({node: _size(labels[node], roles[node]) for node in shown}, links, aspect)
    if placed is None:
        return None
    involved = {marked.number: set(marked.nodes) for marked in findings}
    nodes = [
        Node(
            node,
            labels[node],
            roles[node],
            placed.boxes[node],
            [number for number, members in involved.items() if node in members],
            [marked.number for marked in findings if node in marked.statements[0].given],
        )
        for node in shown
    ]
    lines = [Line("edge", " ".join(link), route, link[1]) for link, route in placed.routes.items()]
    for kind, description, (a, mark, b), number in _overlays(findings, placed.boxes):
        # Related violations show only with their own finding, so they need not avoid the other findings.
        taken = [line.middle for line in lines if line.kind != "related" or line.finding == number]
        lines.append(Line(kind, description, layout.arc(placed, a, b, taken), mark, number))
    return Drawing(nodes, lines, *_extent(placed, lines))


def _overlays(findings: Sequence[Marked], boxes: Mapping[str, Box]) -> Iterator[tuple[str, str, Link, int]]:
    for marked in findings:
        strongest, *related = marked.statements
        arcs = [("violation", *each) for each in _joins([strongest])]
        arcs += [("repair", description, link) for link, description in marked.edits]
        arcs += [("related", *each) for each in _joins(related, besides=strongest)]
        for kind, description, link in arcs:
            if link[0] in boxes and link[2] in boxes:
                yield kind, description, link, marked.number


def _joins(statements: Sequence[Statement], besides: Statement | None = None) -> list[tuple[str, Link]]:
    """One line for each pair. A joint test does not say which of its pairs is at fault, so it gets none."""
    pairs = {(each.x, each.y): each for each in reversed(statements) if len(each.x) == len(each.y) == 1}
    return [
        (f"violated: {wording.typeset(statement)}", (x[0], "--", y[0]))
        for (x, y), statement in pairs.items()
        if besides is None or (x, y) != (besides.x, besides.y)
    ]


def _size(label: str, roles: Sequence[str]) -> tuple[float, float]:
    """Room for 13-pixel text in any common sans-serif font."""
    broad = sum(letter.isupper() or letter in "mw@%" for letter in label)
    text = max(7.0 * columns_taken(label) + 3.0 * broad, 5.2 * len(", ".join(roles)))
    return max(text + 16, 36), 38 if roles else 28


def _extent(placed: Layout, lines: Sequence[Line]) -> tuple[complex, complex]:
    arcs = (line.points for line in lines if line.kind != "edge")
    points = [0j, complex(placed.width, placed.height)]
    points += [layout.along(curve, step / 8) for curve, step in product(arcs, range(9))]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    corner = complex(min(xs) - _MARGIN, min(ys) - _MARGIN)
    return corner, complex(max(xs) + _MARGIN, max(ys) + _MARGIN) - corner


def _arrowhead(points: Sequence[complex]) -> str:
    """A triangle whose tip is the first point of a curve."""
    tip = points[0]
    ray = layout.along(points[:4], 0.15) - tip
    back = ray / (abs(ray) or 1)
    return f"M{_pairs([tip, tip + back * (9 + 3.4j), tip + back * (9 - 3.4j)])}Z"


def _pairs(points: Sequence[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)
