"""The page's long table, as values that its script sorts, filters and shows a page at a time."""

from collections.abc import Sequence
from typing import Any

from dagcheck.common.json_values import finite
from dagcheck.common.markup import as_html
from dagcheck.common.wording import printable
from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement
from dagcheck.report import phrases
from dagcheck.report.formatting import decimal, probability
from dagcheck.report.result import CheckResult, violations_first
from dagcheck.report.tabular import finding_numbers
from dagcheck.run.outcome import Outcome

PAGE_ROWS = 50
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

Cell = str | tuple[str, float | None]  # text, or a figure with the number that it sorts by


def test_table(report: CheckResult) -> dict[str, Any]:
    numbers, engines = finding_numbers(report), list(report.by_engine)
    order = sorted(
        enumerate(report.tests), key=lambda at: (engines.index(at[1].engine), violations_first(at[1]))
    )
    rows = [_test_row(test, numbers.get(at), report.diagnosis.detectable.get(at)) for at, test in order]
    columns = _COLUMNS if len(engines) > 1 else _COLUMNS[:-1]
    table = filtered_table(report.graph, [test.statement for _, test in order], columns, rows)
    return table | {"statuses": sorted({phrases.status(outcome) for outcome in report.tests})}


def filtered_table(
    graph: Graph, statements: Sequence[Statement], columns: Sequence[str], rows: Sequence[Sequence[Cell]]
) -> dict[str, Any]:
    """A text cell becomes HTML. Each row ends with the numbers of its statement's names, for the filter."""
    numbers = {name: at for at, name in enumerate(graph.nodes)}
    cells = [
        [
            *(as_html(cell) for cell in row[: len(columns)]),
            [numbers.setdefault(name, len(numbers)) for name in statement.names],
        ]
        for statement, row in zip(statements, rows, strict=True)
    ]
    return {"columns": columns, "rows": cells, "names": list(map(printable, numbers)), "page": PAGE_ROWS}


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
