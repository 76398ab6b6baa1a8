"""A covariance or correlation matrix as papers print it, and rows that stand in for its data.

A linear test sees only the covariances and the number of rows. So rows that have exactly those give it the
p-values of the raw table.
"""

import csv
import io
import os
import re
from contextlib import ExitStack
from itertools import dropwhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats
from dagcheck.common.decoding import as_text
from dagcheck.data.sources.files import is_stream, opened, path_of
from dagcheck.errors import DataError, LimitError

MAX_BYTES, MAX_CELLS = 2**24, 50_000_000
ROUNDING = 0.011  # by which two printed copies of a correlation may differ
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*[*†]*")
# On the diagonal, papers put a dash, or a reliability in brackets.
_NO_ENTRY = re.compile(r"|[-\u2013\u2014]+|\.|na|nan|\([\d.,]+\)", re.IGNORECASE)
_SUMMARY = re.compile(r"m|mean|s\.?d\.?|n", re.IGNORECASE)
_NOTE = re.compile(r"notes?\b|source\b|[*†]|n ?=", re.IGNORECASE)
_SERIAL = re.compile(r"^\d+[.)]\s+")


class _Row(NamedTuple):
    words: list[str]
    numbers: list[float]


def stand_in_rows(source: Any, n: int, encoding: str | None) -> pd.DataFrame:
    names, matrix = _matrix([row for cells in _cells(source, encoding) if any(row := _row(cells))])
    if n <= len(names) + 3:
        raise DataError(f"A matrix of {len(names)} variables needs more than {len(names) + 3} rows, not {n}.")
    if n * len(names) > MAX_CELLS:
        raise LimitError(
            f"--covariance takes up to {MAX_CELLS // len(names):,} rows for {len(names)} variables."
        )
    root = _root(names, matrix)
    noise = np.random.default_rng(0).normal(size=(n, len(names)))
    noise -= noise.mean(axis=0)
    whitening = np.linalg.inv(np.linalg.cholesky(noise.T @ noise / (n - 1)))
    return pd.DataFrame(noise @ (root @ whitening).T, columns=names)


def _cells(source: Any, encoding: str | None) -> list[list[str]]:
    if isinstance(source, pd.DataFrame):
        text = source.to_csv(sep="\t", index=not pd.api.types.is_numeric_dtype(source.index))
    elif is_stream(source) or isinstance(source, str | os.PathLike):
        text = _text(source, encoding)
    else:
        raise DataError(
            "A matrix needs its variables' names. Give a file, or a pandas frame such as frame.corr()."
        )
    lines = text.replace("\N{MINUS SIGN}", "-").splitlines()
    # Between numbers that spaces set apart, a comma is a decimal mark.
    marks = "\t;" if re.search(r"\d,\d+\** +-?\d*,\d", text) else "\t;,"
    if mark := next(
        (mark for mark in marks if 2 * sum(mark in line for line in lines) >= len(lines) - lines.count("")),
        None,
    ):
        return list(csv.reader(lines, delimiter=mark))
    return [_SERIAL.sub("", line.strip()).split() for line in lines]


def _text(source: Any, encoding: str | None) -> str:
    try:
        with ExitStack() as stack:
            path = path_of(source)
            content = opened(source, path, "The matrix", stack).read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise LimitError(f"A matrix may take up to {MAX_BYTES >> 20} MB. Is this a table of rows?")
        if content.startswith(b"PK\x03\x04"):
            return str(
                pd.read_excel(io.BytesIO(content), header=None, engine="calamine").to_csv(
                    sep="\t", header=False, index=False
                )
            )
        text = content.decode(encoding) if encoding else as_text(content)
    except (OSError, ValueError, LookupError) as error:
        raise DataError(f"The matrix cannot be read: {error}.") from None
    if text is None:
        raise DataError(
            "The matrix is not text or an .xlsx workbook, or its encoding is unclear. See --encoding."
        )
    return str(text)


def _row(cells: list[str]) -> _Row:
    row = _Row([], [])
    for cell in (each.strip() for each in cells):
        if number := _NUMBER.fullmatch(cell):
            row.numbers.append(float(number[1].replace(",", ".")))
        elif not _NO_ENTRY.fullmatch(cell):
            row.words.append(_SERIAL.sub("", cell))
    return row


