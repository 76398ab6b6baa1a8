"""From text, a path or another library's object to a `Graph`."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dagcheck.common.decoding import as_text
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


def read_graph(
    source: object,
    *,
    latent: str | Iterable[str] = (),
    exposure: str | Iterable[str] = (),
    outcome: str | Iterable[str] = (),
) -> Graph:
    """Read a graph from text, a path, or an object. The roles given here are added to the source's own.

    Text and files may hold dagitty, DOT, Mermaid, GML, GraphML, lavaan formulas, a bnlearn model string,
    an edge list, an adjacency matrix, or R code in which one graph is written out. Code is never run.
    Objects may be networkx, pgmpy, DoWhy or causal-learn graphs, data frames, or lists of pairs.
    """
    graph = source if isinstance(source, Graph) else _read(source)
    return replace(
        graph,
        latent=_with_names(graph, graph.latent, latent),
        exposure=_with_names(graph, graph.exposure, exposure),
        outcome=_with_names(graph, graph.outcome, outcome),
    )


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


def _read(source: object) -> Graph:
    builder = GraphBuilder()
    if isinstance(source, str | os.PathLike) and is_path(source):
        read_text(_file_text(Path(source)), builder)
    elif isinstance(source, str):
        _check_size(len(source))
        read_text(source, builder)
    else:
        read_object(source, builder)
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


def _with_names(graph: Graph, present: tuple[str, ...], added: str | Iterable[str]) -> tuple[str, ...]:
    names = [added] if isinstance(added, str) else [str(name) for name in added]
    if not names:
        return present
    node_of = {alias: node for node, alias in graph.aliases} | {node: node for node in graph.nodes}
    for name in names:
        if name not in node_of:
            raise unknown_node(name, graph.nodes)
    return tuple(sorted({*present, *(node_of[name] for name in names)}))
