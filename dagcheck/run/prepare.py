"""The graph that is tested, where that depends on the study's design or on the table's columns."""

from dataclasses import replace

from dagcheck.data.study import Study
from dagcheck.data.timeline import Timeline
from dagcheck.errors import DataError
from dagcheck.graph.censoring import with_one_node
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import has_lags, split_lag, variables_of, with_past
from dagcheck.run.pool import Pool, Request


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
