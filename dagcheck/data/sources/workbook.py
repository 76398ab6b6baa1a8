"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from dagcheck.common.wording import listed, shown
from dagcheck.data import limits
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import Notation
from dagcheck.data.sources.frames import from_series
from dagcheck.data.sources.optional_imports import reading
from dagcheck.data.sources.sheet_layout import (
    FOOTER_ROWS,
    SAMPLE_ROWS,
    Head,
    LaidOutTable,
    count_footers,
    find_header,
)
from dagcheck.data.sources.unpack import blocks
from dagcheck.data.table import Raw, Table
from dagcheck.data.values.labels import label
from dagcheck.errors import DataError, LimitError

Cells = list[list[Any]]

# The column and the row of a cell's tag, unless that closes at once, as it does for mere formatting.
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,7})"[^<>/]*><[^/]')


@dataclass(frozen=True)
class Sheet:
    """A sheet with the header that fits the nodes best."""

    cells: Any
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    share: float  # of the wanted names that the header has
    header: int
    names: list[str]

    @classmethod
    def of(cls, book: CalamineWorkbook, title: str, wanted: Wanted) -> "Sheet | None":
        try:
            cells = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = cells.merged_cell_ranges
        except MergedCellsNotSupported:  # OpenDocument
            cells, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
        if not (top := _as_text(cells.to_python(skip_empty_area=False, nrows=SAMPLE_ROWS))):
            return None
        _fill(top, [(first, last) for first, last in merged if first[1] == last[1]])
        share, header = find_header(top, wanted)
        return cls(cells, merged, share, header, top[header])


class SheetTable(LaidOutTable):
    def __init__(self, sheet: Sheet, notation: Notation) -> None:
        self._rows = rows = sheet.cells.to_python(skip_empty_area=False)
        head = Head.of(_as_text(rows[:SAMPLE_ROWS]), sheet.header)
        # Only cells of text say how text is written here, since stored numbers have no notation.
        sample = [
            [cell if isinstance(cell, str) else "0" for cell in row] for row in rows[head.end : SAMPLE_ROWS]
        ]
        # Text among stored numbers came from elsewhere, so 1.234 is doubted as it is between semicolons.
        super().__init__(sheet.names, replace(notation, sample=sample, separator=";"))
        for at, row in head.captions:
            self.leave_out(at + 1, row, "units or descriptions")
        filled = [at for at in range(head.end, len(rows)) if any(str(cell).strip() for cell in rows[at])]
        end = len(filled) - count_footers(_as_text([rows[at] for at in filled[-FOOTER_ROWS:]]), head.sample)
        for at in filled[end:]:
            self.leave_out(at + 1, _as_text([rows[at]])[0], "a total or a footnote")
        self.numbering = np.array(filled[:end], dtype=np.intp) + 1
        _fill(rows, [(first, last) for first, last in sheet.merged if head.end <= first[0] < last[0]])

    def parse(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        rows = [self._rows[number - 1] for number in self.numbering]
        raws = []
        for i in columns:
            series = pd.Series([None if row[i] == "" else row[i] for row in rows], dtype=object)
            raws.append(from_series(series, self.header[i], identifier=i in identifiers))
        return raws


def _as_text(rows: Cells) -> list[list[str]]:
    return [[cell if isinstance(cell, str) else label(cell) for cell in row] for row in rows]


def _fill(rows: Cells, merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Give each merged range's value, which is stored in its first cell, to all its cells."""
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])


def read_workbook(
    file: IO[bytes], name: str, wanted: Wanted, notation: Notation, sheet: str | int | None
) -> Table:
    """The chosen sheet, or else the one that has most of the wanted columns."""
    with reading(name, "a workbook"):
        book = CalamineWorkbook.from_filelike(file)
        visible = {
            each.name: each.visible == SheetVisibleEnum.Visible
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
        }
        titles = list(visible) if sheet is None else [_chosen(list(visible), str(sheet), name)]
        merits: dict[str, tuple[float, bool, bool]] = {}
        for title in titles:
            _check_extent(file, title, name)
            if found := Sheet.of(book, title, wanted):
                merit = (found.share, found.cells.end[0] > found.header, visible[title])
                if all(merit > other for other in merits.values()):
                    best = found
                merits[title] = merit
        if not merits:
            raise DataError(f"{name} has nothing in {listed(titles, quoted=True)}.")
        fitting = [title for title, merit in merits.items() if merit == max(merits.values())]
        if len(fitting) > 1 and best.share > 0:
            raise DataError(
                f"{name} has the nodes in several sheets: {listed(fitting, most=20, quoted=True)}. "
                "Choose one with --sheet (sheet= in Python)."
            )
        table = SheetTable(best, notation)
    if others := listed((title for title in visible if title != fitting[0]), quoted=True):
        note = f"The sheet {shown(fitting[0])} is read, and not {others}. --sheet chooses another."
        table.notes.insert(0, note)
    return table


def _chosen(titles: list[str], sheet: str, name: str) -> str:
    for title in titles:
        if title.strip().casefold() == sheet.strip().casefold():
            return title
    if sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise DataError(
        f"{name} has no sheet {shown(sheet)}. "
        f"Its sheets, numbered from 1, are {listed(titles, most=20, quoted=True)}."
    )


def _check_extent(file: IO[bytes], title: str, name: str) -> None:
    """The reader lays out a whole rectangle of cells, so one stray value far away could exhaust memory."""
    if not zipfile.is_zipfile(file):
        return
    filled, height, letters = 0, 0, {b"A"}
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        with archive.open(_member(archive, title)) as xml:
            # A tag that two blocks share is missed, which changes the count by one.
            for cells in map(_FILLED_CELL.findall, blocks(xml)):
                filled += len(cells)
                height = max(height, int(cells[-1][1])) if cells else height
                letters.update(column for column, _ in cells)
    last = max(letters, key=lambda column: (len(column), column))
    extent = height * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
    limit = min(limits.MAX_SHEET_CELLS, max(limits.FREE_SHEET_CELLS, limits.MAX_SHEET_SPARSITY * filled))
    if extent > limit:
        raise LimitError(
            f"{name} has values as far as {last.decode()}{height} in the sheet {shown(title)}, and the limit "
            f"for a range with {filled:,} values is {limit:,} cells. "
            "Delete stray values far from the table, or choose another sheet with --sheet."
        )


def _member(archive: zipfile.ZipFile, title: str) -> str:
    """The file of a sheet, to which the workbook's list of sheets points by a relationship."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == title)
    link = next(value for key, value in attributes.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")
