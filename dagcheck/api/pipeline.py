"""From a graph's statements and the rows of a table to their report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from dagcheck.common.arrays import Mask
from dagcheck.data.dataset import Dataset
from dagcheck.data.spare import SpareColumn
from dagcheck.data.timeline import with_lags
from dagcheck.diagnose.diagnose import bare_diagnosis, diagnose
from dagcheck.diagnose.estimates import estimates, require_estimable
from dagcheck.diagnose.linear_model import LinearModels, has_violated_tetrads
from dagcheck.diagnose.misfit import Misfit
from dagcheck.diagnose.results import Diagnosis, Holdout
from dagcheck.diagnose.rivals import Rivals, Standing, cicc
from dagcheck.engines.base import Engine, Plan
from dagcheck.errors import UsageError
from dagcheck.graph.censoring import given_causes
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import implications
from dagcheck.graph.scaffold import as_drawn
from dagcheck.graph.statement import Statement
from dagcheck.regress.additive import Additive
from dagcheck.report.comparison import Comparison, Rival
from dagcheck.report.report import Report
from dagcheck.report.result import CheckResult, ColumnSummary
from dagcheck.run.decide import run_family
from dagcheck.run.engine_runs import ResultCache
from dagcheck.run.outcome import Outcome
from dagcheck.run.progress import Progress, progress_display
from dagcheck.run.runner import Runner
from dagcheck.run.settings import Settings
from dagcheck.run.threads import single_threaded
from dagcheck.run.workers import open_workers
from dagcheck.stats.correction import strictest_level

FEWEST_HELD_OUT = 20


@dataclass(frozen=True)
class Rows:
    """The nodes' columns, a way to read the others, and the results so far by engine label."""

    columns: Dataset
    spare: Callable[[], Sequence[SpareColumn]]
    results: Mapping[str, ResultCache] = field(default_factory=lambda: defaultdict(ResultCache))
    table: Dataset | None = None  # with the lags, if those were taken before the rows were

    def part(self, kept: Mask, table: Dataset) -> "Rows":
        at = np.flatnonzero(kept)
        columns = replace(self.columns.take(at, self.columns.variables), notes=self.columns.notes)
        return Rows(
            columns, lambda: [each.take(at) for each in self.spare()], table=table.take(at, table.variables)
        )


