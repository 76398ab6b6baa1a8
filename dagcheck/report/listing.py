"""What a graph implies, when there are no data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dagcheck.graph.model import Graph
from dagcheck.report.document import FORMAT, json_text, statement_record
from dagcheck.report.table import csv_text
from dagcheck.report.text import count, printable
from dagcheck.report.wording import KINDS, NOTHING_IMPLIED, capitalised
from dagcheck.statement import Statement


@dataclass(frozen=True)
class Listing:
    graph: Graph
    statements: Sequence[Statement]
    kind: str = "pairs"

    @property
    def headline(self) -> str:
        if not self.statements:
            return capitalised(NOTHING_IMPLIED)
        return f"Your graph implies {count(len(self.statements), 'statement')} ({KINDS[self.kind]})."

    def __str__(self) -> str:
        return "\n".join([self.headline, *(printable(str(statement)) for statement in self.statements)])

    def to_dict(self) -> dict[str, Any]:
        implications = [statement_record(statement) for statement in self.statements]
        return {"format": FORMAT, "graph": self.graph.to_dict(), "implications": implications}

    def to_json(self) -> str:
        return json_text(self.to_dict())

    def to_csv(self) -> str:
        rows = ([", ".join(part) for part in (each.x, each.y, each.given)] for each in self.statements)
        return csv_text(["x", "y", "given"], rows)

    def to_dot(self) -> str:
        return self.graph.to_dot()

    def to_html(self) -> str:
        from dagcheck.report.page import listing_page

        return listing_page(self)
