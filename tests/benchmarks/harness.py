"""What every benchmark shares: its options, seeds, running on all cores, timing and tables."""

import json
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[2]
CASES_PER_SAVE = 52


@dataclass(frozen=True)
class Options:
    scale: float
    store: Path
    rscript: str | None

    @property
    def publishes(self):
        """Only a run of the usual size may change the docs."""
        return self.scale == 1

    def runs(self, usual):
        return max(round(usual * self.scale), 1)

    def rows(self, usual):
        return self._shrunk(usual, 200)

    def nodes(self, usual):
        return self._shrunk(usual, 8)

    def _shrunk(self, usual, least):
        return min(max(round(usual * self.scale), least), usual)

    def pictures(self):
        folder = ROOT / "docs" / "img" if self.publishes else self.store
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def generator(*key):
    """A random generator fixed by the key, such as (study, scenario, rows, run)."""
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def run_all(function, cases, jobs=-1):
    """`function(*case)` for each case, in order, with one thread in each worker."""
    with parallel_config("loky", inner_max_num_threads=1):
        return Parallel(n_jobs=jobs)(delayed(function)(*case) for case in cases)


def resumed(function, cases, path):
    """`function(*case)` for each case. Cases and answers must be JSON values."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    known = {tuple(case): answer for case, answer in map(json.loads, path.read_text().splitlines())}
    pending = [case for case in cases if case not in known]
    for start in range(0, len(pending), CASES_PER_SAVE):
        batch = pending[start : start + CASES_PER_SAVE]
        answers = dict(zip(batch, run_all(function, batch), strict=True))
        with path.open("a") as file:
            file.write("".join(json.dumps(item) + "\n" for item in answers.items()))
        known |= answers
    return [known[case] for case in cases]


def timed(work):
    """What `work()` returns, and its CPU seconds on one thread."""
    with threadpool_limits(1):
        started = time.process_time()
        result = work()
        return result, time.process_time() - started


def cpu_seconds(work, repeats=1, summary=min):
    return summary([timed(work)[1] for _ in range(repeats)])


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def publish(page, name, text):
    """Replace what stands between `<!-- name -->` and `<!-- end -->` on a page of the docs."""
    path = ROOT / "docs" / page
    before, marker, rest = path.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    if not marker:
        raise SystemExit(f"{page} has no place for {name}.")
    path.write_text(before + marker + text + "\n" + rest[rest.index("<!-- end -->") :], encoding="utf-8")
