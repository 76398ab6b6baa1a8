"""The graph with its findings drawn on it, as shapes that the page's template turns into SVG."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dagcheck.common.wording import printable
from dagcheck.diagnose.results import Finding
from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement
from dagcheck.report import phrases, placement
from dagcheck.report.formatting import columns_taken, shortened
from dagcheck.report.placement import Box, Link, Placement

_LONGEST_LABEL = 26
_MOST_ARCS = 8  # of each kind, for one finding
_MOST_WITH_EDITS = 3
_MARGIN = 12
_BADGE = 20  # the width of a finding's number


@dataclass(frozen=True)
class Marked:
    """What one finding puts on the drawing."""

    number: int
    statements: Sequence[Statement]  # strongest first
    edits: Sequence[tuple[Link, str]]  # the best-ranked, each with its description

    @classmethod
    def of(cls, number: int, finding: Finding, statements: Sequence[Statement]) -> "Marked":
        best = [(repair.edge, repair.edit) for repair in finding.repairs if repair.rank == 1]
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


class _Stroke(NamedTuple):
    """A line that has no route yet."""

    kind: str
    description: str
    link: Link
    finding: int | None = None


@dataclass(frozen=True)
class Line:
    kind: str  # edge, violation, related or repair
    description: str
    link: Link
    finding: int | None
    points: Sequence[complex]

    @property
    def path(self) -> str:
        return f"M{_pairs(self.points[:1])}C{_pairs(self.points[1:])}"

    @property
    def heads(self) -> str:
        ends = {"--": [], "->": [self.points[::-1]], "<->": [self.points[::-1], self.points]}[self.link[1]]
        return "".join(map(_arrowhead, ends))

    def middle(self, taken: Sequence[complex] = ()) -> complex:
        """The point of the line that is nearest to halfway, among those clear of `taken`."""
        samples = placement.sampled(self.points)
        centre = (samples[0] + samples[-1]) / 2

        def cost(point: complex) -> float:
            crowded = any(abs(point - other) < _BADGE for other in taken)
            return crowded + abs(((point - centre) / (samples[-1] - centre)).real)

        return min(samples, key=cost)


@dataclass(frozen=True)
class Drawing:
    nodes: list[Node]
    lines: list[Line]
    corner: complex
    size: complex
    crowded: bool  # so that edits show only for the selected finding

    @property
    def badges(self) -> dict[int | None, complex]:
        """Where each finding's number goes."""
        places: dict[int | None, complex] = {}
        for line in self.lines:
            if line.kind == "violation":
                places[line.finding] = line.middle(list(places.values()))
        return places

    @property
    def shrink(self) -> float:
        """About how much a page must scale the drawing down. Findings are enlarged by as much."""
        return max(1.0, self.size.real / 750, self.size.imag / 850)


def draw(
    graph: Graph, findings: Sequence[Marked] = (), only: Collection[str] | None = None, aspect: float = 1.0
) -> Drawing | None:
    """The graph, or its part among the nodes in `only`. None if it is too large, or Graphviz is missing."""
    shown = [node for node in graph.nodes if only is None or node in only]
    if not shown or not placement.available():
        return None
    labels = {node: shortened(printable(node), _LONGEST_LABEL) for node in shown}
    roles = {node: graph.roles(node) for node in shown}
    edges = [_Stroke("edge", " ".join(link), link) for link in graph.edges()]
    strokes = [
        each for each in [*edges, *_overlays(findings)] if each.link[0] in labels and each.link[2] in labels
    ]
    crowded = len(findings) > _MOST_WITH_EDITS
    kinds = ["edge", "violation"] if crowded else ["edge", "violation", "repair"]
    # What always shows is routed with the graph. What shows only on selection must not distort it.
    routed = [stroke for stroke in strokes if stroke.kind in kinds]
    placed = placement.lay_out(
        {node: _size(labels[node], roles[node]) for node in shown},
        [stroke.link for stroke in routed if stroke.kind == "edge"],
        [stroke.link for stroke in routed if stroke.kind != "edge"],
        aspect,
    )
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
    lines = [Line(*stroke, route) for stroke, route in zip(routed, placed.routes, strict=True)]
    for stroke in strokes:
        if stroke.kind not in kinds:
            taken = [line.middle() for line in lines if line.finding == stroke.finding]
            lines.append(Line(*stroke, placement.arc(placed, stroke.link[0], stroke.link[2], taken)))
    return Drawing(nodes, lines, *_extent(placed, lines), crowded)


def _overlays(findings: Sequence[Marked]) -> Iterator[_Stroke]:
    for marked in findings:
        strongest, *related = marked.statements
        yield from (_Stroke("violation", *each, marked.number) for each in _joins([strongest]))
        yield from (_Stroke("repair", text, link, marked.number) for link, text in marked.edits)
        yield from (_Stroke("related", *each, marked.number) for each in _joins(related, besides=strongest))


def _joins(statements: Sequence[Statement], besides: Statement | None = None) -> list[tuple[str, Link]]:
    """One line for each pair. A joint test does not say which of its pairs is at fault, so it gets none."""
    pairs = {(each.x, each.y): each for each in reversed(statements) if len(each.x) == len(each.y) == 1}
    return [
        (f"violated: {phrases.typeset(statement)}", (x[0], "--", y[0]))
        for (x, y), statement in pairs.items()
        if besides is None or (x, y) != (besides.x, besides.y)
    ]


def _size(label: str, roles: Sequence[str]) -> tuple[float, float]:
    """Room for 13-pixel text in any common sans-serif font."""
    broad = sum(letter.isupper() or letter in "mw@%" for letter in label)
    text = max(7.0 * columns_taken(label) + 3.0 * broad, 5.2 * len(", ".join(roles)))
    return max(text + 16, 36), 38 if roles else 28


def _extent(placed: Placement, lines: Sequence[Line]) -> tuple[complex, complex]:
    points = [0j, complex(placed.width, placed.height)]
    points += [point for line in lines if line.finding for point in placement.sampled(line.points)]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    corner = complex(min(xs) - _MARGIN, min(ys) - _MARGIN)
    return corner, complex(max(xs) + _MARGIN, max(ys) + _MARGIN) - corner


def _arrowhead(points: Sequence[complex]) -> str:
    """A triangle whose tip is the first point of a curve."""
    tip = points[0]
    ray = placement.along(points[:4], 0.15) - tip
    back = ray / (abs(ray) or 1)
    return f"M{_pairs([tip, tip + back * (9 + 3.4j), tip + back * (9 - 3.4j)])}Z"


def _pairs(points: Sequence[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)
