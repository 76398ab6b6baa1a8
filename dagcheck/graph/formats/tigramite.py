"""tigramite's graphs of time series: its array of edge marks, and its dict of each variable's parents."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.network import check_distinct
from dagcheck.graph.lags import lagged

# A circle or a cross is an end whose direction the search left open.
_MARKS = {"-->": "->", "<--": "<-", "<->": "<->", "o-o": "--", "x-x": "--", "---": "--"}


def is_tigramite(source: Any) -> bool:
    graph, _ = _parts(source)
    return _is_array(graph) or _is_parents(graph)


def read_tigramite(source: Any, builder: GraphBuilder) -> None:
    """From the graph, the results of a run, or a pair of either and the variables' names."""
    graph, given = _parts(source)
    keys = list(range(len(graph))) if _is_array(graph) else list(graph)
    if given is not None and len(given) != len(keys):
        raise GraphError(f"The graph has {len(keys)} variables, but {len(given)} names are given.")
    names = {key: str(key if given is None or isinstance(key, str) else given[key]) for key in keys}
    check_distinct(list(names.values()))
    for name in names.values():
        builder.add_node(name)
    if _is_array(graph):
        for cause, effect, lag in zip(*(graph != "").nonzero(), strict=True):
            _add_marked(
                builder, lagged(names[cause], int(lag)), str(graph[cause, effect, lag]), names[effect]
            )
        return
    for effect, parents in graph.items():
        for cause, lag in map(_link, parents):
            builder.add_edge(lagged(names.get(cause, str(cause)), -int(lag)), "->", names[effect])


def _add_marked(builder: GraphBuilder, a: str, mark: str, b: str) -> None:
    if mark not in _MARKS:
        raise GraphError(
            f"The edge {a} {mark} {b} may or may not be a hidden cause, and dagcheck needs to know. "
            "Write it as --> or as <->."
        )
    builder.add_edge(a, _MARKS[mark], b)


def _parts(source: Any) -> tuple[Any, Sequence[Any] | None]:
    names = None
    if isinstance(source, tuple) and len(source) == 2 and hasattr(source[1], "__len__"):
        source, names = source[0], list(source[1])
    if isinstance(source, Mapping) and _is_array(source.get("graph")):
        source = source["graph"]
    return source, names


def _is_array(graph: Any) -> bool:
    return getattr(graph, "ndim", 0) == 3 and graph.shape[0] == graph.shape[1] and graph.dtype.kind in "UO"


def _link(entry: Any) -> Any:
    """A simulation's links are `((cause, lag), coefficient, function)`."""
    return entry[0] if isinstance(entry, tuple | list) and entry and isinstance(entry[0], tuple) else entry


def _is_parents(graph: Any) -> bool:
    if not isinstance(graph, Mapping) or not all(isinstance(each, list) for each in graph.values()):
        return False
    links = [_link(entry) for parents in graph.values() for entry in parents]
    return bool(links) and all(
        isinstance(link, tuple | list)
        and len(link) == 2
        and isinstance(link[1], numbers.Integral)
        and int(link[1]) <= 0
        for link in links
    )
