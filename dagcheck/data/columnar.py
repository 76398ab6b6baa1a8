"""Parquet and Feather files, of which only the wanted columns are loaded."""

from collections.abc import Collection, Sequence
from typing import IO, Any

import pandas as pd

from dagcheck.data import limits
from dagcheck.data.extras import reading, require
from dagcheck.data.frames import arrow_series, from_series
from dagcheck.data.notation import Notation
from dagcheck.data.table import Raw, Table


class ParquetTable(Table):
    def __init__(self, file: IO[bytes], name: str, notation: Notation) -> None:
        self._name = name
        with reading(name, "Parquet"):
            self._file = require("pyarrow.parquet", "Parquet files").ParquetFile(file)
            schema = self._file.schema_arrow
            # Parquet keeps categories of text only. Those of numbers are known from the notes of pandas.
            self._ordered = {
                column["field_name"]: column["metadata"]["ordered"]
                for column in (schema.pandas_metadata or {}).get("columns", ())
                if column["pandas_type"] == "categorical"
            }
        super().__init__(schema.names, notation)

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        limits.check_cells(self._file.metadata.num_rows, len(columns))
        return [self._column(self.header[i], identifier=i in identifiers) for i in columns]

    def _column(self, name: str, *, identifier: bool) -> Raw:
        with reading(self._name, "Parquet"):
            series = arrow_series(self._file.read([name], use_threads=False).column(name))
        if name in self._ordered and series.dtype != "category":
            series = series.astype(pd.CategoricalDtype(ordered=self._ordered[name]))
        return from_series(series, name, identifier=identifier)


class FeatherTable(Table):
    def __init__(self, file: IO[bytes], name: str, notation: Notation) -> None:
        self._file, self._name = file, name
        self._ipc = require("pyarrow.ipc", "Feather files")
        with reading(name, "Feather"):
            super().__init__(self._ipc.open_file(file).schema.names, notation)

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        options = self._ipc.IpcReadOptions(included_fields=list(columns), use_threads=False)
        batches: list[Any] = []
        rows = 0
        with reading(self._name, "Feather"):
            reader = self._ipc.open_file(self._file, options=options)
            for i in range(reader.num_record_batches):
                batches.append(reader.get_batch(i))
                rows += batches[-1].num_rows
                limits.check_cells(rows, len(columns))
            arrays = require("pyarrow", "Feather files").Table.from_batches(batches, reader.schema).columns
            return [
                from_series(arrow_series(array), self.header[i], identifier=i in identifiers)
                for i, array in zip(columns, arrays, strict=True)
            ]
