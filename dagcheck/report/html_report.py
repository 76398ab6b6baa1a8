"""The HTML report: one file, with nothing to fetch."""

import base64
import html
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from dagcheck.common.json_values import finite
from dagcheck.common.wording import printable
from dagcheck.graph.graph import Graph
from dagcheck.report import advice, estimates, phrases, placement
from dagcheck.report.drawing import Drawing, Marked, draw
from dagcheck.report.formatting import decimal, probability
from dagcheck.report.methods import methods
from dagcheck.report.remarks import remarks
from dagcheck.report.result import CheckResult, violations_first
from dagcheck.report.story import Grid, about_edits, headline, story, title
from dagcheck.report.tabular import finding_numbers
from dagcheck.run.outcome import Outcome

if TYPE_CHECKING:
    from matplotlib.axes import Axes


PAGE_ROWS = 50
_FOREST_ROWS = 20
_DRAWN_FINDINGS = 25
_SETS = 5  # adjustment sets that get a column
_NAMES = 24  # of one list, in a finding
_REMARK_NAMES = 250
_CLOSE_UP_NODES = 10  # of one finding, with their neighbours
_COLUMNS = [
    "Result",
    "Statement",
    "Finding",
    "Effect [95% interval]",
    "Adjusted p",
    "n",
    "Detectable",
    "Engine",
]

Cell = str | tuple[str, float | None]  # text, or text with the number that it sorts by


def report_page(report: CheckResult) -> str:
    statements = [outcome.pair_statement for outcome in report.deciding]
    marks = [Marked.of(number, finding, statements) for number, finding in enumerate(report.findings, 1)]
    stories = [story(report, finding, names=_NAMES, sets=_SETS) for finding in report.findings]
    drawn = marks[:_DRAWN_FINDINGS]
    large = len(report.graph.nodes) > placement.READABLE_NODES
    return _render(
        "report.html",
        verdict=report.verdict,
        title=title(report),
        headline=phrases.capitalised(headline(report)),
        opening=[*estimates.lead(report), *advice.baseline(report)],
        plan=advice.plan_rows(report, _NAMES) if advice.shows_plan(report) else None,
        after_plan=advice.after_plan(report) if report.plan else None,
        repaired=report.repaired,
        findings=stories,
        close_ups={mark.number: _close_up(report.graph, [mark], 2.2) for mark in drawn if large},
        about_edits=about_edits(report, stories),
        remarks=remarks(report, _REMARK_NAMES),
        methods=methods(report),
        table=_test_table(report),
        **_figure(report.graph, drawn),
        **_plots(report),
    )


def listing_page(
    graph: Graph, opening: Sequence[str], columns: Sequence[str], rows: Sequence[Sequence[str]]
) -> str:
    return _render("listing.html", opening=opening, table=_table(columns, rows), **_figure(graph, []))


def comparison_page(
    heading: str, ranking: Grid, statements: Grid, said: Sequence[str], graphs: Mapping[str, Graph]
) -> str:
    tables = {"ranking": ranking, "statements": statements}
    return _render("comparison.html", headline=heading, remarks=said, graphs=graphs, **tables)


def framed(page: str) -> str:
    """The page for a notebook. A frame keeps its styles, ids and script apart from everything else."""
    style = "width: 100%; height: 46rem; border: 1px solid #d0d7de; resize: vertical"
    source = html.escape(page)
    return (
        f'<iframe title="dagcheck report" sandbox="allow-scripts" style="{style}" srcdoc="{source}"></iframe>'
    )


def _figure(graph: Graph, marks: Sequence[Marked]) -> dict[str, Any]:
    drawing, apology = draw(graph, marks, aspect=0.9 if marks else 1.7), None
    if not placement.available():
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
    return draw(graph, marks, list(dict.fromkeys(core + held + beside))[:room], aspect)


def _plots(report: CheckResult) -> dict[str, Any]:
    from dagcheck.report.plots import forest_plot, shape_plot, with_effects

    numbers = finding_numbers(report)
    shapes = [
        {
            "image": _image(partial(shape_plot, report, position, None)),
            "finding": numbers.get(position),
            "statement": phrases.typeset(report.tests[position].statement, 6),
            "shape": phrases.shape(report.tests[position]),
        }
        for position in report.diagnosis.profiles
    ]
    effects = len(with_effects(report))
    forest = _image(partial(forest_plot, report, None, _FOREST_ROWS)) if effects else None
    return {"shapes": shapes, "forest": forest, "effects": effects, "forest_rows": _FOREST_ROWS}


def _image(plot: Callable[[], "Axes"]) -> str:
    """A plot as a data URL: the same bytes whatever style the user has set, and with no ids in the page."""
    import matplotlib.style

    svg = io.BytesIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": "dagcheck", "font.sans-serif": ["DejaVu Sans", "Arial"]}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        plot().figure.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _test_table(report: CheckResult) -> dict[str, Any]:
    numbers, engines = finding_numbers(report), list(report.by_engine)
    order = sorted(
        enumerate(report.tests), key=lambda at: (engines.index(at[1].engine), violations_first(at[1]))
    )
    rows = [_test_row(test, numbers.get(at), report.diagnosis.detectable.get(at)) for at, test in order]
    table = _table(_COLUMNS if len(engines) > 1 else _COLUMNS[:-1], rows)
    return table | {"statuses": sorted({phrases.status(outcome) for outcome in report.tests})}


def _test_row(outcome: Outcome, finding: int | None, detectable: float | None) -> list[Cell]:
    result, p = outcome.result, outcome.p_adjusted
    size = finite(outcome.effect)
    statement = phrases.typeset(outcome.statement) + (f" ({result.reason})" if result.reason else "")
    return [
        phrases.status(outcome),
        statement,
        (str(finding or ""), finding),
        (phrases.effect(outcome), size and round(abs(size), 5)),
        ("", None) if p is None else (probability(p), float(f"{p:.4g}")),
        (phrases.rows_used(outcome), int(result.n)),
        ("", None) if detectable is None else (decimal(detectable), round(detectable, 4)),
        outcome.engine,
    ]


def _table(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> dict[str, Any]:
    cells = [[_shown(cell) for cell in row[: len(columns)]] for row in rows]
    return {"columns": columns, "rows": cells, "page": PAGE_ROWS}


def _shown(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values) + "\n"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dagcheck.report"),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
