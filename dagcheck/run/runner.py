"""Takes statements through the stages of a test."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan
from dagcheck.graph.statement import Statement
from dagcheck.run.confirmation import confirm_doubted
from dagcheck.run.engine_runs import EngineRuns, ResultCache
from dagcheck.run.progress import Progress, no_progress
from dagcheck.run.related.design import RowDesign, SpareColumns
from dagcheck.run.stages import STAGES
from dagcheck.run.task import Workers
from dagcheck.run.testing import Testing
from dagcheck.stats.result import CIResult

# Where p-values are read as such and not only against a level, those up to here go through every stage.
SMALL_PVALUE = 0.2

T = TypeVar("T")


class Runner:
    """One engine on one table. With `spare`, the table is searched for relations between its rows."""

    def __init__(
        self,
        data: Dataset,
        engine: Engine,
        plan: Plan,
        workers: Workers | None = None,
        *,
        spare: SpareColumns | None = None,
        cache: ResultCache | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.data, self.engine, self.plan = data, engine, plan
        self._cache, self._progress = cache or ResultCache(), progress
        self._for_nodes = self._cache.for_nodes(frozenset(data.variables))
        self.design = self.for_these_nodes(RowDesign, lambda: RowDesign(data, spare))
        runs = EngineRuns(data, engine, plan, workers, self._cache, progress)
        self._testing = Testing(runs, self.design, self.for_these_nodes(Testing, dict))

    def validate(self, statements: Sequence[Statement]) -> None:
        """Raise `EngineError` unless the engine suits these statements."""
        self._testing.runs.validate(statements)

    def run(
        self, statements: Iterable[Statement], level: float = 0.0, *, asking: bool = True
    ) -> list[CIResult]:
        """Return a result for each statement, whatever was run before.

        Only a p-value at or under `level` gets the stages that could raise it, and at 0 none does.
        Unless the user is to be asked about them, results that are in doubt are not confirmed.
        """
        keys = [statement.canonical() for statement in statements]
        results = self._testing.run(
            [each for each in STAGES if asking or each is not confirm_doubted], keys, level
        )
        return [results[key] for key in keys]

    def remembered(self, key: Hashable, fit: Callable[[], T]) -> T:
        """Return a fit that depends only on the table, the seed and the key, made once for all graphs."""
        if key not in self._cache.fits:
            self._progress("Fitting", 0, 1)
            self._cache.fits[key] = fit()
        return self._cache.fits[key]

    def for_these_nodes(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return what is made once for all graphs in a row that have the same nodes, as edits do."""
        if key not in self._for_nodes:
            self._for_nodes[key] = make()
        return self._for_nodes[key]
