"""Checks in the background, from one session. Only the newest graph matters, so it stops an older one."""

import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from dagcheck.api.keywords import Data, keywords_for
from dagcheck.api.session import Session
from dagcheck.errors import DagcheckError, GraphError, UsageError
from dagcheck.graph.graph import Graph
from dagcheck.report.report import Report


@dataclass(frozen=True)
class Job:
    number: int
    graph: Graph
    estimate: bool


@dataclass(frozen=True)
class Checked:
    job: Job
    report: Report | None
    problem: str | None = None  # why there is no report, or no estimate


class _Superseded(Exception):
    pass


class Checker:
    def __init__(self, data: Data, options: Mapping[str, Any]) -> None:
        self.session = Session(data, progress=self._heard, **keywords_for(Session, options))
        self._options = keywords_for(Session.check, options)
        self._changed = threading.Condition()
        self._wanted: Job | None = None
        self._running: Job | None = None
        self._closed = False
        self.done: Checked | None = None
        self.progress: tuple[str, int, int] | None = None
        self._thread = threading.Thread(target=self._work, daemon=True)

    @property
    def current(self) -> Checked | None:
        """The result for the newest graph, once it is there."""
        done = self.done
        return done if done and done.job is self._wanted else None

    def submit(self, graph: Graph, estimate: bool) -> None:
        with self._changed:
            if self._wanted is None:
                self._thread.start()
            self._wanted = Job(self._wanted.number + 1 if self._wanted else 1, graph, estimate)
            self.progress = None
            self._changed.notify_all()

    def wait(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.current, seconds)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _heard(self, stage: str, done: int, total: int) -> None:
        if self._closed or self._running is not self._wanted:
            raise _Superseded
        self.progress = stage, done, total

    def _work(self) -> None:
        with suppress(ImportError, ValueError):  # a check that needs it says what is wrong
            import_module("xgboost")  # while the browser starts, so that no edit waits for it
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or not self.current)
                if self._closed or (job := self._wanted) is None:
                    return
                self._running = job
            try:
                checked = self._checked(job)
            except _Superseded:
                continue
            except DagcheckError as error:
                checked = Checked(job, None, str(error))
            except Exception as error:  # the user's edits must outlive it
                traceback.print_exc()
                checked = Checked(
                    job, None, f"This is a fault in dagcheck, and no verdict: {type(error).__name__}."
                )
            with self._changed:
                self.done = checked
                self._changed.notify_all()

    def _checked(self, job: Job) -> Checked:
        options: dict[str, Any] = self._options | {"estimate": job.estimate}
        try:
            return Checked(job, self.session.check(job.graph, **options))
        except (UsageError, GraphError) as refusal:
            if not job.estimate:
                raise
            # Between two clicks on roles there is often no one effect to estimate, but there is a verdict.
            return replace(self._checked(replace(job, estimate=False)), job=job, problem=str(refusal))
