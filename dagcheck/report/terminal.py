"""The report as plain text that fits one screen."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple, TextIO

from dagcheck.common.widths import columns_taken, shortened, wrapped
from dagcheck.common.wording import counted, listed, printable
from dagcheck.report import advice, estimates, phrases, unresolved
from dagcheck.report.formatting import probability
from dagcheck.report.remarks import remarks
from dagcheck.report.result import CheckResult, violations_first
from dagcheck.report.story import Story, about_edits, headline, story, title
from dagcheck.report.tabular import finding_numbers

WIDTH = 110
HEIGHT, ESTIMATE_LINES = 36, 14
_NARROWEST = 60
_NARROW_COLUMN = 12
_GAP = 3


class _Detail(NamedTuple):
    """Caps on what is shown. None shows everything."""

    findings: int | None = None
    edits: int | None = None
    sets: int | None = None
    names: int | None = None
    lines: int | None = None  # of one paragraph
    steps: int | None = None


# The first of these that fits the screen is used. Tied edits go last, since they can disagree.
_DETAILS = (
    *(_Detail(findings, 8, 3, 20, 5, 8) for findings in (5, 4, 3, 2)),
    *(_Detail(findings, 8, 3, 6, 4, 8) for findings in (2, 1)),
    _Detail(1, 6, 2, 4, 3, 6),
    _Detail(1, 4, 1, 3, 3, 6),
    _Detail(1, 4, 1, 2, 2, 3),
    _Detail(1, 3, 1, 1, 1, 2),
)


def print_report(report: CheckResult, file: TextIO, *, verbose: bool = False) -> None:
    width = max(min(shutil.get_terminal_size().columns, WIDTH), _NARROWEST) if file.isatty() else WIDTH
    print(report_text(report, verbose=verbose, width=width), file=file)


def report_text(report: CheckResult, *, verbose: bool = False, width: int = WIDTH) -> str:
    if verbose:
        return "\n".join([*_summary(report, _Detail(), width), *_all_tests(report)])
    for detail in _DETAILS:
        lines = list(_summary(report, detail, width))
        if len(lines) <= HEIGHT + ESTIMATE_LINES * report.settings.estimate:
            break
    return "\n".join(lines)


def _summary(report: CheckResult, detail: _Detail, width: int) -> Iterator[str]:
    yield from wrapped(f"{title(report)}: {headline(report)}", width)
    for paragraph in (*estimates.lead(report), *advice.baseline(report)):
        yield from wrapped(paragraph, width, lines=detail.lines and max(detail.lines, 4))
    for question in unresolved.questions(report, detail.names)[: detail.findings]:
        yield ""
        yield from _question(question, width)
    findings, planned = report.findings, advice.shows_plan(report)
    if planned:
        yield ""
        yield from _plan(report, detail, width)
    stories = [
        story(report, finding, names=detail.names, edits=detail.edits, sets=detail.sets)
        for finding in findings[: detail.findings]
    ]
    for number, told in enumerate(stories, 1):
        yield ""
        yield from _finding(told, f"Finding {number}. " if len(findings) > 1 else "", detail, width)
    closing = about_edits(report, stories)
    told_of = {step.finding for step in report.plan if planned}.union(range(len(stories)))
    if rest := [report.tests[each.tests[0]] for at, each in enumerate(findings) if at not in told_of]:
        pairs = listed([phrases.pair(test) for test in rest], detail.names and min(detail.names, 6), "; ")
        closing.insert(0, f"{counted(len(rest), 'more finding')} (see --verbose or --html): {pairs}.")
    if closing:
        yield ""
    for paragraph in closing:
        yield from wrapped(paragraph, width, lines=detail.lines)
    yield ""
    yield from _remarks(report, detail, width)


def _question(question: unresolved.Question, width: int) -> Iterator[str]:
    for paragraph in question.paragraphs:
        yield from wrapped(paragraph, width)
    margin = min(max(columns_taken(condition) for condition, _ in question.answers) + 1 + _GAP, width // 2)
    for condition, action in question.answers:
        yield from wrapped(f"{condition}:".ljust(margin - 1) + " " + action, width, "  ", "    ")


def _plan(report: CheckResult, detail: _Detail, width: int) -> Iterator[str]:
    """The last column wraps, so that no name is cut."""
    header, *steps = advice.plan_rows(report, detail.names and min(detail.names, 4))
    rows = [[printable(cell) for cell in row] for row in (header, *steps[: detail.steps])]
    sizes = [max(columns_taken(row[at]) for row in rows) + _GAP for at in (0, 1)]
    for *cells, because in rows:
        start = "".join(
            cell + " " * (size - columns_taken(cell)) for cell, size in zip(cells, sizes, strict=True)
        )
        if sum(sizes) <= width - _NARROWEST // 2:
            yield from wrapped(because, width, start, " " * sum(sizes), detail.lines)
        else:
            yield from wrapped("   ".join([*cells, because]), width, "", " " * _GAP, detail.lines)
    more = (
        f"{counted(len(steps) + 1 - len(rows), 'more edit')} (see --verbose). "
        if len(steps) >= len(rows)
        else ""
    )
    yield from wrapped(more + advice.after_plan(report), width, " " * _GAP, " " * _GAP)


def _finding(told: Story, number: str, detail: _Detail, width: int) -> Iterator[str]:
    indent, lines = "  ", detail.lines and detail.lines + 1
    yield from wrapped(f"{told.claim} {told.shape}", width, number, indent * bool(number), lines)
    yield from wrapped("   ".join(told.evidence), width, indent, indent)
    for remark in told.before_edits:
        yield from wrapped(remark, width, indent, indent, detail.lines)
    for table in filter(None, [told.edits, told.runners_up]):
        yield ""
        yield from aligned(table, indent, width if detail.lines else None)
    for remark in told.remarks:
        yield from wrapped(remark, width, indent, indent, detail.lines)


def _remarks(report: CheckResult, detail: _Detail, width: int) -> Iterator[str]:
    labelled = remarks(report, detail.names)
    margin = max(10, *(len(label) + 2 for label, _ in labelled))
    for label, paragraphs in labelled:
        for index, paragraph in enumerate(paragraphs):
            first = "" if index else label
            yield from wrapped(paragraph, width, first.ljust(margin), " " * margin, detail.lines)


def _all_tests(report: CheckResult) -> Iterator[str]:
    findings = finding_numbers(report)
    for engine, outcomes in report.by_engine.items():
        numbers = findings if outcomes is report.deciding else {}
        rows = [[f"{engine} tests", "finding", "effect", "adjusted p", "n", "statement"]]
        order = sorted(enumerate(outcomes), key=lambda item: violations_first(item[1]))
        for position, outcome in order:
            p = "" if outcome.p_adjusted is None else probability(outcome.p_adjusted)
            reason = f"  ({outcome.result.reason})" if outcome.result.reason else ""
            numeric = [str(numbers.get(position, "")), phrases.effect(outcome), p, phrases.rows_used(outcome)]
            rows.append([phrases.status(outcome), *numeric, f"{outcome.statement}{reason}"])
            if stages := phrases.stages(outcome):
                rows.append([*[""] * 5, f"  {stages}"])
        yield ""
        yield from aligned(rows, "", None)


def aligned(rows: Sequence[Sequence[str]], indent: str, width: int | None) -> Iterator[str]:
    """Aligned columns. To fit a `width`, the headings wrap first, and only then are cells cut."""
    header, *body = cells = [[printable(cell) for cell in row] for row in rows]
    columns = list(zip(*cells, strict=True))
    widths = [max(map(columns_taken, column)) for column in columns]
    if width:
        room = width - len(indent) - _GAP * (len(widths) - 1)
        uncut = [max(_NARROW_COLUMN, *map(columns_taken, column[1:])) for column in columns[1:]]
        _narrow(widths, [widths[0], *uncut], room)
        _narrow(widths, [_NARROW_COLUMN] * len(widths), room)
    headings = [
        wrapped(cell, size, lines=3) if columns_taken(cell) > size else [cell]
        for cell, size in zip(header, widths, strict=True)
    ]
    for row in [*zip_longest(*headings, fillvalue=""), *body]:
        cut = [shortened(cell, size) for cell, size in zip(row, widths, strict=True)]
        padded = (cell + " " * (size - columns_taken(cell)) for cell, size in zip(cut, widths, strict=True))
        yield (indent + (" " * _GAP).join(padded)).rstrip()


def _narrow(widths: list[int], least: Sequence[int], room: int) -> None:
    """Take from the widest column that can give, until the columns fit or none can."""
    while sum(widths) > room and (able := [at for at, size in enumerate(widths) if size > least[at]]):
        widths[max(able, key=widths.__getitem__)] -= 1
