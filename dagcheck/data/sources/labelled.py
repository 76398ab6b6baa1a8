"""Stata, SPSS and SAS files, with their value labels as levels."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from dagcheck.common.wording import listed
from dagcheck.data import limits
from dagcheck.data.notation import Notation
from dagcheck.data.sources.frames import from_series
from dagcheck.data.sources.optional_imports import reading, require
from dagcheck.data.table import Coded, Raw, Table, Times
from dagcheck.data.values.column import SourceColumn
from dagcheck.data.values.kinds import MOST_ORDINAL_VALUES
from dagcheck.data.values.labels import label

_PROGRAMS = {"dta": "Stata", "sav": "SPSS", "por": "SPSS", "sas7bdat": "SAS", "xport": "SAS"}


class LabelledTable(Table):
    def __init__(
        self, file: IO[bytes], kind: str, path: str, name: str, notation: Notation, encoding: str | None
    ) -> None:
        self._file, self._name, self._program = file, name, _PROGRAMS[kind]
        self._pyreadstat = require("pyreadstat", f"{self._program} files")
        self._reader = getattr(self._pyreadstat, f"read_{kind}")
        self._options = {"encoding": encoding} if encoding and kind != "por" else {}
        _, self._meta = self._call(metadataonly=True)
        super().__init__(self._meta.column_names, notation)
        self._labels = self._meta.variable_value_labels
        if kind == "sas7bdat" and path not in ("", "-"):
            self._read_catalog(Path(path))

    def _call(self, **options: Any) -> Any:
        self._file.seek(0)
        with reading(self._name, f"a {self._program} file"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self._reader(self._file, **self._options, **options)

    def _read_catalog(self, path: Path) -> None:
        """SAS keeps its labels in a file of their own."""
        for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
            if catalog.is_file():
                with reading(f"The file {str(catalog)!r}", "a SAS catalog"):
                    formats = self._pyreadstat.read_sas7bcat(str(catalog), **self._options)[1].value_labels
                # A column may use a format with a width, as in $SEX6. The name itself never ends in a digit.
                for column, used in self._meta.variable_to_label.items():
                    self._labels[column] = formats.get(re.sub(r"[\d.]+$", "", used), {})
                self.notes.append(f"Value labels are read from {catalog.name!r}.")
                return

    def read(self, columns: Sequence[int], identifiers: Collection[int]) -> list[Raw]:
        limits.check_cells(self._meta.number_rows or 0, len(columns))
        frame, _ = self._call(usecols=[self.header[i] for i in columns])
        return [self._column(frame, self.header[i], identifier=i in identifiers) for i in columns]

    def _column(self, frame: pd.DataFrame, name: str, *, identifier: bool) -> Raw:
        series = frame[name]
        if pd.api.types.infer_dtype(series) == "time":  # pyreadstat wraps durations at 24 hours
            stored = self._call(usecols=[name], disable_datetime_conversion=True)[0][name]
            return Times(stored.to_numpy(dtype=float) / (86_400_000 if self._program == "Stata" else 86_400))
        labels = self._labels.get(name)
        measure = self._meta.variable_measure.get(name)
        if not labels:
            return from_series(series, name, identifier=identifier)
        series = series.infer_objects()
        codes, distinct = pd.factorize(series.mask(series.eq("")), sort=True)
        values = distinct.tolist()
        named = [value for value in values if value in labels]
        numeric = series.dtype.kind in "iuf"
        # SPSS calls every new variable nominal, so that counts only for one with mostly labelled values.
        if (
            numeric
            and len(named) < len(values)
            and not (measure == "nominal" and 2 * len(named) > len(values))
        ):
            if named:
                pairs = listed((f"{label(value)} = {labels[value]}" for value in named), quoted=True)
                SourceColumn(name, self).note(
                    f"only some values have labels ({pairs}), so all are read as numbers. "
                    "Pass any code that means missing to --missing."
                )
            return from_series(series, name, identifier=identifier)
        # Where the file does not say, labelled codes are treated as bare codes would be.
        ordered = measure == "ordinal" or (
            numeric and measure != "nominal" and len(values) <= MOST_ORDINAL_VALUES
        )
        numbers = np.array(values, dtype=float) if numeric else None
        return Coded(codes, _level_names(values, labels), declared=True, ordered=ordered, numbers=numbers)


def _level_names(values: list[Any], labels: dict[Any, str]) -> list[str]:
    """Two codes with one label stay two levels."""
    names = [label(labels.get(value, "")) or label(value) for value in values]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} ({label(value)})"
        for name, value in zip(names, values, strict=True)
    ]
