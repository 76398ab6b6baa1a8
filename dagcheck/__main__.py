"""The command as a process: what only the owner of a process may set, and Ctrl-C."""

import gc
import io
import logging
import os
import signal
import socket
import sys
import threading
import time
import traceback
from typing import NoReturn

INTERRUPTED = 130
GRACE_SECONDS = 1.0
# Left to itself, a job's time limit or a closed terminal would orphan the workers. Windows has no SIGHUP.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def run() -> NoReturn:
    try:
        _prepare()
        from dagcheck.cli.command import main

        status = main()
    except KeyboardInterrupt:
        _stop()
    except Exception:  # a broken installation, for which Python's own status 1 would read as a verdict
        traceback.print_exc()
        status = 4
    gc.freeze()  # spares the search for garbage among everything that is about to be freed
    sys.exit(status)


def _prepare() -> None:
    # Tasks use one thread each, so these pools would only take time to start.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    # After Ctrl-C joblib's helper process frees what the workers held, and would warn that it had to.
    os.environ["PYTHONWARNINGS"] = f"{os.environ.get('PYTHONWARNINGS', '')},ignore:resource_tracker".lstrip(
        ","
    )
    logging.disable()  # Dask logs tracebacks for failures that the command explains in one line
    # Imports and long lists of statements make many objects and almost no garbage.
    gc.set_threshold(100_000)
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # closed by the caller
            setattr(sys, stream, open(os.devnull, "w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as SIGHUP is under nohup
            signal.signal(number, signal.default_int_handler)
    threading.Thread(target=_watch, args=_wakeup_sockets(), daemon=True).start()


def _wakeup_sockets() -> tuple[socket.socket, socket.socket]:
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno())
    return receiver, sender


def _watch(receiver: socket.socket, _sender: socket.socket) -> None:
    """Python raises KeyboardInterrupt only between calls, and one call into a library can take minutes."""
    while receiver.recv(1)[0] not in STOP_SIGNALS:
        pass
    time.sleep(GRACE_SECONDS)
    _stop()


def _stop() -> NoReturn:
    """Leave at once: a normal exit would wait for the workers, and for threads in the middle of a test."""
    if processes := sys.modules.get("multiprocessing"):
        for worker in processes.active_children():
            worker.terminate()
    try:
        os.write(2, b"\x1b[?25h\n" * os.isatty(2) + b"dagcheck: Interrupted.\n")  # the bar hides the cursor
    finally:
        os._exit(INTERRUPTED)


if __name__ == "__main__":
    run()
