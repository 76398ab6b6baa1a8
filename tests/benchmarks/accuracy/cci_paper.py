"""The false-alarm and power study of Thorjussen et al. (2024), Figures 6 to 8, A1 and A2.

Every finished test is kept in --store, so an interrupted run resumes. Delete an engine's file to redo it.
"""

from functools import partial
from itertools import product

import numpy as np

from dagcheck import CCI, GCM, KCI, Multinomial
from dagcheck.engines.cci.metrics import Scorer
from dagcheck.engines.cci.paper import CCIPaper
from dagcheck.engines.cci.tail import counted_pvalue
from dagcheck.engines.textbook import TextbookGCM
from dagcheck.simulate import PAPER_FALSE, PAPER_TRUE, scenario
from tests.benchmarks.accuracy.cci import LEVEL, pvalue_of, sample_of
from tests.benchmarks.accuracy.cci_figures import CATEGORICAL, save_figures
from tests.benchmarks.harness import generator, resumed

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


def study(options, *, sizes, true_runs, false_runs, permutations):
    sizes = sorted({options.rows(rows) for rows in sizes})
    records = []
    for engine in ENGINES:
        cases = [
            (engine, name, rows, run, permutations if engine == "cci-paper" else None)
            for names, runs in ((PAPER_TRUE, true_runs), (PAPER_FALSE, false_runs))
            for run, rows, name in product(range(options.runs(runs)), sizes, names)
            if engine != "multinomial" or is_categorical(name)
        ]
        answers = resumed(rejections, cases, options.store / f"cci-study-{engine}.jsonl")
        for (_, name, rows, *_), answer in zip(cases, answers, strict=True):
            records += [(method, name, rows, rejected) for method, rejected in answer.items()]
    return save_figures(records, options.pictures())


PARTS = {"study": partial(study, sizes=(500, 2000), true_runs=50, false_runs=20, permutations=19)}
