"""Where the editor draws each node. No edit moves one, except a change to its own position in the text."""

from dataclasses import replace

from dagcheck.graph.drawing import positions
from dagcheck.graph.drawing.placement import MAX_DRAWN_NODES, Box
from dagcheck.graph.drawing.shapes import Drawing, Overlay, around, draw, node_sizes
from dagcheck.graph.graph import Graph

_ROOM = 70 + 36j  # around the nodes, for arcs and for the names of roles
_SPREAD = 1.1  # Graphviz leaves no room for edges to come


class Board:
    def __init__(self) -> None:
        self._boxes: dict[str, Box] = {}  # also of nodes that were removed, which an undo brings back
        self._positions: dict[str, complex] = {}
        self._scale: complex | None = None

    def drawing(self, graph: Graph, overlay: Overlay) -> Drawing | None:
        if len(graph.nodes) > MAX_DRAWN_NODES:
            return None
        self._place(graph)
        centres = {node: box.centre for node, box in self._boxes.items()}
        return draw(graph, overlay, centres=centres, frame=around(self._boxes.values(), margin=_ROOM))

    def with_node(self, graph: Graph, node: str) -> Graph:
        """If the others have positions, so does the new one, for dagitty.net's sake."""
        larger = replace(graph, nodes=(*graph.nodes, node))
        if not self._scale or node in graph.nodes:
            return larger
        self._place(larger)
        centre = self._boxes[node].centre
        position = f"{centre.real / self._scale.real:.3f},{centre.imag / self._scale.imag:.3f}"
        larger = replace(larger, positions=tuple(sorted([*graph.positions, (node, position)])))
        self._positions = positions.given_positions(larger) | self._positions
        return larger

    def _place(self, graph: Graph) -> None:
        sizes, given = node_sizes(graph), positions.given_positions(graph)
        centres = {node: box.centre for node, box in self._boxes.items()}
        if self._boxes.keys().isdisjoint(sizes) or not given.items() <= self._positions.items():
            self._positions, self._scale = given, positions.fitted_scale(graph, sizes)
            if self._scale:
                centres, self._boxes = positions.given_centres(graph, sizes, self._scale), {}
            elif self._boxes.keys().isdisjoint(sizes):
                first = draw(graph, aspect=1.2)
                centres = {node.name: _SPREAD * node.box.centre for node in first.nodes} if first else {}
                self._boxes = {}
        sizes |= {node: (box.width, box.height) for node, box in self._boxes.items()}
        centres = positions.with_the_rest(centres, sizes)
        self._boxes = {node: Box(centres[node], *size) for node, size in sizes.items()}
