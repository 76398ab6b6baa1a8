"""Where the data are in a sheet made for people: under titles and units, above totals and footnotes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.data.dataset import Floats
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import ANY_MISSING, Rows, folded, mostly_numbers
from dagcheck.data.table import Coded, Raw, Table, length, take
from dagcheck.data.wording import listed
from dagcheck.errors import DataError

HEADER_ROWS = 200  # the header is among these
SAMPLE_ROWS = 500  # these show the table's notation
FOOTER_ROWS = 30
MOST_CAPTIONS = 2  # survey exports have a row of questions and a row of identifiers

_SUMMARY = re.compile(r"((grand|overall) )?(totals?|sum|mean|average|median|sd|summe|gesamt|totaal|totale):?")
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
    """How many of the `last` rows, none blank, are totals or footnotes. `sample` holds the first rows."""
    count = 0
    for row in reversed(last):
        filled = [i for i, cell in enumerate(row) if cell.strip()]
        first = row[filled[0]]
        alone = len(filled) == 1 and not _VALUE_START.match(first) and folded(first) not in ANY_MISSING
        footnote = alone and max(map(len, sample), default=0) > 1 and not any(_column(sample, filled[0] - 1))
        if not (footnote or _SUMMARY.fullmatch(folded(first))):
            break
        # A total hip replacement, or average health, comes more than once.
        if max(_column(rows, filled[0]).count(first) for rows in (sample, last)) > 1:
            break
        count += 1
    return count if count < len(last) else 0


def without_added_rows(table: Table, positions: Sequence[int], raws: list[Raw]) -> list[Raw]:
    """The columns without a last row of sums. A header among the rows is an error."""
    if (row := _repeated_header([table.header[at] for at in positions], raws)) is not None:
        raise DataError(f"The row at {table.place(row)} repeats the header, as in joined files. Remove it.")
    if not _ends_with_sums(raw for raw in raws if isinstance(raw, np.ndarray)):
        return raws
    place = table.place(length(raws[0]) - 1)
    table.notes.append(f"{place.capitalize()} is left out, since it holds the sums of the rows above.")
    return [take(raw, slice(-1)) for raw in raws]


def _repeated_header(names: list[str], raws: list[Raw]) -> int | None:
    """A column called smoker may have that level, but not in just the rows where the others have theirs."""
    found = []
    for name, raw in zip(names, raws, strict=True):
        if not (isinstance(raw, Coded) and name in raw.cells):
            return None
        found.append(raw.codes == raw.cells.index(name))
    alike = len(found) > 1 and all(np.array_equal(rows, found[0]) for rows in found)
    return int(found[0].argmax()) if alike and found[0].any() else None


def _ends_with_sums(columns: Iterable[Floats]) -> bool:
    """Whether the last row is one of totals, whatever it is called: chance does not do that twice."""
    return sum(map(_ends_with_sum, columns)) >= 2


def _ends_with_sum(values: Floats) -> bool:
    above, last = values[:-1], abs(values[-1])
    if len(above) < 5 or not np.isfinite(last) or (np.abs(above[:SAMPLE_ROWS]) >= last).any():
        return False
    with np.errstate(all="ignore"):
        return bool(abs(np.nansum(above) - values[-1]) < 1e-4 * last and (np.abs(above) > 0).sum() >= 5)


def _column(rows: Rows, position: int) -> list[str]:
    return [row[position] for row in rows if 0 <= position < len(row)]


def left_out(place: str, row: Sequence[str], role: str) -> str:
    """The note for a row that is no data."""
    cells = listed((cell for cell in row if cell.strip()), most=2)
    return f"{place.capitalize()} ({cells}) is left out as {role}."
