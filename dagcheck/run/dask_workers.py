"""Running tasks on a Dask cluster.

The table travels as a worker plugin. Dask installs that once on every worker, those that join or restart
later included, whereas scattered data is thinned out to one copy and is lost with the worker that holds it.
"""

import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from distributed.comm import CommClosedError

from dagcheck import __version__
from dagcheck.data.dataset import Dataset
from dagcheck.errors import UsageError
from dagcheck.run.task import Deliver, Task, portable
from dagcheck.stats.result import CIResult

CONNECT_SECONDS = 3
NO_WORKER_SECONDS = 60.0  # long enough for a cluster that starts workers on demand
MOST_BATCHES = 2000  # the scheduler spends about a millisecond on each


class _Table(WorkerPlugin):
    def __init__(self, data: Dataset) -> None:
        self.data = data


class ClusterWorkers:
    def __init__(self, client: Client, table: str) -> None:
        self._client, self._table = client, table

    def run(self, tasks: Sequence[Task], deliver: Deliver) -> None:
        ordered = sorted(tasks, key=lambda task: -task.cost)
        batches = [ordered[start::MOST_BATCHES] for start in range(min(len(ordered), MOST_BATCHES))]
        # Wrapped, so that Dask does not search the statements for its own keys and collections.
        futures = self._client.map(_run, [_Batch(self._table, batch) for batch in batches], pure=False)
        try:
            for future, batch in zip(futures, batches, strict=True):
                for task, results in zip(batch, self._result(future), strict=True):
                    deliver(task, results)
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise UsageError(f"The Dask cluster could not finish the tests: {error}") from error
        finally:
            for future in futures:
                future.release()

    def _result(self, future: Any) -> list[list[CIResult]]:
        """Without workers Dask would wait for ever, even for a finished task: its worker held the result."""
        last_seen = time.monotonic()
        while future.status != "error":  # an engine's own TimeoutError is not ours
            if future.done():  # asked no sooner, because Dask logs a traceback for each wait that times out
                with suppress(TimeoutError):
                    return future.result(timeout=NO_WORKER_SECONDS)
            time.sleep(0.02)
            if time.monotonic() - last_seen > NO_WORKER_SECONDS:
                if not self._client.nthreads():
                    raise UsageError(
                        "The Dask cluster has no workers. Start some with `dask worker ADDRESS`."
                    )
                last_seen = time.monotonic()
        return future.result()


class _Batch:
    def __init__(self, table: str, tasks: Sequence[Task]) -> None:
        self.table, self.tasks = table, tasks


def _run(batch: _Batch) -> list[list[CIResult]]:
    plugin: Any = get_worker().plugins[batch.table]
    return [task.run(plugin.data) for task in batch.tasks]


@contextmanager
def cluster_workers(data: Dataset, scheduler: Any) -> Iterator[ClusterWorkers]:
    """Workers at an address, or behind the caller's own client. They forget the table afterwards."""
    with ExitStack() as stack:
        if not (isinstance(scheduler, Client) or (isinstance(scheduler, str) and scheduler.strip())):
            raise UsageError(f"scheduler must be an address or a distributed.Client, not {scheduler!r}.")
        client = scheduler if isinstance(scheduler, Client) else stack.enter_context(_connect(scheduler))
        _require_same_version(client)
        table = f"dagcheck-table-{uuid.uuid4().hex}"
        stack.callback(_forget, client, table)
        client.register_plugin(_Table(portable(data)), name=table)
        yield ClusterWorkers(client, table)


def _connect(address: str) -> Client:
    """Dask's own timeout ends once a port accepts, so it would wait for ever on another program's port."""
    connection: Future[Client] = Future()

    def attempt() -> None:
        try:
            connection.set_result(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except Exception as error:  # a web server's answer, read as a message length, is even a MemoryError
            connection.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        return connection.result(timeout=1.5 * CONNECT_SECONDS)
    except Exception as error:
        cause = "what answers there is something else" if isinstance(error, MemoryError) else str(error)
        raise UsageError(
            f"Cannot reach a Dask scheduler at {address} ({cause or 'no answer'}). "
            "Give the scheduler's address, such as tcp://HOST:8786, and not its dashboard's."
        ) from error


def _require_same_version(client: Client) -> None:
    def installed() -> str:  # nested, so that it travels by value to a worker that lacks dagcheck
        try:
            return f"dagcheck {__import__('dagcheck').__version__}"
        except ImportError:
            return "no dagcheck"

    for worker, version in sorted(client.run(installed, on_error="ignore").items()):
        if version != f"dagcheck {__version__}":
            raise UsageError(
                f"The Dask worker at {worker} has {version}. Install dagcheck {__version__} there."
            )


def _forget(client: Client, table: str) -> None:
    # If the scheduler is gone, or never got the table, the error that says so is already on its way.
    with suppress(OSError, ValueError):
        if client.status == "running":
            client.unregister_worker_plugin(table)
