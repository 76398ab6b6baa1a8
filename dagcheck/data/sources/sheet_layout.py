"""Where the data are in a sheet made for people: under titles and units, above totals and footnotes."""

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Ints
from dagcheck.common.wording import counted, listed
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import ANY_MISSING, Rows, folded, mostly_numbers
from dagcheck.data.sources.totals import MOST_EDITED_ROWS, WITNESSES, find_totals, statistic_named
from dagcheck.data.table import Coded, Raw, Table, take
from dagcheck.errors import DataError

HEADER_ROWS = 200  # the header is among these
SAMPLE_ROWS = 500  # these show the table's notation
FOOTER_ROWS = 30
MOST_CAPTIONS = 2  # survey exports have a row of questions and a row of identifiers

_VALUE_START = re.compile(r"[<>≤≥~=(]* ?[-+$€£]?[.,]?\d")


@dataclass(frozen=True)
class Head:
    """The top of a table."""

    names: Sequence[str]
    captions: list[tuple[int, Sequence[str]]]  # rows of units or descriptions, by position
    end: int  # the position of the first row after those
    sample: Rows  # the first rows of data

    @classmethod
    def of(cls, rows: Rows, header: int) -> "Head":
        filled = [at for at in range(header + 1, len(rows)) if not is_blank(rows[at])]
        below = [rows[at] for at in filled]
        count = 0
        while count < min(MOST_CAPTIONS, len(below)) and _is_caption(below[count], below[count + 1 :]):
            count += 1
        end = max([header, *filled[:count]]) + 1
        return cls(rows[header], [(at, rows[at]) for at in filled[:count]], end, below[count:])


def is_blank(row: Iterable[str]) -> bool:
    return not "".join(row).replace("\x1a", "").strip()  # old Windows programs end a file with \x1a


def find_header(rows: Rows, wanted: Wanted) -> tuple[float, int]:
    """The best share of the wanted names in one row, and that row. Without any, the first full row."""
    best = (0.0, 0, 0)
    for position, row in enumerate(rows[:HEADER_ROWS]):
        share = wanted.found_in(row)
        if share == 1:
            return share, position
        best = max(best, (share, sum(map(bool, row)) if share else _is_full(row), -position))
    return best[0], -best[2]


def _is_full(row: Sequence[str]) -> bool:
    return sum(map(bool, row)) > max(1, len(row) / 2)


def _is_caption(row: Sequence[str], below: Rows) -> bool:
    if any(_VALUE_START.match(cell.strip()) for cell in row):
        return False
    words = {i: cell for i, cell in enumerate(row) if folded(cell) not in ANY_MISSING}
    if not words:  # columns without a unit, or a rule under the header
        return any(cell.strip().startswith("-") for cell in row)
    over_numbers = 0
    for i, word in words.items():
        cells = _column(below, i)
        if word in cells:
            return False
        over_numbers += mostly_numbers(cells[:50])
    # One word among a row's values is a bad cell, which the user must hear of.
    return over_numbers >= 2 or over_numbers == len(words) == 1 < len(row)


def count_footers(last: Rows, sample: Rows) -> int:
    """How many of the `last` rows, none blank, cannot be data. `sample` holds the first rows.

    These are footnotes, and totals that lack fields or have their label in a column of numbers.
    """
    width = max(map(len, sample), default=0)
    count = 0
    for row in reversed(last):
        at, *others = (i for i, cell in enumerate(row) if cell.strip())
        label, column = row[at], _column(sample, at)
        alone = not others and not _VALUE_START.match(label) and folded(label) not in ANY_MISSING
        footnote = alone and width > 1 and not any(_column(sample, at - 1))
        total = statistic_named(label) and (len(row) < width or mostly_numbers(column))
        if not (footnote or total) or max(column.count(label), _column(last, at).count(label)) > 1:
            break
        count += 1
    return count if count < len(last) else 0


class LaidOutTable(Table):
    """A sheet or a text file, to which people may have added rows that are no data."""

    unit = "row"
    numbering: Ints  # the row or line, from 1, of each row that `parse` gives
    _data_rows: Ints | slice | None = None  # among those; settled once, so that every read has the same

    @abstractmethod
    def parse(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        """As `read`, but with every filled row between the head and the footer."""

    def place(self, row: int) -> str:
        numbers = self.numbering if self._data_rows is None else self.numbering[self._data_rows]
        return f"{self.unit} {numbers[row]}"

    def leave_out(self, number: int, row: Sequence[str], role: str) -> None:
        cells = listed((cell for cell in row if cell.strip()), most=2, quoted=True)
        self.notes.append(f"{self.unit.capitalize()} {number} ({cells}) is left out as {role}.")

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        if self._data_rows is not None:
            return [take(raw, self._data_rows) for raw in self.parse(columns, identifiers)]
        # The label of a total, and the sums that prove it, may stand in columns outside the graph.
        witnesses = range(min(len(self.header), WITNESSES) if len(self.numbering) <= MOST_EDITED_ROWS else 0)
        positions = sorted({*columns, *witnesses})
        raws = dict(zip(positions, self.parse(positions, identifiers), strict=True))
        if (row := _repeated_header([(self.header[at], raws[at]) for at in columns])) is not None:
            raise DataError(
                f"{self.place(row).capitalize()} repeats the header, as in joined files. Remove it."
            )
        totals = find_totals(list(raws.values()), self.place)
        if totals.any():
            first, *more = np.flatnonzero(totals).tolist()
            which = f"and {counted(len(more), 'later row')} are" if more else "is"
            self.notes.append(f"{self.place(first).capitalize()} {which} left out for summing up other rows.")
        self._data_rows = np.flatnonzero(~totals) if totals.any() else slice(None)
        return [take(raws[at], self._data_rows) for at in columns]


def _repeated_header(columns: list[tuple[str, Raw]]) -> int | None:
    """A column called smoker may have that level, but not in just the rows where the others have theirs."""
    found = []
    for name, raw in columns:
        if not (isinstance(raw, Coded) and name in raw.cells):
            return None
        found.append(raw.codes == raw.cells.index(name))
    alike = len(found) > 1 and all(np.array_equal(rows, found[0]) for rows in found)
    return int(found[0].argmax()) if alike and found[0].any() else None


def _column(rows: Rows, position: int) -> list[str]:
    return [row[position] for row in rows if 0 <= position < len(row)]
