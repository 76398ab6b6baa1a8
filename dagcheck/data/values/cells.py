"""What a column's cells are: numbers, times or categories."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats
from dagcheck.common.wording import counted, listed
from dagcheck.data.notation import ANY_MISSING, first_reading, folded, is_number, plain
from dagcheck.data.table import Coded, Raw, Times
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.dates import parse_dates
from dagcheck.data.values.labels import is_identifier, label, to_levels
from dagcheck.data.values.measurements import MOST_BANDS, refuse_measurements
from dagcheck.data.values.numbers import parse_numbers
from dagcheck.errors import DataError

_BAND = re.compile(r"(?:[<>≤≥]=?|over|under) ?\d+|\d+ ?(?:\+|(?:-|to|or|and) ?\w+)", re.IGNORECASE)
_UNIT = re.compile(r"\d(?: ?[a-z]{2,3}| [a-z])$")
_NON_ANSWER = re.compile(
    r"refus|declin|know|answer|respon|skip|miss|unsure|blank|error|^not\b|prefer not"
    r"|\b(?:no data|n\W?[adkr]|dk|rf?|unk|tbd|x+)\b|^\W+$",
    re.IGNORECASE,
)


def interpret(column: SourceColumn, raw: Raw, *, categories: bool = False) -> Raw:
    """Finite numbers, times, or tidy levels. With `categories`, a mix of numbers and words is no error."""
    if isinstance(raw, Times):
        return raw
    if not isinstance(raw, Coded):
        return _finite(column, raw)
    coded = _without_missing(column, raw)
    if not (coded.declared or _is_few_labels(column, coded)):
        try:
            if (measured := _measurements(column, coded, required=False)) is not None:
                return measured
        except DataError:
            if not categories:
                raise
    return to_levels(column, coded)


def _is_few_labels(column: SourceColumn, coded: Coded) -> bool:
    """Whether a few repeated values are labels though some are numbers, as K, 1, 2 and 3+ are.

    In a file, "refused" may mean missing, and a lone "2o" is a slip. In a frame both are values.
    """
    used = np.flatnonzero(coded.counts())
    if len(used) > MOST_BANDS or is_identifier(len(used), len(coded.codes)):
        return False
    cells = [plain(label(coded.cells[i])) for i in used]
    words = [cell for cell in cells if not is_number(cell) and cell.casefold() not in ANY_MISSING]
    if column.table.in_memory:
        return 0 < sum(map(is_number, cells)) < len(cells) or all(
            cell.casefold() in ANY_MISSING for cell in cells
        )
    counts = dict(zip(cells, coded.counts()[used], strict=True))
    whole = all(cell.isdigit() for cell in cells if is_number(cell))
    return bool(words) and all(_is_label(word, counts[word], among_whole_numbers=whole) for word in words)


def _is_label(word: str, rows: int, *, among_whole_numbers: bool) -> bool:
    if any(map(str.isdigit, word)):
        return among_whole_numbers and bool(_BAND.fullmatch(word) or (rows > 1 and not _UNIT.search(word)))
    return (rows > 1 or len(word) > 3) and not _NON_ANSWER.search(word)


def as_numbers(column: SourceColumn, raw: Raw) -> Floats:
    """The column as numbers, whatever the source calls it. Any other cell is an error."""
    if isinstance(raw, Coded):
        coded = _without_missing(column, raw)
        if coded.numbers is not None:
            return coded.spread(coded.numbers)
        measured = _measurements(column, coded, required=True)
        assert measured is not None
        return measured.days if isinstance(measured, Times) else measured
    return raw.days if isinstance(raw, Times) else _finite(column, raw)


def as_categories(column: SourceColumn, raw: Raw) -> Coded:
    """The column as levels. Codes such as 1.10, or of 20 digits, never pass through floating point."""
    if not isinstance(raw, Coded):
        codes, distinct = pd.factorize(raw.days if isinstance(raw, Times) else raw)
        raw = Coded(codes, distinct.tolist())
    coded = _without_missing(column, raw)
    if not (coded.declared or column.table.in_memory):
        texts = ["" if folded(text) in ANY_MISSING else text for text in map(label, coded.cells)]
        if all(map(is_number, filter(None, texts))):
            coded = Coded(coded.codes, [re.sub(r"(?<=\d)\.0$", "", text) for text in texts])
    return to_levels(column, coded)


def _without_missing(column: SourceColumn, coded: Coded) -> Coded:
    """With the cells emptied that the user has called missing."""
    if not (words := column.table.notation.missing):
        return coded
    absent = np.array([label(cell) in words for cell in coded.cells] + [True])
    numbers = (
        pd.to_numeric(list(map(str, coded.cells)), errors="coerce")
        if coded.numbers is None
        else coded.numbers
    )
    absent[:-1] |= np.isin(numbers, _missing_numbers(column))
    return replace(coded, codes=np.where(absent[coded.codes], -1, coded.codes))


def _measurements(column: SourceColumn, coded: Coded, *, required: bool) -> Floats | Times | None:
    counts = coded.counts()
    texts = [plain(str(cell)) if count else "" for cell, count in zip(coded.cells, counts, strict=True)]
    absent = {text: i for i, text in enumerate(texts) if text and text.casefold() in ANY_MISSING}
    texts = ["" if text in absent else text for text in texts]
    if not any(texts):
        # None and NA, or - and --, with nothing else are two levels rather than an empty column.
        return None if len(absent) > 1 and not required else np.full(len(coded.codes), np.nan)
    measured: Floats | Times
    if (days := parse_dates(column, coded, texts, required=required)) is not None:
        measured = Times(coded.spread(days))
    elif (numbers := parse_numbers(column, coded, texts, required=required)) is not None:
        measured = _finite(column, coded.spread(numbers))
    else:
        refuse_measurements(column, coded, texts)
        return None
    if absent:
        column.note(f"{listed(sorted(absent), quoted=True)} read as missing.")
    return measured


def _missing_numbers(column: SourceColumn) -> list[float]:
    """The user's codes, each also as a column of 32-bit numbers holds it."""
    codes = [code for code in map(first_reading, column.table.notation.missing) if not np.isnan(code)]
    with np.errstate(over="ignore"):
        return codes + np.array(codes, dtype=np.float32).tolist()


def _finite(column: SourceColumn, values: Floats) -> Floats:
    absent = np.isinf(values)
    if absent.any():
        column.note(f"{counted(int(absent.sum()), 'infinite value')} read as missing.")
    if codes := _missing_numbers(column):
        absent |= np.isin(values, codes)
    return np.where(absent, np.nan, values) if absent.any() else values
