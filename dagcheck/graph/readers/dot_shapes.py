"""The structure of one DOT statement whose names were replaced by their positions: `p0 -> p2 [ p4 = p6 ]`.

pydot parses these. Loading its grammar takes longer than a whole small check, so the commonest shapes
are recognised without it. The tests hold the two ways to the same answer.
"""

import re
import threading
import warnings
from functools import lru_cache
from typing import NamedTuple

DEFAULTS = ("graph", "node", "edge")

_COMMON = re.compile(r"(graph|node|edge|p0(?: -> p\d+)*+)( \[(?: p\d+ = p\d+)*+ \])?|p0 = p2")
_PYDOT = threading.Lock()  # its parser is not thread-safe


class Shape(NamedTuple):
    defaults: str | None  # what the attributes are defaults for, if they are
    operands: tuple[int, ...]
    attributes: tuple[tuple[int, int | None], ...]


class Malformed(NamedTuple):
    position: int


@lru_cache(maxsize=256)
def parse_shape(text: str) -> Shape | Malformed:
    common = _COMMON.fullmatch(text)
    if common is None:
        return parse_with_pydot(text)
    attributes = tuple((int(key), int(value)) for key, value in re.findall(r"p(\d+) = p(\d+)", text))
    subject = common[1] or "graph"
    if subject in DEFAULTS:
        return Shape(subject, (), attributes)
    return Shape(None, tuple(map(_position, subject.split(" -> "))), attributes)


def parse_with_pydot(text: str) -> Shape | Malformed:
    with _PYDOT, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pydot 4.0 uses names that pyparsing 3.3 retires
        from pydot.dot_parser import ParseException, graphparser

        try:
            graph = graphparser.parse_string(f"digraph{{{text}}}", parse_all=True)[0]
        except ParseException as error:
            return Malformed(error.pstr.count(" ", 0, error.loc))
    edges, nodes = graph.get_edges(), graph.get_nodes()
    item = (edges or nodes or [graph])[0]
    attributes = tuple(
        (_position(key), value and _position(value)) for key, value in item.get_attributes().items()
    )
    if edges:
        ends = [edges[0].get_source(), *(edge.get_destination() for edge in edges)]
        return Shape(None, tuple(map(_position, ends)), attributes)
    if nodes and item.get_name() not in DEFAULTS:
        return Shape(None, (_position(item.get_name()),), attributes)
    return Shape(item.get_name() if nodes else "graph", (), attributes)


def _position(placeholder: str) -> int:
    return int(placeholder.partition(":")[0][1:])  # what follows a colon is a port
