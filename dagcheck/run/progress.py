"""A progress bar on standard error, for long runs in a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(label: str, total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the count of finished statements. A quick run shows nothing."""
    if not (wanted and sys.stderr and sys.stderr.isatty()):
        yield lambda _done: None
        return
    finished, counts = threading.Event(), [0]
    # In a thread of its own, the bar appears and its clock runs even while one long test is under way.
    painter = threading.Thread(target=_paint, args=(label, total, counts, finished), daemon=True)
    painter.start()
    try:
        yield counts.append
    finally:
        finished.set()
        painter.join()


def _paint(label: str, total: int, counts: list[int], finished: threading.Event) -> None:
    if finished.wait(QUIET_SECONDS):
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=total, completed=counts[-1])
        while not finished.wait(0.2):
            bar.update(task, completed=counts[-1], refresh=True)
