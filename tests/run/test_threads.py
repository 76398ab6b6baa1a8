import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import dagcheck

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 6)).cumsum(axis=1), columns=list("abcdef"))
GRAPHS = ["a -> b -> c  d -> e -> f", "a -> b -> d -> c -> e -> f"]


def report(graph):
    return dagcheck.check(graph, FRAME, n_jobs=1).to_json()


def limits():
    return {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}


class Probe:
    def __init__(self, meeting=None):
        self.seen, self.meeting = set(), meeting

    def test(self, sample, rng):
        if self.meeting:
            self.meeting.wait(10)
        self.seen.update(limits().values())
        return 0.5


def test_another_thread_gets_one_blas_thread_while_the_main_one_holds_a_limit():
    probe = Probe()
    with threadpool_limits(2), ThreadPoolExecutor(1) as threads:
        before = limits()
        threads.submit(dagcheck.check, "a -> b -> c", FRAME, engine=probe).result()
        assert (probe.seen, limits()) == ({1}, before)


def test_a_check_leaves_other_threads_free_to_set_limits():
    def limited():
        with threadpool_limits(1):
            return set(limits().values())

    report(GRAPHS[0])
    with ThreadPoolExecutor(1) as threads:
        assert threads.submit(limited).result() == {1}


def test_two_checks_at_once_give_the_reports_of_the_main_thread():
    expected = [report(graph) for graph in GRAPHS]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(report, GRAPHS * 2)) == expected * 2


def test_each_of_two_overlapping_checks_restores_its_own_threads_limits():
    pytest.importorskip("xgboost")  # it brings OpenMP, whose limit is each thread's own
    probe, steps = Probe(threading.Barrier(2)), threading.Barrier(2)

    def run(_):
        before = limits()
        steps.wait(10)
        dagcheck.check("a -> b -> c", FRAME, engine=probe)
        steps.wait(10)
        return limits() == before

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(run, range(2))) == [True, True]
    assert probe.seen == {1}
