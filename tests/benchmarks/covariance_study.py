"""False alarms and power of the textbook GCM, pcm, ghcm, linear and chisq.

python -m tests.benchmarks.covariance_study pcm ghcm gcm design chisq [--scale 0.2] [--seed 1]
"""

import argparse
import time
from functools import partial

import numpy as np

import dagcheck
from dagcheck.simulate import scenario
from tests.benchmarks import covariance_models as models

SMOOTH = ("linear8", "nonlinear5", "strong", "shared_spread", "lognormal", "A9", "A13")


def named(name, n, rng):
    drawn = scenario(name, n, rng=rng)
    return drawn.data, {"given": drawn.given}


def bent(kind, n, rng):
    """Y's mean depends on X, but has no trend in it: the plain GCM has no power."""
    z1, z2, e, f = rng.normal(size=(4, n))
    link = {"square": 0.25 * e**2, "product": 0.3 * e * z1, "cosine": 0.5 * np.cos(2 * e)}[kind]
    columns = {"X": np.tanh(z1) + e, "Y": z1 - np.sin(z2) + link + f, "Z1": z1, "Z2": z2}
    return columns, {"given": ["Z1", "Z2"]}


def pcm_rows():
    for name in SMOOTH:
        yield f"true: {name}", "pcm", 35, partial(named, name, 500)
    for kind in ("square", "product", "cosine"):
        yield f"false: {kind}", "pcm", 20, partial(bent, kind, 500)
        yield f"false: {kind}", dagcheck.TextbookGCM(), 20, partial(bent, kind, 500)


def ghcm_rows():
    for model in models.CURVE_MODELS:
        yield f"true: {model}", "ghcm", 150, partial(models.curves, model, 200)
        yield f"false: {model}", "ghcm", 20, partial(models.curves, model, 200, effect=0.3)
    yield "true: curves, 35 rows", "ghcm", 150, partial(models.curves, "curves", 35)


def gcm_rows():
    for name in ("strong", "lognormal", "A9", "nonlinear5", "steps"):
        for learner in ("linear", "xgboost"):
            yield f"true: {name}, {learner}", dagcheck.TextbookGCM(learner), 30, partial(named, name, 500)


def design_rows():
    for engine, runs in (("linear", 1000), (dagcheck.TextbookGCM("xgboost"), 50), ("pcm", 10)):
        yield "true: 15 clusters", engine, runs, partial(models.clustered, 15)
        yield "true: 15 uneven clusters", engine, runs, partial(models.clustered, 15, uneven=True)
        yield "true: weights", engine, runs, partial(models.oversampled, 300)


def chisq_rows():
    tables = {
        "dense": partial(models.categories, 2000, 4, 3, spread=0.2),
        "27 strata": partial(models.categories, 800, 27, 3, spread=1.5),
        "200 strata": partial(models.categories, 800, 200, 3),
        "8 levels": partial(models.categories, 400, 10, 8),
        "rare": partial(models.categories, 800, 10, 2, spread=0.5, shift=3.5),
    }
    for name, draw in tables.items():
        yield f"true: {name}", "chisq", 1000, draw
        yield f"false: {name}", "chisq", 50, partial(draw, effect=0.2)


STUDIES = {"pcm": pcm_rows, "ghcm": ghcm_rows, "gcm": gcm_rows, "design": design_rows, "chisq": chisq_rows}


def report(label, engine, runs, draw, seed):
    start = time.process_time()
    pvalues = np.empty(runs)
    for run in range(runs):
        frame, options = draw(np.random.default_rng([seed, run, *label.encode()]))
        pvalues[run] = dagcheck.ci_test(frame, "X", "Y", engine=engine, rng=run, **options).pvalue
    rates = " | ".join(f"{np.mean(pvalues <= level):.3f}" for level in (0.05, 0.002))
    seconds = (time.process_time() - start) / runs
    name = getattr(engine, "name", engine)
    print(f"| {name} | {label} | {runs} | {rates} | {np.isnan(pvalues).sum()} | {seconds:.3f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=STUDIES)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of runs")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(
        "| Engine | Statement | Runs | p <= 0.05 | p <= 0.002 | Skipped | CPU s a run |\n" + "|---" * 7 + "|"
    )
    for study in arguments.studies:
        for label, engine, runs, draw in STUDIES[study]():
            report(label, engine, max(round(runs * arguments.scale), 1), draw, arguments.seed)


if __name__ == "__main__":
    main()
