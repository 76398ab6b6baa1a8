"""Where a graph's nodes and edges go. Graphviz is given only numbers, never a user's text or attributes."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from importlib.util import find_spec

Link = tuple[str, str, str]  # ("a", "->", "b"), with any of the three marks
MAX_NODES = 250
# Graphviz's time grows with the ranks that edges cross, not with their number. This many take about a second.
_MAX_CROSSED = 3000
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Box:
    """A node's place. Points are complex numbers, x + yj, with y downwards."""

    centre: complex
    width: float
    height: float

    def holds(self, point: complex, margin: float = 0) -> bool:
        offset = point - self.centre
        return abs(offset.real) < self.width / 2 + margin and abs(offset.imag) < self.height / 2 + margin

    def border(self, towards: complex) -> complex:
        """Where the line from the centre to a point leaves the box."""
        ray = towards - self.centre
        return self.centre + ray / (2 * max(abs(ray.real) / self.width, abs(ray.imag) / self.height))


@dataclass(frozen=True)
class Layout:
    boxes: Mapping[str, Box]
    routes: Mapping[Link, Sequence[complex]]  # cubic Bezier points, from the first node to the second
    width: float
    height: float


def available() -> bool:
    return find_spec("pygraphviz") is not None


def lay_out(sizes: Mapping[str, tuple[float, float]], links: Sequence[Link], aspect: float) -> Layout | None:
    """Downwards or rightwards, whichever best fills a frame of this width over height. None if too large."""
    if len(sizes) > MAX_NODES:
        return None
    order = TopologicalSorter[str](dict.fromkeys(sizes, ()))
    for a, mark, b in links:
        if mark == "->":
            order.add(b, a)
    number = {node: index for index, node in enumerate(order.static_order())}
    # Every edge is laid out from its earlier end, so that Graphviz never has a cycle to break.
    ends = {link: tuple(sorted((number[link[0]], number[link[2]]))) for link in links}
    if _ranks_crossed(list(ends.values()), len(number)) > _MAX_CROSSED:
        return None
    layouts = (_run_dot(sizes, number, ends, direction) for direction in ("TB", "LR"))
    return min(layouts, key=lambda layout: max(layout.width / aspect, layout.height))


def _ranks_crossed(ends: Sequence[tuple[int, ...]], nodes: int) -> int:
    depth = [0] * nodes
    for a, b in sorted(ends):
        depth[b] = max(depth[b], depth[a] + 1)
    return sum(depth[b] - depth[a] for a, b in ends)


def _run_dot(
    sizes: Mapping[str, tuple[float, float]],
    number: Mapping[str, int],
    ends: Mapping[Link, tuple[int, ...]],
    direction: str,
) -> Layout:
    import pygraphviz

    # Past a few dozen nodes, cap the optimisation passes.
    effort = "" if len(sizes) <= 40 else "nslimit=4; nslimit1=4; mclimit=0.5;"
    lines = [f"rankdir={direction}; nodesep=0.25; ranksep=0.6; {effort}"]
    lines.append('node [label="", shape=box, fixedsize=true];')
    for node, (width, height) in sizes.items():
        inches = f"width={width / _POINTS_PER_INCH:.3f}, height={height / _POINTS_PER_INCH:.3f}"
        lines.append(f"{number[node]} [{inches}];")
    lines += [f"{a} -> {b} [dir=none];" for a, b in ends.values()]
    plain = pygraphviz.AGraph(string="digraph {" + "\n".join(lines) + "}").draw(format="plain", prog="dot")

    (_, _, across, down), *records = (line.split() for line in plain.decode().splitlines())

    def point(x: str, y: str) -> complex:
        return complex(float(x), float(down) - float(y)) * _POINTS_PER_INCH

    centres = {int(fields[1]): point(*fields[2:4]) for fields in records if fields[0] == "node"}
    splines = defaultdict(list)
    for _, a, b, points, *rest in (fields for fields in records if fields[0] == "edge"):
        splines[int(a), int(b)].append([point(*rest[at : at + 2]) for at in range(0, 2 * int(points), 2)])
    boxes = {node: Box(centres[number[node]], *size) for node, size in sizes.items()}
    routes = {
        link: splines[a, b].pop()[:: 1 if a == number[link[0]] else -1] for link, (a, b) in ends.items()
    }
    return Layout(boxes, routes, float(across) * _POINTS_PER_INCH, float(down) * _POINTS_PER_INCH)


def arc(layout: Layout, a: str, b: str, taken: Sequence[complex]) -> list[complex]:
    """The flattest curve from `a` to `b` that passes no other node, and whose middle is clear of `taken`."""
    start, end = layout.boxes[a], layout.boxes[b]
    chord = end.centre - start.centre
    middle, reach = start.centre + chord / 2, abs(chord) / 2 + 150
    others = [
        box for node, box in layout.boxes.items() if node not in (a, b) and abs(box.centre - middle) < reach
    ]

    def curve(bend: float) -> list[complex]:
        control = middle + 2j * bend * chord / abs(chord)
        first, last = start.border(control), end.border(control)
        return [first, (first + 2 * control) / 3, (last + 2 * control) / 3, last]

    def cost(bend: float) -> float:
        points = curve(bend)
        steps = min(math.ceil(abs(chord) / 12) + 2, 40)
        samples = [along(points, step / steps) for step in range(1, steps)]
        hidden = sum(box.holds(sample, 5) for box in others for sample in samples)
        crowded = sum(abs(along(points, 0.5) - other) < 14 for other in taken)
        return hidden + 3 * crowded + abs(bend) / 100

    return curve(min((side * bend for bend in range(0, 109, 18) for side in (1, -1)), key=cost))


def along(points: Sequence[complex], share: float) -> complex:
    """A point on a cubic Bezier curve."""
    rest = 1 - share
    a, b, c, d = points
    return rest**3 * a + 3 * rest**2 * share * b + 3 * rest * share**2 * c + share**3 * d
