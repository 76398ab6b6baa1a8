"""Rows that sum up other rows: totals, subtotals and means.

A label alone proves nothing, since SD is a state and Total a company. The numbers must bear it out.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats, Mask
from dagcheck.common.wording import shown
from dagcheck.data.notation import first_reading, fits, mostly_numbers, plain, split_number
from dagcheck.data.table import Coded, Raw, length
from dagcheck.errors import DataError

MOST_EDITED_ROWS = 50_000  # longer tables come from programs, and get only the cheap checks
WITNESSES = 12  # the first columns, which are searched even if no node uses them
MOST_FALSE_LABELS = 100  # in free text, many cells may begin like a total
SUM_TOLERANCE = 1e-3  # the terms may be rounded

_WORDS = {
    "sum": r"(?:sub[- ]?)?totals?|sum|(?:zwischen)?summe|gesamt|(?:sub)?totaal|totale",
    "mean": r"mean|average|avg|median|mittelwert",
    "count": r"count",
    "other": r"sd|std|stdev|min|minimum|max|maximum|n",  # too common as data to count unless after a total
}
_WORD = "|".join(f"(?P<{statistic}>{words})" for statistic, words in _WORDS.items())
_LABEL = re.compile(rf"(?:.{{1,40}} )?(?:{_WORD})(?:[ :.(].{{0,40}})?", re.IGNORECASE)
_BARE_LABEL = re.compile(rf"(?:grand |overall )?(?:{_WORD}):?", re.IGNORECASE)
_NEVER_DATA = re.compile(r"\b(?:sub[- ]?|grand )total", re.IGNORECASE)
_STATISTICS: dict[str, Sequence[Callable[[Floats], Any]]] = {
    "sum": (np.sum, np.mean),  # a row of totals shows the mean of a rate
    "mean": (np.mean, np.median),
    "count": (len,),
    "other": (np.min, np.max, len, np.std, lambda terms: np.std(terms, ddof=len(terms) > 1)),
}


def statistic_named(cell: object) -> str | None:
    found = _LABEL.fullmatch(cell.strip()) if isinstance(cell, str) else None
    return found.lastgroup if found else None


def find_totals(raws: list[Raw], place: Callable[[int], str]) -> Mask:
    """Which rows are summaries. One that is labelled as such but does not add up is an error."""
    totals = np.zeros(length(raws[0]), dtype=bool)
    worded = [raw for raw in raws if isinstance(raw, Coded)]
    numbers = [raw for raw in raws if isinstance(raw, np.ndarray)]
    budget = MOST_EDITED_ROWS  # of distinct cells, which are slow to read as numbers
    for raw in filter(_is_numeric, worded):
        if (budget := budget - len(raw.cells)) >= 0:
            numbers.append(_numbers(raw))
    with np.errstate(all="ignore"):
        if numbers and len(totals) <= MOST_EDITED_ROWS:
            totals[_subtotals(np.column_stack(numbers[:WITNESSES]))] = True
        _mark_labelled(totals, worded, numbers, place)
        rows = ~totals if totals.any() else slice(None)
        if sum(_ends_with_sum(values[rows]) for values in numbers) >= 2:  # chance does not do that twice
            totals[np.flatnonzero(~totals)[-1]] = True
    return totals


def _is_numeric(raw: Coded) -> bool:
    return mostly_numbers(list(map(str, raw.cells[:50])))


def _numbers(raw: Coded) -> Floats:
    """A column of numbers that are written as text, with NaN for any label in it."""
    digits = [split_number(plain(str(cell)))[0] for cell in raw.cells]
    marks = sorted(".,", key=lambda mark: -sum(fits(cell, mark) for cell in digits[:500]))
    return raw.spread([first_reading(cell, marks) for cell in digits])


def _mark_labelled(
    totals: Mask, worded: list[Coded], numbers: list[Floats], place: Callable[[int], str]
) -> None:
    """Add the rows whose label names a statistic, unless some row shows that label to be a level."""
    suspects: dict[tuple[int, str], Coded] = {}
    for raw in worded:
        labels = [i for i, cell in enumerate(raw.cells[:MOST_EDITED_ROWS]) if statistic_named(cell)]
        for row in np.flatnonzero(np.isin(raw.codes, labels)).tolist():
            suspects[row, raw.cells[raw.codes[row]]] = raw
    proofs: dict[str, dict[int, bool]] = defaultdict(dict)  # a label's rows, and if each is beyond chance
    levels: set[str] = set()
    start = end = 0  # the latest run of totals ends at `end`, and is about the rows from `start`
    for (row, label), raw in sorted(suspects.items()):
        statistic, follows = statistic_named(label) or "", row == end > 0
        if label in levels or len(levels) > MOST_FALSE_LABELS or (statistic == "other" and not follows):
            continue
        first = start if follows else end
        spans = [slice(first, row), slice(0, row)] if row else [slice(1, None)]
        checks = (_adds_up(numbers, row, span, totals, statistic) for span in spans)
        proof = True if totals[row] else next((check for check in checks if check is not None), None)
        alike, bare = raw.codes == raw.codes[row], _BARE_LABEL.fullmatch(label.strip())
        if not proof and bare and (_is_numeric(raw) or any(_gaps_at(alike, each, totals) for each in worded)):
            proof = True
        if proof is not None:
            if not totals[row]:
                proofs[label][row] = proof
            totals[row], start, end = True, first, row + 1
        elif (
            _NEVER_DATA.search(label)
            or sum(proofs[label].values()) > 2
            or (bare and statistic != "other" and alike.argmax() == len(totals) - 1)
        ):
            raise DataError(
                f"{place(row).capitalize()} is labelled {shown(label)}, but does not sum up the rows "
                "above it. Remove the row, or rename that cell if it is data."
            )
        else:
            levels.add(label)
            totals[list(proofs.pop(label))] = False
    if not any(proof for rows in proofs.values() for proof in rows.values()):
        totals[[row for rows in proofs.values() for row in rows]] = False


def _gaps_at(rows: Mask, raw: Coded, totals: Mask) -> bool:
    """Whether a column is empty in these rows of data, and in no others."""
    return np.array_equal((raw.codes < 0)[~totals], rows[~totals])


def _adds_up(numbers: list[Floats], row: int, span: slice, totals: Mask, statistic: str) -> bool | None:
    """None unless most of the row's numbers are that statistic of the span. False if that may be chance."""
    agreeing, filled = [], 0
    for values in numbers:
        terms, value = values[span][~totals[span]], values[row]
        terms = terms[np.isfinite(terms)]
        if not (len(terms) and np.isfinite(value)):
            continue
        if statistic == "sum" and _ends_with_sum(np.append(terms, value)):
            return True
        filled += 1
        decimals = len(f"{value:.6f}".rstrip("0").partition(".")[2])
        precise = decimals > 0 or abs(value) >= 20
        near = max(0.51 * 10.0**-decimals if precise else 0.051, SUM_TOLERANCE * abs(value))
        if any(abs(summary(terms) - value) <= near for summary in _STATISTICS[statistic]):
            agreeing.append(len(terms) > 1 and (precise or abs(value) > np.abs(terms).max()))
    return any(agreeing) if 2 * len(agreeing) > filled else None


