"""One BLAS and OpenMP thread for each task.

The workers already fill the cores. And BLAS sums in another order with more threads, so this also keeps
results the same to the last digit for any number of workers.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import LibController, ThreadpoolController

_lock = threading.Lock()
_holders = 0
_original: dict[str, tuple[LibController, int]] = {}


@contextmanager
def single_threaded() -> Iterator[None]:
    """Like `threadpool_limits(1)`, but safe to enter from several threads: the last to leave restores."""
    global _holders
    libraries = _libraries(len(sys.modules))
    with _lock:
        _holders += 1
        # OpenMP's limit belongs to the calling thread, so every holder sets it.
        for library in libraries:
            _original.setdefault(library.filepath, (library, library.num_threads))
            library.set_num_threads(1)
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            while _original and not _holders:
                library, threads = _original.popitem()[1]
                library.set_num_threads(threads)


@lru_cache(maxsize=1)
def _libraries(_modules_loaded: int) -> list[LibController]:
    """The search takes milliseconds, so it is repeated only after an import may have loaded a library."""
    return ThreadpoolController().lib_controllers
