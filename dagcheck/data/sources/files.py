"""From a path or a stream to the reader for its format, which the first bytes decide."""

import csv
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from dagcheck.common.decoding import as_text
from dagcheck.common.wording import shown
from dagcheck.data import limits
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import Notation
from dagcheck.data.sources.delimited import ENCODING_HINT, DelimitedTable
from dagcheck.data.sources.frames import feather_table, parquet_table
from dagcheck.data.sources.labelled import LabelledTable
from dagcheck.data.sources.unpack import blocks, spooled, unpacked
from dagcheck.data.table import Table
from dagcheck.errors import DataError, UsageError

ENCODING_BYTES = 2**23  # telling the encoding takes five times the memory of what is looked at

_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "feather",
    b"FEA1": "feather",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    **{bytes([release, order, 1]): "dta" for release in range(104, 116) for order in (1, 2)},
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xport",
}


def is_stream(source: object) -> bool:
    # A frame with a column called "read" has that attribute too.
    return callable(getattr(source, "read", None))


@contextmanager
def file_table(
    source: Any, wanted: Wanted, notation: Notation, sheet: str | int | None, encoding: str | None = None
) -> Iterator[Table]:
    """The table in a local file, a stream, or standard input ("-"), for as long as it is open."""
    path = path_of(source)
    name = {"": "The data stream", "-": "Standard input"}.get(path, f"The data file {path!r}")
    _check_encoding(encoding)
    if isinstance(source, io.TextIOBase):  # decoded already, and copied as UTF-8
        encoding = "utf-8"
    try:
        with ExitStack() as stack:
            file = unpacked(opened(source, path, name, stack), name, stack)
            start = file.read(32)
            file.seek(0)
            kind = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
            kind = "por" if path.lower().endswith(".por") else kind
            if kind == "workbook":
                from dagcheck.data.sources.workbook import read_workbook

                yield read_workbook(file, name, wanted, notation, sheet)
            elif sheet is not None:
                raise UsageError(f"{name} is no workbook, so it has no sheet to choose.")
            elif kind in ("parquet", "feather"):
                yield (parquet_table if kind == "parquet" else feather_table)(file, name, notation)
            elif kind is not None:
                yield LabelledTable(file, kind, path, name, notation, encoding)
            else:
                # Cells such as map outlines pass the csv module's own limit, which is put back afterwards.
                stack.callback(csv.field_size_limit, csv.field_size_limit(limits.MAX_LINE))
                text = stack.enter_context(io.TextIOWrapper(file, encoding or _encoding_of(file, name)))
                yield DelimitedTable(text, name, wanted, notation, guessed=encoding is None)
    except UnicodeError as error:
        raise DataError(f"{name} cannot be decoded ({error}). {ENCODING_HINT}") from None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}.") from None


def _check_encoding(encoding: str | None) -> None:
    try:
        "".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError, ValueError):
        raise UsageError(
            f"The encoding {shown(encoding)} is unknown. Pass --encoding a name such as utf-8, cp1250, "
            "cp1251, cp932 or gbk."
        ) from None


def opened(source: Any, path: str, name: str, stack: ExitStack) -> IO[bytes]:
    """The bytes, in a file that can be read more than once."""
    if is_stream(source):
        return spooled(blocks(source), name, stack)
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("'-' reads the table from standard input, but nothing is piped in.")
        return spooled(blocks(getattr(sys.stdin, "buffer", sys.stdin)), name, stack)
    if "\n" in path:
        raise DataError(
            "The data must be a path or a frame. To read a table from text, wrap it in io.StringIO."
        )
    if not os.path.exists(path):
        hint = " Only local files are read, so download it first." if "://" in path else ""
        raise DataError(f"The data file {path!r} does not exist.{hint}")
    file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
    if not os.path.isfile(path):  # a pipe
        return spooled(blocks(file), name, stack)
    limits.check_size(os.path.getsize(path), name)
    return file


def _encoding_of(file: IO[bytes], name: str) -> str:
    head = file.read(ENCODING_BYTES)
    whole_lines = head if len(head) < ENCODING_BYTES else head.rpartition(b"\n")[0]
    if (text := as_text(whole_lines)) is None:
        raise DataError(
            f"{name} is not in a format that dagcheck reads, or its encoding is unclear. {ENCODING_HINT}"
        )
    return text.encoding


def path_of(data: object) -> str:
    """The path that the data name, or "" if they are no path."""
    return os.path.expanduser(os.fsdecode(data)) if isinstance(data, str | os.PathLike) else ""
