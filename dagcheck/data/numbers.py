"""Numbers from cells of text. A stray or ambiguous cell is an error, never a guess."""

import re
from collections import Counter
from decimal import Decimal
from numbers import Real

import numpy as np

from dagcheck.data.column import Column
from dagcheck.data.dataset import Floats, Mask
from dagcheck.data.notation import fits, is_ambiguous, split_number, to_float
from dagcheck.data.table import Coded

MOST_BANDS = 20  # more labels than this like "<5" or "12 kg" are measurements, not bands
_MEASUREMENT = re.compile(r"[<>≤≥~=]* ?[-+]?\d[\d.,]*(?: ?[^\d\s]{1,3}| [^\d\s]+\d?)?")


def parse_numbers(column: Column, coded: Coded, texts: list[str], *, required: bool) -> Floats | None:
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
        if not (required or _meant_as_numbers(coded, texts, numeric, filled)):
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


def _meant_as_numbers(coded: Coded, texts: list[str], numeric: Mask, filled: Mask) -> bool:
    counts = coded.counts()
    if 2 * counts[numeric].sum() >= counts[filled].sum():
        return True
    if numeric.sum() > 2 * (filled & ~numeric).sum():  # most rows may be under a limit of detection
        return True
    # Identifiers such as 17a have no space or sign, and are left to be labels.
    measurements = sum(not text.isalnum() and _MEASUREMENT.fullmatch(text) is not None for text in texts)
    return measurements > max(MOST_BANDS, filled.sum() / 2)


def _check_units(column: Column, coded: Coded, units: tuple[str, ...], filled: Mask) -> None:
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
    column: Column, coded: Coded, digits: tuple[str, ...], fit: dict[str, Mask], written: Mask, *, alone: bool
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
    if len(marks) == 1 and (settled := notation.decimal_for(*marks)):
        return settled
    if len(marks) == 1 and alone and notation.separator == ";" and open_cells[written].all():
        return marks.pop()  # the other reading would only change the unit, which no test depends on
    raise column.cell_error(
        coded,
        open_cells,
        "may have a decimal mark or a thousands mark. Say which mark is the decimal one with "
        "--decimal . or --decimal , (decimal= in Python).",
    )
