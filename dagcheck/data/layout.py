"""Where the data are in a sheet made for people: under titles and units, above totals and footnotes."""

import re
from collections.abc import Sequence

from dagcheck.data.matching import Wanted
from dagcheck.data.notation import ANY_MISSING, Rows, folded, is_number, mostly_numbers
from dagcheck.data.wording import listed

HEADER_ROWS = 200  # the header is among these
SAMPLE_ROWS = 500  # show the table's notation
FOOTER_ROWS = 30
MOST_CAPTION_ROWS = 2  # survey exports have a row of questions and a row of identifiers

_SUMMARY = re.compile(r"((grand|overall) )?(totals?|sum|mean|average|median|sd|summe|gesamt|totaal|totale):?")
_VALUE_START = re.compile(r"[<>≤≥~=(]* ?[-+$€£]?[.,]?\d")


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip(" \t\x1a\N{NO-BREAK SPACE}")


def find_header(rows: Rows, wanted: Wanted) -> tuple[float, int]:
    """The best share of the wanted names in one row, and that row. Without any, the first full row."""
    best = (0.0, 0, 0)
    for position, row in enumerate(rows[:HEADER_ROWS]):
        share = wanted.found_in(row)
        if share == 1:
            return share, position
        best = max(best, (share, sum(map(bool, row)), -position))
    return best[0], -best[2]


def count_captions(rows: Rows) -> int:
    """How many of the rows under the header hold units or descriptions."""
    count = 0
    while count < min(MOST_CAPTION_ROWS, len(rows)) and _is_caption(rows[count], rows[count + 1 :]):
        count += 1
    return count


def _is_caption(row: Sequence[str], below: Rows) -> bool:
    words = {i: cell for i, cell in enumerate(row) if folded(cell) not in ANY_MISSING}
    if any(_VALUE_START.match(cell.strip()) for cell in words.values()):
        return False
    over_numbers = 0
    for i, word in words.items():
        cells = _column(below, i)
        if word in cells[MOST_CAPTION_ROWS:]:
            return False
        over_numbers += mostly_numbers(cells[:50])
    # One word among a row's values is a bad cell, which the user must hear of.
    return over_numbers >= 2 or over_numbers == len(words) == 1


def count_footers(last: Rows, sample: Rows) -> int:
    """How many of the `last` rows are totals, footnotes or blank. `sample` holds the first rows."""
    count = 0
    for row in reversed(last):
        filled = [i for i, cell in enumerate(row) if cell.strip()]
        if not is_blank(row):
            first = row[filled[0]]
            footnote = filled == [0] and len(sample[0]) > 1 and not is_number(first)
            if not (footnote or _SUMMARY.fullmatch(folded(first))):
                break
            # A total hip replacement, or average health, comes more than once.
            if max(_column(rows, filled[0]).count(first) for rows in (sample, last)) > 1 and first.isalpha():
                break
        count += 1
    return count


def _column(rows: Rows, position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def left_out(place: str, row: Sequence[str], role: str) -> str:
    """The note for a row that is no data."""
    return f"{place[0].upper()}{place[1:]} ({listed(filter(str.strip, row), most=2)}) was left out as {role}."
