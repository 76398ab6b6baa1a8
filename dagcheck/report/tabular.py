"""The tests as a flat table: a pandas frame, or CSV for spreadsheets."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from dagcheck.common.wording import printable
from dagcheck.report.json_report import test_record
from dagcheck.report.result import CheckResult

if TYPE_CHECKING:
    from pandas import DataFrame


# Each column, with its pandas type where the values alone might not show it.
_COLUMNS = {
    "x": None,
    "y": None,
    "given": None,
    "engine": None,
    "status": None,
    "reason": None,
    "n": "int64",
    "p_value": "float64",
    "p_adjusted": "float64",
    "effect": "float64",
    "effect_low": "float64",
    "effect_high": "float64",
    "shape": None,
    "finding": "Int64",
    "implied": "bool",
    "confirmed": "boolean",
    "statistic": "float64",
    "df": "float64",
    "p_independence": "float64",
    "detectable_effect": "float64",
    "rows_lost": "int64",
    "missingness": None,
    "replaces": None,
    "kind": None,
}


def finding_numbers(report: CheckResult) -> dict[int, int]:
    """The finding, counted from 1, that holds each violation."""
    return {test: number for number, finding in enumerate(report.findings, 1) for test in finding.tests}


def _rows(report: CheckResult) -> Iterator[list[Any]]:
    findings = finding_numbers(report)
    for position, outcome in enumerate(report.tests):
        record = test_record(outcome, position, report.diagnosis)
        record["effect_low"], record["effect_high"] = record["effect_interval"] or (None, None)
        record["finding"] = findings.get(position)
        record["replaces"] = outcome.replaces and str(outcome.replaces)
        for column in ("x", "y", "given", "missingness"):
            record[column] = ", ".join(record[column])
        yield [record[column] for column in _COLUMNS]


def report_frame(report: CheckResult) -> "DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(_rows(report)), columns=list(_COLUMNS))
    return frame.astype({column: kind for column, kind in _COLUMNS.items() if kind})


def report_csv(report: CheckResult) -> str:
    return csv_text(list(_COLUMNS), _rows(report))


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return out.getvalue()


def _inert(cell: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
