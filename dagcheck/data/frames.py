"""Tables that are already in memory: pandas, polars and Arrow frames, dicts of columns, and arrays."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dagcheck.data.dates import to_days
from dagcheck.data.notation import Notation
from dagcheck.data.table import Coded, Raw, Table, Times
from dagcheck.data.wording import shown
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


class SeriesTable(Table):
    """A table that can give each of its columns as a pandas series."""

    in_memory = True

    @abstractmethod
    def series(self, position: int) -> pd.Series: ...

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        return [from_series(self.series(i), self.header[i], identifier=i in identifiers) for i in columns]


class PandasTable(SeriesTable):
    """The named levels of the index count as columns, since panel data keep their cluster there."""

    def __init__(self, frame: pd.DataFrame, notation: Notation) -> None:
        names = [_name(label) for label in frame.columns.tolist()]
        self._frame = frame
        self._levels = [name for name in frame.index.names if name is not None and _name(name) not in names]
        super().__init__(names + [_name(level) for level in self._levels], notation)

    def series(self, position: int) -> pd.Series:
        width = self._frame.shape[1]
        if position < width:
            return self._frame.iloc[:, position]
        return pd.Series(self._frame.index.get_level_values(self._levels[position - width]))

    def place(self, row: int) -> str:
        return f"index {self._frame.index[row : row + 1].tolist()[0]!r}"


class ArrowTable(SeriesTable):
    def __init__(self, table: Any, notation: Notation) -> None:
        super().__init__(table.schema.names, notation)
        self._table = table

    def series(self, position: int) -> pd.Series:
        return arrow_series(self._table.column(position))


def arrow_series(array: Any) -> pd.Series:
    import pyarrow

    if pyarrow.types.is_dictionary(array.type):
        # polars writes unsigned indices and string views, which not every pyarrow converts.
        values = array.type.value_type
        values = pyarrow.large_string() if str(values) == "string_view" else values
        array = array.cast(pyarrow.dictionary(pyarrow.int64(), values, array.type.ordered))
    return array.to_pandas(date_as_object=False)


class PolarsTable(Table):
    """Read through numpy, so that polars users need no pyarrow."""

    in_memory = True

    def __init__(self, frame: Any, notation: Notation) -> None:
        self._frame = frame.lazy()
        super().__init__(self._frame.collect_schema().names(), notation)

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        import polars

        frame = self._frame.select(polars.nth(list(columns))).collect()
        raws = []
        for position, column in zip(columns, frame.get_columns(), strict=True):
            values = column.to_numpy()
            if column.dtype == polars.Enum:
                values = pd.Categorical(values, column.dtype.categories.to_list(), ordered=True)
            elif column.dtype == polars.Categorical:
                values = pd.Categorical(values)
            series = pd.Series(values if values.ndim == 1 else list(values), copy=False)
            raws.append(from_series(series, column.name, identifier=position in identifiers))
        return raws


def frame_table(source: Any, notation: Notation) -> Table:
    package = type(source).__module__.partition(".")[0]
    if isinstance(source, pd.DataFrame):
        return PandasTable(source, notation)
    if package == "polars" and hasattr(source, "lazy"):
        return PolarsTable(source, notation)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        import pyarrow

        return ArrowTable(pyarrow.table(source), notation)
    if isinstance(source, Mapping | np.ndarray | list):
        try:
            return PandasTable(pd.DataFrame(source, copy=False), notation)
        except (ValueError, TypeError) as error:
            raise DataError(f"These data do not make a table of equally long columns: {error}") from None
    raise DataError(
        f"Cannot read data of type {type(source).__name__}. "
        "Pass a path, a pandas, polars or Arrow frame, or a dict of columns."
    )
