"""From text, a path or another library's object to a `Graph`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from dagcheck.common.decoding import as_text
from dagcheck.common.validation import Names, as_names
from dagcheck.errors import GraphError, LimitError
from dagcheck.graph.builder import GraphBuilder, unknown_node
from dagcheck.graph.formats.detect import read_text
from dagcheck.graph.formats.foreign import refuse_binary
from dagcheck.graph.formats.objects import read_object
from dagcheck.graph.graph import Graph
from dagcheck.graph.limits import MAX_FILE_BYTES

_ONLY_IN_TEXT = re.compile(
    r"[\r\n→←↔]|->|<-|\{.*\}|^\w*\s*\{|^graph\s*\["  # edges and braces
    r"|[=<~]~|\s~\s|~.*[|*]"  # formulas
    r"|^<.*>$|^[\"']?\[.*\][\"']?$|[(\[][\"']|^[\w.:]+\(.*\)$",  # markup, a list or a call
    re.IGNORECASE,
)
_OFTEN_IN_TEXT = re.compile(r"[\w)`\"']\s*(~|--)")
_OFTEN_IN_PATHS = re.compile(
    r"[/\\]|\.(dot|gv|dagitty|dag|gml|graphml|mmd|txt|csv|tsv|lav|rmd)~?$|\.r~$", re.IGNORECASE
)


class ForeignGraph(Protocol):
    """Another library's graph or model. These share no method, so they are told apart when they are read."""


GraphSource = str | os.PathLike[str] | Graph | ForeignGraph


def read_graph(
    source: GraphSource,
    *,
    latent: Names = (),
    exposure: Names = (),
    outcome: Names = (),
) -> Graph:
    """Read a graph from text, a file or another library's object.

    Parameters
    ----------
    source : str, path-like, Graph or another library's graph
        Text and files may hold dagitty, DOT, Mermaid, GML, GraphML, lavaan formulas, a bnlearn model string,
        an edge list, an adjacency matrix, or R code in which one graph is written out. Code is never run.
        The format is told from the content, and a string with no graph syntax in it is a path.
        Objects may be networkx, pgmpy, DoWhy or causal-learn graphs, data frames, or lists of pairs.
        tigramite's array or dict of parents names its variables 0, 1, ..., unless given as (graph, names).
    latent : str or iterable of str, optional
        Nodes that were not measured, besides those that the source marks.
    exposure, outcome : str or iterable of str, optional
        The nodes whose effect is of interest, and those that it acts on, besides those that the source marks.

    Returns
    -------
    Graph
        Where reading involved a choice, its `notes` say so.

    Raises
    ------
    GraphError
        If the source cannot be read, has a cycle, or lacks a node that is given a role.
    LimitError
        If the graph is too large.

    Examples
    --------
    >>> from dagcheck import read_graph
    >>> read_graph("u -> x -> y <- u", latent="u")
    <Graph of 3 nodes: u -> x, u -> y, x -> y; latent: u>
    >>> read_graph("y ~ a + b") == read_graph([("a", "y"), ("b", "y")])
    True
    """
    graph = source if isinstance(source, Graph) else _read(source)
    given = {"latent": as_names(latent), "exposure": as_names(exposure), "outcome": as_names(outcome)}
    roles: dict[str, Any] = {
        role: getattr(graph, role) + named_nodes(graph, names) for role, names in given.items() if names
    }
    return replace(graph, **roles) if roles else graph


def is_path(source: object) -> bool:
    """Whether `read_graph` takes this source for the name of a file."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    text = source.strip()
    if os.path.exists(source):
        return True
    if not text or len(source) > 4096 or _ONLY_IN_TEXT.search(text):
        return False
    return bool(_OFTEN_IN_PATHS.search(text) or not _OFTEN_IN_TEXT.search(text))


def graph_from_text(text: str) -> Graph:
    """Never the name of a file, whatever it looks like."""
    _check_size(len(text))
    builder = GraphBuilder()
    builder.text = text
    read_text(text, builder)
    return builder.build()


def _read(source: object) -> Graph:
    if isinstance(source, str | os.PathLike):
        return graph_from_text(_file_text(Path(source)) if is_path(source) else str(source))
    read_object(source, builder := GraphBuilder())
    return builder.build()


def _file_text(path: Path) -> str:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise GraphError(
            f"The graph file {str(path)!r} does not exist. Give a file, or text such as 'a -> b -> c'."
        ) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise GraphError(f"The graph file {str(path)!r} cannot be read: {reason}.") from None
    refuse_binary(raw)
    _check_size(len(raw))
    text = as_text(raw)
    if text is None:
        raise GraphError(f"The graph file {str(path)!r} is not text. Give the graph first, then the data.")
    return str(text)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(
            f"The graph is larger than the limit of {MAX_FILE_BYTES // 10**6} MB. "
            "If this is the table, give the graph first, then the data."
        )


def named_nodes(graph: Graph, names: Names | None) -> tuple[str, ...]:
    """The nodes that have these names or aliases, in order."""
    node_of = {alias: node for node, alias in graph.aliases} | {node: node for node in graph.nodes}
    try:
        return tuple(sorted({node_of[name] for name in as_names(names)}))
    except KeyError as unknown:
        raise unknown_node(unknown.args[0], graph.nodes) from None
