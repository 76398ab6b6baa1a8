"""A table's source, kept so that it can be read again and gives the same data."""

import copy
import io
import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dagcheck.data.sources.files import is_stream, opened, path_of
from dagcheck.data.sources.optional_imports import require
from dagcheck.errors import DataError


@dataclass(frozen=True, eq=False)
class Source:
    """The data as the user gave them."""

    data: Any

    def open(self) -> Any:
        """What `load_dataset` reads."""
        return self.data

    def stamp(self) -> object:
        """A value that changes when a file does."""
        path = path_of(self.data)
        if _is_pipe(path) or not os.path.isfile(path):
            return None
        status = os.stat(path)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


class _StreamContent(Source):
    def open(self) -> io.StringIO | io.BytesIO:
        return io.StringIO(self.data) if isinstance(self.data, str) else io.BytesIO(self.data)


def snapshot(data: Any, *, copy_frames: bool = True) -> Source:
    """A copy of a frame, or the content of a stream or pipe. A file is left where it is."""
    if is_stream(data) or _is_pipe(path_of(data)):
        content = _content(data)
        return _StreamContent(content.decode() if isinstance(data, io.TextIOBase) else content)
    if hasattr(data, "read_next_batch"):  # an Arrow reader gives its batches once
        return Source(require("pyarrow", "Arrow frames").table(data))
    return _frame_copy(data) if copy_frames else Source(data)


def _frame_copy(data: Any) -> Source:
    if isinstance(data, pd.DataFrame | np.ndarray | list):
        return Source(copy.deepcopy(data))
    if isinstance(data, Mapping):
        return Source({name: _column_copy(column) for name, column in data.items()})
    if "polars" in sys.modules and hasattr(data, "clone"):
        return Source(data.clone())
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return Source(require("pyarrow", "Arrow frames").table(data))
    return Source(data)


def _column_copy(column: Any) -> Any:
    return column.copy() if hasattr(column, "copy") else column


def _is_pipe(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def _content(data: Any) -> bytes:
    try:
        with ExitStack() as stack:
            return opened(data, path_of(data), "The data stream", stack).read()
    except (OSError, UnicodeError) as error:
        raise DataError(f"The data stream cannot be read: {error}.") from None
