import os
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import dagcheck
from dagcheck import Engine
from dagcheck.run import engine_runs, local, progress

NAMES = [f"v{i}" for i in range(8)]
GRAPH = " -> ".join(NAMES)
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 8)).cumsum(axis=1), columns=NAMES)


def spy(**attributes):
    class Spy(Engine):
        def test(self, sample, rng):
            time.sleep(0.005)
            blas = max(pool["num_threads"] for pool in threadpool_info()) if sample.x[0].name == "v0" else 1
            place = {"process": os.getpid(), "thread": threading.get_ident(), "blas": blas}
            return dagcheck.CIResult(0.5, 0.0, sample.n, details=place)

    engine = Spy()
    vars(engine).update(attributes)
    return engine


def places(engine, key):
    # With no conditioning sets, all statements are one group, which must still be spread.
    report = dagcheck.check(f"dag {{ {' '.join(NAMES)} }}", FRAME, engine=engine, n_jobs=2)
    return {test.result.details[key] for test in report.tests}


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(local, "WORTH_THREADS", -1)
    monkeypatch.setattr(local, "WORTH_PROCESSES", -1)


@pytest.fixture
def long_table(monkeypatch):
    monkeypatch.setattr(local, "LONG_TABLE_ROWS", 100)


def test_small_work_stays_in_the_calling_thread():
    assert places(spy(), "thread") == {threading.get_ident()}


def test_work_moves_to_workers_once_it_proves_slow(monkeypatch, long_table):
    monkeypatch.setattr(local, "WORTH_THREADS", 0.01)
    monkeypatch.setattr(local, "TRUSTED_SECONDS", 0.01)
    assert len(places(spy(thread_safe=True), "thread")) == 3


def test_each_task_gets_one_blas_thread_and_the_limit_is_restored(eager, long_table):
    with threadpool_limits(2):
        before = threadpool_info()
        assert places(spy(thread_safe=True), "blas") == {1}
        assert threadpool_info() == before


def test_a_users_engine_is_never_shared_between_threads(eager, long_table):
    assert os.getpid() not in places(spy(), "process")


def test_an_engine_that_cannot_be_pickled_runs_here(eager):
    assert places(spy(lock=threading.Lock()), "process") == {os.getpid()}


@pytest.mark.parametrize("rows", [100, 10**9], ids=["threads", "processes"])
def test_the_number_of_workers_changes_nothing(eager, monkeypatch, rows):
    monkeypatch.setattr(local, "LONG_TABLE_ROWS", rows)
    strided = pd.DataFrame(np.ascontiguousarray(FRAME), columns=NAMES, copy=False)
    one, two = (dagcheck.check(GRAPH, strided, engine="gcm,linear", n_jobs=n).to_json() for n in (1, 2))
    assert one == two


def test_splitting_a_large_group_changes_only_rounding(monkeypatch):
    def pvalues():
        report = dagcheck.check(f"dag {{ {' '.join(NAMES)} }}", FRAME.diff())
        return [test.p_value for test in report.tests]

    whole = pvalues()
    monkeypatch.setattr(engine_runs, "LARGEST_BATCH", 5)
    assert pvalues() == pytest.approx(whole, rel=1e-3)


def test_the_progress_bar_shows_on_a_terminal_only(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")

    def shown():
        with progress.progress_display(True) as show:
            show("Testing", 3, 7)
            time.sleep(0.3)
        return capsys.readouterr()

    assert shown() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    out, err = shown()
    assert (out, "3/7" in err) == ("", True)
