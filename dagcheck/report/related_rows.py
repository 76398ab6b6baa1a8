"""Sentences about rows that are not independent."""

import shlex
from collections.abc import Iterator

from dagcheck.common.wording import counted, listed
from dagcheck.data.dependence import Dependence
from dagcheck.report.result import CheckResult

_DECLARED = {"cluster": "clustered by {}", "time": "in a series by {}", "space": "placed by {}"}
_ALIKE = {
    "cluster": "rows with the same {} are alike",
    "time": "rows that are close in {} are alike",
    "order": "rows that are close in the table are alike",
    "duplicates": "rows are repeated",
}
_COMPARED = {
    "cluster": "rows with the same {}",
    "time": "rows that are next to each other in {}",
    "space": "places that are next to each other",
    "order": "rows that are next to each other in the table",
}


def _filled(wording: dict[str, str], dependence: Dependence) -> str:
    return wording[dependence.kind].format(" and ".join(dependence.columns))


def compared(within: Dependence) -> str:
    return _filled(_COMPARED, within)


def declared(report: CheckResult) -> list[str]:
    """Phrases such as "clustered by site and tree"."""
    columns: dict[str, list[str]] = {}
    for each in report.declared:
        columns.setdefault(each.kind, []).extend(each.columns)
    return [_DECLARED[kind].format(" and ".join(names)) for kind, names in columns.items()]


def found(report: CheckResult, limit: int | None = None) -> str:
    """What the table showed and the user did not declare, or nothing."""
    return listed([_filled(_ALIKE, each) for each in report.dependence if not each.declared], limit, "; ")


def allowance(report: CheckResult, limit: int | None) -> Iterator[str]:
    results = [outcome.result for outcome in report.deciding if outcome.result.dependence]
    sizes = sorted(max(round(result.effective_n), 1) for result in results if result.effective_n)
    worth = ""
    if sizes:
        rows = f"{sizes[0]:,}" if sizes[0] == sizes[-1] else f"{sizes[0]:,} to {sizes[-1]:,}"
        worth = f"In {counted(len(sizes), 'test')}, the effective number of rows is {rows}."
    if report.verdict == "inconclusive" and report.unresolved:  # The question has been put already.
        return
    if not (alike := found(report, limit)):
        yield from filter(None, [worth])
        return
    advice = listed(dict.fromkeys(map(_advice, _undeclared(report)[: limit or None])), None, ", and ")
    yield " ".join(filter(None, [f"Not independent: {alike}.", worth, f"To declare it, {advice}."]))
    if limit is None:
        yield "--independent-rows turns this allowance off."


def _undeclared(report: CheckResult) -> list[Dependence]:
    return [each for each in report.dependence if not each.declared]


def _advice(dependence: Dependence) -> str:
    if dependence.columns:
        return f"pass --{dependence.kind} {shlex.quote(dependence.columns[0])}"
    if dependence.kind == "order":
        return "pass --time or --cluster"
    return "keep one row of each, or name what the copies share with --cluster"
