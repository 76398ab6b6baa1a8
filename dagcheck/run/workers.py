"""Choosing where tasks run."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

from dagcheck.data.dataset import Dataset
from dagcheck.errors import UsageError
from dagcheck.run.local import LocalWorkers
from dagcheck.run.task import Workers


def open_workers(data: Dataset, n_jobs: int, scheduler: Any) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return nullcontext(LocalWorkers(data, n_jobs))
    if find_spec("distributed") is None:
        raise UsageError('A scheduler needs Dask. Install it with: pip install "dask[distributed]"')
    from dagcheck.run.dask_workers import cluster_workers

    return cluster_workers(data, scheduler)
