"""CPU seconds and size of each report format: python -m tests.benchmarks.report_formats"""

import time
from dataclasses import replace

from tests.support.reports import large_report

FORMATS = {"terminal": "__repr__", "JSON": "to_json", "CSV": "to_csv", "DOT": "to_dot", "HTML": "to_html"}


def main():
    warm = large_report(6, 1)
    for name, method in FORMATS.items():
        print(f"First use of {name}, with its imports: {timed(warm, method)}")
    print("| Nodes | Tests |", " | ".join(FORMATS), "|")
    for nodes, findings in ((6, 1), (20, 2), (105, 5), (500, 25)):
        report = large_report(nodes, findings)
        print(
            f"| {nodes} | {len(report.tests):,} |",
            " | ".join(timed(report, m) for m in FORMATS.values()),
            "|",
        )


def timed(report, method):
    fresh = replace(report)
    start = time.process_time()
    text = getattr(fresh, method)()
    return f"{time.process_time() - start:.3f} s ({len(text) / 1000:,.0f} kB)"


if __name__ == "__main__":
    main()
