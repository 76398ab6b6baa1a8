"""Collects what a reader finds, checks it, and makes the `Graph`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from dagcheck.common.wording import did_you_mean, listed, shown
from dagcheck.errors import GraphError
from dagcheck.graph.graph import ROLES, Edge, Graph
from dagcheck.graph.limits import check_edge_count, check_node_count
from dagcheck.graph.write import SERIAL_ID

ZERO_WEIGHT = "Left out, since their weight is zero"
ROLE_OF_MARK = {
    **{role: role for role in ROLES},
    **dict.fromkeys(("unobserved", "unmeasured", "hidden", "observed", "measured"), "latent"),
    "treatment": "exposure",
}
# These count only without a value: `s=1` may be a size, and DOT's `target` is a link setting.
_ROLE_OF_SHORT_MARK = {
    **{"l": "latent", "u": "latent", "s": "selected", "e": "exposure", "o": "outcome", "a": "adjusted"},
    **{"source": "exposure", "target": "outcome"},
}
_POSITION = re.compile(r"[-+\d.eE ]{1,30},[-+\d.eE ]{1,30}!?")
_UNSET = re.compile(r"|none|null|nan|n/?a|<na>")
_NO = re.compile(r"no?|f(alse)?|off|[-+]?0*+\.?0*+")
_YES = re.compile(r"y(es)?|t(rue)?|on|1(\.0*+)?")


def roles_in(node: str, attributes: Mapping[str, object]) -> dict[str, bool]:
    """The roles that attributes give or deny. A mark that was written with no value has the value True."""
    roles = {}
    for key, value in attributes.items():
        key, word = key.lower(), str(value).strip().lower()
        if key in _ROLE_OF_SHORT_MARK and value is True:
            roles[_ROLE_OF_SHORT_MARK[key]] = True
        elif key in ROLE_OF_MARK and not _UNSET.fullmatch(word):
            is_yes = word == key or bool(_YES.fullmatch(word))
            if not is_yes and not _NO.fullmatch(word):
                raise GraphError(f"The node {node} has {key}={value!r}. Write true or false.")
            roles[ROLE_OF_MARK[key]] = is_yes != (key in ("observed", "measured"))
    return roles


class GraphBuilder:
    def __init__(self) -> None:
        self.ancestral = False
        self.named_by_labels = False  # in a format whose ids are only handles
        self.notes: list[str] = []
        self.nodes: set[str] = set()
        # What formulas say besides their edges: see `Graph`.
        self.possible_edges: set[Edge] = set()
        self.groups: list[tuple[str, ...]] = []
        self.free_in_lavaan: list[Edge] = []
        self._edges: dict[str, set[Edge]] = {"->": set(), "<->": set(), "--": set()}
        self._edges_written = 0
        self._roles: dict[str, set[str]] = {role: set() for role in ROLES}
        self._labels: dict[str, str] = {}
        self._positions: dict[str, str] = {}
        self.text: str | None = None
        self.linear = False

    @property
    def has_edges(self) -> bool:
        return self._edges_written > 0

    def add_node(self, name: str, attributes: Mapping[str, object] | None = None) -> None:
        """Add a node. Attributes may give it roles, a label or a position. Others mean nothing."""
        if not name:
            raise GraphError("A node has an empty name.")
        self.nodes.add(name)
        check_node_count(len(self.nodes))
        if attributes:
            for role, has_it in roles_in(name, attributes).items():
                (self._roles[role].add if has_it else self._roles[role].discard)(name)
            if isinstance(label := attributes.get("label"), str):
                self._labels[name] = label
            if isinstance(position := attributes.get("pos"), str) and _POSITION.fullmatch(position):
                self._positions[name] = position

    def add_edge(self, a: str, mark: str, b: str) -> None:
        """Add an edge with one of dagitty's marks: `->`, `<-`, `<->`, `--`, or one with a circle (`@`)."""
        if "@" in mark:
            raise GraphError(
                f"The edge {a} {mark} {b} has a circle mark, so this is a PAG, which dagcheck does not read. "
                "Give one MAG from its class instead, as mag { ... }: they all imply the same statements."
            )
        self._edges_written += 1
        check_edge_count(self._edges_written)
        self.add_node(a)
        self.add_node(b)
        if mark == "<-":
            a, mark, b = b, "->", a
        if a != b or mark != "<->":  # a <-> a is how path diagrams draw a variance
            self._edges[mark].add((a, b))

    def note(self, message: str, items: list[str]) -> None:
        """Tell the user how these parts of the source were read, if there are any."""
        if items:
            self.notes.append(f"{message}: {listed(items)}.")

    def build(self) -> Graph:
        if not self.nodes:
            raise GraphError("The graph has no nodes.")
        names, aliases = self._names_and_aliases()
        nodes = sorted(set(names.values()))
        spellings = Counter(node.casefold() for node in nodes if len(node) > 1)
        self.note(
            "Separate nodes, though they differ only in case",
            [n for n in nodes if spellings[n.casefold()] > 1],
        )

        def pairs(mark: str) -> tuple[Edge, ...]:
            return tuple((names[a], names[b]) for a, b in self._edges[mark])

        def role(name: str) -> tuple[str, ...]:
            return tuple(names[node] for node in self._roles[name])

        graph = Graph(
            nodes=tuple(nodes),
            directed=pairs("->"),
            bidirected=pairs("<->"),
            undirected=pairs("--"),
            latent=role("latent"),
            selected=role("selected"),
            exposure=role("exposure"),
            outcome=role("outcome"),
            adjusted=role("adjusted"),
            ancestral=self.ancestral,
            aliases=tuple(sorted(aliases)),
            notes=tuple(self.notes),
            possible_edges=tuple(sorted((a, names[b]) for a, b in self.possible_edges)),
            groups=tuple(self.groups),
            free_in_lavaan=tuple(sorted(self.free_in_lavaan)),
            positions=tuple(sorted((names[node], place) for node, place in self._positions.items())),
            text=self.text,
            linear=self.linear,
        )
        _check_edges(graph)
        return graph

    def _names_and_aliases(self) -> tuple[dict[str, str], list[tuple[str, str]]]:
        """A node keeps its id, unless that is a serial number. A label that two nodes share names neither."""
        # An accent can be saved as part of its letter or after it. If a file has both, they are one node.
        composed = {node: unicodedata.normalize("NFC", node) for node in self.nodes}
        names = {node: name if name in self.nodes else node for node, name in composed.items()}
        aliases = []
        uses = Counter(self._labels.values())
        for node, label in self._labels.items():
            if label and uses[label] == 1 and label not in self.nodes:
                name, alias = (
                    (label, node) if self.named_by_labels or SERIAL_ID.fullmatch(node) else (node, label)
                )
                names[node] = name
                aliases.append((name, alias))
        return names, aliases


def _check_edges(graph: Graph) -> None:
    directed = set(graph.directed)
    for a, b in graph.undirected:
        if a == b:
            raise GraphError(f"The edge {a} -- {b} joins a node to itself. Remove it.")
        if (a, b) in directed or (b, a) in directed:
            raise GraphError(f"{a} and {b} are joined by both a directed and an undirected edge. Keep one.")


def unknown_node(name: str, nodes: Iterable[str]) -> GraphError:
    return GraphError(f"The graph has no node {shown(name)}.{did_you_mean(str(name), nodes, 3)}")