def _ends_with_sum(values: Floats) -> bool:
    """Whether the last value is the sum of five or more before it, and larger than each."""
    if len(values) < 6 or (np.abs(values[:-1][:500]) >= abs(values[-1])).any():
        return False
    near = abs(np.nansum(values[:-1]) - values[-1]) < SUM_TOLERANCE * abs(values[-1])
    return bool(near and (np.abs(values[:-1]) > 0).sum() >= 5)


def _subtotals(table: Floats) -> list[int]:
    """Rows that each hold the sums since the one before, if they divide up the whole table."""
    rows: list[int] = []
    start, window, evidence = 0, 64, 0
    while start < len(table) - 1:
        block = table[start : start + window]
        sums = np.nancumsum(block[:-1], axis=0)
        agree = np.abs(sums - block[1:]) < SUM_TOLERANCE * np.abs(block[1:])
        hits = np.flatnonzero(2 * agree.sum(axis=1) > (np.abs(block[1:]) > 0).sum(axis=1))
        if len(hits):
            terms = np.abs(np.nan_to_num(block[: hits[0] + 1]))
            # A repeated row is a sum too, and proves nothing.
            telling = agree[hits[0]] & (np.abs(block[len(terms)]) > terms.max(axis=0))
            evidence += np.minimum(np.count_nonzero(terms[:, telling], axis=0) - 1, 4).sum()
            rows.append(start + len(terms))
            start, window = rows[-1] + 1, 64
        elif start + window < len(table):
            window *= 8
        else:
            return []
    return rows if evidence >= max(8, len(rows)) else []
