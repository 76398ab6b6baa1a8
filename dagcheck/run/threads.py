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
    """Like `threadpool_limits(1)`, but safe to enter from several threads.

    A limit that belongs to a thread is restored by that thread, and one of the process by the last to leave.
    """
    global _holders
    own: list[tuple[LibController, int]] = []
    libraries = _libraries(len(sys.modules))
    with _lock:
        _holders += 1
        for library in libraries:
            if _is_per_thread(library):
                own.append((library, library.num_threads))
            else:
                _original.setdefault(library.filepath, (library, library.num_threads))
            _set_limit(library, 1)
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            while _original and not _holders:
                _set_limit(*_original.popitem()[1])
            for library, threads in reversed(own):
                _set_limit(library, threads)


def _is_per_thread(library: LibController) -> bool:
    """OpenMP's limit is the calling thread's, except in Microsoft's runtime."""
    uses_openmp = library.user_api == "openmp" or getattr(library, "threading_layer", None) == "openmp"
    return uses_openmp and library.prefix != "vcomp"


def _set_limit(library: LibController, threads: int) -> None:
    """threadpoolctl 3.8 heeds only the first thread to limit OpenBLAS, until that claim is cleared."""
    clear_claim = getattr(library, "clear_controlling_thread", lambda force=False: None)
    clear_claim(force=True)
    library.set_num_threads(threads)
    clear_claim()


@lru_cache(maxsize=1)
def _libraries(_modules_loaded: int) -> list[LibController]:
    """The search takes milliseconds, so it is repeated only after an import may have loaded a library."""
    return ThreadpoolController().lib_controllers
