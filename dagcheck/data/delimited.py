"""CSV and its relatives, read by pandas once the rows are known to be whole."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TextIO

import numpy as np
import pandas as pd

from dagcheck.data import limits
from dagcheck.data.dialect import find_dialect
from dagcheck.data.layout import SAMPLE_ROWS, count_footers, is_blank, left_out
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import ANY_MISSING, Notation, fits
from dagcheck.data.records import Records, read_line
from dagcheck.data.table import Coded, Raw, Table
from dagcheck.data.wording import counted
from dagcheck.errors import DataError

HEAD_CHARACTERS = 2**20
CHUNK_CELLS = 2**19
FEWEST_CHUNK_ROWS = 1000


class DelimitedTable(Table):
    def __init__(self, text: TextIO, wanted: Wanted, notation: Notation) -> None:
        self._text = text
        lines = self._head()
        if is_blank(lines):
            raise DataError("The data file is empty.")
        dialect = find_dialect(lines, wanted)
        sample, separator = dialect.head.sample, dialect.separator
        notation = replace(notation, sample=sample, separator=separator, bare_na=dialect.bare_na)
        super().__init__(dialect.header(), notation)
        if dialect.row_names:
            self.notes.append("Each row has one field more than the header. The first is read as a row name.")
        for at, row in dialect.head.captions:
            self.notes.append(left_out(f"line {dialect.ends[at]}", row, "units or descriptions"))
        self._records = Records(separator, len(self.header), dialect.lines_above_data + 1)
        self._filled = np.ones(0, dtype=bool)  # for each record down to the last row of data
        self._decimal = next((mark for mark in ".," if self.notation.decimal_for(mark) == mark), None)
        self._missing = _missing_spellings(self.notation)

    def _head(self) -> list[str]:
        lines: list[str] = []
        size = 0
        while len(lines) < SAMPLE_ROWS and (size < HEAD_CHARACTERS or len(lines) < 10):
            if not (line := read_line(self._text)):
                break
            lines.append(line)
            size += len(line)
        return lines

    def _body(self) -> TextIO:
        self._text.seek(0)
        for _ in range(self._records.first_line - 1):
            read_line(self._text)
        return self._text

    def place(self, row: int) -> str:
        return f"line {self._records.line(int(np.flatnonzero(self._filled)[row]))}"

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        count = self._survey()
        limits.check_cells(count, len(columns))
        self._filled = self._records.filled(count)
        if not self._filled.any():
            return [np.empty(0) for _ in columns]
        worded = {i for i in columns if i in identifiers or not self._starts_with_numbers(i)}
        raws = self._parse(columns, worded)
        if late := [i for i in columns if i not in raws]:
            raws |= self._parse(late, late)
        return [raws[i] for i in columns]

    def _survey(self) -> int:
        """The number of records above any footer, once all of them are known to be whole."""
        records = self._records
        records.survey(self._body())
        last = list(records.last)
        footers = last[len(last) - count_footers([row for _, row in last], self.notation.sample) :]
        count = last[-1 - len(footers)][0] + 1 if last else 0
        if records.ragged and (records.ragged[0][0] < count or self._text.read(1)):
            record, fields = records.ragged[0]
            fix = (
                f"Put quotes around any value that contains {records.separator!r}."
                if fields > records.width
                else "Give every row all its fields, even the empty ones."
            )
            raise DataError(
                f"The row at line {records.line(record)} has {counted(fields, 'field')}, "
                f"but the header has {records.width}. {fix}"
            )
        self.notes += [
            left_out(f"line {records.line(at)}", row, "a total or a footnote") for at, row in footers
        ]
        return count

    def _starts_with_numbers(self, position: int) -> bool:
        """A guess from the first rows, which saves reading the file twice."""
        cells = {row[position].strip() for row in self.notation.sample[:20] if position < len(row)}
        filled = cells.difference(self._missing)
        if not filled:  # None and - with nothing else may be levels
            return cells <= {"", "NA"}
        return all(fits(cell, self._decimal or ".") for cell in filled)

    def _parse(self, columns: Sequence[int], worded: Collection[int]) -> dict[int, Raw]:
        """The `worded` columns as text, and those of the others that hold nothing but plain numbers.

        Chunks go straight to their final place, so memory stays near the size of the result.
        """
        count = int(self._filled.sum())
        numbers = {i: np.empty(count) for i in columns if i not in worded}
        codes = {i: np.empty(count, dtype=np.intp) for i in worded}
        cells: dict[int, dict[str, int]] = {i: {} for i in worded}
        start = 0
        for chunk in self._chunks(columns, worded):
            rows = slice(start, start + len(chunk))
            for i, series in zip(columns, (series for _, series in chunk.items()), strict=True):
                if i in worded:
                    local, distinct = pd.factorize(series.to_numpy())
                    known = cells[i]
                    positions = [known.setdefault(cell, len(known)) for cell in distinct]
                    codes[i][rows] = np.array([*positions, -1])[local]
                elif i in numbers and series.dtype.kind in "iuf":
                    numbers[i][rows] = series.to_numpy()
                else:
                    numbers.pop(i, None)
            start = rows.stop
        if start != count:
            raise DataError(f"Only {start:,} of {count:,} rows could be read. Look for a stray quote.")
        return {**numbers, **{i: Coded(codes[i], list(cells[i])) for i in worded}}

    def _chunks(self, columns: Sequence[int], worded: Collection[int]) -> Iterator[pd.DataFrame]:
        width = len(self.header)
        try:
            with pd.read_csv(
                self._body(),
                sep=self._records.separator,
                header=None,
                names=range(width),
                index_col=False,
                usecols=columns,
                dtype=dict.fromkeys(worded, object) or None,
                decimal=self._decimal or "\x7f",  # with no known mark, a cell that has one is left as text
                keep_default_na=False,
                na_values={i: [""] if i in worded else self._missing for i in columns},
                skipinitialspace=True,
                skip_blank_lines=False,
                skiprows=np.flatnonzero(~self._filled).tolist() or None,
                nrows=int(self._filled.sum()),
                chunksize=max(CHUNK_CELLS // width, FEWEST_CHUNK_ROWS),
                low_memory=False,
            ) as reader:
                yield from reader
        except pd.errors.ParserError as error:
            raise DataError(f"The table cannot be read: {error}") from None


def _missing_spellings(notation: Notation) -> list[str]:
    """What pandas is to take as missing among numbers. Other spellings take the slow way, through text."""
    words = {cell for row in notation.sample for cell in row if not cell[-1:].isdigit()}
    return ["", "NA", *notation.missing, *(cell for cell in words if cell.casefold() in ANY_MISSING)]
