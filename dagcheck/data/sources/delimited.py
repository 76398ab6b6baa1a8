"""CSV and its relatives, read by pandas once the rows are known to be whole."""

import csv
import warnings
from array import array
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, tee
from typing import Any, TextIO

import numpy as np
import pandas as pd

from dagcheck.common.wording import counted, listed
from dagcheck.data import limits
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import ANY_MISSING, Notation, fits, folded
from dagcheck.data.sources.dialect import find_dialect, split_fields
from dagcheck.data.sources.frames import from_series
from dagcheck.data.sources.optional_imports import reading
from dagcheck.data.sources.sheet_layout import FOOTER_ROWS, SAMPLE_ROWS, LaidOutTable, count_footers, is_blank
from dagcheck.data.table import Coded, Raw
from dagcheck.errors import DataError

HEAD_CHARACTERS = 2**20
ENCODING_HINT = (
    "Name its encoding with --encoding (encoding= in Python), such as cp1252, cp1251 or cp932, "
    "or save it as CSV in UTF-8."
)


class DelimitedTable(LaidOutTable):
    unit = "line"

    def __init__(self, text: TextIO, name: str, wanted: Wanted, notation: Notation, *, guessed: bool) -> None:
        """`guessed` says that nobody has named the encoding of the text."""
        self._text, self._name, self._guessed = text, name, guessed
        lines = self._head()
        if is_blank(lines):
            raise DataError("The data file is empty.")
        if "\0" in lines[0] or "".join(lines[1:2]).startswith("\0"):
            raise DataError(f"{name} is not in a format that dagcheck reads. If it is text: {ENCODING_HINT}")
        dialect = find_dialect(lines, wanted)
        self._separator, self._lines_above = dialect.separator, dialect.lines_above_data
        sample = dialect.head.sample
        notation = replace(notation, sample=sample, separator=self._separator, bare_na=dialect.bare_na)
        super().__init__(dialect.header(), notation)
        if dialect.share < 1 and not all(map(str.isascii, wanted.nodes)):
            self._refuse_garbled(self.header)
        if dialect.row_names:
            self.notes.append("Each row has one field more than the header. The first is read as a row name.")
        for at, row in dialect.head.captions:
            self.leave_out(dialect.ends[at], row, "units or descriptions")
        self._decimal = next((mark for mark in ".," if notation.decimal_for(mark) == mark), None)
        self._missing = _missing_spellings(notation)
        self._blank: list[int] | None = None  # the blank records among the data, once they are surveyed

    def _lines(self, skipped: int = 0) -> Iterator[str]:
        self._text.seek(0)
        return islice(iter(partial(self._text.readline, limits.MAX_LINE + 1), ""), skipped, None)

    def _head(self) -> list[str]:
        lines, size = [], 0
        for line in islice(self._lines(), SAMPLE_ROWS):
            limits.check_line(line)
            lines.append(line.removeprefix("\ufeff"))
            if (size := size + len(line)) > HEAD_CHARACTERS and len(lines) >= 10:
                break
        return lines

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        if self._blank is None:
            self._survey()
        limits.check_cells(len(self.numbering), len(columns))
        raws = super().read(columns, identifiers)
        for raw in raws:
            # Two characters of another code page may turn into capital and small letters, and be merged.
            foreign = [cell for cell in raw.cells if not cell.isascii()] if isinstance(raw, Coded) else []
            if len(set(map(folded, foreign))) < len(set(map(str.strip, foreign))):
                self._refuse_garbled(foreign)
        return raws

    def _refuse_garbled(self, cells: Sequence[str]) -> None:
        if self._guessed and (garbled := list(filter(_looks_garbled, cells))):
            raise DataError(
                f"{self._name} has garbled text: {listed(garbled, 3, quoted=True)}. {ENCODING_HINT}"
            )

    def _survey(self) -> None:
        """Number the rows above any footer, and refuse one that is not whole.

        pandas pads short rows, and cuts long ones when it reads only some columns, so it cannot be asked.
        """
        separator, width = self._separator, len(self.header)
        filler = separator + '" \t\n\xa0\x1a'
        starts = array("q")  # the line on which each filled record starts
        blank: list[int] = []
        ragged: list[tuple[int, int]] = []  # the line, and its number of fields
        last: deque[str] = deque(maxlen=FOOTER_ROWS)
        lines, number = self._lines(self._lines_above), self._lines_above + 1
        plain = separator != " "  # and then most lines need no closer look
        for record in lines:
            limits.check_line(record)
            if (
                plain
                and record.count(separator) == width - 1
                and '"' not in record
                and record[0] not in filler
            ):
                starts.append(number)
                last.append(record)
                number += 1
                continue
            # Counting the separators outside quotes is several times faster than splitting the fields.
            parts = record.split('"') if '"' in record else [record]
            fields, spanned = "".join(parts[::2]).count(separator) + 1, 1
            if len(parts) % 2 and not record.lstrip(filler):
                fields = 0
            elif fields != width or len(parts) % 2 == 0 or separator == " ":
                record, row, spanned = self._split(record, lines, number)
                fields = 0 if is_blank(row) else len(row) - (separator == " " and row[width:] == [""])
            if fields:
                starts.append(number)
                last.append(record)
            else:
                blank.append(len(starts) + len(blank))
            if fields and fields != width:
                ragged.append((number, fields))
                if len(ragged) > FOOTER_ROWS:
                    break
            number += spanned
        rows = list(split_fields(last, separator))
        count = len(starts) - count_footers(rows, self.notation.sample)
        if ragged and ragged[0][0] <= starts[count - 1]:
            number, fields = ragged[0]
            fix = f"Put quotes around any value that contains {separator!r}."
            raise DataError(
                f"The row at line {number} has {counted(fields, 'field')}, but the header has {width}. "
                + (fix if fields > width else "Give every row all its fields, even the empty ones.")
            )
        for at in range(count - len(starts), 0):
            self.leave_out(starts[at], rows[at], "a total or a footnote")
        self.numbering = np.asarray(starts)[:count]
        self._blank = [record for i, record in enumerate(blank) if record - i < count]

    def _split(self, line: str, rest: Iterator[str], number: int) -> tuple[str, list[str], int]:
        """The record that starts with this line, its fields, and how many lines it takes."""
        try:
            row: list[str] = next(split_fields([line], self._separator))
            if not (row and row[-1].endswith("\n")):
                return line, row, 1
            # Either a cell has a line break, or a stray quote is swallowing rows.
            lines, taken = tee(chain([line], rest))
            reader = split_fields(lines, self._separator, strict=True)
            row = next(reader)
        except csv.Error as error:
            raise DataError(
                f"The row at line {number} cannot be read ({error}). "
                "Look there for a quote that is never closed."
            ) from None
        return "".join(islice(taken, reader.line_num)), row, reader.line_num

    def parse(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        if not len(self.numbering):
            return [np.empty(0) for _ in columns]
        worded = [i for i in columns if i in identifiers or not self._starts_with_numbers(i)]
        parsed = self._read_csv(columns, worded)
        if late := [i for i in columns if i not in worded and parsed[i].dtype.kind not in "iuf"]:
            parsed |= self._read_csv(late, late)
        return [from_series(parsed.pop(i), self.header[i]) for i in columns]

    def _starts_with_numbers(self, position: int) -> bool:
        """A guess from the first rows, which saves reading the file twice."""
        cells = {row[position].strip() for row in self.notation.sample[:20] if position < len(row)}
        filled = cells.difference(self._missing)
        if not filled:  # None and - with nothing else may be levels
            return cells <= {"", "NA"}
        return all(fits(cell, self._decimal or ".") for cell in filled)

    def _read_csv(self, columns: Sequence[int], worded: list[int]) -> dict[Any, pd.Series]:
        """The `worded` columns as text, and the others as numbers if they hold nothing else."""
        list(islice(self._lines(), self._lines_above))
        with reading(self._name, "a table"), warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                self._text,
                sep=self._separator,
                header=None,
                names=range(len(self.header)),
                index_col=False,
                usecols=columns,
                dtype=dict.fromkeys(worded, object) or None,
                decimal=self._decimal or "\x7f",  # with no known mark, a cell that has one is left as text
                keep_default_na=False,
                na_values=dict.fromkeys(columns, self._missing) | {i: [""] for i in worded},
                skipinitialspace=True,
                skip_blank_lines=False,
                skiprows=self._blank or None,
                nrows=len(self.numbering),
            )
        if len(frame) != len(self.numbering):
            raise DataError(f"Only {len(frame):,} rows could be read. Look for a stray quote.")
        return dict(frame.items())


def _missing_spellings(notation: Notation) -> list[str]:
    """What pandas is to take as missing among numbers. Other spellings take the slow way, through text."""
    words = {cell for row in notation.sample for cell in row if not cell[-1:].isdigit()}
    return ["", "NA", *notation.missing, *(cell for cell in words if cell.casefold() in ANY_MISSING)]


def _looks_garbled(cell: str) -> bool:
    """Whether half of a cell is accents and symbols, as when another script is read as cp1252."""
    western = len(cell.encode("cp1252", "ignore")) == len(cell)
    return western and 0 < len(cell) <= 2 * sum(not character.isascii() for character in cell)
