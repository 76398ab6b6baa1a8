"""An engine's own two steps, the screen and the confirmation, on many statements."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.eligibility import review
from dagcheck.engines.selection import require_suitable
from dagcheck.errors import EngineError, Untestable
from dagcheck.graph.statement import Statement
from dagcheck.run.local import LocalWorkers
from dagcheck.run.progress import Progress, no_progress
from dagcheck.run.task import Task, Workers
from dagcheck.run.threads import single_threaded
from dagcheck.stats.effective_size import ResidualPair
from dagcheck.stats.result import CIResult

Results = dict[Statement, CIResult]

# The critical value moves with the number of statements. Engines are handed no stricter bound than this, so
# that one confirmation serves every graph.
LEAST_CONFIRM_BELOW = 0.05
# In a large, sparse graph most statements have the empty set, and as one task they would keep to one core.
LARGEST_BATCH = 5_000


@dataclass(frozen=True)
class ResultCache:
    """What one engine has found in one table, at one seed and tolerance, by canonical statement."""

    screened: dict[Statement, CIResult] = field(default_factory=dict)
    confirmed: dict[tuple[Statement, float], CIResult] = field(default_factory=dict)  # with `confirm_below`
    reduced: dict[Statement, Statement] = field(default_factory=dict)  # to the variables that can be tested
    fits: dict[Hashable, Any] = field(default_factory=dict)  # those of the diagnosis that no graph affects
    _by_nodes: dict[frozenset[str], dict[Hashable, Any]] = field(default_factory=dict)

    def for_nodes(self, nodes: frozenset[str]) -> dict[Hashable, Any]:
        """Return the store of what also depends on which columns are nodes. Only the latest is kept."""
        if nodes not in self._by_nodes:
            self._by_nodes.clear()
        return self._by_nodes.setdefault(nodes, {})


class EngineRuns:
    """Spreads canonical statements over workers, in batches that share a fit, and runs none twice."""

    def __init__(
        self,
        data: Dataset,
        engine: Engine,
        plan: Plan,
        workers: Workers | None = None,
        cache: ResultCache | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self.data, self.engine, self.plan = data, engine, plan
        self._workers = workers or LocalWorkers(data, n_jobs=1)
        self._cache, self._progress = cache or ResultCache(), progress
        # A refusal can depend on the plan's level, so it stays out of the cache that other checks share.
        self._suitable: set[Statement] = set()
        self._refused: Results = {}

    def validate(self, statements: Sequence[Statement]) -> None:
        """Raise `EngineError` unless the engine suits these statements."""
        require_suitable(self.engine, self.data, statements, self.plan)
        self._suitable.update(statement.canonical() for statement in statements)

    def screen(self, keys: Iterable[Statement]) -> Results:
        """A statement that the engine refuses is skipped, so that a check survives its follow-up tests."""
        keys = list(keys)
        self._note_refusals(set(keys) - self._suitable - self._refused.keys())
        self._screen(self._suitable.intersection(keys))
        return {key: self._refused.get(key) or self._cache.screened[key] for key in keys}

    def confirm(self, keys: Iterable[Statement], level: float) -> Results:
        """Confirm results that have been screened. The engine may stop once a p-value is above `level`."""
        screened, confirmed = self._cache.screened, self._cache.confirmed
        below, tested = max(level, LEAST_CONFIRM_BELOW), {key: self.tested_as(key) for key in keys}
        tasks = [
            Task(
                self.engine,
                replace(self.plan, confirm_below=below),
                batch,
                tuple(map(screened.__getitem__, batch)),
            )
            for batch in self._batches({key for key in tested.values() if (key, below) not in confirmed})
        ]
        self._execute(tasks, "Confirming", lambda key, result: confirmed.update({(key, below): result}))
        return {key: confirmed[tested[key], below] for key in tested}

    def residual_pairs(self, keys: Iterable[Statement]) -> Iterator[tuple[Statement, ResidualPair]]:
        """Yield the columns behind each statement that the engine can test."""
        screened, owners = self.screen(keys), defaultdict(list)
        for key, result in screened.items():
            if not result.skipped:
                owners[self.tested_as(key)].append(key)
        for batch in self._batches(set(owners)):
            results = {tested: screened[owners[tested][0]] for tested in batch}
            with single_threaded():
                for tested, pair in self.engine.residual_pairs(self.data, results, self.plan):
                    yield from ((key, pair) for key in owners[tested])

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

    def _screen(self, keys: set[Statement]) -> None:
        screened = self._cache.screened
        reviewed = review(self.data, (key for key in keys if key not in screened), self.engine.min_rows)
        new = {each for each in reviewed.values() if isinstance(each, Statement) and each not in screened}
        tasks = [Task(self.engine, self.plan, batch) for batch in self._batches(new)]
        self._execute(tasks, "Testing", screened.__setitem__)
        for key, found in reviewed.items():
            screened[key] = screened[found] if isinstance(found, Statement) else found
            if isinstance(found, Statement) and found is not key:
                self._cache.reduced[key] = found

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
