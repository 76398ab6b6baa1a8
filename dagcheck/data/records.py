"""The records of delimited text: where each begins, and whether it has the right number of fields.

pandas pads short rows, and cuts long ones when it reads only some columns, so it cannot be asked.
"""

import csv
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TextIO

import numpy as np

from dagcheck.data import limits
from dagcheck.data.dataset import Mask
from dagcheck.data.layout import FOOTER_ROWS, is_blank
from dagcheck.errors import DataError, LimitError

BLOCK = 2**18  # characters; small enough to stay in the processor's cache


def read_line(text: TextIO) -> str:
    line = text.readline(limits.MAX_LINE + 1)
    if len(line) > limits.MAX_LINE:
        raise LimitError(f"A line of the table is longer than the limit of {limits.MAX_LINE:,} characters.")
    return line


def split_fields(lines: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    """A csv reader, whose type has no public name."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@dataclass
class Records:
    """A survey of the rows under the header, which are numbered from 0."""

    separator: str
    width: int
    first_line: int
    count: int = 0
    blank: list[range] = field(default_factory=list)
    ragged: list[tuple[int, int]] = field(default_factory=list)  # record, and its number of fields
    last: deque[tuple[int, list[str]]] = field(default_factory=lambda: deque(maxlen=FOOTER_ROWS))
    _breaks: list[int] = field(default_factory=list)  # the record of each line break inside quotes

    def line(self, record: int) -> int:
        return self.first_line + record + bisect_right(self._breaks, record - 1)

    def survey(self, text: TextIO) -> None:
        """Read to the end, or until more rows are ragged than footnotes could explain."""
        regular = ""  # the latest block that was counted without being split into fields
        while len(self.ragged) <= FOOTER_ROWS and (block := text.read(BLOCK) + read_line(text)):
            if lines := self._regular_lines(block):
                if len(block) <= BLOCK:  # the last block may be too short to hold the whole footer
                    self._keep_last(regular)
                self.count += lines
                regular = block
                continue
            self._keep_last(regular)
            regular = ""
            if block.strip(self.separator + " \n"):
                self._parse(block, text)
            else:  # a spreadsheet may save a million empty rows
                self.blank.append(range(self.count, self.count + block.count("\n")))
                self.count = self.blank[-1].stop
        self._keep_last(regular)

    def filled(self, count: int) -> Mask:
        """Which of the first records are not blank."""
        filled = np.ones(count, dtype=bool)
        for run in self.blank:
            filled[run.start : run.stop] = False
        return filled

    def _keep_last(self, block: str) -> None:
        lines = block.removesuffix("\n").rsplit("\n", FOOTER_ROWS)[-FOOTER_ROWS:] if block else []
        rows = enumerate(split_fields(lines, self.separator), self.count - len(lines))
        self.last.extend((record, row) for record, row in rows if not is_blank(row))

    def _regular_lines(self, block: str) -> int:
        """The number of lines, if each is plainly one full record. Otherwise 0."""
        if self.separator == " ":  # runs of spaces count as one
            return 0
        data = np.frombuffer((block if block.endswith("\n") else block + "\n").encode(), dtype=np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        starts = np.append(0, ends[:-1] + 1)
        separators = data == ord(self.separator)
        if '"' in block:
            inside = np.logical_xor.accumulate(data == ord('"'))
            if inside[ends].any():
                return 0
            separators &= ~inside
        # Adding bytes is many times faster than adding wider numbers, and the total shows any overflow.
        counts = np.add.reduceat(separators.view(np.uint8), starts, dtype=np.uint8)
        expected = self.width - 1
        if (counts != expected % 256).any() or np.count_nonzero(separators) != expected * len(ends):
            return 0
        # A row of bare separators is short and starts with no value.
        filler = f'{self.separator} "\n'.encode()
        doubtful = np.flatnonzero(ends - starts <= 3 * self.width)
        doubtful = doubtful[np.isin(data[starts[doubtful]], list(filler))] if len(doubtful) else doubtful
        return len(ends) if all(data[starts[i] : ends[i]].tobytes().strip(filler) for i in doubtful) else 0

    def _parse(self, block: str, text: TextIO) -> None:
        """Go through a block field by field, and on into `text` if it ends inside quotes."""
        own = deque(line + "\n" for line in block.removesuffix("\n").split("\n"))
        consumed: list[str] = []

        def lines() -> Iterator[str]:
            while line := own.popleft() if own else read_line(text):
                consumed.append(line)
                yield line

        rows = split_fields(lines(), self.separator)
        while own:
            try:
                row = next(rows)
                # Either a cell has a line break, or a stray quote is swallowing rows.
                if len(consumed) > 1 or (row and row[-1].endswith("\n")):
                    list(split_fields(consumed, self.separator, strict=True))
            except csv.Error as error:
                raise DataError(
                    f"The row at line {self.line(self.count)} cannot be read ({error}). "
                    "Look there for a quote that is never closed."
                ) from None
            self._breaks += [self.count] * (len(consumed) - 1)
            consumed.clear()
            self._add(row)

    def _add(self, row: list[str]) -> None:
        if is_blank(row):
            self.blank.append(range(self.count, self.count + 1))
        else:
            self.last.append((self.count, row))
            if len(row) != self.width and not (self.separator == " " and row[self.width :] == [""]):
                self.ragged.append((self.count, len(row)))
        self.count += 1
