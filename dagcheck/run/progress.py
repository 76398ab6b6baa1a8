"""Telling how far a check has come: to a terminal, a notebook, or the caller's own function."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from dagcheck.common.notebook import kernel_shell

# Takes the stage, and how many of its statements are done, of how many. What it raises stops the check.
Progress = Callable[[str, int, int], None]

QUIET_SECONDS = 1.0  # in a terminal, a quick run shows nothing
REFRESH_SECONDS = 0.2


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def progress_display(wanted: bool | Progress) -> AbstractContextManager[Progress]:
    if callable(wanted):
        return nullcontext(wanted)
    if wanted and kernel_shell():
        return _notebook_line()
    return _terminal_bar() if wanted and sys.stderr and sys.stderr.isatty() else nullcontext(no_progress)


@contextmanager
def _notebook_line() -> Iterator[Progress]:
    """Every notebook obeys a carriage return, and none needs a widget for it."""
    started, written = time.monotonic(), 0.0

    def write(text: str, end: str = "") -> None:
        print(f"\r{text:<60}", end=end, file=sys.stderr, flush=True)

    def show(stage: str, done: int, total: int) -> None:
        nonlocal written
        if time.monotonic() - written > REFRESH_SECONDS:
            written = time.monotonic()
            write(f"{stage}: {done:,}/{total:,}, {written - started:.0f} s")

    ending = "Stopped"
    try:
        yield show
        ending = "Done"
    finally:
        write(f"{ending} after {time.monotonic() - started:.1f} s.", "\n")


@contextmanager
def _terminal_bar() -> Iterator[Progress]:
    finished, latest = threading.Event(), [("Testing", 0, 1)]
    # In a thread of its own, the bar appears and its clock runs even while one long test is under way.
    painter = threading.Thread(target=_paint, args=(latest, finished), daemon=True)
    painter.start()
    try:
        yield lambda stage, done, total: latest.__setitem__(0, (stage, done, total))
    finally:
        finished.set()
        painter.join()


def _paint(latest: list[tuple[str, int, int]], finished: threading.Event) -> None:
    if finished.wait(QUIET_SECONDS):
        return
    from rich import progress
    from rich.console import Console

    started = time.monotonic() - QUIET_SECONDS
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[seconds]:.0f} s"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(latest[0][0], completed=latest[0][1], total=latest[0][2], seconds=QUIET_SECONDS)
        while not finished.wait(REFRESH_SECONDS):
            (stage, done, total), seconds = latest[0], time.monotonic() - started
            bar.update(task, description=stage, completed=done, total=total, seconds=seconds, refresh=True)
