"""The pipeline: from a graph and a table to a report."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, Unpack

import numpy as np

from dagcheck.api.reading import Reading, loader_options
from dagcheck.common.json_values import json_value
from dagcheck.common.validation import Names, as_names, job_count, seed_from
from dagcheck.data.dataset import Dataset
from dagcheck.data.load import load_dataset
from dagcheck.diagnose.diagnose import diagnose
from dagcheck.diagnose.repair.background import ForbidOption, OrderOption, parse_forbidden, parse_order
from dagcheck.engines.base import Plan
from dagcheck.engines.selection import EngineChoice, choose_engines, engine_options
from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.read import read_graph
from dagcheck.regress.learners import Learner
from dagcheck.report.report import Report
from dagcheck.report.result import ColumnSummary
from dagcheck.report.save import File, checked_outputs, write_outputs
from dagcheck.run.decide import run_family
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.run.statements import Tests, asked_statements
from dagcheck.run.threads import single_threaded
from dagcheck.run.workers import open_workers
from dagcheck.stats.correction import strictest_level


def check(
    graph: object,
    data: object,
    *,
    engine: EngineChoice | Sequence[EngineChoice] = "gcm",
    learner: Learner = "auto",
    statements: str = "pairs",
    test: Tests = None,
    alpha: float = 0.05,
    correction: str = "holm",
    tolerance: float = 0.0,
    latent: Names = (),
    exposure: Names = (),
    outcome: Names = (),
    order: OrderOption = None,
    forbid: ForbidOption = None,
    relabel: int = 0,
    rng: int | np.random.Generator | None = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    json: File = None,
    csv: File = None,
    html: File = None,
    dot: File = None,
    **reading: Unpack[Reading],
) -> Report:
    """Test what `graph` (text, a path or a graph object) implies against `data` (a frame or a path).

    The keywords are the options of the command, with `rng` for `--seed` and `n_jobs` for `--jobs`.
    """
    loading, jobs = loader_options(reading, check.__annotations__), job_count(n_jobs)
    outputs = checked_outputs({"json": json, "csv": csv, "html": html, "dot": dot}, graph, data)
    model = read_graph(graph, latent=as_names(latent), exposure=as_names(exposure), outcome=as_names(outcome))
    cluster, weights = reading.get("cluster"), reading.get("weights")
    if cluster is None:
        cluster = loading["cluster"] = _declared_cluster(model)
    engines = choose_engines(engine, learner, tolerance=tolerance or None, cluster=cluster, weights=weights)
    undecided = [name for name, _ in model.possible_edges]
    # Options are refused before a large table is read, unless the graph itself depends on its columns.
    read = cache(
        partial(
            load_dataset, data, model.observed, optional=undecided, aliases=dict(model.aliases), **loading
        )
    )
    if undecided:
        model = model.given_columns(read().variables)
    asked, kind = asked_statements(model, statements, test)
    settings = Settings(
        engines=tuple(engines),
        engine_options={label: engine_options(each) for label, each in engines.items()},
        learner=json_value(learner, by_repr=True),
        statements=kind,
        alpha=alpha,
        correction=correction,
        tolerance=tolerance,
        seed=seed_from(rng),
        cluster=cluster,
        weights=weights,
        order=parse_order(order, model),
        forbid=parse_forbidden(forbid, model),
        relabel=relabel,
        reading=json_value(
            {key: value for key, value in reading.items() if key not in ("cluster", "weights")}, by_repr=True
        ),
    )
    table = read()
    plan = Plan(settings.seed, tolerance, strictest_level(len(asked), correction, alpha))

    with open_workers(table, jobs, scheduler) as workers, single_threaded():
        runners = {
            label: Runner(table, each, plan, workers, progress=progress) for label, each in engines.items()
        }
        for runner in runners.values():
            runner.validate(asked)
        families = [run_family(model, asked, label, runner, settings) for label, runner in runners.items()]
        diagnosis = diagnose(model, families[0], runners[settings.engines[0]], settings)
    tests = tuple(outcome for family in families for outcome in family)
    report = Report(
        model, settings, tests, diagnosis, table.n_rows, _columns(table), model.notes + table.notes
    )
    write_outputs(report, outputs)
    return report


def _declared_cluster(graph: Graph) -> str | None:
    """The column that the formulas' random effects group the rows by. Inner groups lie within it."""
    outermost = sorted({term[0] for term in graph.groups})
    if len(outermost) > 1:
        raise UsageError(
            f"The formulas group the rows by {' and by '.join(outermost)}, and a check takes one grouping. "
            "Name it with --cluster. If one lies within the other, name the outer one."
        )
    return outermost[0] if outermost else None


def _columns(table: Dataset) -> dict[str, ColumnSummary]:
    return {
        name: ColumnSummary(
            variable.kind, len(variable.levels) or None, table.n_rows - int(variable.observed.sum())
        )
        for name, variable in sorted(table.variables.items())
    }
