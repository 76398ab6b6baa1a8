"""GraphML, parsed by networkx once what it would lose or refuse is put in a form that it keeps."""

import re
import warnings
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder
from dagcheck.graph.formats.arrows import yed_mark
from dagcheck.graph.formats.network import add_network
from dagcheck.graph.formats.tokens import syntax_error
from dagcheck.graph.limits import check_edge_count, check_node_count, check_token_count

_NAMESPACE = "{http://graphml.graphdrawing.org/xmlns}"
_MARK = "dagcheck.mark"
# As igraph, Gephi, Cytoscape and yEd number their nodes. yEd puts the group's number first.
_NUMBERED = re.compile(r"n?\d++(::n\d++)*+")


def read_graphml(text: str, builder: GraphBuilder) -> None:
    import networkx as nx

    root = _parse_xml(text)
    variables = _flatten(root)
    try:
        with warnings.catch_warnings(action="ignore"):  # about ports, which mean nothing here
            network = nx.parse_graphml(ElementTree.tostring(root, "unicode"), force_multigraph=True)
    except (nx.NetworkXError, ValueError, TypeError, RecursionError) as error:
        raise GraphError(f"The graph cannot be read as GraphML: {error}.") from None
    names = {}
    for node in variables:
        attributes = network.nodes[node]
        label = attributes["label"] = " ".join((attributes.get("label") or "").split())
        names[node] = attributes.get("name") or label or node if _NUMBERED.fullmatch(node) else node
    edges = [(a, attributes[_MARK], b, attributes) for a, b, attributes in network.edges(data=True)]
    add_network(network, names, edges, builder)


def _parse_xml(text: str) -> Element:
    if "<!ENTITY" in text:  # a few of them can expand to gigabytes
        raise GraphError("The graph defines XML entities, which dagcheck does not read. Remove its DOCTYPE.")
    check_token_count(text.count("<"))
    xml = text.lstrip()
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        line, column = error.position
        position = len(text) - len(xml) + sum(map(len, xml.splitlines(keepends=True)[: line - 1])) + column
        raise syntax_error(
            text, position, str(error).partition(":")[0], "GraphML must be valid XML."
        ) from None
    except ValueError as error:
        raise GraphError(f"The graph cannot be read as GraphML: {error}.") from None
    for element in root.iter():  # some programs write no namespace, or an older one
        element.tag = re.sub(r"^(\{http://graphml\.graphdrawing\.org[^}]*\}|(?!\{))", _NAMESPACE, element.tag)
    return root


def _flatten(root: Element) -> list[str]:
    """Move everything into one directed graph, whose edges hold their marks. Returns the variables' ids."""
    graphs = root.findall("{*}graph")
    if len(graphs) != 1 or root.find(".//{*}hyperedge") is not None:
        raise GraphError("A GraphML file must hold one graph, and no hyperedges.")
    flat, variables = Element(_NAMESPACE + "graph", edgedefault="directed"), []
    for graph in root.iter(_NAMESPACE + "graph"):
        for node in graph.findall("{*}node"):
            if node.find("{*}graph") is None and not node.get("yfiles.foldertype"):
                variables.append(node.get("id", ""))
                SubElement(flat, _NAMESPACE + "node", id=variables[-1]).extend(node.findall("{*}data"))
        for edge in graph.findall("{*}edge"):
            ends = {end: edge.get(end, "") for end in ("source", "target")}
            copy = SubElement(flat, _NAMESPACE + "edge", ends)
            copy.extend(edge.findall("{*}data"))
            SubElement(copy, _NAMESPACE + "data", key=_MARK).text = _mark(edge, graph)
        check_node_count(len(variables))
        check_edge_count(len(flat) - len(variables))
    if len(set(variables) - {""}) < len(variables):
        raise GraphError("Each node in a GraphML file needs an id of its own.")
    root.remove(graphs[0])
    root.extend([Element(_NAMESPACE + "key", id=_MARK), flat])
    for key in root.findall("{*}key"):  # networkx raises on a value that does not fit its type
        name = key.attrib.setdefault("attr.name", key.get("id", "")).lower()
        is_weight = name == "weight" and key.get("attr.type", "string") not in ("string", "boolean")
        key.attrib.update({"attr.name": name, "attr.type": "double" if is_weight else "string"})
    return variables


def _mark(edge: Element, graph: Element) -> str:
    if (arrows := edge.find(".//{*}Arrows")) is not None:
        return yed_mark(arrows.get("source"), arrows.get("target"))
    default = {"directed": "true", "undirected": "false"}.get(graph.get("edgedefault", ""))
    directed = edge.get("directed", default)
    if directed not in ("true", "1", "false", "0"):
        raise GraphError(
            'The graph does not say whether it is directed. Write <graph edgedefault="directed">.'
        )
    return "->" if directed in ("true", "1") else "--"
