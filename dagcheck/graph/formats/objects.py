"""Other libraries' graphs, recognised by what they hold, so that none of those libraries is imported."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.arrows import add_coded_edge, mark_of_ends
from dagcheck.graph.formats.detect import read_text
from dagcheck.graph.formats.network import add_network, check_distinct
from dagcheck.graph.formats.tables import MAX_GRAPH_ROWS, cell_value, read_pairs, read_rows
from dagcheck.graph.formats.tigramite import is_tigramite, read_tigramite
from dagcheck.graph.limits import check_edge_count

_END_OF_PGMPY_MARK = {"-": "tail", ">": "arrow", "o": "circle"}
# Where a graph lives inside DoWhy's models, pgmpy's SEMGraph and causal-learn's CausalGraph.
_INNER_GRAPHS = ("_graph", "graph", "G")


def read_object(source: Any, builder: GraphBuilder) -> None:
    library = type(source).__module__.partition(".")[0]
    if all(hasattr(source, name) for name in ("columns", "head", "to_numpy")):
        _read_frame(source, builder)
    elif library in ("pydot", "pygraphviz", "graphviz"):
        read_text(str(source), builder)
    elif hasattr(source, "is_directed") and hasattr(source, "adjacency"):
        _read_networkx(source, builder)
    elif hasattr(source, "get_node_names") and hasattr(source, "graph"):
        _read_causal_learn(source, builder)
    elif (inner := _inner_graph(source)) is not None:
        read_object(inner, builder)
        _add_roles(builder, source, latent="latents", exposure="treatment_name", outcome="outcome_name")
        if hasattr(source, "err_graph"):  # the correlated errors of pgmpy's SEMGraph
            for a, b, covariance in source.err_graph.edges(data="weight"):
                if covariance != 0:
                    builder.add_edge(str(a), "<->", str(b))
    elif is_tigramite(source):
        read_tigramite(source, builder)
    elif hasattr(source, "read"):
        raise GraphError("Give the path of the graph's file, or its text, rather than an open file.")
    elif isinstance(source, Mapping) and not isinstance(source, Set):  # networkx's edge view is both
        _read_children(source, builder)
    elif isinstance(source, Iterable) and not isinstance(source, bytes | bytearray):
        _read_edges(source, builder)
    else:
        raise GraphError(
            f"Cannot read a graph from an object of type {type(source).__name__}. Give text, a path, a list "
            "of edges, a data frame, or a networkx, pgmpy, DoWhy or causal-learn graph."
        )


def _inner_graph(source: Any) -> Any:
    if isinstance(source, dict):  # what causal-learn's ges() returns
        candidates = [source.get("G")]
    elif isinstance(source, tuple):  # what its fci() returns
        candidates = list(source[:1])
    else:
        return next((getattr(source, name) for name in _INNER_GRAPHS if hasattr(source, name)), None)
    return next((inner for inner in candidates if hasattr(inner, "get_node_names")), None)


def _read_networkx(source: Any, builder: GraphBuilder) -> None:
    edges = []
    # pgmpy's PDAG stores an undirected edge as two arrows, and lists it apart.
    undirected = {frozenset(edge) for edge in getattr(source, "undirected_edges", ())}
    for a, b, attributes in source.edges(data=True):
        if isinstance(marks := attributes.get("marks"), Mapping):  # pgmpy's MAG
            builder.ancestral = True
            mark = mark_of_ends(_END_OF_PGMPY_MARK[marks[a]], _END_OF_PGMPY_MARK[marks[b]])
        else:
            has_direction = source.is_directed() and frozenset((a, b)) not in undirected
            mark = "->" if has_direction else "--"
        edges.append((a, mark, b, attributes))
    add_network(source, {node: str(node) for node in source.nodes}, edges, builder)
    _add_roles(builder, source, latent="latents", exposure="exposures", outcome="outcomes")


def _add_roles(builder: GraphBuilder, source: Any, **attribute_of_role: str) -> None:
    for role, attribute in attribute_of_role.items():
        for node in getattr(source, attribute, None) or ():
            builder.add_node(str(node), {role: True})


def _read_causal_learn(source: Any, builder: GraphBuilder) -> None:
    nodes = source.get_nodes()  # a Dag's get_node_names() returns methods
    names = [str(node.get_name()) for node in nodes]
    check_distinct(names)
    for name, node in zip(names, nodes, strict=True):
        builder.add_node(name, {"latent": str(node.get_node_type()) in ("LATENT", "ERROR")})
    for i, j in zip(*source.graph.nonzero(), strict=True):
        if i < j:
            add_coded_edge(builder, names[i], names[j], source.graph[i, j], source.graph[j, i])


def _read_frame(frame: Any, builder: GraphBuilder) -> None:
    frame = frame.head(MAX_GRAPH_ROWS)
    header = [_cell(name) for name in frame.columns]
    rows = [[_cell(value) for value in row] for row in frame.to_numpy().tolist()]
    index = [_cell(name) for name in getattr(frame, "index", ())]
    names_its_rows = sorted(index) == sorted(header)
    if rows and names_its_rows and cell_value(rows[0][0]) is not None:
        header, rows = ["", *header], [[name, *row] for name, row in zip(index, rows, strict=True)]
    read_rows([header, *rows], builder)


def _read_children(source: Mapping[Any, Any], builder: GraphBuilder) -> None:
    """A mapping from each node to its children, as networkx takes it."""
    for parent, children in source.items():
        builder.add_node(str(parent))
        single = isinstance(children, str) or not isinstance(children, Iterable)
        for child in [children] if single else children:
            if child is not None:
                builder.add_edge(str(parent), "->", str(child))


def _read_edges(source: Any, builder: GraphBuilder) -> None:
    if getattr(source, "ndim", 0) == 2 and len(set(source.shape)) == 1 and source.dtype.kind in "bif":
        raise GraphError("A matrix needs names. Give pandas.DataFrame(matrix, index=names, columns=names).")
    rows = []
    for edge in source:
        if isinstance(edge, str) or not isinstance(edge, Iterable):
            raise GraphError(f"Expected a list of edges such as [('a', 'b'), ('b', 'c')], found {edge!r}.")
        parts = (part.get("weight", 1) if isinstance(part, Mapping) else part for part in edge)
        rows.append(["" if part is None else str(part) for part in parts])
        check_edge_count(len(rows))
    read_pairs(rows, builder)


def _cell(value: object) -> str:
    text = str(value).strip()
    if value is None or text == "<NA>" or value != value:
        return ""
    return text.removesuffix(".0") if isinstance(value, float) else text
