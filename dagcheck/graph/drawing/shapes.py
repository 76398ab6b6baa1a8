"""The graph, and whatever is drawn over it, as shapes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dagcheck.common.widths import columns_taken, shortened
from dagcheck.common.wording import printable
from dagcheck.graph.drawing import curves, placement, positions
from dagcheck.graph.drawing.placement import Box
from dagcheck.graph.drawing.positions import Drawable
from dagcheck.graph.traversal import Arrow

_LONGEST_LINE = 22  # of a label, which has up to two
_SHORT_LABEL = 16
_LINE_HEIGHT = 14
_MARGIN = 12 + 12j
_BADGE = 20  # the width of a finding's number


class Stroke(NamedTuple):
    """A line that has no route yet."""

    kind: str  # edge, violation, related, repair or reversal
    description: str
    link: Arrow
    finding: int | None = None
    edit: int | None = None  # its position among the finding's
    on_selection: bool = False

    @classmethod
    def of_edit(cls, action: str, link: Arrow, description: str) -> "Stroke":
        return cls("reversal" if action == "reverse" else "repair", description, link)


@dataclass(frozen=True)
class Overlay:
    """What is drawn over a graph. A node's lists hold the numbers of findings."""

    strokes: Sequence[Stroke] = ()
    involved: Mapping[str, Sequence[int]] = field(default_factory=dict)
    held: Mapping[str, Sequence[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Node:
    name: str
    label: list[str]  # its lines
    roles: tuple[str, ...]
    box: Box
    involved: Sequence[int]
    held: Sequence[int]


@dataclass(frozen=True)
class Line:
    stroke: Stroke
    points: Sequence[complex]

    @property
    def path(self) -> str:
        return f"M{_pairs(self.points[:1])}C{_pairs(self.points[1:])}"

    @property
    def heads(self) -> str:
        ends = {"--": [], "->": [self.points[::-1]], "<->": [self.points[::-1], self.points]}
        size = 1.4 if self.stroke.kind in ("repair", "reversal") else 1
        return "".join(
            f"M{_pairs(_at_tip(end, [0, size * (9 + 3.4j), size * (9 - 3.4j)]))}Z"
            for end in ends[self.stroke.link[1]]
        )

    @property
    def cross(self) -> str:
        """It strikes out the old head of a reversed edge."""
        return "".join(f"M{_pairs(_at_tip(self.points, [1 + side, 13 - side]))}" for side in (6j, -6j))

    def middle(self, taken: Sequence[complex] = ()) -> complex:
        """The point of the line that is nearest to halfway, among those clear of `taken`."""
        samples = curves.sampled(self.points)
        centre = (samples[0] + samples[-1]) / 2

        def cost(point: complex) -> float:
            crowded = any(abs(point - other) < _BADGE for other in taken)
            return crowded + abs(((point - centre) / (samples[-1] - centre or 1)).real)

        return min(samples, key=cost)


@dataclass(frozen=True)
class Drawing:
    nodes: list[Node]
    lines: list[Line]
    corner: complex
    size: complex

    @property
    def badges(self) -> dict[int | None, complex]:
        """Where each finding's number goes."""
        places: dict[int | None, complex] = {}
        for line in self.lines:
            if line.stroke.kind == "violation":
                places[line.stroke.finding] = line.middle(list(places.values()))
        return places

    @property
    def is_overview(self) -> bool:
        """If so, it may shrink until its names cannot be read."""
        return len(self.nodes) > placement.READABLE_NODES

    @property
    def shrink(self) -> float:
        """About how much a page must scale the drawing down. Findings are enlarged by as much."""
        return max(1.0, self.size.real / 750, self.size.imag / 850)


def draw(
    graph: Drawable,
    overlay: Overlay | None = None,
    only: Collection[str] | None = None,
    aspect: float = 1.0,
    centres: Mapping[str, complex] | None = None,
    frame: Box | None = None,
) -> Drawing | None:
    """The graph, or its part among the nodes in `only`. None if it is too large, or Graphviz is missing.

    Nodes stand at these `centres`, or else at the whole graph's own positions, or else where Graphviz says.
    Without a `frame`, the drawing is as large as it needs to be.
    """
    overlay = overlay or Overlay()
    sizes = {node: size for node, size in node_sizes(graph).items() if only is None or node in only}
    edges = [Stroke("edge", " ".join(link), link) for link in graph.edges()]
    strokes = [each for each in [*edges, *overlay.strokes] if each.link[0] in sizes and each.link[2] in sizes]
    if not 0 < len(sizes) <= placement.MAX_DRAWN_NODES:
        return None
    if centres is None and only is None and (scale := positions.fitted_scale(graph, sizes)):
        centres = positions.with_the_rest(positions.given_centres(graph, sizes, scale), sizes)
    if centres is not None:
        boxes, routes = {node: Box(centres[node], *size) for node, size in sizes.items()}, {}
    else:
        # What always shows is routed with the graph. What shows only on selection must not distort it.
        routed = [each for each in strokes if not each.on_selection and each.kind != "reversal"]
        links = ([each.link for each in routed if (each.kind == "edge") is own] for own in (True, False))
        if (placed := placement.lay_out(sizes, next(links), next(links), aspect)) is None:
            return None
        boxes, routes = dict(placed.boxes), dict(zip(routed, placed.routes, strict=True))
    nodes = [
        Node(
            node,
            _label(node),
            graph.roles(node),
            box,
            overlay.involved.get(node, ()),
            overlay.held.get(node, ()),
        )
        for node, box in boxes.items()
    ]
    lines = _lines(strokes, routes, curves.Arcs(boxes, frame))
    frame = frame or around(boxes.values(), lines)
    size = complex(frame.width, frame.height)
    return Drawing(nodes, lines, frame.centre - size / 2, size)


def _lines(
    strokes: Sequence[Stroke], routes: Mapping[Stroke, Sequence[complex]], arcs: curves.Arcs
) -> list[Line]:
    """A stroke with no route gets an arc, apart from the lines of its pair that can show along with it."""
    by_pair: dict[frozenset[str], list[Line]] = {}
    lines = []
    for stroke in strokes:
        a, mark, b = stroke.link
        others = by_pair.setdefault(frozenset((a, b)), [])
        turned = [each for each in others if each.stroke.kind == "edge" and each.stroke.link == (b, mark, a)]
        if stroke.kind == "reversal" and turned:
            points = turned[0].points[::-1]
        else:
            taken = [each.middle() for each in others if None in (stroke.edit, each.stroke.edit)]
            points = routes.get(stroke) or arcs.between(a, b, taken)
        lines.append(Line(stroke, points))
        others.append(lines[-1])
    return lines


def node_sizes(graph: Drawable) -> dict[str, tuple[float, float]]:
    """Room for 13-pixel text in any common sans-serif font."""
    sizes = {}
    for node in graph.nodes:
        label, roles = _label(node), ", ".join(graph.roles(node))
        broad = [sum(letter.isupper() or letter in "mw@%" for letter in line) for line in label]
        text = max(7.0 * columns_taken(line) + 3.0 * count for line, count in zip(label, broad, strict=True))
        sizes[node] = (
            max(text + 16, 5.2 * len(roles) + 16, 36),
            _LINE_HEIGHT * (len(label) + 1.0) + 10 * bool(roles),
        )
    return sizes


def _label(name: str) -> list[str]:
    """A long name breaks in two, between the words that are nearest to its middle."""
    name = printable(name)
    if columns_taken(name) <= _SHORT_LABEL:
        return [name]
    breaks = [match.end() for match in re.finditer(r"[_ .-](?=\w)|[a-z](?=[A-Z])", name)]
    even = [at for at in breaks if max(map(columns_taken, (name[:at], name[at:]))) <= _LONGEST_LINE]
    if not even and columns_taken(name) <= _LONGEST_LINE:
        return [name]
    at = min(even, key=lambda at: abs(2 * at - len(name)), default=len(name) // 2)
    return [shortened(part, _LONGEST_LINE) for part in (name[:at], name[at:])]


def around(boxes: Collection[Box], lines: Sequence[Line] = (), margin: complex = _MARGIN) -> Box:
    points = [box.centre + side * complex(box.width, box.height) / 2 for box in boxes for side in (1, -1)]
    points += [point for line in lines for point in curves.sampled(line.points)]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    low, high = complex(min(xs), min(ys)) - margin, complex(max(xs), max(ys)) + margin
    return Box((low + high) / 2, (high - low).real, (high - low).imag)


def _at_tip(points: Sequence[complex], shape: Sequence[complex]) -> list[complex]:
    """A shape that is given along the x axis, moved to the first point of a curve and turned along it."""
    ray = curves.along(points[:4], 0.15) - points[0]
    return [points[0] + each * ray / (abs(ray) or 1) for each in shape]


def _pairs(points: Sequence[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)
