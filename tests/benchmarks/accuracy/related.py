"""Whole checks on rows that are not independent. One part needs tigramite."""

import numpy as np
import pandas as pd
import statsmodels.api as sm

import dagcheck
from dagcheck.graph.lags import lagged
from tests.benchmarks.harness import cpu_seconds, generator, markdown, run_all, timed
from tests.benchmarks.scenarios import related

EDGE = 0.25
STUDIES = {"undeclared": related.UNDECLARED, "declared": related.DECLARED, "independent": related.INDEPENDENT}


def contradicted(kind, name, extra, plain, run):
    """With `plain`, the rows are taken as independent, though lags and gaps are still respected."""
    study = STUDIES[kind][name](generator("related", name, run), extra)
    options = study.options
    if plain:
        options = {"independent_rows": True}
        study = related.Study(study.data.rename(columns={"time": "e"}), graph=study.graph)
    return dagcheck.check(study.graph, study.data, n_jobs=1, **options).verdict == "contradicted"


def share(kind, name, extra, plain, runs):
    return np.mean(run_all(contradicted, [(kind, name, extra, plain, run) for run in range(runs)]))


def error_rates(kind):
    def table(options):
        runs, fewer = options.runs(200), options.runs(40)
        rows = [
            [
                name,
                f"{share(kind, name, 0, False, runs):.3f}",
                "" if name.startswith("Lagged") else f"{share(kind, name, 0, True, fewer):.2f}",
                f"{share(kind, name, EDGE, False, fewer):.2f}",
            ]
            for name in STUDIES[kind]
        ]
        header = [f"True graph rejected, {runs} runs", f"As independent rows, {fewer}", f"Power, {fewer}"]
        return markdown(["Rows", *header], rows)

    return table


def power_lost(options):
    runs, rows = options.runs(200), []
    for name in related.INDEPENDENT:
        default, plain = (share("independent", name, 0.15, each, runs) for each in (False, True))
        rows.append([name, f"{default:.3f}", f"{plain:.3f}"])
    return markdown(["Independent rows", f"Power, {runs} runs", "With `--independent-rows`"], rows)


def pcmci_rejects(frame, edges):
    """tigramite's partial correlation test of each missing link given the parents, under Bonferroni."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr

    names, test = list("abcde"), ParCorr()
    test.set_dataframe(DataFrame(frame.sort_values("step")[names].to_numpy()))
    pvalues = {}
    for effect in names:
        parents = [(names.index(a), -lag) for a, lag, b in edges if b == effect]
        for cause, lag in ((cause, lag) for cause in names for lag in (1, 2, 3, 4)):
            if (link := (names.index(cause), -lag)) not in parents:
                found = test.run_test([link], [(names.index(effect), 0)], parents, tau_max=2)
                pvalues[cause, lag, effect] = found[1]
    best = min(pvalues, key=pvalues.get)
    return best if pvalues[best] * len(pvalues) <= 0.05 else None


def lag_search(run):
    """Whether each tool rejects the true graph, whether it names a dropped edge first, and its seconds."""
    frame = related.lagged_study(generator("dropped lag", run), 0).data
    lagged_edges = [edge for edge in related.LAGGED_EDGES if edge[1]]
    dropped = lagged_edges[run % len(lagged_edges)]
    kept = [edge for edge in related.LAGGED_EDGES if edge != dropped]

    def check(edges):
        return dagcheck.check(related.lagged_graph(edges), frame, time="step", n_jobs=1)

    (true, ours), (alarm, theirs) = (
        timed(lambda f=f: f(related.LAGGED_EDGES)) for f in (check, lambda e: pcmci_rejects(frame, e))
    )
    first = [finding.repairs[0].edge for finding in check(kept).findings[:1] if finding.repairs]
    return [
        [true.verdict == "contradicted", first == [(lagged(*dropped[:2]), "->", dropped[2])], ours],
        [alarm is not None, pcmci_rejects(frame, kept) == dropped, theirs],
    ]


def lags(options):
    runs = options.runs(108)
    means = np.mean(run_all(lag_search, [(run,) for run in range(runs)]), axis=0)
    rows = [
        [name, *(f"{value:.2f}" for value in mean)]
        for name, mean in zip(("dagcheck", "tigramite's ParCorr"), means, strict=True)
    ]
    return markdown(
        [f"{runs} series", "True graph rejected", "Dropped edge named first", "CPU seconds"], rows
    )


def variance_ratios(design, run):
    """The squared score of a plain test over that of a corrected one: ours, and statsmodels' sandwich."""
    rng, n = generator("variance", design, run), 2000
    groups = rng.integers(60, size=(2, n))
    if design == "series":
        x, y = (related.autoregressive(rng, n, 0.8) for _ in "xy")
        options, sandwich = {"time": "step"}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 25}}
    else:
        x, y = (sum(rng.normal(size=60)[each] for each in groups) + rng.normal(size=n) for _ in "xy")
        options, sandwich = {"cluster": ["a", "b"]}, {"cov_type": "cluster", "cov_kwds": {"groups": groups.T}}
    frame = pd.DataFrame({"x": x, "y": y, "a": groups[0], "b": groups[1], "step": np.arange(n)})
    # At this level every result is corrected, and not only those that could accuse.
    result = dagcheck.ci_test(frame, "x", "y", engine="linear", alpha=0.999999, **options)
    model = sm.OLS(y, sm.add_constant(x))
    theirs = (model.fit(**sandwich).bse[1] / model.fit().bse[1]) ** 2
    # A result from within the groups is another analysis, with a variance of its own.
    effective_n = np.nan if result.within else result.effective_n or np.nan
    return n * np.corrcoef(x, y)[0, 1] ** 2, n / effective_n, theirs


