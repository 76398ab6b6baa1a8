"""Whether the effect that a report calls detectable is found 80% of the time."""

import numpy as np

import dagcheck
from tests.benchmarks import scenarios
from tests.benchmarks.harness import generator, markdown, run_all


def power_at_detectable(engine, rows, level, runs):
    """The effect that checks of null data report at this level, and how often data with it are rejected."""
    rng = generator("detectable", engine, rows, level)

    def report(correlation):
        return dagcheck.check(
            "x <- z -> y",
            scenarios.linear_trend(rows, correlation, rng),
            engine=engine,
            alpha=level,
            n_jobs=1,
        )

    effect = float(np.median([report(0.0).diagnosis.detectable[0] for _ in range(9)]))
    frames = (scenarios.linear_trend(rows, min(effect, 0.999), rng) for _ in range(runs))
    pvalues = [dagcheck.ci_test(frame, "x", "y", given=["z"], engine=engine).pvalue for frame in frames]
    return effect, float(np.mean(np.array(pvalues) <= level))


def power_table(options):
    cases = [
        (engine, rows, level, options.runs(400))
        for engine in ("gcm", "linear")
        for rows, level in ((25, 0.05), (60, 0.005), (200, 0.001), (2000, 0.0003))
    ]
    results = run_all(power_at_detectable, cases)
    rows = [
        [*case[:3], f"{effect:.2f}", f"{power:.2f}"]
        for case, (effect, power) in zip(cases, results, strict=True)
    ]
    return markdown(["Engine", "Rows", "Level", "Reported effect", "Power at that effect"], rows)


PARTS = {"power": power_table}