@dataclass(frozen=True)
class Pipeline:
    engines: Mapping[str, Engine]
    settings: Settings
    jobs: int
    scheduler: Any
    progress: bool | Progress

    def report(self, graph: Graph, asked: Sequence[Statement], rows: Rows) -> Report:
        """`graph` may have scaffolding, which the report's graphs do not."""
        held = None
        if self.settings.holdout:
            rows, held = self._split(graph, rows, self.settings.holdout)
        asked = self._testable(graph, asked) if self.settings.statements != "custom" else asked
        with self.runners(graph.observed, asked, rows, self.engines) as runners:
            first = next(iter(runners.values()))
            if self.settings.estimate:
                require_estimable(graph, first.data)
            families = [
                run_family(graph, asked, label, each, self.settings) for label, each in runners.items()
            ]
            diagnosis = diagnose(graph, families[0], first, self.settings, rows.spare)
            if self.settings.estimate:
                diagnosis = replace(diagnosis, estimates=estimates(graph, diagnosis, first))
        if held:
            diagnosis = replace(
                diagnosis, holdout=self._holdout(diagnosis.plan.graph if diagnosis.plan else graph, held)
            )
        if diagnosis.plan:
            diagnosis = replace(diagnosis, plan=replace(diagnosis.plan, graph=as_drawn(diagnosis.plan.graph)))
        tests = tuple(outcome for family in families for outcome in family)
        drawn, notes = as_drawn(graph, _mentioned(tests, diagnosis)), graph.notes + rows.columns.notes
        return Report(
            drawn,
            self.settings,
            tests,
            diagnosis,
            rows.columns.design.people(),
            _summaries(rows.columns),
            notes,
        )

    def comparison(
        self, graphs: Mapping[str, Graph], asked: Mapping[str, Sequence[Statement]], rows: Rows
    ) -> Comparison:
        """Of graphs with the same observed nodes."""
        asked = {name: self._testable(graph, asked[name]) for name, graph in graphs.items()}
        with self.runners(
            next(iter(graphs.values())).observed, max(asked.values(), key=len), rows, self.engines
        ) as runners:
            [runner] = runners.values()
            # One call lets all the graphs share their conditioning sets.
            runner.validate(distinct := list(dict.fromkeys(chain(*asked.values()))))
            runner.run(distinct)
            additive = Additive(runner.data, runner.plan.rng("additive"))
            results = {
                name: _undiagnosed(graph, asked[name], runner, additive, self.settings)
                for name, graph in graphs.items()
            }
            rivals = Rivals(graphs, {name: each.tests for name, each in results.items()})
            ranked = tuple(
                _rival(name, results[name], each) for name, each in rivals.standings(additive).items()
            )
        notes = dict.fromkeys(chain(*(graph.notes for graph in graphs.values()), rows.columns.notes))
        return Comparison(
            ranked, rivals.distinctions(), self.settings, rows.columns.design.people(), tuple(notes)
        )

    def _testable(self, graph: Graph, statements: Sequence[Statement]) -> Sequence[Statement]:
        return (
            given_causes(graph, statements, self.settings.survival) if self.settings.survival else statements
        )

    @contextmanager
    def runners(
        self, names: Iterable[str], asked: Sequence[Statement], rows: Rows, engines: Mapping[str, Engine]
    ) -> Iterator[dict[str, Runner]]:
        """`names` are the variables that the runners need, lags included."""
        settings, table = self.settings, rows.table or with_lags(rows.columns, names)
        level = strictest_level(len(asked), settings.correction, settings.alpha)
        plan = Plan(settings.seed, settings.tolerance, level)
        # The people of one row of counts are equal and stand together, and yet they are independent.
        spare = None if settings.independent_rows or settings.counts else rows.spare
        with (
            open_workers(table, self.jobs, self.scheduler) as workers,
            single_threaded(),
            progress_display(self.progress) as progress,
        ):
            runners = {
                label: Runner(
                    table, engine, plan, workers, spare=spare, cache=rows.results[label], progress=progress
                )
                for label, engine in engines.items()
            }
            for runner in runners.values():
                runner.validate([each for each in asked if each.kind == "independence"])
            yield runners

    def _split(self, graph: Graph, rows: Rows, share: float) -> tuple[Rows, Rows]:
        table = with_lags(rows.columns, graph.observed)
        held = table.design.held_out(share, Plan(self.settings.seed).rng("holdout"))
        if min(count := int(held.sum()), len(held) - count) < FEWEST_HELD_OUT:
            raise UsageError(
                f"--holdout {share:g} splits the rows into {len(held) - count:,} and {count:,}. "
                f"Each part needs at least {FEWEST_HELD_OUT}."
            )
        return rows.part(~held, table), rows.part(held, table)

    def _holdout(self, graph: Graph, rows: Rows) -> Holdout:
        """By the first engine, on one statement for each pair, which every repaired graph has."""
        kind = "tetrads" if self.settings.statements == "tetrads" else "pairs"
        settings, label = replace(self.settings, statements=kind), self.settings.engines[0]
        asked = self._testable(graph, implications(graph))
        with self.runners(graph.observed, asked, rows, {label: self.engines[label]}) as runners:
            runner = runners[label]
            result = _undiagnosed(
                graph, asked, runner, Additive(runner.data, runner.plan.rng("additive")), settings
            )
        largest = result.violations[0].effect if result.violations else None
        return Holdout(
            result.n_rows, result.verdict, len(result.tested), len(result.violations), largest, result.misfit
        )


def _undiagnosed(
    graph: Graph, asked: Sequence[Statement], runner: Runner, additive: Additive, settings: Settings
) -> CheckResult:
    """A verdict and a misfit by the first engine, with no search for edits."""
    outcomes = run_family(graph, asked, settings.engines[0], runner, settings)
    linear = has_violated_tetrads(outcomes)
    fit = LinearModels(runner.data, outcomes) if linear else Misfit.of_check(outcomes, additive)
    diagnosis = bare_diagnosis(graph, outcomes, runner, settings, fit)
    return CheckResult(graph, settings, tuple(outcomes), diagnosis, runner.data.design.people(), {})


def _rival(name: str, result: CheckResult, standing: Standing) -> Rival:
    graph, fisher = as_drawn(result.graph), result.diagnosis.fisher_c
    n = min((each.result.n for each in result.tested), default=result.n_rows)
    whole = result.settings.statements == "shipley" and bool(fisher or not result.tests)
    criterion = cicc(fisher, len(graph.observed) + standing.edges, n) if whole else None
    counts = len(result.tested), len(result.violations)
    return Rival(
        name, graph, result.verdict, *counts, result.misfit, **vars(standing), fisher_c=fisher, cicc=criterion
    )


def _mentioned(tests: Sequence[Outcome], diagnosis: Diagnosis) -> set[str]:
    accused = {
        name for test in tests if test.status in ("violated", "unresolved") for name in test.statement.names
    }
    return accused.union(*(repair.edge for each in diagnosis.findings for repair in each.repairs))


def _summaries(table: Dataset) -> dict[str, ColumnSummary]:
    return {
        name: ColumnSummary(variable.kind, len(variable.levels) or None, variable.n_missing)
        for name, variable in sorted(table.variables.items())
    }
