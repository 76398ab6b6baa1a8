"""The verdict and the findings in words, for the terminal, the page and the annotated graph alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dagcheck.common.wording import counted, listed
from dagcheck.diagnose.results import Finding, Repair
from dagcheck.report import advice, phrases, related_rows, unresolved
from dagcheck.report.consequences import set_label
from dagcheck.report.formatting import braces, decimal
from dagcheck.report.result import CheckResult
from dagcheck.report.verdict import WEAK_EFFECT, Coverage

Grid = list[list[str]]
TITLES = {
    "contradicted": "Contradicted",
    "not_contradicted": "Not contradicted",
    "inconclusive": "Inconclusive",
}


@dataclass(frozen=True)
class Story:
    """One finding, told through its strongest violation."""

    claim: str
    shape: str
    evidence: list[str]
    before_edits: list[str]  # what would explain it better than an edit
    remarks: list[str]
    repairs: Sequence[Repair]  # of the best rank
    edits: Grid  # a header, then a row for each of `repairs`; empty if there are none
    runners_up: Grid


def title(report: CheckResult) -> str:
    weak = report.verdict == "not_contradicted" and _weakness(report)
    return TITLES[report.verdict] + (", but the check is weak" if weak else "")


def headline(report: CheckResult) -> str:
    """What follows the title, starting in lower case."""
    if report.verdict == "inconclusive":
        return _why_inconclusive(report)
    settings, tested = report.settings, len(report.tested)
    level = f"{phrases.CORRECTION_NAMES[settings.correction]}, alpha {settings.alpha:g}"
    if settings.tolerance:
        level += f", tolerance {settings.tolerance:g}"
    if report.verdict == "contradicted":
        share = f"{len(report.violations):,} of {counted(tested, 'statement')}"
        if tested == 1:
            share = "the one statement tested"
        return f"the data disagree with {share} ({level}). {_edits_needed(report)}".rstrip()
    statements = "the one statement tested is not" if tested == 1 else f"none of {tested:,} statements is"
    return f"{statements} violated ({level}). {_weakness(report) or 'Data cannot prove a graph.'}"


def _why_inconclusive(report: CheckResult) -> str:
    coverage = report.coverage
    implied = coverage.tested + coverage.skipped
    if coverage.unresolved:
        return unresolved.headline(report)
    if coverage.tested:
        cause = _missed(coverage, coverage.blind_effect) or (
            f"{coverage.lacking_data:,} of its {implied:,} statements could not be tested."
        )
        little = "the rows are too much alike" if coverage.allowed else "the data hold too little"
        return f"{little} to test your graph. {cause} This is not a pass."
    if implied:
        statements = (
            "its one statement could not" if implied == 1 else f"none of its {implied:,} statements could"
        )
        return f"nothing is known about your graph, because {statements} be tested."
    if report.deciding:
        return "your graph implies nothing that you asked about, so the results say nothing about it."
    return f"{phrases.NOTHING_IMPLIED} This is not a pass."


def missable_effects(report: CheckResult) -> list[float]:
    """For each statement not found violated, the smallest effect that its test would usually find."""
    known = report.diagnosis.detectable
    return [
        min(known[position], 1.0)
        for position, outcome in enumerate(report.deciding)
        if outcome.status in ("consistent", "tolerated") and position in known
    ]


def usually_missed(size: float) -> str:
    effects = "Even the strongest effects" if size >= 0.995 else f"Effects under {decimal(size)}"
    return f"{effects} would usually be missed."


def _weakness(report: CheckResult) -> str | None:
    """Why a pass says little, if it does."""
    coverage = report.coverage
    untested = "Most statements could not be tested." if coverage.skipped > coverage.tested else None
    return _missed(coverage, WEAK_EFFECT) or untested


def _missed(coverage: Coverage, effect: float) -> str | None:
    """What would be missed, if that includes an effect of this size."""
    if coverage.detectable and coverage.engine_misses(effect):
        return usually_missed(coverage.detectable)
    rows = counted(coverage.rows, "row")
    return f"With {rows}, sizeable effects would often be missed." if coverage.misses(effect) else None


def _fits(repair: Repair) -> bool:
    return not repair.unexplained and not repair.new_violations


def _edits_needed(report: CheckResult) -> str:
    findings, violations = report.findings, len(report.violations)
    if advice.shows_plan(report):
        return advice.removed(report)
    if findings and all(each.tests[0] in report.diagnosis.missingness for each in findings):
        return "Missing values could explain that."
    alone = len(findings) == 1 and findings[0].checked and not report.diagnosis.ungrouped
    if alone and any(map(_fits, findings[0].repairs)):
        them = {1: "it", 2: "both"}.get(violations, f"all {violations:,}")
        return f"One edit explains {them}."
    return ""


def story(
    report: CheckResult,
    finding: Finding,
    *,
    names: int | None = None,
    edits: int | None = None,
    sets: int | None = None,
    labelled_sets: bool = False,
) -> Story:
    """`names`, `edits` and `sets` cap the lists. Only an uncapped list of edits has runners-up.

    With `labelled_sets`, a legend says what the adjustment sets hold, and the tables only number them.
    """
    strongest, adjustment = report.tests[finding.tests[0]], report.diagnosis.adjustment
    best = [repair for repair in finding.repairs if repair.rank == 1]
    shown, worse = best[:edits], finding.repairs[len(best) :] if edits is None else ()
    evidence = phrases.figures(strongest)
    if len(finding.tests) > 1:
        evidence.append(f"and {counted(len(finding.tests) - 1, 'related violation')}")
    heading = "Edits that fit equally well" if len(best) > 1 else "The edit that fits"
    yours = adjustment.sets[:sets] if adjustment else None
    headings = (
        None
        if yours is None
        else [
            set_label(at, yours) if labelled_sets else _adjust(members, names)
            for at, members in enumerate(yours)
        ]
    )
    return Story(
        phrases.claim(strongest.statement, names),
        phrases.shape(strongest),
        evidence,
        list(_instead(report, finding, names)),
        list(_caveats(report, finding, len(best) - len(shown), names)),
        shown,
        _edit_table(heading if any(map(_fits, best)) else "Edits that fit in part", shown, headings, names),
        _edit_table("Edits that fit worse", worse, headings, names),
    )


def about_edits(report: CheckResult, stories: Sequence[Story]) -> list[str]:
    """What must be said under the edits of these stories."""
    marks = {repair.edge[1] for told in stories for repair in told.repairs}
    marks |= {step.edge[1] for step in report.plan}
    if not marks:
        return []
    hidden = "<-> is a hidden common cause. " if "<->" in marks else ""
    cautions = [f"{hidden}These data chose the edits, so test a repaired graph on fresh data."]
    if not all(finding.checked for finding in report.findings):
        cautions.append("Not everything that these edits imply was tested, so some may fit worse than shown.")
    if report.diagnosis.adjustment and len(stories) > 1:
        cautions.append(
            "Each row on adjustment is for that edit alone. Check again with all your edits made."
        )
    return cautions


def _instead(report: CheckResult, finding: Finding, names: int | None) -> Iterator[str]:
    if gaps := report.diagnosis.missingness.get(finding.tests[0]):
        yield f"Leaving out the rows that lack {listed(gaps, names)} could by itself explain this."
    yield from (advice.explained(each) for each in finding.explanations if each.kind != "measurement_error")
    if report.tests[finding.tests[0]].statement.kind == "tetrads":
        best = (
            phrases.in_factor_terms(each.edge, report.graph) for each in finding.repairs if each.rank == 1
        )
        if readings := list(filter(None, best)):
            yield f"It looks as if {listed(readings, 3, ', or ')}."


def _caveats(report: CheckResult, finding: Finding, hidden: int, names: int | None) -> Iterator[str]:
    if (result := report.tests[finding.tests[0]].result).within:
        whole = result.stages[0].effect if result.stages else None
        across = f" Across the table, the effect is {decimal(whole)}." if whole else ""
        yield f"This compares {related_rows.compared(result.within)}.{across}"
    if not finding.repairs:
        yield "No single permitted edit explains this."
    if tied := hidden + finding.omitted:
        yield f"Not shown: {counted(tied, 'more edit')} of the best rank."
    if finding.excluded:
        edges = listed([" ".join(edge) for edge in finding.excluded], names)
        yield f"Your time order or forbidden edges rule out what would fit better: {edges}."
    pair = report.tests[finding.tests[0]].pair_statement.canonical()
    if pair.x + pair.y in report.graph.free_in_lavaan:
        yield f"lavaan's sem() would leave this pair free. To do the same, add {pair.x[0]} ~~ {pair.y[0]}."
    yield from (advice.explained(each) for each in finding.explanations if each.kind == "measurement_error")


def _edit_table(
    heading: str, repairs: Sequence[Repair], sets: Sequence[str] | None, names: int | None
) -> Grid:
    """`sets` has a heading for each adjustment set of the user's. It is None without an exposure."""
    if not repairs:
        return []
    columns = [[heading, *(repair.edit for repair in repairs)]]
    if repairs[0].rank > 1:
        columns.append(["rank", *(str(repair.rank) for repair in repairs)])
    if not all(map(_fits, repairs)):
        columns.append(["fit", *(_misfit(repair, names) for repair in repairs)])
    if sets is not None:
        columns += _consequences(repairs, sets, names)
    return [list(row) for row in zip(*columns, strict=True)]


