"""The false-alarm and power study of Thorjussen et al. (2024), Figures 6 to 8, A1 and A2.

    python -m tests.benchmarks.cci_study                    # the reduced run in docs/cci.md
    python -m tests.benchmarks.cci_study --rows 500 800 2000 --runs 100 --power-runs 100 --permutations 1000

Every finished test is kept in --store, so an interrupted run resumes. Delete an engine's file to redo it.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

from dagcheck import CCI, GCM, KCI, Multinomial
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.paper import CCIPaper
from dagcheck.engines.cci.tail import counted_pvalue
from dagcheck.engines.textbook import TextbookGCM
from dagcheck.simulate import PAPER_FALSE, PAPER_TRUE, scenario
from tests.benchmarks.cci_figures import CATEGORICAL, publish
from tests.benchmarks.cci_store import LEVEL, pvalue_of, resumed, sample_of
from tests.benchmarks.harness import generator

ENGINES = {
    "cci-paper": None,
    "multinomial": Multinomial(),
    "textbook-gcm": TextbookGCM(learner="xgboost", folds=1, statistic="max", guarded=False),
    "kci": KCI(),
    "cci": CCI(),
    "gcm": GCM(),
}


def paper_rejections(drawn, metrics, permutations, rng):
    """What cci-paper decides under each metric. The fits are shared, and stop once none can reject."""
    model = CCIPaper(metric=metrics[0]).holdout(sample_of(drawn), {})
    scorers = [Scorer.of(metric) for metric in metrics]
    (observed,) = model.forecasts(rng, shuffled=False)
    signs = np.array([scorer.sign(observed) for scorer in scorers])

    def merits(forecasts):
        return signs * [scorer.score(forecasts)[0] for scorer in scorers]

    # Fits that are not yet drawn count as worse than the observed one.
    null = np.tile(merits(observed) - 1, (permutations, 1))
    for row in null:
        row[:] = merits(*model.forecasts(rng, shuffled=True))
        rejected = [
            counted_pvalue(own, column) <= LEVEL for column, own in zip(null.T, merits(observed), strict=True)
        ]
        if not any(rejected):
            break
    return {f"cci-paper {metric}": bool(each) for metric, each in zip(metrics, rejected, strict=True)}


def rejections(engine, name, rows, run, permutations):
    """Whether each method rejects, or None where it skips."""
    drawn = scenario(name, rows, rng=generator("cci study", name, rows, run))
    if engine == "cci-paper":
        metrics = ("logloss", "kappa") if is_categorical(name) else ("rmse", "mae")
        return paper_rejections(drawn, metrics, permutations, generator("splits", name, rows, run))
    pvalue = pvalue_of(drawn, ENGINES[engine], run)
    return {engine: None if pvalue is None else bool(pvalue <= LEVEL)}


def is_categorical(name):
    return name.removesuffix("-false") in CATEGORICAL


def cases(engine, options):
    permutations = options.permutations if engine == "cci-paper" else None
    return [
        (engine, name, rows, run, permutations)
        for names, runs in ((PAPER_TRUE, options.runs), (PAPER_FALSE, options.power_runs))
        for run, rows, name in product(range(runs), options.rows, names)
        if engine != "multinomial" or is_categorical(name)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 2000])
    parser.add_argument("--runs", type=int, default=20, help="data sets for each true statement")
    parser.add_argument("--power-runs", type=int, default=6, help="data sets for each false statement")
    parser.add_argument("--permutations", type=int, default=19, help="null fits of cci-paper")
    parser.add_argument("--store", type=Path, default=Path("build/cci"))
    parser.add_argument("--images", type=Path, default=Path("docs/img"))
    options = parser.parse_args()
    records = []
    for engine in options.engines:
        wanted = cases(engine, options)
        answers = resumed(rejections, wanted, options.store / f"study-{engine}.jsonl")
        for (_, name, rows, *_), answer in zip(wanted, answers, strict=True):
            records += [(method, name, rows, rejected) for method, rejected in answer.items()]
    publish(records, options.images)


if __name__ == "__main__":
    main()
