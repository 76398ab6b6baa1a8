"""False alarms, power and cost of the tetrad tests."""

import tracemalloc

import numpy as np
import pandas as pd

import dagcheck
from tests.benchmarks.harness import generator, markdown, run_all, timed
from tests.benchmarks.peers import run_r

CUTS = {"five-point": [-1.5, -0.5, 0.5, 1.5], "five-point, skewed": [-0.2, 0.5, 1.1, 1.7]}
FAULTS = {"cross-loading": ("f1", "->", "x0_0"), "shared error": ("x0_0", "<->", "x1_0")}
DAGITTY = """
lines <- readLines(file("stdin"))
graph <- dagitty::dagitty(lines[1]); names <- strsplit(lines[2], " ")[[1]]
tetrads <- dagitty::vanishingTetrads(graph)
for (line in lines[-(1:2)]) {
  S <- matrix(as.numeric(strsplit(line, " ")[[1]]), length(names), dimnames = list(names, names))
  found <- dagitty::localTests(graph, S, "tetrads", tetrads, sample.cov = S, sample.nobs = 500)
  cat(min(p.adjust(found$p.value, "holm")), "\\n")
}
"""


def model(factors, items):
    return "\n".join(f"f{f} =~ " + " + ".join(f"x{f}_{at}" for at in range(items)) for f in range(factors))


def responses(rng, n, factors=3, items=3, shape="normal", fault=None):
    """Loadings are 0.6 to 0.8. Factors correlate 0.3, and so do the errors that a fault joins."""

    def noise(*size):
        return (rng.chisquare(3, size) - 3) / np.sqrt(6) if shape == "skewed" else rng.normal(size=size)

    scores = np.sqrt(0.3) * noise(n, 1) + np.sqrt(0.7) * noise(n, factors)
    loadings, errors = rng.uniform(0.6, 0.8, factors * items), noise(n, factors * items)
    if fault == "shared error":
        errors[:, [0, items]] = np.sqrt(0.7) * errors[:, [0, items]] + np.sqrt(0.3) * noise(n, 1)
    values = scores.repeat(items, axis=1) * loadings + errors * np.sqrt(1 - loadings**2)
    values[:, 0] += 0.3 * scores[:, 1] * (fault == "cross-loading")
    values = 1 + np.digitize(values, CUTS[shape]) if shape in CUTS else values
    return pd.DataFrame(values, columns=[f"x{f}_{at}" for f in range(factors) for at in range(items)])


def alarm(n, factors, items, shape, run):
    frame = responses(generator("factors", n, factors, shape, run), n, factors, items, shape)
    return dagcheck.check(model(factors, items), frame, n_jobs=1).verdict == "contradicted"


def false_alarms(options):
    runs, rows = options.runs(200), []
    for factors, items in ((3, 3), (2, 6)):
        for shape in ("normal", "skewed", *CUTS):
            cases = ([(n, factors, items, shape, run) for run in range(runs)] for n in (100, 300, 2000))
            rows.append(
                [f"{factors} by {items}", shape, *(f"{np.mean(run_all(alarm, each)):.3f}" for each in cases)]
            )
    return markdown(["Factors by items", f"Items, {runs} runs each", "100 rows", "300", "2,000"], rows)


def faulty(fault, run):
    return responses(generator("factor faults", fault, run), 500, fault=fault)


def detection(fault, run):
    findings = dagcheck.check(model(3, 3), faulty(fault, run), n_jobs=1).findings
    return bool(findings), any(
        r.rank == 1 and r.edge == FAULTS[fault] for each in findings[:1] for r in each.repairs
    )


def power(options):
    runs, rows = options.runs(200), []
    for fault in FAULTS:
        found, named = np.array(run_all(detection, [(fault, run) for run in range(runs)])).T
        theirs = ""
        if options.rscript:
            frames = [faulty(fault, run) for run in range(runs)]
            lines = [
                " ".join(dagcheck.read_graph(model(3, 3)).to_dagitty().split()),
                " ".join(frames[0].columns),
            ]
            lines += [" ".join(map(str, frame.cov().to_numpy().ravel())) for frame in frames]
            pvalues = np.array(
                run_r(options.rscript, DAGITTY, text="\n".join(lines) + "\n").split(), dtype=float
            )
            theirs = f"{np.mean(pvalues <= 0.05):.2f}"
        rows.append([fault, f"{found.mean():.2f}", theirs, f"{named.sum() / max(found.sum(), 1):.2f}"])
    return markdown(
        [f"Fault of 0.3, 500 rows, {runs} runs", "Found", "By dagitty with Holm", "Of ours, named at rank 1"],
        rows,
    )


def cost(options):
    rows = []
    for fault in (None, "cross-loading"):
        frame = responses(generator("factor cost"), options.rows(5000), 8, 5, fault=fault)
        report, seconds = timed(lambda frame=frame: dagcheck.check(model(8, 5), frame, n_jobs=1))
        tracemalloc.start()
        dagcheck.check(model(8, 5), frame, n_jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append([fault or "none", len(report.tests), f"{seconds:.1f}", f"{peak / 2**20:.0f}"])
    return markdown(
        [
            "Fault, in 8 factors by 5 items and 5,000 rows",
            "Groups",
            "CPU seconds",
            "MiB allocated at the peak",
        ],
        rows,
    )


PARTS = {"false-alarms": false_alarms, "power": power, "cost": cost}
