"""The columns outside the graph. They are read only for clues, so one that cannot be read is left out."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.dataset import Dataset
from dagcheck.data.load import open_table
from dagcheck.data.matching import Wanted, loose
from dagcheck.data.sources.sheet_layout import LaidOutTable
from dagcheck.data.table import Coded, Raw, Table, Times, length
from dagcheck.data.values.cells import as_categories, interpret
from dagcheck.data.values.column import SourceColumn
from dagcheck.errors import DataError, LimitError

MAX_COLUMNS, MAX_CELLS = 200, 20_000_000
TIME_NAME = re.compile(r"t|time|timestamp|date|day|week|month|quarter|year|yr|wave|visit|period|step|hour")
ID_NAME = re.compile(r"(?:^|\W|_)id|id$|subj|patient|person|unit|group|cluster|site|school|family|house")


@dataclass(frozen=True, eq=False)
class SpareColumn:
    name: str
    codes: Ints  # of the distinct values, and -1 for a missing one
    numbers: Floats | None = None
    is_date: bool = False

    def take(self, rows: Ints) -> "SpareColumn":
        codes = self.codes[rows]
        codes[codes >= 0] = np.unique(codes[codes >= 0], return_inverse=True)[1]
        return replace(self, codes=codes, numbers=None if self.numbers is None else self.numbers[rows])


def spare_positions(data: Dataset, used: Sequence[str]) -> list[int]:
    """Of a table with too many, first those named like identifiers and times, then those on the left."""
    taken, names = set(map(loose, used)), list(map(loose, data.header))
    spare = [at for at, name in enumerate(names) if name not in taken]
    spare.sort(key=lambda at: not (TIME_NAME.fullmatch(names[at]) or ID_NAME.search(names[at])))
    return sorted(spare[: min(MAX_COLUMNS, max(MAX_CELLS // data.n_rows, 4))])


def load_spare(
    source: Any, data: Dataset, positions: Sequence[int], reading: Mapping[str, Any]
) -> dict[int, SpareColumn | None]:
    """Those columns of the source that `data` was read from, with the same `reading` options."""
    found: dict[int, SpareColumn | None] = dict.fromkeys(positions)
    size, rows = data.source_rows or (data.n_rows, None)
    names = list(filter(None, data.header[:MAX_COLUMNS]))
    with suppress(DataError, LimitError), _opened(source, names, reading) as table:
        # Text is parsed in one pass. Typed columns come one by one, so that a bad one spoils no other.
        for batch in [positions] if isinstance(table, LaidOutTable) else [[at] for at in positions]:
            with suppress(DataError, LimitError):
                for at, raw in zip(batch, table.read(batch, ()), strict=True):
                    if length(raw) == size:
                        column = _interpreted(SourceColumn(data.header[at] or f"column {at + 1}", table), raw)
                        found[at] = column if rows is None else column.take(rows)
    return found


def other_columns(source: Any, used: Sequence[str], reading: Mapping[str, Any]) -> list[str]:
    taken = set(map(loose, used))
    with _opened(source, used, reading) as table:
        return [name for name in dict.fromkeys(table.header) if name and loose(name) not in taken]


def _opened(source: Any, names: Sequence[str], reading: Mapping[str, Any]) -> AbstractContextManager[Table]:
    options = {key: reading.get(key) for key in ("sheet", "encoding", "decimal", "dayfirst", "missing")}
    return open_table(source, Wanted(tuple(names), {}, {}, ()), **options)


def _interpreted(column: SourceColumn, raw: Raw) -> SpareColumn:
    try:
        values = interpret(column, raw, categories=True)
    except DataError:
        values = as_categories(column, raw)
    if isinstance(values, Coded):
        return SpareColumn(column.name, values.codes)
    numbers = values.days if isinstance(values, Times) else np.asarray(values)
    return SpareColumn(column.name, pd.factorize(numbers, sort=True)[0], numbers, isinstance(values, Times))
