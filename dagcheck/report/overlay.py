"""What the findings put on the drawing of the graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dagcheck.diagnose.results import Repair
from dagcheck.graph.drawing.shapes import Overlay, Stroke
from dagcheck.graph.statement import Statement
from dagcheck.graph.traversal import Arrow
from dagcheck.report import phrases
from dagcheck.report.result import CheckResult

_DRAWN_FINDINGS = 25
_MOST_ARCS = 8  # of violations, for one finding
_MOST_WITH_EDITS = 3  # with more findings, an edit shows only on selection


@dataclass(frozen=True)
class Marked:
    number: int
    statements: Sequence[Statement]  # strongest first
    repairs: Sequence[Repair]

    @property
    def nodes(self) -> list[str]:
        """The two sides of the strongest violation, then the ends of the best edits."""
        strongest = self.statements[0]
        ends = (end for each in self.repairs if each.rank == 1 for end in each.edge[::2])
        return list(dict.fromkeys([*strongest.x, *strongest.y, *ends]))


def marked_findings(report: CheckResult) -> list[Marked]:
    return [
        Marked(number, [report.tests[at].pair_statement for at in each.tests[:_MOST_ARCS]], each.repairs)
        for number, each in enumerate(report.findings[:_DRAWN_FINDINGS], 1)
    ]


def overlay(findings: Sequence[Marked]) -> Overlay:
    involved, held = defaultdict(list), defaultdict(list)
    for marked in findings:
        for node in marked.statements[0].x + marked.statements[0].y:
            involved[node].append(marked.number)
        for node in marked.statements[0].given:
            held[node].append(marked.number)
    crowded = len(findings) > _MOST_WITH_EDITS
    return Overlay([each for marked in findings for each in _strokes(marked, crowded)], involved, held)


def _strokes(marked: Marked, crowded: bool) -> Iterator[Stroke]:
    strongest, *related = marked.statements
    yield from (Stroke("violation", *each, marked.number) for each in _joins([strongest]))
    # The edits are rivals, so only one of them shows at a time.
    for at, repair in enumerate(marked.repairs):
        yield Stroke.of_edit(repair.action, repair.edge, repair.edit)._replace(
            finding=marked.number, edit=at, on_selection=crowded or at > 0
        )
    for each in _joins(related, besides=strongest):
        yield Stroke("related", *each, marked.number, on_selection=True)


def _joins(statements: Sequence[Statement], besides: Statement | None = None) -> list[tuple[str, Arrow]]:
    """One line for each pair. A joint test does not say which of its pairs is at fault, so it gets none."""
    pairs = {(each.x, each.y): each for each in reversed(statements) if len(each.x) == len(each.y) == 1}
    return [
        (f"violated: {phrases.typeset(statement)}", (x[0], "--", y[0]))
        for (x, y), statement in pairs.items()
        if besides is None or (x, y) != (besides.x, besides.y)
    ]