def variances(options):
    runs, rows = options.runs(1000), []
    for design, name in (
        ("series", "AR(1) at 0.8, against Newey-West"),
        ("crossed", "60 by 60 groups, against two-way clusters"),
    ):
        means = np.nanmean(run_all(variance_ratios, [(design, run) for run in range(runs)]), axis=0)
        rows.append([name, *(f"{value:.1f}" for value in means)])
    return markdown(
        [f"Variance over that of independent rows, {runs} runs", "True", "dagcheck", "statsmodels"], rows
    )


def seconds(options):
    n, rng = options.rows(100_000) // 200 * 200, generator("related speed")
    graph = dagcheck.simulate.random_dag(12, rng=0)
    frame = dagcheck.simulate.from_graph(graph, n, types="continuous", rng=0)
    unit, step = np.divmod(np.arange(n), 10)
    frame = frame.assign(
        row=np.arange(n), unit=unit, step=step, site=unit // 500, year=rng.integers(40, size=n)
    )
    frame = frame.assign(east=rng.random(n), north=rng.random(n), event=rng.random(n) < 0.6)
    last = graph.order[-1]
    frame["follow_up"] = np.exp(frame[last] / frame[last].std())
    designs = {
        "None": {"independent_rows": True},
        "None, with the search for related rows": {},
        "`--time`": {"time": "row"},
        "A panel": {"time": "step", "cluster": "unit"},
        "Nested clusters, 20 outer ones": {"cluster": ["site", "unit"]},
        "Crossed clusters": {"cluster": ["unit", "year"]},
        "`--space`": {"space": ("east", "north")},
        "`--survival`": {"survival": {last: ("follow_up", "event")}},
    }
    wrong = dagcheck.Graph(graph.nodes, graph.directed[1:])
    times = [
        [
            cpu_seconds(lambda g=g, d=design: dagcheck.check(g, frame, n_jobs=1, **d), repeats=2)
            for g in (graph, wrong)
        ]
        for design in designs.values()
    ]
    rows = [[name, *(f"{value:.2f}" for value in pair)] for name, pair in zip(designs, times, strict=True)]
    return markdown([f"CPU seconds, 12 nodes and {n:,} rows", "True graph", "One edge dropped"], rows)


PARTS = {
    "undeclared": error_rates("undeclared"),
    "declared": error_rates("declared"),
    "power-lost": power_lost,
    "lags": lags,
    "variances": variances,
    "seconds": seconds,
}
