"""What every reader gives: a header first, and then only the columns that are asked for."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dagcheck.common.arrays import Floats, Ints
from dagcheck.data.notation import Notation


@dataclass(frozen=True)
class Coded:
    """A column as its distinct cells, so that each is interpreted once."""

    codes: Ints  # positions in `cells`, and -1 for an empty cell
    cells: list[Any]
    declared: bool = False  # the source says that these are categories
    ordered: bool = False
    numbers: Floats | None = None  # the values behind the labels of a Stata, SPSS or SAS file

    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.cells) + 1)[1:]

    def spread(self, values: Sequence[float] | Floats) -> Floats:
        """One value for each row, from one for each distinct cell."""
        return np.append(np.asarray(values, dtype=float), np.nan)[self.codes]


@dataclass(frozen=True)
class Times:
    """Dates or durations, in days."""

    days: Floats


Raw = Floats | Times | Coded


def length(raw: Raw) -> int:
    return len(raw.codes if isinstance(raw, Coded) else raw.days if isinstance(raw, Times) else raw)


def take(raw: Raw, rows: Ints | slice) -> Raw:
    if isinstance(raw, Coded):
        return replace(raw, codes=raw.codes[rows])
    return Times(raw.days[rows]) if isinstance(raw, Times) else raw[rows]


class Table(ABC):
    in_memory = False  # a frame, whose values a program has set and nobody has typed

    def __init__(self, header: Sequence[str], notation: Notation) -> None:
        self.header = header
        self.notation = notation
        self.notes: list[str] = []

    @abstractmethod
    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        """The columns at these ascending positions. `identifiers` must not be rounded to floats."""

    def place(self, row: int) -> str:
        """Where the user finds a row of the result."""
        return f"row {row + 1}"