def _matrix(rows: list[_Row]) -> tuple[list[str], Floats]:
    """Names come from the rows' labels, or else from the header."""
    header = _Row([], [])
    while len(rows) > 2 and _is_heading(rows[0], header):
        header, *rows = rows
    while rows and _is_footing(rows[-1], header):
        rows.pop()
    labelled = all(row.words for row in rows)
    names = [" ".join(row.words) for row in rows] if labelled else header.words[-len(rows) :]
    if len(names) != len(rows) or len(set(names)) < max(len(names), 2):
        raise DataError(
            "A matrix needs one row for each variable, and distinct names in a header or a first column. "
            "If these are rows of data, leave out --covariance."
        )
    if after := [
        word
        for word in dropwhile(lambda word: word not in names, header.words)
        if word not in names and _SUMMARY.fullmatch(word)
    ]:
        raise DataError(f"The column {after[0]} follows the matrix. Move it in front, or remove it.")
    skipped = _summaries(_Row([word for word in header.words if word not in names], []))
    entries = {name: row.numbers[skipped:] for name, row in zip(names, rows, strict=True)}
    if sorted(columns := header.words[-len(names) :]) == sorted(names):
        names = columns  # which may be in another order than the rows
    return names, _square(names, [entries[name] for name in names])


def _summaries(row: _Row) -> int:
    return sum(bool(_SUMMARY.fullmatch(word)) for word in row.words)


def _is_heading(row: _Row, above: _Row) -> bool:
    """A title, or a line that names or numbers the columns. A triangle's first row may be a bare label."""
    if row.numbers:
        return _numbers_columns(row)
    return not (_numbers_columns(above) or (len(row.words) == 1 and row.words[0] in above.words))


def _is_footing(row: _Row, header: _Row) -> bool:
    """A note, or a row of means or standard deviations."""
    if not row.words or row.words[0] in header.words:
        return False
    return bool(_NOTE.match(row.words[0]) or _summaries(row) == len(row.words))


def _numbers_columns(row: _Row) -> bool:
    return len(row.numbers) > 1 and row.numbers == list(range(1, len(row.numbers) + 1))


def _square(names: list[str], rows: list[list[float]]) -> Floats:
    """From the whole matrix or either triangle. Without a diagonal, the entries are correlations."""
    size = len(names)
    whole, lower, below = (
        np.ones((size, size), bool),
        np.tri(size, dtype=bool),
        np.tri(size, k=-1, dtype=bool),
    )
    layouts = [whole, lower, lower.T, below, below.T, below | below.T]
    counts = np.array(list(map(len, rows)))
    layout = min(layouts, key=lambda each: np.count_nonzero(each.sum(axis=1) != counts))
    for name, found, wanted in zip(names, counts, layout.sum(axis=1), strict=True):
        if found != wanted:
            raise DataError(
                f"In the matrix, the row of {name} has {found} numbers, where {wanted} would fit."
            )
    matrix = np.eye(size)
    matrix[layout] = [number for row in rows for number in row]
    if not (matrix[below].any() and matrix.T[below].any()):  # one triangle is blank, or filled with zeros
        matrix += matrix.T - np.diag(matrix.diagonal())
    return matrix


def _root(names: list[str], matrix: Floats) -> Floats:
    """Cholesky's, of the correlations."""
    if not np.isfinite(matrix).all() or matrix.diagonal().min() <= 0:
        worst = names[int(np.argmin(matrix.diagonal()))]
        raise DataError(
            f"The matrix is not positive definite: an entry is infinite, or {worst} has no variance."
        )
    correlations = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    a, b = np.unravel_index(np.argmax(np.abs(correlations - correlations.T)), matrix.shape)
    if abs(correlations[a, b] - correlations[b, a]) > ROUNDING:
        entries = f"{matrix[a, b]:g} and {matrix[b, a]:g}"
        raise DataError(f"The matrix is not symmetric: {names[a]} and {names[b]} have {entries}.")
    values, vectors = np.linalg.eigh(correlations := (correlations + correlations.T) / 2)
    if values[0] < 1e-10:
        suspects = ", ".join(names[at] for at in np.argsort(-np.abs(vectors[:, 0]))[:3])
        raise DataError(f"The matrix is not positive definite. Look for a slip, or a sum, among {suspects}.")
    return np.linalg.cholesky(correlations)
