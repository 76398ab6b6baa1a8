import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

STUCK = """
import hashlib, pathlib
from dagcheck.__main__ import run
from dagcheck.engines import selection
from dagcheck.engines.base import Engine
from dagcheck.run import local

class Stuck(Engine):
    def test(self, sample, rng):
        pathlib.Path("started").touch()
        hashlib.pbkdf2_hmac("sha256", b"", b"", 10**9)  # one call that Python cannot interrupt

selection.engine_class = lambda name: Stuck
local.WORTH_PROCESSES = -1
run()
"""


@contextmanager
def stuck_check(jobs, *, hangup="SIG_DFL"):
    """The command in the middle of a test, and its workers."""
    code = f"import signal; signal.signal(signal.SIGHUP, signal.{hangup})\n"
    code += f"signal.signal(signal.SIGINT, signal.default_int_handler)\n{STUCK}"
    command = [sys.executable, "-c", code, "good.dot", "data.csv", "--jobs", jobs, "--json", "out.json"]
    workers = []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not os.path.exists("started"):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            workers = psutil.Process(process.pid).children(recursive=True)
            yield process, workers
        finally:
            process.kill()
            for worker in survivors(workers):
                worker.kill()


def survivors(workers):
    _, alive = psutil.wait_procs(workers, timeout=1)
    return [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize(
    ("name", "jobs"), [("SIGINT", "1"), ("SIGINT", "2"), ("SIGTERM", "2"), ("SIGHUP", "2")]
)
def test_a_signal_stops_the_check_at_once_and_leaves_nothing(study, importable, name, jobs):
    before = set(os.listdir())
    with stuck_check(jobs) as (process, workers):
        process.send_signal(getattr(signal, name))
        assert process.wait(timeout=3) == 130
        assert survivors(workers) == []
        assert process.stderr.read() == "dagcheck: Interrupted.\n"
    assert bool(workers) == (jobs == "2")
    assert set(os.listdir()) - before == {"started"}


def test_a_hangup_that_is_ignored_as_under_nohup_stays_ignored(study, importable):
    with stuck_check("1", hangup="SIG_IGN") as (process, _):
        process.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(timeout=1.5)
