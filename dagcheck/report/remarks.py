"""The labelled remarks that follow the findings. `limit` caps each list; None shows everything."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator

from dagcheck.common.wording import counted, listed
from dagcheck.diagnose.strength import largest_first
from dagcheck.graph.scaffold import with_unspecified
from dagcheck.graph.statement import Statement
from dagcheck.report import advice, estimates, identification, phrases, related_rows, unresolved
from dagcheck.report.formatting import decimal, few, p_is
from dagcheck.report.result import CheckResult
from dagcheck.report.story import missable_effects, usually_missed
from dagcheck.run.outcome import Outcome

Limit = int | None
_RESULTS = {
    "violated": "the data disagree",
    "unresolved": "the data cannot settle it",
    "tolerated": "the effect is not shown to exceed the tolerance",
    "consistent": "the data do not disagree",
}


def remarks(report: CheckResult, limit: Limit = None) -> list[tuple[str, list[str]]]:
    """Each label that has something to say, with its paragraphs."""
    written = ((label, list(write(report, limit))) for label, write in _WRITERS.items())
    return [(label, paragraphs) for label, paragraphs in written if paragraphs]


def _first(paragraphs: list[str], limit: Limit, noun: str) -> Iterator[str]:
    if limit is None or len(paragraphs) <= limit:
        yield from paragraphs
    else:
        yield from paragraphs[: limit - 1]
        yield f"{paragraphs[limit - 1]} ({counted(len(paragraphs) - limit, f'more {noun}')}: see --verbose)"


def _asked(report: CheckResult, limit: Limit) -> Iterator[str]:
    if report.settings.statements == "custom":
        yield from _first([_answer(outcome, limit) for outcome in report.deciding], limit, "statement")


def _answer(outcome: Outcome, limit: Limit) -> str:
    opening = phrases.implied(outcome.statement, outcome.implied, limit)
    if outcome.status == "skipped":
        return f"{opening}; it could not be tested."
    return f"{opening}; {_RESULTS[outcome.status]} ({', '.join(phrases.figures(outcome))})."


def _ungrouped(report: CheckResult, limit: Limit) -> Iterator[str]:
    rest = [report.tests[position] for position in report.diagnosis.ungrouped]
    if rest and not (limit and advice.shows_plan(report)):  # the plan says what is left
        largest = f"{phrases.notation(rest[0].statement, limit)}, {phrases.figures(rest[0])[0]}"
        yield f"No finding covers {counted(len(rest), 'violation')}. Largest: {largest}."


def _adjustment(report: CheckResult, limit: Limit) -> Iterator[str]:
    if report.diagnosis.adjustment:
        yield from identification.adjustment(report.diagnosis.adjustment, limit)


def _assumed(report: CheckResult, limit: Limit) -> Iterator[str]:
    if groups := sum(each.statement.kind == "tetrads" for each in report.deciding):
        yield f"Linear relations to the latent nodes, in {counted(groups, 'group')} of tetrads."
    if report.settings.covariance:
        yield "Linear relations, independent rows and even errors, since a matrix shows nothing else."


def _next(report: CheckResult, limit: Limit) -> Iterator[str]:
    """What would make an inconclusive check conclusive."""
    if (
        report.verdict != "inconclusive"
        or report.settings.statements == "custom"
        or report.coverage.unresolved
    ):
        return
    if not report.coverage.tested and not report.coverage.lacking_data:
        yield identification.to_measure(with_unspecified(report.graph, report.settings.unspecified), limit)
    elif report.coverage.allowed or report.settings.cluster:
        yield "More groups, or a longer series, would help more than further rows from the same ones."
    elif not any("--counts" in (each.result.reason or "") for each in report.deciding):
        yield "The graph can be tested, but that takes more complete rows."


def _data(report: CheckResult, limit: Limit) -> Iterator[str]:
    kinds: dict[str, list[str]] = {}
    for name, column in report.columns.items():
        levels = f" ({column.levels})" if column.levels and column.kind != "binary" else ""
        kinds.setdefault(column.kind, []).append(name + levels)
    rows = ", ".join(
        [counted(report.n_rows, "case" if report.settings.counts else "row"), *related_rows.declared(report)]
    )
    if report.settings.counts:
        rows += f", as counted by {report.settings.counts}"
    if report.settings.weights:
        rows += f", weighted by {report.settings.weights}"
    if limit and len(report.columns) > max(2 * limit, 40):
        limit = few(limit)
    types = "; ".join(f"{kind}: {listed(names, limit)}" for kind, names in sorted(kinds.items()))
    yield f"{rows}. {types}".rstrip()


def _missing(report: CheckResult, limit: Limit) -> Iterator[str]:
    lost = [outcome.rows_lost for outcome in report.deciding if outcome.rows_lost]
    only_lags = report.settings.time and not any(column.missing for column in report.columns.values())
    if not lost or only_lags:
        return
    columns = sorted(report.columns.items(), key=lambda item: -item[1].missing)
    gaps = listed([f"{name} ({column.missing:,})" for name, column in columns if column.missing], limit)
    rows = counted(max(lost), "row") if min(lost) == max(lost) else f"{min(lost):,} to {max(lost):,} rows"
    yield f"{counted(len(lost), 'test')} lost {rows} to missing values{f' in {gaps}' if gaps else ''}."
    if doubtful := len(report.diagnosis.missingness):
        yield f"Leaving those rows out could explain {counted(doubtful, 'violation')}."


def _skipped(report: CheckResult, limit: Limit) -> Iterator[str]:
    reasons = Counter(outcome.result.reason for outcome in report.deciding if outcome.status == "skipped")
    lines = [
        phrases.sentence(f"{counted(times, 'statement')}: {why}") for why, times in reasons.most_common()
    ]
    yield from _first(lines, few(limit), "reason")
    if replaced := sum(outcome.replaces is not None for outcome in report.deciding):
        yield f"Another separator was tested in place of {counted(replaced, 'vacuous statement')}."


def _tolerated(report: CheckResult, limit: Limit) -> Iterator[str]:
    tolerated = [outcome for outcome in report.deciding if outcome.status == "tolerated"]
    if tolerated:
        largest = min(tolerated, key=largest_first)
        yield (
            f"{counted(len(tolerated), 'effect')} detected, "
            f"but not shown to exceed {report.settings.tolerance:g}. "
            f"Largest: {phrases.notation(largest.statement, limit)}, {phrases.figures(largest)[0]}."
        )


def _unseen(report: CheckResult, limit: Limit) -> Iterator[str]:
    if sizes := missable_effects(report):
        typical, worst = statistics.median(sizes), max(sizes)
        weakest = f" In the weakest test, that is {decimal(worst)}." if worst > 1.25 * typical else ""
        yield usually_missed(typical) + weakest
    elif passed := [outcome.result.n for outcome in report.deciding if outcome.status == "consistent"]:
        yield f"How large an effect these tests could miss, with {counted(min(passed), 'row')}, is not known."
    for group in report.settings.unspecified:
        yield f"Nothing is claimed or tested about how these relate: {listed(group, limit)}."
    if pairs := report.diagnosis.untestable:
        between = listed([f"{a} and {b}" for a, b in pairs], few(limit, 2), "; ")
        yield f"No test can reach {counted(len(pairs), 'missing edge')}, between {between}."


def _engines(report: CheckResult, limit: Limit) -> Iterator[str]:
    if len(report.by_engine) < 2:
        return
    first, *others = report.by_engine
    deciding = _rejections(report.deciding)
    for name in others:
        theirs = _rejections(report.by_engine[name])
        shared = [statement for statement in theirs if statement in deciding]
        differing = [statement for statement in shared if theirs[statement] != deciding[statement]]
        tally = f"{name} rejects {sum(theirs.values()):,} of {counted(len(theirs), 'statement')}"
        if not differing:
            yield f"{tally}, in agreement with {first}." if shared else f"{tally}."
            continue
        cases = [
            f"{phrases.notation(each, limit)} (only {name if theirs[each] else first})" for each in differing
        ]
        yield (
            f"{tally}, and disagrees with {first}, which gives the verdict, on {len(differing):,}: "
            f"{listed(cases, few(limit), '; ')}."
        )


def _rejections(outcomes: list[Outcome]) -> dict[Statement, bool]:
    return {each.statement: each.status == "violated" for each in outcomes if each.status != "skipped"}


def _fisher(report: CheckResult, limit: Limit) -> Iterator[str]:
    if fisher := report.diagnosis.fisher_c:
        yield (
            f"C = {fisher.statistic:,.2f}, df = {fisher.df:,}, {p_is(fisher.pvalue)}. "
            "This pools the tests; the verdict comes from them one by one."
        )
        if fisher.skipped:
            yield f"C covers only part of the graph: {counted(fisher.skipped, 'statement')} had no test."


def _relabelling(report: CheckResult, limit: Limit) -> Iterator[str]:
    comparison = report.diagnosis.relabelling
    if comparison is None:
        return
    as_good = sum(share <= comparison.violated_share for share in comparison.relabelled_shares)
    yield (
        "Not the verdict, since a wrong graph can still beat chance: "
        f"of {counted(comparison.graphs, 'graph')} "
        f"with the names shuffled, {as_good:,} fit at least as well as yours ({p_is(comparison.pvalue)}), "
        f"and {comparison.equivalent_share:.0%} imply the same statements."
    )


def _notes(report: CheckResult, limit: Limit) -> Iterator[str]:
    notes = [phrases.sentence(note) for note in report.notes + report.diagnosis.notes]
    if report.settings.correction == "none" and len(report.tested) > 1:
        notes.insert(0, "With no correction, a correct graph is often contradicted by chance.")
    yield from _first(notes, few(limit, 2), "note")


_WRITERS: dict[str, Callable[[CheckResult, Limit], Iterator[str]]] = {
    "Asked": _asked,
    "Holdout": advice.holdout,
    "Ungrouped": _ungrouped,
    "Unresolved": lambda report, limit: iter(unresolved.beside_violations(report, few(limit))),
    "Adjust": _adjustment,
    "Estimate": estimates.details,
    "Assumed": _assumed,
    "Next": _next,
    "Data": _data,
    "Rows": lambda report, limit: related_rows.allowance(report, few(limit)),
    "Missing": _missing,
    "Skipped": _skipped,
    "Tolerated": _tolerated,
    "Edges": advice.unseen_edges,
    "Unseen": _unseen,
    "Engines": _engines,
    "Fisher's C": _fisher,
    "Relabelled": _relabelling,
    "Notes": _notes,
}
