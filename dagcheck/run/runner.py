"""Testing many statements with one engine."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.eligibility import review
from dagcheck.engines.selection import require_suitable
from dagcheck.errors import EngineError, Untestable
from dagcheck.graph.statement import Statement
from dagcheck.run.local import LocalWorkers
from dagcheck.run.progress import Progress, no_progress
from dagcheck.run.task import Task, Workers
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.result import CIResult

# Where p-values are read as such and not only against a level, those up to here are confirmed.
SMALL_PVALUE = 0.2
# The critical value moves with the number of statements. Engines are handed no stricter bound than this, so
# that one confirmation serves every graph.
LEAST_CONFIRM_BELOW = 0.05
# In a large, sparse graph most statements have the empty set, and as one task they would keep to one core.
LARGEST_BATCH = 5_000

T = TypeVar("T")


@dataclass(frozen=True)
class ResultCache:
    """What one engine has found in one table, at one seed and tolerance, by canonical statement."""

    screened: dict[Statement, CIResult] = field(default_factory=dict)
    confirmed: dict[tuple[Statement, float], CIResult] = field(default_factory=dict)  # with `confirm_below`
    reduced: dict[Statement, Statement] = field(default_factory=dict)  # to the variables that can be tested
    fits: dict[Hashable, Any] = field(default_factory=dict)  # those of the diagnosis that no graph affects
    # What also depends on which columns are nodes is kept only for the latest nodes.
    by_nodes: dict[frozenset[str], dict[Hashable, Any]] = field(default_factory=dict)


class Runner:
    """Groups statements by conditioning set, spreads the groups over workers, and runs none twice."""

    def __init__(
        self,
        data: Dataset,
        engine: Engine,
        plan: Plan,
        workers: Workers | None = None,
        *,
        cache: ResultCache | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.data, self.engine, self.plan = data, engine, plan
        self._workers = workers or LocalWorkers(data, n_jobs=1)
        self._cache = cache or ResultCache()
        self._progress = progress
        nodes = frozenset(data.variables)
        self._for_nodes = self._cache.by_nodes.pop(nodes, {})
        self._cache.by_nodes.clear()
        self._cache.by_nodes[nodes] = self._for_nodes
        self.most_excess = 1.0  # of a test's variance, that related rows have caused or are declared to
        # A refusal can depend on the plan's level, so it stays out of the cache that other checks share.
        self._suitable: set[Statement] = set()
        self._refused: dict[Statement, CIResult] = {}

    @property
    def rows_related(self) -> bool:
        """If so, no result may accuse until it has been confirmed."""
        return self.most_excess > 1

    def validate(self, statements: Sequence[Statement]) -> None:
        """Raise `EngineError` unless the engine suits these statements."""
        require_suitable(self.engine, self.data, statements, self.plan)
        self._suitable.update(statement.canonical() for statement in statements)

    def run(self, statements: Iterable[Statement], confirm_below: float = 0.0) -> list[CIResult]:
        """A result for each statement, whatever was run before.

        Provisional p-values at or under `confirm_below` are confirmed, and at 0 none is. A statement that
        the engine refuses is skipped, so that a check survives its follow-up tests.
        """
        keys = [statement.canonical() for statement in statements]
        self._note_refusals(set(keys) - self._suitable - self._refused.keys())
        results = self._screen(self._suitable.intersection(keys))
        if confirm_below:
            in_doubt = {key for key, r in results.items() if r.provisional and r.pvalue <= confirm_below}
            results |= self._confirm(in_doubt, max(confirm_below, LEAST_CONFIRM_BELOW))
        return [results.get(key) or self._refused[key] for key in keys]

    def excess(self, statement: Statement, pair: ResidualPair) -> float:
        """How many times related rows multiply the design's variance of these residuals' products."""
        return 1.0

    def allowed(self, statement: Statement, result: CIResult, pair: ResidualPair) -> CIResult:
        """A result from elsewhere, after whatever allowance this runner makes for related rows."""
        return result

    def remembered(self, key: Hashable, fit: Callable[[], T]) -> T:
        """A fit that depends only on the table, the seed and the key, made once for all graphs."""
        if key not in self._cache.fits:
            self._progress("Fitting", 0, 1)
            self._cache.fits[key] = fit()
        return self._cache.fits[key]

    def for_these_nodes(self, key: Hashable, make: Callable[[], T]) -> T:
        """Made once for all graphs in a row that have the same nodes, as a run of edits does."""
        if key not in self._for_nodes:
            self._for_nodes[key] = make()
        return self._for_nodes[key]

    def tested_as(self, key: Statement) -> Statement:
        """A statement that has been run, without the variables that could not be tested."""
        return self._cache.reduced.get(key, key)

    def _note_refusals(self, keys: set[Statement]) -> None:
        if not keys:
            return
        try:
            self.validate(list(keys))
        except EngineError as refusal:
            if len(keys) == 1:
                self._refused |= dict.fromkeys(keys, CIResult.skip(Untestable(str(refusal)), 0))
                return
            for key in keys:
                self._note_refusals({key})

    def _screen(self, keys: set[Statement]) -> dict[Statement, CIResult]:
        screened = self._cache.screened
        reviewed = review(self.data, (key for key in keys if key not in screened), self.engine.min_rows)
        new = {each for each in reviewed.values() if isinstance(each, Statement) and each not in screened}
        tasks = [Task(self.engine, self.plan, batch) for batch in self._batches(new)]
        self._execute(tasks, "Testing", screened.__setitem__)
        for key, found in reviewed.items():
            screened[key] = screened[found] if isinstance(found, Statement) else found
            if isinstance(found, Statement) and found is not key:
                self._cache.reduced[key] = found
        return {key: screened[key] for key in keys}

    def _confirm(self, keys: set[Statement], below: float) -> dict[Statement, CIResult]:
        screened, confirmed = self._cache.screened, self._cache.confirmed
        plan, tested = (
            replace(self.plan, confirm_below=below),
            {key: self.tested_as(key) for key in keys},
        )
        tasks = [
            Task(self.engine, plan, batch, tuple(screened[key] for key in batch))
            for batch in self._batches({key for key in tested.values() if (key, below) not in confirmed})
        ]
        self._execute(tasks, "Confirming", lambda key, result: confirmed.update({(key, below): result}))
        return {key: confirmed[tested[key], below] for key in keys}

    def _batches(self, keys: set[Statement]) -> list[tuple[Statement, ...]]:
        """Batches never depend on the workers, because their make-up can move a result's last digits."""
        groups = defaultdict(list)
        for key in sorted(keys, key=lambda key: (key.given, key.x, key.y)):
            groups[key.given].append(key)
        if not self.engine.shares_work:
            return [(key,) for group in groups.values() for key in group]
        return [
            tuple(group[start : start + LARGEST_BATCH])
            for group in groups.values()
            for start in range(0, len(group), LARGEST_BATCH)
        ]

    def _execute(
        self, tasks: Sequence[Task], doing: str, keep: Callable[[Statement, CIResult], None]
    ) -> None:
        """Results are kept as they come, so that a check which is stopped loses none."""
        stage, done, total = f"{doing} ({self.engine.name})", 0, sum(len(task.statements) for task in tasks)

        def deliver(task: Task, results: list[CIResult]) -> None:
            nonlocal done
            for key, result in zip(task.statements, results, strict=True):
                keep(key, result)
            done += len(results)
            self._progress(stage, done, total)

        if tasks:
            self._progress(stage, 0, total)
            self._workers.run(tasks, deliver)
