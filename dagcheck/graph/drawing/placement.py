"""Where a graph's nodes and edges go. Graphviz is given only numbers, never a user's text or attributes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from dagcheck.graph.traversal import Arrow, causal_order, linked

Sizes = Mapping[str, tuple[float, float]]  # each node's width and height
MAX_DRAWN_NODES = 250
READABLE_NODES = 30  # a drawing of more is an overview
# Graphviz's time grows with the ranks that edges cross, not with their number. This many take about a second.
_MAX_CROSSED = 3000
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class Box:
    """A node's place. Points are complex numbers, x + yj, with y downwards."""

    centre: complex
    width: float
    height: float

    def border(self, towards: complex) -> complex:
        """Where the line from the centre to a point leaves the box."""
        ray = towards - self.centre
        return self.centre + ray / (2 * max(abs(ray.real) / self.width, abs(ray.imag) / self.height) or 1)


@dataclass(frozen=True)
class Placement:
    boxes: Mapping[str, Box]
    routes: Sequence[Sequence[complex]]  # for each link, cubic Bezier points from its first node on
    width: float
    height: float


def available() -> bool:
    return find_spec("pygraphviz") is not None


def lay_out(sizes: Sizes, edges: Sequence[Arrow], extra: Sequence[Arrow], aspect: float) -> Placement | None:
    """Downwards or rightwards, whichever best fills a frame of this width over height.

    None if Graphviz is missing, or would take long.
    The `edges` decide which node comes first. The `extra` links are only given room, and the last routes.
    """
    if not available():
        return None
    children = linked(sizes, ((a, b) for a, mark, b in edges if mark == "->"))
    number = {node: index for index, node in enumerate(causal_order(children))}
    ends = [(number[a], number[b]) for a, _, b in [*edges, *extra]]
    crossed = _ranks_crossed(ends, len(number))
    if crossed > _MAX_CROSSED:
        return None
    if len(sizes) <= READABLE_NODES and crossed <= _MAX_CROSSED / 5:
        options = ["rankdir=TB", "rankdir=LR"]
    else:
        # Many nodes or edges share a rank, so stack them, fill the frame, and cap the search.
        options = [f"rankdir=LR; ratio={1 / aspect}; nodesep=0.12; nslimit=4; nslimit1=4; mclimit=0.5"]
    layouts = (_run_dot(sizes, number, ends, each) for each in options)
    return min(layouts, key=lambda layout: max(layout.width / aspect, layout.height))


def _ranks_crossed(ends: Sequence[tuple[int, int]], nodes: int) -> int:
    depth = [0] * nodes
    for a, b in sorted(map(sorted, ends)):
        depth[b] = max(depth[b], depth[a] + 1)
    return sum(abs(depth[b] - depth[a]) for a, b in ends)


def _run_dot(
    sizes: Sizes,
    number: Mapping[str, int],
    ends: Sequence[tuple[int, int]],
    options: str,
) -> Placement:
    import pygraphviz

    lines = [f'nodesep=0.25; ranksep=0.7; {options}; node [label="", shape=box, fixedsize=true];']
    for node, (width, height) in sizes.items():
        inches = f"width={width / _POINTS_PER_INCH:.3f}, height={height / _POINTS_PER_INCH:.3f}"
        lines.append(f"{number[node]} [{inches}];")
    # Every link is laid out from its earlier end, so that Graphviz never has a cycle to break.
    lines += [f"{min(pair)} -> {max(pair)} [dir=none];" for pair in ends]
    plain = pygraphviz.AGraph(string="digraph {" + "\n".join(lines) + "}").draw(format="plain", prog="dot")

    (_, _, across, down), *records = (line.split() for line in plain.decode().splitlines())

    def point(x: str, y: str) -> complex:
        return complex(float(x), float(down) - float(y)) * _POINTS_PER_INCH

    centres = {int(fields[1]): point(*fields[2:4]) for fields in records if fields[0] == "node"}
    splines = defaultdict(list)
    for _, a, b, points, *rest in (fields for fields in records if fields[0] == "edge"):
        splines[int(a), int(b)].append([point(*rest[at : at + 2]) for at in range(0, 2 * int(points), 2)])
    boxes = {node: Box(centres[number[node]], *size) for node, size in sizes.items()}
    routes = [splines[a, b].pop(0) if a < b else splines[b, a].pop(0)[::-1] for a, b in ends]
    return Placement(boxes, routes, float(across) * _POINTS_PER_INCH, float(down) * _POINTS_PER_INCH)
