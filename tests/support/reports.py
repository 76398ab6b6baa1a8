"""Reports made by hand, so that each renderer is tested on known facts and without running an engine."""

import math
import random
from dataclasses import replace

from dagcheck.diagnose.results import AdjustmentSets, Diagnosis, Finding, Profile, Repair, Series
from dagcheck.errors import Untestable
from dagcheck.graph.graph import Graph
from dagcheck.graph.implications import implications
from dagcheck.graph.statement import Statement, parse_statement
from dagcheck.report.report import Report
from dagcheck.report.result import ColumnSummary
from dagcheck.run.outcome import Outcome
from dagcheck.run.settings import Settings
from dagcheck.stats.result import CIResult

AWKWARD = (
    "<b>x</b>",
    "=1+1",
    "[red]",
    r"$\frac{x$",
    "</script><script>window.ran=1</script>",
    "bell\a\x1b[2J\nline",
    '"a" & \\N {{ 7*7 }}',
    "_年齢",
)
LONG = (
    "age_in_years_at_first_visit",
    "cigarettes_per_day_at_baseline",
    "systolic_blood_pressure_mmhg",
    "weight_change_over_ten_years",
)


def outcome(statement, status="consistent", effect=0.01, *, shape="trend", engine="gcm", n=500, **fields):
    if isinstance(statement, str):
        statement = parse_statement(statement)
    if status == "skipped":
        result = CIResult(math.nan, math.nan, n, reason=f"{statement.x[0]} is constant")
        return Outcome(statement, engine, status, result, None, None, **fields)
    p = 0.4 if status == "consistent" else 10 ** (-3 - 20 * abs(effect))
    bounds = (effect - 0.08, effect + 0.08)
    result = CIResult(p, 1.0, n, effect, bounds, shape, provisional=status == "consistent")
    return Outcome(statement, engine, status, result, p, min(3 * p, 1), **fields)


def vacuous(statement):
    skipped = outcome(statement, "skipped")
    return replace(skipped, result=CIResult.skip(Untestable("it is fixed", skipped.x), 500))


def graph_of(*edges, **roles):
    return Graph(tuple(sorted({node for edge in edges for node in edge})), tuple(sorted(edges)), **roles)


def report_of(tests, graph=None, settings=None, notes=(), **diagnosis):
    graph = graph or graph_of(("a", "b"), ("b", "c"), ("c", "d"))
    columns = {node: ColumnSummary("continuous") for node in graph.observed}
    return Report(graph, settings or Settings(), tuple(tests), Diagnosis(**diagnosis), 500, columns, notes)


def repair(graph, a, mark, b, rank=1, **fields):
    kind = "directed" if mark == "->" else "bidirected"
    edited = replace(graph, **{kind: tuple(sorted([*getattr(graph, kind), (a, b)]))})
    return Repair("add", (a, mark, b), rank, edited, **fields)


def profile(x, y, bins=(0.0, 1.0, 2.0)):
    series = [Series(label, (-0.3, math.nan, 0.4), (0.1, math.nan, 0.1)) for label in (x, y)]
    return Profile(x, y, bins, tuple(series))


def chain_report(names="abcd"):
    """The chain a -> b -> c -> d, where the data want an edge between a and c."""
    a, b, c, d = names
    graph = graph_of((a, b), (b, c), (c, d), exposure=(b,), outcome=(d,))
    tests = [
        outcome(Statement((a,), (d,), (b,)), "violated", 0.15),
        outcome(Statement((a,), (c,), (b,)), "violated", -0.3),
        outcome(Statement((b,), (d,), (c,))),
    ]
    repairs = (
        repair(graph, a, "->", c, adjustment_valid=(False,), adjustment_sets=((a,),)),
        repair(graph, min(a, c), "<->", max(a, c), adjustment_valid=(True,), adjustment_sets=((),)),
        repair(graph, a, "->", d, rank=2, unexplained=1, adjustment_valid=(False,)),
    )
    return report_of(
        tests,
        graph,
        findings=(Finding((1, 0), repairs),),
        adjustment=AdjustmentSets((b,), (d,), ((),)),
        detectable={2: 0.14},
        profiles={1: profile(a, c), 0: profile(a, d, (a, b, c))},
    )


def large_report(nodes, findings, *, edges_per_node=1.5, name="v{:03}"):
    """A random graph with every pair's statement, and this many findings of three violations each."""
    rng = random.Random(nodes)
    names = [name.format(index) for index in range(nodes)]
    edges = set()
    while len(edges) < edges_per_node * nodes:
        edges.add(tuple(sorted(rng.sample(names, 2))))
    graph = Graph(tuple(names), tuple(sorted(edges)))
    statements = implications(graph)
    tests = [outcome(statement, effect=rng.gauss(0, 0.03)) for statement in statements]
    chosen = rng.sample(range(len(tests)), 3 * findings)
    for order, position in enumerate(chosen):
        tests[position] = outcome(statements[position], "violated", 0.6 - 0.4 * order / len(chosen))
    found = []
    for start in range(0, len(chosen), 3):
        a, b = sorted(statements[chosen[start]].names[:2])
        repairs = (repair(graph, a, "->", b), repair(graph, a, "<->", b))
        found.append(Finding(tuple(chosen[start : start + 3]), repairs))
    profiles = {position: profile(*statements[position].names[:2]) for position in chosen[:12:3]}
    detectable = dict.fromkeys(range(len(tests)), 0.12)
    return report_of(tests, graph, findings=tuple(found), detectable=detectable, profiles=profiles)
