"""A progress bar on standard error, for long runs in a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(label: str, total: int, wanted: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function that counts finished statements. A quick run shows nothing and imports nothing."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda _count: None
        return
    started, done = time.monotonic(), 0
    show: Callable[[int], None] | None = None

    def advance(count: int) -> None:
        nonlocal done, show
        done += count
        if show is None and done < total and time.monotonic() - started >= QUIET_SECONDS:
            show = stack.enter_context(_bar(label, total))
        if show is not None:
            show(done)

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)