def _misfit(repair: Repair, names: int | None) -> str:
    faults = [f"leaves {counted(repair.unexplained, 'violation')}"] if repair.unexplained else []
    if repair.new_violations:
        faults.append(f"brings {counted(repair.new_violations, 'new violation')}")
    if faults and repair.refuted_by:
        return f"{', '.join(faults)}: {phrases.notation(repair.refuted_by, names)}"
    return ", ".join(faults) or "explains all"


def _consequences(repairs: Sequence[Repair], sets: Sequence[str], names: int | None) -> list[list[str]]:
    """A column for each of the user's adjustment sets, and one for what to do where they all fail."""
    columns = [
        [
            heading,
            *("valid" if repair.adjustment_valid[index] else "biased" for repair in repairs),
        ]
        for index, heading in enumerate(sets)
    ]
    advice = [
        "" if any(repair.adjustment_valid[: len(sets)]) else _new_adjustment(repair, names)
        for repair in repairs
    ]
    return [*columns, ["instead" if sets else "adjustment", *advice]] if any(advice) else columns


def _new_adjustment(repair: Repair, names: int | None) -> str:
    if not repair.adjustment_sets:
        return "no set works"
    return _adjust(repair.adjustment_sets[0], names)


def _adjust(members: Sequence[str], names: int | None) -> str:
    return f"adjust {braces(members, names)}" if members else "adjust for nothing"
