"""The kind of an edge, from the many ways in which tools record its two ends."""

from collections.abc import Mapping

from dagcheck.errors import GraphError
from dagcheck.graph.builder import GraphBuilder

_DIRECTION_OF_MARK = {"->": "forward", "<-": "back", "<->": "both", "--": "none"}
_MARK_OF_WORD = {
    **{mark: mark for mark in (*_DIRECTION_OF_MARK, "@->", "<-@", "@-@", "@--", "--@")},
    **{
        "-->": "->",
        "<--": "<-",
        "---": "--",
        "<>": "<->",
        "o->": "@->",
        "<-o": "<-@",
        "o-o": "@-@",
        "o--": "@--",
        "--o": "--@",
    },
    **{"directed": "->", "bidirected": "<->", "undirected": "--"},
}
_MARK_OF_GML_ARROW = {"last": "->", "first": "<-", "both": "<->", "none": "--"}
# causal-learn's matrices hold the end at the row's node. 4 and 5 add a bidirected edge to a -1 or a 1.
_END_OF_CODE = {-1: "tail", 1: "arrow", 2: "circle", 4: "tail", 5: "arrow"}


def mark_of_ends(at_a: str, at_b: str) -> str:
    """The mark of an edge whose ends are each "tail", "arrow" or "circle"."""
    left = {"tail": "", "arrow": "<", "circle": "@"}[at_a]
    right = {"tail": "", "arrow": ">", "circle": "@"}[at_b]
    return f"{left}-{right}" if left or right else "--"


def mark_of_word(word: object) -> str | None:
    """The mark for `-->`, `bidirected` and the like, or None for a word that names no kind of edge."""
    return _MARK_OF_WORD.get(str(word).strip().lower())


def drawn_mark(written: str, attributes: Mapping[str, object]) -> str:
    """The mark that Graphviz would draw for an edge with these attributes."""
    if written not in _DIRECTION_OF_MARK:
        return written
    direction = str(attributes.get("dir", "")).lower()
    if direction not in _DIRECTION_OF_MARK.values():
        direction = _DIRECTION_OF_MARK[written]

    def end(attribute: str, drawn: bool) -> str:
        shape = str(attributes.get(attribute, "normal")).lower() if drawn else "none"
        return {"none": "tail", "odot": "circle"}.get(shape, "arrow")

    return mark_of_ends(
        end("arrowtail", direction in ("back", "both")), end("arrowhead", direction in ("forward", "both"))
    )


def add_coded_edge(builder: GraphBuilder, a: str, b: str, at_a: float, at_b: float) -> None:
    """Add an edge from two mirrored cells of a matrix in causal-learn's coding."""
    if at_a not in _END_OF_CODE or at_b not in _END_OF_CODE:
        raise GraphError(f"The matrix has the unknown codes {at_a:g} and {at_b:g} between {a} and {b}.")
    builder.add_edge(a, mark_of_ends(_END_OF_CODE[int(at_a)], _END_OF_CODE[int(at_b)]), b)
    if at_a > 2:
        builder.add_edge(a, "<->", b)


def yed_mark(source_arrow: object, target_arrow: object) -> str:
    """The mark that yEd draws for the arrows at an edge's source and target."""

    def end(shape: object) -> str:
        return "tail" if shape in (None, "none") else "circle" if "circle" in str(shape) else "arrow"

    return mark_of_ends(end(source_arrow), end(target_arrow))


def recorded_mark(default: str, attributes: Mapping[str, object]) -> str:
    """The mark of a networkx edge that has a `type`, or the `graphics` that yEd and others write in GML."""
    if isinstance(graphics := attributes.get("graphics"), Mapping):
        drawn = {str(key).lower(): value for key, value in graphics.items()}
        if drawn.keys() & {"sourcearrow", "targetarrow"}:
            return yed_mark(drawn.get("sourcearrow"), drawn.get("targetarrow"))
        default = _MARK_OF_GML_ARROW.get(str(drawn.get("arrow")), default)
    return mark_of_word(attributes.get("type")) or mark_of_word(attributes.get("edge_type")) or default
