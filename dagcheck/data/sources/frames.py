"""Tables of typed columns: pandas, polars and Arrow frames, dicts, arrays, and Parquet and Feather files."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd

from dagcheck.common.wording import shown
from dagcheck.data import limits
from dagcheck.data.notation import Notation
from dagcheck.data.sources.optional_imports import reading, require
from dagcheck.data.table import Coded, Raw, Table, Times
from dagcheck.data.values.dates import to_days
from dagcheck.errors import DataError


def from_series(series: pd.Series, name: str, *, identifier: bool = False) -> Raw:
    """A pandas column of any dtype. Floats that lie side by side in memory are not copied."""
    series = _with_plain_dtype(series, identifier=identifier)
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = series.array.codes.astype(np.intp)
        return Coded(codes, dtype.categories.tolist(), declared=True, ordered=bool(dtype.ordered))
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        return Times(to_days(series))
    if dtype.kind in "iuf" and not identifier:
        if isinstance(dtype, np.dtype):
            return np.ascontiguousarray(series.to_numpy(), dtype=float)
        return np.ascontiguousarray(series.to_numpy(dtype=float, na_value=np.nan))
    if dtype.kind == "c":
        raise DataError(f"Column {shown(name)} holds complex numbers. Use their real part or their modulus.")
    try:
        codes, distinct = pd.factorize(series.to_numpy() if isinstance(dtype, np.dtype) else series.array)
    except TypeError:
        raise DataError(
            f"Column {shown(name)} holds lists or other containers. Give each value a column of its own; "
            "columns named like temp_1, temp_2, ... make a curve."
        ) from None
    return Coded(codes, list(map(_cell, distinct.tolist())))


def _with_plain_dtype(series: pd.Series, *, identifier: bool) -> pd.Series:
    if isinstance(series.dtype, pd.ArrowDtype) and series.dtype.kind not in "iufb":
        return arrow_series(series.array.__arrow_array__())
    if series.dtype == object and not identifier:
        held = pd.api.types.infer_dtype(series)
        if held == "timedelta":
            return pd.to_timedelta(series)
        if held in ("floating", "integer", "mixed-integer-float"):
            return pd.to_numeric(series)
    return series


def _cell(value: object) -> object:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value) if isinstance(value, bool | np.bool_) else value


def _name(label: object) -> str:
    """A column label as text. The label ("temp", 1) of a pivoted frame is temp_1."""
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


class FrameTable(Table):
    """A table of typed columns, each of which `series` gives by its position."""

    def __init__(
        self,
        header: Sequence[str],
        notation: Notation,
        series: Callable[[int], pd.Series],
        file_rows: int = 0,
    ) -> None:
        super().__init__(header, notation)
        self._series, self._file_rows = series, file_rows

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        limits.check_cells(self._file_rows, len(columns))
        return [from_series(self._series(i), self.header[i], identifier=i in identifiers) for i in columns]


class PandasTable(FrameTable):
    """The named levels of the index count as columns, since panel data keep their cluster there."""

    def __init__(self, frame: pd.DataFrame, notation: Notation) -> None:
        names = [_name(label) for label in frame.columns.tolist()]
        levels = [name for name in frame.index.names if name is not None and _name(name) not in names]

        def series(position: int) -> pd.Series:
            if position < len(names):
                return frame.iloc[:, position]
            return pd.Series(frame.index.get_level_values(levels[position - len(names)]))

        super().__init__(names + [_name(level) for level in levels], notation, series)
        self._index = frame.index

    def place(self, row: int) -> str:
        return f"index {self._index[row : row + 1].tolist()[0]!r}"


class PolarsTable(Table):
    """Read through numpy, so that polars users need no pyarrow."""

    def __init__(self, frame: Any, notation: Notation) -> None:
        self._frame = frame.lazy()
        super().__init__(self._frame.collect_schema().names(), notation)

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        import polars

        frame = self._frame.select(polars.nth(list(columns))).collect()
        raws = []
        for position, column in zip(columns, frame.get_columns(), strict=True):
            # numpy has no integers of 128 bits, and turns others into floats if one is missing.
            exact = column.dtype.is_integer() and position in identifiers
            if exact or str(column.dtype) in ("Int128", "UInt128"):
                column = column.cast(polars.String if exact else polars.Float64)
            values = column.to_numpy()
            if column.dtype == polars.Enum:
                values = pd.Categorical(values, column.dtype.categories.to_list(), ordered=True)
            elif column.dtype == polars.Categorical:
                values = pd.Categorical(values)
            series = pd.Series(values if values.ndim == 1 else list(values), copy=False)
            raws.append(from_series(series, column.name, identifier=position in identifiers))
        return raws


def arrow_series(array: Any) -> pd.Series:
    import pyarrow

    if pyarrow.types.is_dictionary(array.type):
        # polars writes unsigned indices and string views, which not every pyarrow converts.
        values = array.type.value_type
        values = pyarrow.large_string() if str(values) == "string_view" else values
        array = array.cast(pyarrow.dictionary(pyarrow.int64(), values, array.type.ordered))
    return array.to_pandas(date_as_object=False)


def parquet_table(file: IO[bytes], name: str, notation: Notation) -> Table:
    with reading(name, "Parquet"):
        parquet = require("pyarrow.parquet", "Parquet files").ParquetFile(file)
        names, written = parquet.schema_arrow.names, parquet.schema_arrow.pandas_metadata or {}
        # Parquet keeps categories of text only. Those of numbers are known from the notes of pandas.
        categories = {
            column["field_name"]: pd.CategoricalDtype(ordered=column["metadata"]["ordered"])
            for column in written.get("columns", ())
            if column["pandas_type"] == "categorical"
        }

    def series(position: int) -> pd.Series:
        field = names[position]
        with reading(name, "Parquet"):
            values = arrow_series(parquet.read([field], use_threads=False).column(field))
        return values.astype(categories[field]) if field in categories else values

    return FrameTable(names, notation, series, parquet.metadata.num_rows)


def feather_table(file: IO[bytes], name: str, notation: Notation) -> Table:
    ipc = require("pyarrow.ipc", "Feather files")

    def series(position: int) -> pd.Series:
        options = ipc.IpcReadOptions(included_fields=[position], use_threads=False)
        with reading(name, "Feather"):
            return arrow_series(ipc.open_file(file, options=options).read_all().column(0))

    with reading(name, "Feather"):
        return FrameTable(ipc.open_file(file).schema.names, notation, series, len(series(0)))


def frame_table(source: Any, notation: Notation) -> Table:
    table: Table
    if isinstance(source, pd.DataFrame):
        table = PandasTable(source, notation)
    elif type(source).__module__.partition(".")[0] == "polars" and hasattr(source, "lazy"):
        table = PolarsTable(source, notation)
    elif hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        arrow = require("pyarrow", "Arrow frames").table(source)
        table = FrameTable(arrow.schema.names, notation, lambda at: arrow_series(arrow.column(at)))
    elif isinstance(source, Mapping | np.ndarray | list):
        try:
            table = PandasTable(pd.DataFrame(source, copy=False), notation)
        except (ValueError, TypeError) as error:
            raise DataError(f"These data do not make a table of equally long columns: {error}") from None
    else:
        raise DataError(
            f"Cannot read data of type {type(source).__name__}. "
            "Pass a path, a pandas, polars or Arrow frame, or a dict of columns."
        )
    table.in_memory = True
    return table
