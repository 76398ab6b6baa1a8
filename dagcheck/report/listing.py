"""What a graph implies, when there are no data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dagcheck.common.json_values import json_value
from dagcheck.common.wording import counted, printable
from dagcheck.errors import GraphError
from dagcheck.graph.graph import Graph
from dagcheck.graph.identification import AdjustmentSets, adjustment_of
from dagcheck.graph.scaffold import as_drawn
from dagcheck.graph.separation import Separation
from dagcheck.graph.statement import Statement, Tetrads
from dagcheck.graph.tetrads import tetrads_to_test, vanishing_tetrads
from dagcheck.report import identification, phrases
from dagcheck.report.json_report import FORMAT, json_text, statement_record
from dagcheck.report.tabular import csv_text


@dataclass(frozen=True)
class Listing:
    graph: Graph
    statements: Sequence[Statement]
    kind: str = "pairs"  # "custom" if the user named the statements, which the graph then need not imply

    @cached_property
    def _implied(self) -> list[bool]:
        if self.kind != "custom":
            return [True] * len(self.statements)
        return list(map(Separation(self.graph).implies, self.statements))

    @cached_property
    def _adjustment(self) -> AdjustmentSets | str | None:
        """Or why the graph has none defined."""
        try:
            return adjustment_of(self.graph)
        except GraphError as unsupported:
            return str(unsupported)

    @cached_property
    def _tetrads(self) -> list[Tetrads]:
        """One by one if they were asked for, and otherwise in the groups that a check would test."""
        groups = tetrads_to_test(self.graph, self.kind)
        if self.kind != "tetrads":
            return groups
        return [Tetrads((a, d), (b, c)) for a, b, c, d in vanishing_tetrads(self.graph)]

    @property
    def remarks(self) -> list[str]:
        found = self._adjustment
        said = (
            [found] if isinstance(found, str) else [*identification.adjustment(found, None)] if found else []
        )
        return (
            said if self.statements or self._tetrads else [*said, identification.to_measure(self.graph, None)]
        )

    @property
    def headline(self) -> str:
        statements = counted(len(self.statements), "statement")
        if self.kind == "custom":
            return f"Your graph implies {sum(self._implied):,} of the {statements} that you named."
        if self._tetrads:
            tetrads = counted(
                len(self._tetrads), "vanishing tetrad" if self.kind == "tetrads" else "tetrad group"
            )
            return f"Your graph implies {statements} and, if its relations are linear, {tetrads}."
        if not self.statements:
            return phrases.capitalised(phrases.NOTHING_IMPLIED)
        return f"Your graph implies {statements} ({phrases.KIND_DESCRIPTIONS[self.kind]})."

    def __str__(self) -> str:
        lines = list(map(str, [*self.statements, *self._tetrads]))
        if self.kind == "custom":
            lines = [
                phrases.implied(each, holds) + "."
                for each, holds in zip(self.statements, self._implied, strict=True)
            ]
        notes = [f"Note: {phrases.sentence(note)}" for note in self.graph.notes]
        return "\n".join(map(printable, [self.headline, *lines, *self.remarks, *notes]))

    def to_dict(self) -> dict[str, Any]:
        records = list(map(statement_record, self.statements))
        if self.kind == "custom":
            records = [
                record | {"implied": holds} for record, holds in zip(records, self._implied, strict=True)
            ]
        return {
            "format": FORMAT,
            "graph": as_drawn(self.graph).to_dict(),
            "implications": records,
            "constraints": [
                {"kind": each.kind, "variables": [each.x[0], *each.y, each.x[1]], **statement_record(each)}
                for each in self._tetrads
            ],
            "adjustment": None if isinstance(self._adjustment, str) else json_value(self._adjustment),
        }

    def to_json(self) -> str:
        return json_text(self.to_dict())

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row for each statement."""
        rows = [[", ".join(part) for part in (each.x, each.y, each.given)] for each in self.statements]
        if self._tetrads:
            more = [[", ".join(each.x), ", ".join(each.y), "", each.kind] for each in self._tetrads]
            return ["x", "y", "given", "kind"], [[*row, Statement.kind] for row in rows] + more
        if self.kind != "custom":
            return ["x", "y", "given"], rows
        answers = zip(rows, self._implied, strict=True)
        return ["x", "y", "given", "implied"], [[*row, str(implied)] for row, implied in answers]

    def to_csv(self) -> str:
        return csv_text(*self.table())

    def to_dot(self) -> str:
        return as_drawn(self.graph).to_dot()

    def to_html(self) -> str:
        from dagcheck.report.html_report import listing_page

        opening, statements = [self.headline, *self.remarks], [*self.statements, *self._tetrads]
        return listing_page(as_drawn(self.graph), opening, statements, *self.table())
