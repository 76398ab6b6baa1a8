"""CPU seconds and size of each format of report."""

from dataclasses import replace

from tests.benchmarks.harness import markdown, timed
from tests.support.reports import large_report

FORMATS = {"terminal": "__repr__", "JSON": "to_json", "CSV": "to_csv", "DOT": "to_dot", "HTML": "to_html"}


def row(label, report):
    cells = [label, f"{len(report.tests):,}"]
    for method in FORMATS.values():
        text, seconds = timed(getattr(replace(report), method))  # a copy has nothing cached
        cells.append(f"{seconds:.3f} s ({len(text) / 1000:,.0f} kB)")
    return cells


def table(options):
    rows = [row("6, with the imports", large_report(6, 1))]
    for usual, findings in ((20, 2), (105, 5), (500, 25)):
        nodes = options.nodes(usual)
        rows.append(row(nodes, large_report(nodes, findings if nodes == usual else 1)))
    return markdown(["Nodes", "Tests", *FORMATS], rows)


PARTS = {"formats": table}
