"""Running tasks on this machine's cores.

Tasks start in the calling thread, cheapest first, and move to joblib's workers only once their timings show
that the rest is worth it. NumPy and XGBoost release the interpreter lock while they work on long columns, so
a long table goes to threads, which share it. A short one keeps Python itself busy, and goes to processes.
"""

import pickle
import sys
import time
import uuid
import warnings
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from dagcheck.data.dataset import Dataset
from dagcheck.run.task import Deliver, Task, portable
from dagcheck.stats.result import CIResult

Backend = Literal["threading", "loky"]

LONG_TABLE_ROWS = 20_000
# A confirmation works on wide matrices, so fewer rows will do. How long it takes cannot be foreseen.
LONG_CONFIRMATION_ROWS = 4000
PLAINLY_LARGE = 300_000  # rows times tasks: no need to time a task first
# The remaining work, in seconds, that repays importing joblib and starting each kind of worker.
WORTH_THREADS = 0.5
WORTH_PROCESSES = 2.5
TRUSTED_SECONDS = 0.25  # shorter timings are mostly noise and first-call costs
IMPORT_SECONDS = 3.0  # of a task that loaded a library, this much may have been the import


class LocalWorkers:
    def __init__(self, data: Dataset, n_jobs: int = -1) -> None:
        self._data, self._n_jobs = data, n_jobs
        self._packed: tuple[str, NDArray[np.uint8]] | None = None  # set once processes have started

    def run(self, tasks: Sequence[Task], deliver: Deliver) -> None:
        pending = deque(sorted(tasks, key=lambda task: task.cost))
        cost_left, cost_timed, seconds = sum(task.cost for task in tasks), 0, 0.0
        parallel = self._n_jobs != 1
        while pending:
            seconds_left = seconds * cost_left / cost_timed if seconds > TRUSTED_SECONDS else 0.0
            if parallel and (backend := self._backend(pending, seconds_left)):
                pending, parallel = self._spread(list(reversed(pending)), backend, deliver), False
                continue
            task, modules, started = pending.popleft(), len(sys.modules), time.perf_counter()
            deliver(task, task.run(self._data))
            spent = time.perf_counter() - started - (IMPORT_SECONDS if len(sys.modules) > modules else 0)
            cost_left -= task.cost
            if spent > 0:
                cost_timed, seconds = cost_timed + task.cost, seconds + spent

    def _backend(self, pending: Sequence[Task], seconds_left: float) -> Backend | None:
        if len(pending) < 2:
            return None
        threads = pending[0].engine.thread_safe
        if threads and pending[0].screened is not None and self._data.n_rows >= LONG_CONFIRMATION_ROWS:
            return "threading"
        if threads and self._data.n_rows >= LONG_TABLE_ROWS:
            large = self._data.n_rows * len(pending) >= PLAINLY_LARGE
            return "threading" if large or seconds_left > WORTH_THREADS else None
        return "loky" if seconds_left > (WORTH_THREADS if self._packed else WORTH_PROCESSES) else None

    def _spread(self, tasks: list[Task], backend: Backend, deliver: Deliver) -> deque[Task]:
        """Run the tasks on workers, and return those that could not be sent to one."""
        from concurrent.futures import BrokenExecutor

        from joblib import Parallel, delayed, effective_n_jobs

        if effective_n_jobs(self._n_jobs) == 1:
            return deque(tasks)
        if backend == "threading":
            calls = [delayed(_run)(i, task, self._data) for i, task in enumerate(tasks)]
        else:
            if self._packed is None:
                # As one array, joblib hands it to every process through a single shared memory map.
                self._packed = uuid.uuid4().hex, np.frombuffer(pickle.dumps(portable(self._data)), np.uint8)
            calls = [delayed(_unpack_and_run)(i, task, *self._packed) for i, task in enumerate(tasks)]
        left = dict(enumerate(tasks))
        # scikit-learn edits the warning filters as it fits, and threads may undo those edits out of order.
        with warnings.catch_warnings(), suppress(pickle.PicklingError, BrokenExecutor):
            warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")  # if `deliver` stops the run
            for i, results in Parallel(self._n_jobs, backend=backend, return_as="generator_unordered")(calls):
                deliver(left.pop(i), results)
        return deque(left.values())


def _run(position: int, task: Task, data: Dataset) -> tuple[int, list[CIResult]]:
    return position, task.run(data)


_unpacked: dict[str, Dataset] = {}  # in a worker process: the latest table, with its cached encodings


def _unpack_and_run(
    position: int, task: Task, key: str, packed: NDArray[np.uint8]
) -> tuple[int, list[CIResult]]:
    if key not in _unpacked:
        _unpacked.clear()
        _unpacked[key] = pickle.loads(packed.data)
    return _run(position, task, _unpacked[key])
