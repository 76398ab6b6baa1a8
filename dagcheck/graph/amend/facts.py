"""All that a text says of its graph, as a set, so that two texts can be compared piece by piece."""

from dagcheck.graph.graph import ROLES, Graph

Fact = tuple[str, ...]  # its kind comes first


def facts_of(graph: Graph) -> set[Fact]:
    return {
        *(("node", node) for node in graph.nodes),
        *(("edge", *edge) for edge in graph.edges()),
        *(("role", node, role) for role in ROLES for node in getattr(graph, role)),
        *(("position", *each) for each in graph.positions),
        *(("alias", *each) for each in graph.aliases),
        *(("groups", *each) for each in graph.groups),
        *((kind,) for kind in ("ancestral", "linear") if getattr(graph, kind)),
    }
