"""Testing many statements with one engine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dagcheck.data.dataset import Dataset
from dagcheck.engines.base import Engine, Plan
from dagcheck.engines.selection import require_suitable
from dagcheck.errors import EngineError
from dagcheck.graph.statement import Statement
from dagcheck.run.local import LocalWorkers
from dagcheck.run.progress import progress_bar
from dagcheck.run.task import Task, Workers
from dagcheck.stats.result import CIResult, Untestable

# Where p-values are read as such and not only against a level, those up to here are confirmed.
SMALL_PVALUE = 0.2
# In a large, sparse graph most statements have the empty set, and as one task they would keep to one core.
LARGEST_BATCH = 5_000


class Runner:
    """Groups statements by conditioning set, spreads the groups over workers, and remembers the results."""

    def __init__(
        self,
        data: Dataset,
        engine: Engine,
        plan: Plan,
        workers: Workers | None = None,
        *,
        progress: bool = False,
    ) -> None:
        self.data, self.engine, self.plan = data, engine, plan
        self._workers = workers or LocalWorkers(data, n_jobs=1)
        self._progress = progress
        self._screened: dict[Statement, CIResult] = {}
        self._confirmed: dict[Statement, tuple[float, CIResult]] = {}  # with the threshold that was used
        self._unvetted: set[str] = set()

    def validate(self, statements: Sequence[Statement]) -> None:
        """Raise `EngineError` unless the engine suits these statements.

        Later statements that bring in other columns are follow-ups, and are skipped if it does not suit them.
        """
        require_suitable(self.engine, self.data, statements, self.plan)
        self._unvetted = set(self.data.variables).difference(*(statement.names for statement in statements))

    def run(self, statements: Iterable[Statement], confirm_below: float = 0.0) -> list[CIResult]:
        """A result for each statement. Provisional p-values at or under `confirm_below` are confirmed.

        At 0 the results are the screen's own, whatever has been confirmed before.
        """
        keys = [statement.canonical() for statement in statements]
        if self._unvetted:
            self._skip_unsuitable(key for key in keys if not self._unvetted.isdisjoint(key.names))
        new = self._batches({key for key in keys if key not in self._screened}, "screen")
        self._screened.update(
            self._execute([Task(self.engine, self.plan, batch) for batch in new], "Testing")
        )
        if not confirm_below:
            return [self._screened[key] for key in keys]
        self._confirm({key for key in keys if self._in_doubt(key, confirm_below)}, confirm_below)
        return [self._latest(key)[1] for key in keys]

    def _skip_unsuitable(self, keys: Iterable[Statement]) -> None:
        for key in set(keys) - self._screened.keys():
            try:
                require_suitable(self.engine, self.data, [key], self.plan)
            except EngineError as refusal:
                self._screened[key] = Untestable(str(refusal)).result(0)

    def _latest(self, key: Statement) -> tuple[float, CIResult]:
        return self._confirmed.get(key) or (0.0, self._screened[key])

    def _in_doubt(self, key: Statement, threshold: float) -> bool:
        confirmed_below, result = self._latest(key)
        return result.provisional and result.pvalue <= threshold and confirmed_below < threshold

    def _confirm(self, keys: set[Statement], threshold: float) -> None:
        plan = replace(self.plan, confirm_below=threshold)
        tasks = [
            Task(self.engine, plan, batch, tuple(self._screened[key] for key in batch))
            for batch in self._batches(keys, "confirm")
        ]
        for key, result in self._execute(tasks, "Confirming").items():
            self._confirmed[key] = (threshold, result)

    def _batches(self, keys: set[Statement], step: str) -> list[tuple[Statement, ...]]:
        """Batches never depend on the workers, because their make-up can move a result's last digits."""
        groups = defaultdict(list)
        for key in sorted(keys, key=lambda key: (key.given, key.x, key.y)):
            groups[key.given].append(key)
        if getattr(type(self.engine), step) is getattr(Engine, step):  # nothing is shared within a group
            return [(key,) for group in groups.values() for key in group]
        return [
            tuple(group[start : start + LARGEST_BATCH])
            for group in groups.values()
            for start in range(0, len(group), LARGEST_BATCH)
        ]

    def _execute(self, tasks: Sequence[Task], doing: str) -> dict[Statement, CIResult]:
        finished: dict[Statement, CIResult] = {}

        def deliver(task: Task, results: list[CIResult]) -> None:
            finished.update(zip(task.statements, results, strict=True))
            show(len(finished))

        if tasks:
            total = sum(len(task.statements) for task in tasks)
            with progress_bar(f"{doing} ({self.engine.name})", total, self._progress) as show:
                self._workers.run(tasks, deliver)
        return finished
