"""The annotated graph.

In DOT every line between two nodes is an edge to whatever reads the file next. So findings are marked on
their nodes and spelled out in the caption, and the file still holds exactly the user's graph.
"""

import textwrap

from dagcheck.common.wording import printable
from dagcheck.graph.write import write_dot
from dagcheck.report.result import CheckResult
from dagcheck.report.story import about_edits, headline, story, title

_MARKED = {"color": "#b5330b", "penwidth": "2.5"}


def annotated_dot(report: CheckResult) -> str:
    caption = [f"{title(report)}: {headline(report)}"]
    numbers: dict[str, list[str]] = {}
    stories = [story(report, finding, names=8, edits=8, sets=0) for finding in report.findings]
    for number, (finding, told) in enumerate(zip(report.findings, stories, strict=True), 1):
        caption.append(f"{number}. {told.claim} {told.shape} ({', '.join(told.evidence)})")
        caption += told.before_edits
        if told.edits:
            caption.append(f"{told.edits[0][0]}: {'; '.join(repair.edit for repair in told.repairs)}.")
        caption += told.remarks
        strongest = report.tests[finding.tests[0]].pair_statement
        for node in strongest.x + strongest.y:
            numbers.setdefault(node, []).append(str(number))
    caption += about_edits(report, stories)[:1]  # the caption says nothing of adjustment
    # Graphviz reads character entities in a label.
    lines = (line.replace("&", "&amp;") for text in caption for line in textwrap.wrap(printable(text), 100))
    marks = {node: _MARKED | {"xlabel": f"finding {', '.join(found)}"} for node, found in numbers.items()}
    return write_dot(report.graph, {"label": "\n".join(lines), "labelloc": "b", "fontsize": "11"}, marks)
