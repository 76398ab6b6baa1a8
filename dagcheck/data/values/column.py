"""A column on its way to becoming a variable, with what is needed to talk to the user about it."""

from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Mask
from dagcheck.common.wording import shown
from dagcheck.data.table import Coded, Table
from dagcheck.errors import DataError


@dataclass(frozen=True)
class SourceColumn:
    name: str
    table: Table

    def note(self, text: str) -> None:
        self.table.notes.append(f"Column {shown(self.name)}: {text}")

    def error(self, text: str, rows: Mask | None = None) -> DataError:
        """An error about the column, at the first of `rows` if they are given."""
        place = "" if rows is None else f", {self.table.place(int(rows.argmax()))}"
        return DataError(f"Column {shown(self.name)}{place}: {text}")

    def cell_error(self, coded: Coded, culprits: Mask, text: str) -> DataError:
        """An error that quotes the first cell that is among the `culprits` of the distinct cells."""
        rows = np.append(culprits, False)[coded.codes]
        return self.error(f"{shown(coded.cells[coded.codes[rows.argmax()]])} {text}", rows)

    @property
    def nominal_hint(self) -> str:
        return f"If the column holds categories, pass --type {shown(self.name + '=nominal')}."
