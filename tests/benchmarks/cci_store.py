"""What the CCI simulations share: one test of a scenario, and answers kept in a file so that runs resume."""

import json

from dagcheck.data.load import load_dataset
from dagcheck.engines.base import Plan, Sample
from dagcheck.graph.statement import Statement
from dagcheck.run.runner import Runner
from tests.benchmarks.harness import run_all

LEVEL = 0.05
CASES_PER_SAVE = 52


def _loaded(drawn):
    statement = Statement((drawn.x,), (drawn.y,), drawn.given)
    return load_dataset(drawn.data, statement.names), statement


def sample_of(drawn):
    return Sample.of(*_loaded(drawn), Plan())


def pvalue_of(drawn, engine, seed):
    """The p-value of `ci_test` wherever that is at most `LEVEL`, or None for a skip. The rest cost less."""
    data, statement = _loaded(drawn)
    (result,) = Runner(data, engine, Plan(seed)).run([statement], confirm_below=LEVEL)
    return None if result.skipped else result.pvalue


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
