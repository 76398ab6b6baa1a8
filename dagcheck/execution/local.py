"""Running tasks on this machine's cores."""

from collections.abc import Iterator, Sequence

from dagcheck.data.dataset import Dataset
from dagcheck.engines.result import CIResult
from dagcheck.execution.task import Task


class LocalWorkers:
    def __init__(self, data: Dataset, n_jobs: int = -1) -> None:
        self._data, self._n_jobs = data, n_jobs

    def run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, list[CIResult]]]:
        for task in tasks:
            yield task, task.run(self._data)
