"""The graph that is tested, where that depends on the study's design or on the table's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dagcheck.common.wording import listed
from dagcheck.data.study import Study
from dagcheck.data.timeline import Timeline
from dagcheck.errors import DataError, GraphError, LimitError, UsageError
from dagcheck.graph.censoring import with_one_node
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import has_lags, split_lag, variables_of, with_past
from dagcheck.graph.read import GraphSource, read_graph
from dagcheck.run.pool import Pool, Request

MAX_RIVALS = 200


def prepare_graph(graph: Graph, study: Study, pool: Pool) -> tuple[Graph, Request]:
    """The graph, and what it asks of the table. That is read only if the graph depends on it."""
    for node, *columns in study.survival:
        graph = with_one_node(graph, node, columns)
    is_lagged = study.time is not None and has_lags(graph)
    nodes = graph.observed
    if is_lagged:
        unmeasured = variables_of(graph.latent + graph.selected)
        nodes = tuple(name for name in variables_of(nodes) if name not in unmeasured)
    undecided = tuple(name for name, _ in graph.possible_edges)
    request = Request(nodes, study, undecided, tuple(dict(graph.aliases).items()))
    if undecided:
        graph = graph.given_columns(pool.table(request)[0].variables)
    return _lagged(graph, study, pool, request) if is_lagged else graph, request


def read_rivals(graphs: Mapping[str, GraphSource], latent: Sequence[str]) -> dict[str, Graph]:
    """A name in `latent` need be a node of only some of them."""
    if (
        not isinstance(graphs, Mapping)
        or len(graphs) < 2
        or not all(isinstance(each, str) for each in graphs)
    ):
        raise UsageError(
            'A comparison takes two or more graphs by name, as in {"mine": graph, "rival": other}.'
        )
    if len(graphs) > MAX_RIVALS:
        raise LimitError(f"A comparison takes up to {MAX_RIVALS} graphs, and got {len(graphs):,}.")
    read = {}
    for name, source in graphs.items():
        try:
            read[name] = read_graph(source)
        except GraphError as error:
            raise GraphError(f"In {name}: {error}") from None
    strays = [node for node in latent if not any(node in graph.nodes for graph in read.values())]
    return {
        name: read_graph(graph, latent=[node for node in latent if node in graph.nodes] + strays)
        for name, graph in read.items()
    }


def common_request(prepared: Mapping[str, tuple[Graph, Request]]) -> Request:
    """A graph that leaves a column out claims less about it, and would win for that alone."""
    (first, (graph, request)), *others = prepared.items()
    for name, (other, its_request) in others:
        for lacking, nodes in (
            (name, set(graph.observed) - set(other.observed)),
            (first, set(other.observed) - set(graph.observed)),
        ):
            if nodes:
                raise UsageError(
                    f"Rival graphs need the same observed nodes, and {lacking} lacks "
                    f"{listed(sorted(nodes), 10)}. Draw those in it, with no edge if they are unrelated."
                )
        if (its_request.study, its_request.aliases) != (request.study, request.aliases):
            raise UsageError(f"{first} and {name} differ in their random effects or in their nodes' labels.")
    return request


def _lagged(graph: Graph, study: Study, pool: Pool, request: Request) -> Graph:
    table = pool.table(request)[0]
    assert table.design.timeline is not None
    timeline = Timeline(table.design.timeline)
    for lag in {abs(split_lag(node)[1]) for node in graph.nodes} - {0}:
        if (timeline.earlier(lag) < 0).all():
            raise DataError(f"No row has another one {lag} steps before it in its series, by {study.time}.")
    constants = [
        name for name, each in table.variables.items() if name == study.time or timeline.is_constant(each)
    ]
    graph = with_past(graph, constants, timeline.mean_length / 2)
    step = f"{timeline.step:g}"
    if table.design.timeline.in_days:
        step += " day" if timeline.step == 1 else " days"
    return replace(
        graph, notes=(*graph.notes, f"One step of {study.time} is {step}, and no lag reaches into a gap.")
    )
