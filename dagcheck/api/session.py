"""One table, with its options and cached results, for any number of graphs."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from dagcheck.api.keywords import (
    Correction,
    DaskClient,
    Data,
    Decimal,
    Missing,
    Seed,
    keywords_for,
    public,
)
from dagcheck.api.pipeline import Pipeline, Rows
from dagcheck.common.json_values import json_value
from dagcheck.common.validation import Names, as_names, job_count, seed_from
from dagcheck.common.wording import listed
from dagcheck.data.covariance import stand_in_rows
from dagcheck.data.dataset import Dataset
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.data.snapshot import snapshot
from dagcheck.data.spare import SpareColumn
from dagcheck.data.study import Study, Survival
from dagcheck.diagnose.repair.background import (
    ForbidOption,
    OrderOption,
    parse_forbidden,
    parse_order,
    parse_unspecified,
)
from dagcheck.engines.registry import engine_class
from dagcheck.engines.selection import EngineChoice, choose_engines, engine_options
from dagcheck.errors import UsageError
from dagcheck.graph.graph import Graph
from dagcheck.graph.lags import variables_of
from dagcheck.graph.read import GraphSource, read_graph
from dagcheck.graph.scaffold import PAST, as_drawn, with_unspecified
from dagcheck.graph.statement import Statement, Tetrads
from dagcheck.graph.tetrads import AskedKind
from dagcheck.regress.learners import Learner
from dagcheck.report.comparison import Comparison
from dagcheck.report.report import Report
from dagcheck.run.options import DESIGN_OPTIONS, READING_OPTIONS, check_options
from dagcheck.run.pool import Pool, Request
from dagcheck.run.prepare import common_request, prepare_graph, read_rivals
from dagcheck.run.progress import Progress
from dagcheck.run.runner import SMALL_PVALUE, Runner
from dagcheck.run.settings import Settings
from dagcheck.run.statements import Tests, asked_statements, statement_about, written_statements
from dagcheck.run.status import judge
from dagcheck.run.tetrads import tetrad_results
from dagcheck.stats.result import CIResult

_LOADER_KEYWORDS = {"type": "types", "group": "groups"}


@public
class Session:
    """One table and its test results, for any number of graphs.

    Columns are read when a graph first needs them, and no statement is tested twice. So a second check,
    after an edit to the graph, costs only the statements that are new.

    Parameters
    ----------
    %(data)s
    %(options)s
    copy : bool, default True
        Keep a copy of a frame, so that later changes do not reach the session. With False, the frame must
        stay as it is. A stream's content is always kept. A file is never copied: if it changes, it is read
        again and the results are forgotten.

    See Also
    --------
    check, ci_test : The same for one graph or one statement.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> session = dagcheck.Session(frame)
    >>> session.check("a -> b <- c").verdict
    'contradicted'
    >>> session.check("a -> b -> c").verdict
    'not_contradicted'
    """

    def __init__(
        self,
        data: Data,
        *,
        engine: EngineChoice | Sequence[EngineChoice] | None = None,
        learner: Learner = "auto",
        alpha: float = 0.05,
        correction: Correction = "holm",
        tolerance: float = 0.0,
        rng: Seed = 0,
        n_jobs: int | None = None,
        scheduler: str | DaskClient | None = None,
        progress: bool | Progress = False,
        type: Types | None = None,
        group: Groups | None = None,
        cluster: Names | None = None,
        time: str | None = None,
        space: tuple[str, str] | None = None,
        survival: Survival | None = None,
        independent_rows: bool = False,
        covariance: int | None = None,
        weights: str | None = None,
        counts: str | None = None,
        sheet: str | int | None = None,
        encoding: str | None = None,
        decimal: Decimal | None = None,
        dayfirst: bool | None = None,
        missing: Missing | None = None,
        copy: bool = True,
    ) -> None:
        options = keywords_for(Session, locals())
        check_options(options)
        if covariance is not None:
            _require_plain_matrix(options)
            data, engine = stand_in_rows(data, covariance, encoding), engine or "linear"
            independent_rows, options["encoding"] = True, None
        self._study = study = Study.of(cluster, time, space, survival, counts, weights)
        self._engines = choose_engines(
            "gcm" if engine is None else engine,
            learner,
            tolerance=tolerance or None,
            cluster=listed(study.clusters) or None,
            weights=weights,
        )
        self._jobs, self._scheduler, self._progress = job_count(n_jobs), scheduler, progress
        given = [option.keyword for option in READING_OPTIONS if options[option.keyword] is not None]
        reading = {keyword: _detached(options[keyword]) for keyword in given}
        self._settings = Settings(
            engines=tuple(self._engines),
            engine_options={label: engine_options(each) for label, each in self._engines.items()},
            learner=json_value(learner, by_repr=True),
            alpha=alpha,
            correction=correction,
            tolerance=tolerance,
            seed=seed_from(rng),
            weights=weights,
            time=study.time,
            space=study.space or None,
            survival={
                node: (*columns, *(mark for own, mark in study.event_marks if own == node))
                for node, *columns in study.survival
            },
            counts=study.counts,
            independent_rows=bool(independent_rows),
            covariance=covariance,
            reading=json_value(reading, by_repr=True),
        )
        loading = {_LOADER_KEYWORDS.get(keyword, keyword): value for keyword, value in reading.items()}
        self._pool = Pool(snapshot(data, copy_frames=copy), loading | {"weights": weights})

    def __repr__(self) -> str:
        return f"Session(engine={','.join(self._engines)!r}, rng={self._settings.seed})"

    @public
    def check(
        self,
        graph: GraphSource,
        *,
        statements: AskedKind = "pairs",
        test: Tests = None,
        latent: Names = (),
        exposure: Names = (),
        outcome: Names = (),
        unspecified: OrderOption = None,
        order: OrderOption = None,
        forbid: ForbidOption = None,
        holdout: float | None = None,
        estimate: bool = False,
        relabel: int = 0,
        alpha: float | None = None,
        correction: Correction | None = None,
    ) -> Report:
        """Test what a graph implies, reusing every result that the session has.

        Parameters
        ----------
        %(graph)s
        %(options)s
        alpha : float, optional
            The significance level, in place of the session's.
        correction : {"holm", "bonferroni", "bh", "by", "none"}, optional
            The correction for the number of tests, in place of the session's.

        Returns
        -------
        Report
            The report that `dagcheck.check` gives for this graph, table and options. A reused figure can
            differ in its last digits, since statements that are tested together share their arithmetic.

        Examples
        --------
        >>> import dagcheck
        >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
        >>> dagcheck.Session(frame).check("a -> b -> c", alpha=0.01).verdict
        'not_contradicted'
        """
        model = read_graph(
            graph, latent=as_names(latent), exposure=as_names(exposure), outcome=as_names(outcome)
        )
        study = self._study_of(model)
        settings = replace(
            self._settings,
            alpha=self._settings.alpha if alpha is None else alpha,
            correction=self._settings.correction if correction is None else correction,
            relabel=relabel,
            holdout=holdout,
            estimate=estimate,
            cluster=_as_setting(study.clusters),
        )
        model, request = prepare_graph(model, study, self._pool)
        if relabel and PAST in model.nodes:
            raise UsageError("A graph with lags cannot be relabelled: most copies would point back in time.")
        drawn = as_drawn(model, keep=model.nodes)
        settings = replace(
            settings,
            unspecified=parse_unspecified(unspecified, drawn),
            order=parse_order(order, drawn),
            forbid=parse_forbidden(forbid, drawn),
        )
        model = with_unspecified(model, settings.unspecified)
        asked, kind = asked_statements(model, statements, test)
        settings = replace(settings, statements=kind)
        return self._pipeline(settings).report(model, asked, self._rows(request))

    @public
    def compare(
        self,
        graphs: Mapping[str, GraphSource],
        *,
        statements: AskedKind = "pairs",
        latent: Names = (),
        unspecified: OrderOption = None,
    ) -> Comparison:
        """Rank rival graphs, reusing every result that the session has.

        Parameters
        ----------
        graphs : dict
            Two or more graphs with the same observed nodes, by name.
        %(options)s

        Returns
        -------
        Comparison
            The one that `dagcheck.compare` gives.

        Examples
        --------
        >>> import dagcheck
        >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
        >>> dagcheck.Session(frame).compare({"chain": "a -> b -> c", "collider": "a -> b <- c"})
        <Comparison of 2 graphs: chain fits best.>
        """
        if len(self._engines) > 1:
            raise UsageError("A comparison takes one engine.")
        prepared = {
            name: prepare_graph(model, self._study_of(model), self._pool)
            for name, model in read_rivals(graphs, as_names(latent)).items()
        }
        request = common_request(prepared)
        first = next(iter(prepared.values()))[0]
        groups = parse_unspecified(unspecified, as_drawn(first, keep=first.nodes))
        models = {name: with_unspecified(model, groups) for name, (model, _) in prepared.items()}
        asked = {name: asked_statements(model, statements, None)[0] for name, model in models.items()}
        cluster = _as_setting(request.study.clusters)
        settings = replace(self._settings, statements=statements, unspecified=groups, cluster=cluster)
        return self._pipeline(settings).comparison(models, asked, self._rows(request))

    @public
    def test(self, x: Names, y: Names, given: Names | None = ()) -> CIResult:
        """Test whether `x` is independent of `y` given `given`, with no correction.

        Parameters
        ----------
        %(x, y, given)s

        Returns
        -------
        CIResult
            The result that `dagcheck.ci_test` gives.

        Examples
        --------
        >>> import dagcheck
        >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
        >>> dagcheck.Session(frame).test("a", "c", given="b").pvalue > 0.05
        True
        """
        return self.test_many([statement_about(x, y, given)])[0]

    @public
    def test_many(self, statements: Iterable[str | Statement]) -> list[CIResult]:
        """Test several statements at once, so that they share work and cores. Nothing is corrected.

        Parameters
        ----------
        statements : list of str or Statement
            Statements such as "x _||_ y | a, b".

        Returns
        -------
        list of CIResult
            One for each statement, in their order.

        Examples
        --------
        >>> import dagcheck
        >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
        >>> results = dagcheck.Session(frame).test_many(["a _||_ b", "a _||_ c | b"])
        >>> [result.pvalue < 0.05 for result in results]
        [True, False]
        """
        if not (asked := written_statements(statements)):
            return []
        with self._runner_for(asked) as runner:
            groups = [each for each in asked if isinstance(each, Tetrads)]
            others = [each for each in asked if not isinstance(each, Tetrads)]
            found = runner.run(others, max(SMALL_PVALUE, self._settings.alpha)) + tetrad_results(
                groups, runner
            )
        judged = dict(zip([*others, *groups], judge(found, "none", self._settings.alpha), strict=True))
        return [replace(judged[statement].result, notes=runner.data.notes) for statement in asked]

    def unused_columns(self, graph: GraphSource) -> list[str]:
        """The table's columns whose names are neither those of a graph's nodes nor of the study's design.

        Parameters
        ----------
        graph : str, path or graph object
            Its nodes need not all have columns.

        Returns
        -------
        list of str
            In the table's order.

        Examples
        --------
        >>> import dagcheck
        >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
        >>> dagcheck.Session(frame).unused_columns("a -> b")
        ['c']
        """
        model = read_graph(graph)
        nodes = variables_of(model.nodes) if self._study.time else model.nodes
        return self._pool.unused(Request(nodes, self._study_of(model), aliases=model.aliases))

    def _pipeline(self, settings: Settings) -> Pipeline:
        return Pipeline(self._engines, settings, self._jobs, self._scheduler, self._progress)

    def _rows(self, request: Request) -> Rows:
        columns, results = self._pool.table(request)
        return Rows(columns, self._spare(request, columns), results)

    def _spare(self, request: Request, columns: Dataset) -> Callable[[], list[SpareColumn]]:
        """The pool's results keep this function, and a cycle would keep the table in memory after its use."""
        return partial(Pool.spare, weakref.proxy(self._pool), request, columns)

    def _study_of(self, graph: Graph) -> Study:
        """The session's, with the clusters of the formulas' random effects if it names none itself."""
        if self._study.clusters or not graph.groups:
            return self._study
        clusters = tuple(dict.fromkeys(name for term in graph.groups for name in term))
        choose_engines(list(self._engines.values()), "auto", cluster=listed(clusters))  # refuses what it must
        return replace(self._study, clusters=clusters)

    @contextmanager
    def _runner_for(self, statements: Sequence[Statement]) -> Iterator[Runner]:
        """The one engine's runner, on the columns of statements that belong to no graph."""
        if len(self._engines) > 1:
            raise UsageError("A single test takes one engine. `check` runs several side by side.")
        names = dict.fromkeys(name for statement in statements for name in statement.names)
        request = Request(variables_of(names) if self._study.time else tuple(names), self._study)
        columns, results = self._pool.columns(request)
        rows = Rows(columns, self._spare(request, columns), results)
        # One statement is one task, which does not repay sending the table to a cluster.
        scheduler = self._scheduler if len(statements) > 1 else None
        pipeline = replace(self._pipeline(replace(self._settings, correction="none")), scheduler=scheduler)
        with pipeline.runners(names, statements, rows, self._engines) as runners:
            yield from runners.values()


def _require_plain_matrix(options: Mapping[str, Any]) -> None:
    engines = () if options["engine"] is None else choose_engines(options["engine"], "auto").values()
    if not all(isinstance(each, engine_class("linear")) for each in engines):
        raise UsageError("A matrix can be tested only by the linear engine. Leave the engine out.")
    for option in DESIGN_OPTIONS + READING_OPTIONS:
        if options[option.keyword] and option.keyword not in ("independent_rows", "encoding"):
            raise UsageError(f"{option.flag} is for rows of data, and cannot go with --covariance.")


def _as_setting(clusters: tuple[str, ...]) -> str | tuple[str, ...] | None:
    return clusters[0] if len(clusters) == 1 else clusters or None


def _detached(value: object) -> object:
    """An option's value in containers of our own, which the caller can neither change nor use up."""
    if isinstance(value, Mapping):
        return {key: _detached(item) for key, item in value.items()}
    return list(value) if isinstance(value, list | Iterator) else value
