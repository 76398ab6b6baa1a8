"""Which covariates to adjust for to estimate the total effect of an exposure on an outcome.

A set is valid when it holds nothing that the effect passes through or gives rise to, and separates
exposure from outcome once the first edge of each causal path is cut (Shpitser et al., 2010; van der
Zander et al., 2014). In a CPDAG or MAG that first edge must also be certain (Perković et al., 2018).

Selected nodes count as adjusted for. They must also be unrelated to the outcome in the cut graph, or
the effect among the selected rows need not be the population's.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from dagcheck.common.validation import Names
from dagcheck.errors import GraphError
from dagcheck.graph.graph import Edge, Graph
from dagcheck.graph.pdag import consistent_extension, orient_compelled
from dagcheck.graph.read import GraphSource, named_nodes, read_graph
from dagcheck.graph.separation import Nodes, Separation
from dagcheck.graph.statement import Statement
from dagcheck.graph.traversal import linked, reach


def minimal_adjustment_sets(graph: GraphSource, exposure: Names, outcome: Names) -> Iterator[Nodes]:
    """Find the sets of covariates that remove all confounding of an effect, and hold no node to spare.

    Parameters
    ----------
    graph : Graph, str, path-like or another library's graph
        Anything that `read_graph` takes.
    exposure, outcome : str or iterable of str
        The effect is the total effect of the first on the second.

    Returns
    -------
    iterator of tuple of str
        Every minimal valid set of observed nodes, lazily, starting with the nearest to the outcome.
        One empty set means that no adjustment is needed. No set at all means that adjustment cannot work.
        If the graph marks nodes as adjusted, each set holds those, and as few others as will do.

    Raises
    ------
    GraphError
        If a name is no node, the exposure or the outcome is empty, or they overlap. Also if the graph has
        undirected edges and is a MAG, or has bidirected edges or selected nodes too.

    References
    ----------
    van der Zander, Liśkiewicz and Textor (2014). Constructing separators and adjustment sets in ancestral
    graphs. UAI.

    Perković, Textor, Kalisch and Maathuis (2018). Complete graphical characterization and construction of
    adjustment sets in Markov equivalence classes of ancestral graphs. JMLR 18.

    Examples
    --------
    >>> from dagcheck import minimal_adjustment_sets
    >>> list(minimal_adjustment_sets("x <- a -> b -> y; x -> y", "x", "y"))
    [('b',), ('a',)]
    >>> list(minimal_adjustment_sets("x -> y; x <-> y", "x", "y"))
    []
    """
    graph = read_graph(graph)
    criterion = _criterion(graph, named_nodes(graph, exposure), named_nodes(graph, outcome))
    if criterion is None:
        return iter(())
    held, back_doors = set(graph.adjusted) - {*criterion.exposure, *criterion.outcome}, criterion.back_doors
    if not held.isdisjoint(criterion.forbidden):
        return iter(())
    if held := held.difference(graph.selected):
        back_doors = Separation(replace(back_doors.graph, selected=(*graph.selected, *held)))
    rests = back_doors.set_separators(criterion.outcome, criterion.exposure, criterion.forbidden)
    return (tuple(sorted(held.union(rest))) for rest in rests)


def is_adjustment_set(graph: GraphSource, exposure: Names, outcome: Names, names: Names) -> bool:
    """Tell whether adjusting for some covariates gives the total effect.

    Parameters
    ----------
    graph : Graph, str, path-like or another library's graph
        Anything that `read_graph` takes.
    exposure, outcome : str or iterable of str
        The effect is the total effect of the first on the second.
    names : str or iterable of str
        The covariates. A latent node cannot be adjusted for.

    Returns
    -------
    bool
        Whether the set is valid. It need not be minimal.

    Raises
    ------
    GraphError
        If a name is no node, the exposure or the outcome is empty, or they overlap. Also if the graph has
        undirected edges and is a MAG, or has bidirected edges or selected nodes too.

    References
    ----------
    Shpitser, VanderWeele and Robins (2010). On the validity of covariate adjustment for estimating causal
    effects. UAI.

    Examples
    --------
    >>> from dagcheck import is_adjustment_set
    >>> graph = "z -> x -> m -> y <- z"
    >>> is_adjustment_set(graph, "x", "y", ["z"]), is_adjustment_set(graph, "x", "y", ["z", "m"])
    (True, False)
    """
    graph = read_graph(graph)
    given = named_nodes(graph, names)
    criterion = _criterion(graph, named_nodes(graph, exposure), named_nodes(graph, outcome))
    if criterion is None or not criterion.forbidden.isdisjoint(given):
        return False
    return criterion.back_doors.implies(Statement(criterion.exposure, criterion.outcome, given))


@dataclass(frozen=True)
class _Criterion:
    exposure: Nodes
    outcome: Nodes
    forbidden: set[str]
    back_doors: Separation


@lru_cache(maxsize=1)  # several sets are judged in one graph
def _criterion(graph: Graph, exposure: Nodes, outcome: Nodes) -> _Criterion | None:
    """What a valid set must do, or None where no set can be valid."""
    _check_question(graph, exposure, outcome)
    x, y = set(exposure), set(outcome)
    if graph.type == "pdag":
        if _may_start_undirected(graph, x, y):
            return None
        graph = consistent_extension(graph)
    _, below, cut = causal_paths(graph, exposure, outcome)
    forbidden, first_edges = below | x | y, set(graph.directed).difference(cut.directed)
    if not forbidden.isdisjoint(graph.selected):
        return None
    if graph.ancestral and not all(_is_visible(graph, edge) for edge in first_edges):
        return None
    back_doors = Separation(cut)
    if not back_doors.implies(Statement(outcome, graph.selected)):
        return None
    return _Criterion(exposure, outcome, forbidden.union(graph.latent), back_doors)


def causal_paths(graph: Graph, exposure: Nodes, outcome: Nodes) -> tuple[set[str], set[str], Graph]:
    """The nodes on them, those with their descendants, and the graph without the first edge of each."""
    x = set(exposure)
    # A proper causal path meets the exposure only at its start.
    nodes = (reach(graph.children, x) & reach(graph.parents, set(outcome), stop_at=x)) - x
    cut = replace(graph, directed=tuple((a, b) for a, b in graph.directed if a not in x or b not in nodes))
    return nodes, reach(graph.children, nodes, stop_at=x), cut


def _check_question(graph: Graph, exposure: Nodes, outcome: Nodes) -> None:
    if not exposure or not outcome:
        raise GraphError("Adjustment sets need both an exposure and an outcome.")
    if both := set(exposure) & set(outcome):
        raise GraphError(f"{min(both)} is both an exposure and an outcome, so there is no effect to adjust.")
    if graph.undirected and (graph.ancestral or graph.bidirected or graph.selected):
        raise GraphError(
            "Adjustment sets are not supported for a graph that has undirected edges and is a MAG, or has "
            "bidirected edges or selected nodes too. Direct those edges, and draw selection as a node."
        )


def _may_start_undirected(graph: Graph, exposure: set[str], outcome: set[str]) -> bool:
    """Whether some DAG of the class has a causal path whose first edge the other DAGs reverse."""
    graph = orient_compelled(graph)
    lines = linked(graph.nodes, graph.undirected, both_ways=True)
    children, adjacent = graph.children, graph.neighbours
    for x in exposure:
        closed = exposure | graph.parents[x]
        # A path with no shortcuts can always be directed from end to end, so follow only such steps.
        seen: set[tuple[str | None, str]] = {(None, node) for node in lines[x] - closed}
        todo = list(seen)
        while todo:
            previous, node = todo.pop()
            if node in outcome:
                return True
            shortcuts = frozenset() if previous is None else adjacent[previous] | {previous}
            steps = {(node, after) for after in (lines[node] | children[node]) - closed - shortcuts} - seen
            seen |= steps
            todo += steps
    return False


def _is_visible(graph: Graph, edge: Edge) -> bool:
    """Whether a MAG rules out a hidden common cause beside this edge (Zhang, 2008)."""
    a, b = edge
    parents, siblings = graph.parents, graph.siblings
    colliders = reach({node: others & parents[b] for node, others in siblings.items()}, {a})
    near_b = graph.neighbours[b] | {b}
    return any((parents[node] | siblings[node]) - near_b for node in colliders)
