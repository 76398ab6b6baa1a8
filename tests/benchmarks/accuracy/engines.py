"""False alarms and power of the textbook GCM, pcm, ghcm, linear and chisq."""

from functools import partial

import numpy as np

import dagcheck
from tests.benchmarks import scenarios
from tests.benchmarks.harness import markdown, run_all, timed

SMOOTH = ("linear8", "nonlinear5", "strong", "shared_spread", "lognormal", "A9", "A13")


def named(name, n, rng):
    drawn = scenarios.draw(name, n, rng)
    return drawn.data, {"given": drawn.given}


def pcm_rows():
    for name in SMOOTH:
        yield f"true: {name}", "pcm", 35, partial(named, name, 500)
    for kind in ("square", "product", "cosine"):
        yield f"false: {kind}", "pcm", 20, partial(scenarios.bent, kind, 500)
        yield f"false: {kind}", dagcheck.TextbookGCM(), 20, partial(scenarios.bent, kind, 500)


def ghcm_rows():
    for model in scenarios.CURVE_MODELS:
        yield f"true: {model}", "ghcm", 150, partial(scenarios.curves, model, 200)
        yield f"false: {model}", "ghcm", 20, partial(scenarios.curves, model, 200, effect=0.3)
    yield "true: curves, 35 rows", "ghcm", 150, partial(scenarios.curves, "curves", 35)


def gcm_rows():
    for name in ("strong", "lognormal", "A9", "nonlinear5", "steps"):
        for learner in ("linear", "xgboost"):
            yield f"true: {name}, {learner}", dagcheck.TextbookGCM(learner), 30, partial(named, name, 500)


def design_rows():
    for engine, runs in (("linear", 1000), (dagcheck.TextbookGCM("xgboost"), 50), ("pcm", 10)):
        yield "true: 15 clusters", engine, runs, partial(scenarios.clustered, 15)
        yield "true: 15 uneven clusters", engine, runs, partial(scenarios.clustered, 15, uneven=True)
        yield "true: weights", engine, runs, partial(scenarios.oversampled, 300)


def chisq_rows():
    tables = {
        "dense": partial(scenarios.categories, 2000, 4, 3, spread=0.2),
        "27 strata": partial(scenarios.categories, 800, 27, 3, spread=1.5),
        "200 strata": partial(scenarios.categories, 800, 200, 3),
        "8 levels": partial(scenarios.categories, 400, 10, 8),
        "rare": partial(scenarios.categories, 800, 10, 2, spread=0.5, shift=3.5),
    }
    for name, draw in tables.items():
        yield f"true: {name}", "chisq", 1000, draw
        yield f"false: {name}", "chisq", 50, partial(draw, effect=0.2)


def trial(label, engine, draw, run):
    frame, keywords = draw(np.random.default_rng([0, run, *label.encode()]))
    return timed(lambda: dagcheck.ci_test(frame, "X", "Y", engine=engine, rng=run, **keywords).pvalue)


def table(cases, options):
    rows = []
    for label, engine, usual, draw in cases():
        runs = options.runs(usual)
        pvalues, seconds = np.transpose(run_all(trial, [(label, engine, draw, run) for run in range(runs)]))
        rates = [f"{np.mean(pvalues <= level):.3f}" for level in (0.05, 0.002)]
        name = getattr(engine, "name", engine)
        rows.append([name, label, runs, *rates, np.isnan(pvalues).sum(), f"{np.median(seconds):.3f}"])
    return markdown(
        ["Engine", "Statement", "Runs", "p <= 0.05", "p <= 0.002", "Skipped", "Median CPU s"], rows
    )


PARTS = {
    "pcm": partial(table, pcm_rows),
    "ghcm": partial(table, ghcm_rows),
    "gcm": partial(table, gcm_rows),
    "design": partial(table, design_rows),
    "chisq": partial(table, chisq_rows),
}
