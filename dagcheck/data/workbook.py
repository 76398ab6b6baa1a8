"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from dagcheck.data import limits
from dagcheck.data.extras import reading
from dagcheck.data.frames import from_series
from dagcheck.data.labels import label
from dagcheck.data.layout import FOOTER_ROWS, SAMPLE_ROWS, Head, count_footers, find_header, left_out
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import Notation
from dagcheck.data.table import Raw, Table
from dagcheck.data.wording import listed, shown
from dagcheck.errors import DataError, LimitError

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


class SheetTable(Table):
    def __init__(self, rows: list[list[Any]], header: int, notation: Notation) -> None:
        head = Head.of(_as_text(rows[:SAMPLE_ROWS]), header)
        # Only cells of text say how text is written here, since stored numbers have no notation.
        sample = [
            [cell if isinstance(cell, str) else "0" for cell in row] for row in rows[head.end : SAMPLE_ROWS]
        ]
        # Text among stored numbers came from elsewhere, so 1.234 is doubted as it is between semicolons.
        super().__init__(head.names, replace(notation, sample=sample, separator=";"))
        self.notes += [left_out(f"row {at + 1}", row, "units or descriptions") for at, row in head.captions]
        self._rows = rows
        self._kept = [at for at in range(head.end, len(rows)) if any(map(_is_filled, rows[at]))]
        last = _as_text([rows[at] for at in self._kept[-FOOTER_ROWS:]])
        if footers := count_footers(last, head.sample):
            for at, row in zip(self._kept[-footers:], last[-footers:], strict=True):
                self.notes.append(left_out(f"row {at + 1}", row, "a total or a footnote"))
            del self._kept[-footers:]

    def place(self, row: int) -> str:
        return f"row {self._kept[row] + 1}"

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        raws = []
        for i in columns:
            cells = [None if (cell := self._rows[at][i]) == "" else cell for at in self._kept]
            series = pd.Series(cells, dtype=object)
            raws.append(from_series(series, self.header[i], identifier=i in identifiers))
        return raws


def _is_filled(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _as_text(rows: list[list[Any]]) -> list[list[str]]:
    return [[cell if isinstance(cell, str) else label(cell) for cell in row] for row in rows]


def read_workbook(
    file: IO[bytes], name: str, wanted: Wanted, notation: Notation, sheet: str | int | None
) -> Table:
    """The chosen sheet, or else the first of those that have most of the wanted columns."""
    with reading(name, "a workbook"):
        _check_extent(file, name)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if sheet is None:
            titles = [
                each.name
                for each in sorted(sheets, key=lambda each: each.visible != SheetVisibleEnum.Visible)
            ]
        else:
            titles = [_chosen([each.name for each in sheets], str(sheet), name)]
        best: tuple[float, int, str, Any] | None = None
        for title in titles:
            cells = _sheet(book, title)
            if head := _rows(cells, SAMPLE_ROWS):
                found = (*find_header(_as_text(head), wanted), title, cells)
                best = found if best is None or found[0] > best[0] else best
                if found[0] == 1:
                    break
        if best is None:
            raise DataError(f"{name} has nothing in {listed(titles)}.")
        _, header, title, cells = best
        rows = _rows(cells)
    table = SheetTable(rows, header, notation)
    if len(sheets) > 1:
        others = listed(each.name for each in sheets if each.name != title)
        table.notes.insert(0, f"The sheet {shown(title)} is read, and not {others}. --sheet chooses another.")
    return table


def _sheet(book: CalamineWorkbook, title: str) -> Any:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(title, load_merged_cells=False)


def _rows(sheet: Any, count: int | None = None) -> list[list[Any]]:
    """The cells from A1 on. One that is merged down a column holds for every row that it spans."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, nrows=count)
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1] if left == right else ():
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _chosen(titles: list[str], sheet: str, name: str) -> str:
    for title in titles:
        if title.strip().casefold() == sheet.strip().casefold():
            return title
    if sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise DataError(
        f"{name} has no sheet {shown(sheet)}. Its sheets, numbered from 1, are {listed(titles, most=20)}."
    )


def _check_extent(file: IO[bytes], name: str) -> None:
    """The reader lays out a whole rectangle of cells, so one stray cell far away could exhaust memory."""
    if file.read(2) != b"PK":
        return
    with zipfile.ZipFile(file) as archive:
        for member in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(member) as xml:
                corner = _DIMENSION.search(xml.read(4096))
            if not corner:
                continue
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(corner[1])))
            if width * int(corner[2]) > limits.MAX_SHEET_CELLS:
                raise LimitError(
                    f"{name} has a sheet that reaches cell {(corner[1] + corner[2]).decode()}, "
                    f"and the limit is {limits.MAX_SHEET_CELLS:,} cells. "
                    "Delete stray rows and columns, or save the table as CSV."
                )
