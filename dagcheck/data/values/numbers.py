"""Numbers from cells of text. A stray or ambiguous cell is an error, never a guess."""

from collections import Counter
from decimal import Decimal
from numbers import Real

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.data.notation import fits, is_ambiguous, split_number, to_float
from dagcheck.data.table import Coded
from dagcheck.data.values.column import SourceColumn


def parse_numbers(column: SourceColumn, coded: Coded, texts: list[str], *, required: bool) -> Floats | None:
    """The number in each distinct cell, or None for a column of something else.

    `texts` are the cells in plain form, and empty where a value is missing.
    """
    digits, units = zip(*map(split_number, texts), strict=True)
    filled = np.array([text != "" for text in texts])
    # A cell that the source stores as a number has no notation to doubt.
    stored = np.array(
        [not isinstance(cell, str) and isinstance(cell, Real | Decimal) for cell in coded.cells]
    )
    fit = {mark: stored | np.array([fits(cell, mark) for cell in digits]) for mark in ".,"}
    numeric = filled & (fit["."] | fit[","])
    if (filled & ~numeric).any():
        if not (required or _meant_as_numbers(coded, numeric, filled)):
            return None
        raise column.cell_error(
            coded,
            filled & ~numeric,
            f"is not a number. Correct it, or pass it to --missing. {column.nominal_hint}",
        )
    _check_units(column, coded, units, filled)
    decimal = _decimal_mark(column, coded, digits, fit, filled & ~stored, alone=not (filled & stored).any())
    values = np.full(len(texts), np.nan)
    values[filled] = [
        float(coded.cells[i]) if stored[i] else to_float(digits[i], decimal) for i in np.flatnonzero(filled)
    ]
    return values


def _meant_as_numbers(coded: Coded, numeric: Mask, filled: Mask) -> bool:
    """By rows, or else by distinct cells, since most rows may be under a limit of detection."""
    counts = coded.counts()
    return bool(2 * counts[numeric].sum() >= counts[filled].sum() or 3 * numeric.sum() > 2 * filled.sum())


def _check_units(column: SourceColumn, coded: Coded, units: tuple[str, ...], filled: Mask) -> None:
    """Dollars among euros, or 5% among fractions, are on another scale. A left-out currency sign is not."""
    seen = Counter(unit for unit, there in zip(units, filled, strict=True) if there)
    if "%" not in seen:
        del seen[""]
    if len(seen) > 1:
        rare = seen.most_common()[-1][0]
        raise column.cell_error(
            coded, filled & (np.array(units) == rare), "has another unit than the other cells. Use one unit."
        )


def _decimal_mark(
    column: SourceColumn,
    coded: Coded,
    digits: tuple[str, ...],
    fit: dict[str, Mask],
    written: Mask,
    *,
    alone: bool,
) -> str:
    """The mark that fits all `written` cells. They are `alone` if the column has no stored numbers too."""
    notation = column.table.notation
    counts = coded.counts()
    misfits = {mark: counts[written & ~fit[mark]].sum() for mark in ".,"}
    decimal = notation.decimal or min(misfits, key=misfits.__getitem__)
    if misfits[decimal]:
        raise column.cell_error(
            coded,
            written & ~fit[decimal],
            f"does not fit the decimal mark '{decimal}' of this column. Write all its numbers in one way.",
        )
    if notation.decimal or any(misfits.values()):
        return decimal
    open_cells = written & np.array([is_ambiguous(cell) for cell in digits])
    marks = {digits[i][-4] for i in np.flatnonzero(open_cells)}
    if not marks:
        return decimal
    if len(marks) == 1:
        (mark,) = marks
        if settled := notation.decimal_for(mark):
            return settled
        # Without a cell such as 987, the other reading would only change the unit, which no test depends on.
        one_scale = alone and all(open_cells[i] or digits[i] == "0" for i in np.flatnonzero(written))
        if notation.separator == ";":  # spreadsheets use semicolons where the comma is the decimal mark
            if one_scale:
                return mark
        elif mark == "." and (one_scale or column.table.in_memory):
            return mark
    raise column.cell_error(
        coded,
        open_cells,
        "may have a decimal mark or a thousands mark. Say which mark is the decimal one with "
        "--decimal . or --decimal , (decimal= in Python).",
    )
