"""Is the effect that a report calls detectable found 80% of the time?

python -m tests.benchmarks.detectable [--runs 400]
"""

import argparse

import numpy as np
import pandas as pd

import dagcheck
from tests.benchmarks.harness import generator, markdown, run_all


def draw(rows, correlation, rng):
    z, e, f = rng.normal(size=(3, rows))
    return pd.DataFrame({"z": z, "x": z + e, "y": z + correlation * e + np.sqrt(1 - correlation**2) * f})


def power_at_detectable(engine, rows, level, runs):
    """The effect that checks of null data report at this level, and how often data with it are rejected."""
    rng = generator("detectable", engine, rows, level)

    def report(correlation):
        return dagcheck.check(
            "x <- z -> y", draw(rows, correlation, rng), engine=engine, alpha=level, n_jobs=1
        )

    effect = float(np.median([report(0.0).diagnosis.detectable[0] for _ in range(9)]))
    frames = (draw(rows, min(effect, 0.999), rng) for _ in range(runs))
    pvalues = [dagcheck.ci_test(frame, "x", "y", given=["z"], engine=engine).pvalue for frame in frames]
    return effect, float(np.mean(np.array(pvalues) <= level))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs = parser.parse_args().runs
    cases = [
        (engine, rows, level, runs)
        for engine in ("gcm", "linear")
        for rows, level in ((25, 0.05), (60, 0.005), (200, 0.001), (2000, 0.0003))
    ]
    results = run_all(power_at_detectable, cases)
    rows = [
        [*case[:3], f"{effect:.2f}", f"{power:.2f}"]
        for case, (effect, power) in zip(cases, results, strict=True)
    ]
    print(markdown(["Engine", "Rows", "Level", "Reported effect", "Power at that effect"], rows))


if __name__ == "__main__":
    main()
