"""The separator and the header row of delimited text: those under which the wanted names appear."""

import csv
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dagcheck.data import limits
from dagcheck.data.matching import Wanted
from dagcheck.data.sources.sheet_layout import Head, find_header, is_blank
from dagcheck.errors import DataError

SEPARATORS = ",;\t| "


def split_fields(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    """A csv reader, whose type has no public name."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@dataclass(frozen=True)
class Dialect:
    """The first lines of a file, as one separator divides them."""

    separator: str
    lines: list[str]
    rows: list[list[str]]
    ends: list[int]  # the line on which each row ends
    share: float  # of the wanted names that the header has
    position: int  # of the header

    @classmethod
    def of(cls, lines: list[str], separator: str, wanted: Wanted) -> "Dialect":
        rows, ends = [], []
        reader = split_fields(lines, separator)
        with suppress(csv.Error):  # the survey of all rows will name the line
            for row in reader:
                rows.append(row)
                ends.append(reader.line_num)
        if not rows:
            raise DataError("The first row cannot be read. Look there for a quote that is never closed.")
        limits.check_columns(len(rows[0]))
        return cls(separator, lines, rows, ends, *find_header(rows, wanted))

    @property
    def even(self) -> bool:
        """A title may name every node too, but the rows under it have no field for each of its words."""
        header, *below = self.rows[self.position :]
        return 2 * sum(abs(len(row) - len(header)) <= 1 for row in below) >= len(below)

    @property
    def merit(self) -> tuple[float, ...]:
        # Any sentence splits at its spaces, so they are the last resort.
        usual, width = self.separator != " ", len(self.rows[self.position])
        return usual and self.share > 0, self.even and width > 1, self.share, usual, width

    @cached_property
    def head(self) -> Head:
        return Head.of(self.rows, self.position)

    @property
    def lines_above_data(self) -> int:
        return self.ends[self.head.end - 1]

    @property
    def _quotes_text(self) -> bool:
        return self.lines[self.ends[self.position] - 1].startswith('"')

    @property
    def bare_na(self) -> bool:
        body = "".join(self.lines[self.lines_above_data - 1 :]).replace("\n", self.separator)
        return self._quotes_text and '"NA"' not in body and f"{self.separator}NA{self.separator}" in body

    @property
    def row_names(self) -> bool:
        """Whether each row starts with a name that has no header, as R's write.table saves them."""
        sample = self.head.sample
        return (
            self._quotes_text
            and {len(row) for row in sample} == {len(self.head.names) + 1}
            and self.lines[self.lines_above_data].startswith('"')
            and len({row[0] for row in sample}) == len(sample)
            and not is_blank(row[-1] for row in sample)
        )

    def header(self) -> list[str]:
        """The names, as many as the rows have fields wherever the difference has an innocent cause."""
        names, sample = list(self.head.names), self.head.sample
        if self.row_names:
            return ["", *names]
        width = Counter(map(len, sample)).most_common(1)[0][0] if sample else len(names)
        if width < len(names) and is_blank(names[width:]):
            return names[:width]
        if width > len(names) and all(is_blank(row[len(names) :]) for row in sample):
            return names + [""] * (width - len(names))
        return names


def find_dialect(lines: list[str], wanted: Wanted) -> Dialect:
    dialects = []
    for separator in sorted(SEPARATORS, key=lambda mark: mark == " " or mark not in lines[0]):
        dialect = Dialect.of(lines, separator, wanted)
        if dialect.share == 1 and dialect.even and separator != " ":
            return dialect
        dialects.append(dialect)
    return max(dialects, key=lambda dialect: dialect.merit)
