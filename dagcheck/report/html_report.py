"""The HTML report: one file, with nothing to fetch."""

from collections.abc import Callable, Sequence
from typing import Any

from dagcheck.common.markup import data_url, render
from dagcheck.graph.drawing import placement
from dagcheck.graph.drawing.image import image_url
from dagcheck.graph.drawing.shapes import Drawing, draw
from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement
from dagcheck.report import advice, consequences, estimates, phrases, unresolved
from dagcheck.report.methods import methods
from dagcheck.report.overlay import Marked, marked_findings, overlay
from dagcheck.report.page_plots import FOREST_ROWS, plot_svg, shown_shapes
from dagcheck.report.page_table import filtered_table, test_table
from dagcheck.report.remarks import remarks
from dagcheck.report.result import CheckResult, with_effects
from dagcheck.report.results_paragraph import results_paragraph
from dagcheck.report.story import about_edits, headline, story, title
from dagcheck.report.tabular import finding_numbers

_SETS = 5  # adjustment sets that get a column
_NAMES = 24  # of one list, in a finding
_REMARK_NAMES = 250
_CLOSE_UP_NODES = 10  # of one finding, with their neighbours
_TEXTS_IF_LARGE = 8  # repaired graphs that the page holds for one finding
_NOTEBOOK_FINDINGS, _NOTEBOOK_NAMES, _NOTEBOOK_EDITS = 5, 12, 8


def report_page(report: CheckResult) -> str:
    marks = marked_findings(report)
    large = len(report.graph.nodes) > placement.READABLE_NODES
    return render(
        "report.html",
        **report_values(report, lambda name: data_url(plot_svg(report, name))),
        **_figure(report.graph, marks),
        close_ups={mark.number: _close_up(report.graph, [mark], 2.2) for mark in marks if large},
        texts=_TEXTS_IF_LARGE if large else None,
        live=False,
    )


def report_values(report: CheckResult, plot_url: Callable[[str], str]) -> dict[str, Any]:
    """What the templates show of a report, apart from its drawings."""
    numbers, effects = finding_numbers(report), len(with_effects(report))
    shapes = [
        {
            "image": plot_url(f"shape-{position}"),
            "finding": numbers.get(position),
            "statement": phrases.typeset(report.tests[position].statement, 6),
            "shape": phrases.shape(report.tests[position]),
        }
        for position in shown_shapes(report)
    ]
    return _summary(report, None, _NAMES, None) | {
        "plan_edits": [_listed_as(report, at) for at in range(len(report.plan))],
        "edit_numbers": [
            [(number, at) for at in range(len(each.repairs))]
            for number, each in enumerate(report.findings, 1)
        ],
        "repairs": [finding.repairs for finding in report.findings],
        "repaired": report.repaired,
        "remarks": remarks(report, _REMARK_NAMES),
        "methods": methods(report),
        "results": results_paragraph(report),
        "table": test_table(report),
        "shapes": shapes,
        "forest": effects and {"wide": plot_url("forest"), "narrow": plot_url("narrow-forest")},
        "effects": effects,
        "forest_rows": FOREST_ROWS,
    }


def notebook_report(report: CheckResult) -> str:
    """Plain HTML with no script, style sheet or frame, which a notebook keeps even if it is not trusted."""
    return render(
        "notebook/report.html",
        **_summary(report, _NOTEBOOK_FINDINGS, _NOTEBOOK_NAMES, _NOTEBOOK_EDITS),
        more=max(len(report.findings) - _NOTEBOOK_FINDINGS, 0),
        remarks=remarks(report, _NOTEBOOK_NAMES),
        image=image_url(report.graph, overlay(marked_findings(report)[:_NOTEBOOK_FINDINGS])),
    )


def _summary(report: CheckResult, findings: int | None, names: int, edits: int | None) -> dict[str, Any]:
    adjustment = report.diagnosis.adjustment
    stories = [
        story(report, finding, names=names, edits=edits, sets=_SETS, labelled_sets=True)
        for finding in report.findings[:findings]
    ]
    return {
        "verdict": report.verdict,
        "title": title(report),
        "headline": phrases.capitalised(headline(report)),
        "opening": [*estimates.lead(report), *consequences.of_plan(report, names), *advice.baseline(report)],
        "questions": unresolved.questions(report, names),
        "plan": advice.plan_rows(report, names) if advice.shows_plan(report) else None,
        "after_plan": advice.after_plan(report) if report.plan else None,
        "findings": stories,
        "consequences": [consequences.of_edits(told.repairs, adjustment) for told in stories],
        "legend": list(consequences.legend(adjustment, _SETS, names)),
        "about_edits": about_edits(report, stories),
    }


def _listed_as(report: CheckResult, step: int) -> tuple[int, int] | None:
    """A step of the plan, as the number of its finding and its position among that one's edits."""
    planned = report.plan[step]
    edits = [repair.edit for repair in report.findings[planned.finding].repairs]
    return (planned.finding + 1, edits.index(planned.edit)) if planned.edit in edits else None


def listing_page(
    graph: Graph,
    opening: Sequence[str],
    statements: Sequence[Statement],
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
) -> str:
    table = filtered_table(graph, statements, columns, rows)
    return render("listing.html", opening=opening, table=table, **_figure(graph, []))


def _figure(graph: Graph, marks: Sequence[Marked]) -> dict[str, Any]:
    drawing, apology = draw(graph, overlay(marks), aspect=0.9 if marks else 1.7), None
    if drawing is None and not placement.available():
        apology = "The graph is not drawn, because pygraphviz is not installed."
    elif drawing is None:
        drawing = _close_up(graph, marks, 0.9)
        apology = "The graph is too large to draw" + (
            " whole. This is the part with findings." if drawing else "."
        )
    return {"graph": graph, "graph_size": phrases.size(graph), "drawing": drawing, "apology": apology}


def _close_up(graph: Graph, marks: Sequence[Marked], aspect: float) -> Drawing | None:
    """The nodes of the findings, what their tests held fixed, and as many of their neighbours as fit."""
    core = [node for mark in marks for node in mark.nodes[:_CLOSE_UP_NODES]]
    held = [node for mark in marks for node in mark.statements[0].given]
    beside = [node for a, _, b in graph.edges() if a in core or b in core for node in (a, b)]
    room = max(len(set(core)), min(_CLOSE_UP_NODES * len(marks), placement.READABLE_NODES))
    return draw(graph, overlay(marks), list(dict.fromkeys(core + held + beside))[:room], aspect)
