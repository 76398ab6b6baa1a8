"""Against a real Dask cluster of our own on loopback."""

import os
import socket
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import dagcheck
from dagcheck import CIResult, Engine, EngineError, UsageError
from dagcheck.cli.command import main
from dagcheck.run import dask_workers

NAMES = [f"v{i}" for i in range(8)]
GRAPH = " -> ".join(NAMES)
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 8)).cumsum(axis=1), columns=NAMES)


@contextmanager
def cluster(folder, workers):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, local_directory=folder, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        for nanny in local.workers.values():
            nanny.process.on_exit = lambda _code: None  # a worker that is stopped stays stopped
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Shared, so a test that stops a worker must start a cluster of its own."""
    with cluster(tmp_path_factory.mktemp("dask"), workers=2) as client:
        yield client


def tables(client):
    def held(dask_worker):
        return [name for name in dask_worker.plugins if name.startswith("dagcheck")]

    return [name for names in client.run(held).values() for name in names]


def test_the_command_gives_the_same_report_and_leaves_no_data_behind(client, study, capfd):
    command = ["good.dot", "data.csv", "--engine", "gcm,linear", "--json", "-"]
    assert main(command) == 0
    here = capfd.readouterr().out
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    assert capfd.readouterr().out == here
    assert tables(client) == []


def test_each_worker_gets_the_table_once(client):
    class Marks(Engine):
        def screen(self, data, statements, plan):
            time.sleep(0.05)
            copy = vars(data.variables["v0"]).setdefault("copy", os.urandom(8))
            return [CIResult(0.5, 0.0, 400, details={"at": (os.getpid(), copy)}) for _ in statements]

        test = None

    report = dagcheck.check(GRAPH, FRAME, engine=Marks(), scheduler=client)
    copies = {test.result.details["at"] for test in report.tests}
    assert sorted(process for process, _ in copies) == sorted(client.run(os.getpid).values())


def test_an_error_on_a_worker_arrives_as_itself(client):
    class Broken:
        def test(self, sample, rng):
            return 2.0

    with pytest.raises(EngineError, match="as the p-value"):
        dagcheck.check(GRAPH, FRAME, engine=Broken(), scheduler=client)
    assert tables(client) == []


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(dask_workers, "__version__", "99")
    with pytest.raises(UsageError, match="Install dagcheck 99"):
        dagcheck.check(GRAPH, FRAME, scheduler=client)


def stopping(victim):
    class Stops(Engine):
        def test(self, sample, rng):
            time.sleep(0.02)
            vars(sample.x[0])["tests"] = vars(sample.x[0]).get("tests", 0) + 1
            if os.getpid() == victim and vars(sample.x[0])["tests"] == 2:
                os._exit(1)
            return rng.uniform(0.5, 1)

    return Stops()


def test_losing_a_worker_part_way_changes_nothing(tmp_path):
    with cluster(tmp_path, workers=2) as client:
        victim = min(client.run(os.getpid).values())
        report = dagcheck.check(GRAPH, FRAME, engine=stopping(victim), scheduler=client)
        assert not psutil.pid_exists(victim)
    assert report.to_json() == dagcheck.check(GRAPH, FRAME, engine=stopping(victim)).to_json()


def test_losing_every_worker_is_an_error_and_no_hang(tmp_path, monkeypatch):
    monkeypatch.setattr(dask_workers, "NO_WORKER_SECONDS", 0.2)
    with cluster(tmp_path, workers=1) as client:
        (victim,) = client.run(os.getpid).values()
        with pytest.raises(UsageError, match="no workers"):
            dagcheck.check(GRAPH, FRAME, engine=stopping(victim), scheduler=client)


def test_losing_every_worker_with_a_finished_result_is_no_hang_either(tmp_path, monkeypatch):
    class DiesWhenFetched:
        def __reduce__(self):
            os._exit(1)

    class Finishes(Engine):
        def test(self, sample, rng):
            return CIResult(0.5, 0.0, 400, details={"trap": DiesWhenFetched()})

    monkeypatch.setattr(dask_workers, "NO_WORKER_SECONDS", 0.2)
    with cluster(tmp_path, workers=1) as client, pytest.raises(UsageError, match="no workers"):
        dagcheck.check("v0 -> v1 -> v2", FRAME, engine=Finishes(), scheduler=client)


@pytest.mark.parametrize("listening", [False, True], ids=["closed port", "silent program"])
def test_an_unreachable_scheduler_is_a_quick_clear_error(study, capfd, monkeypatch, listening):
    monkeypatch.setattr(dask_workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["good.dot", "data.csv", "--scheduler", address]) == 2
        out, err = capfd.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert f"Cannot reach a Dask scheduler at {address}" in err
