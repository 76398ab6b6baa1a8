"""From a path or a stream to the reader for its format, which the first bytes decide."""

import csv
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from dagcheck.data import limits
from dagcheck.data.delimited import DelimitedTable
from dagcheck.data.matching import Wanted
from dagcheck.data.notation import Notation
from dagcheck.data.table import Table
from dagcheck.data.text import encoding_of
from dagcheck.data.unpack import BLOCK, spooled, unpacked
from dagcheck.errors import DataError, UsageError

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
    path = "" if is_stream(source) else os.path.expanduser(os.fsdecode(source))
    name = {"": "The data stream", "-": "Standard input"}.get(path, f"The data file {path!r}")
    try:
        with ExitStack() as stack:
            file = unpacked(_open(source, path, name, stack), name, stack)
            yield _table(file, path, name, wanted, notation, sheet, encoding, stack)
    except UnicodeError:
        raise DataError(f"{name} mixes text encodings. Save it as UTF-8.") from None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}.") from None


def _open(source: Any, path: str, name: str, stack: ExitStack) -> IO[bytes]:
    """The bytes, in a file that can be read more than once."""
    if is_stream(source):
        return spooled(source, name, stack)
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("'-' reads the table from standard input, but nothing is piped in.")
        return spooled(getattr(sys.stdin, "buffer", sys.stdin), name, stack)
    if "\n" in path:
        raise DataError(
            "The data must be a path or a frame. To read a table from text, wrap it in io.StringIO."
        )
    if not os.path.exists(path):
        hint = " Only local files are read, so download it first." if "://" in path else ""
        raise DataError(f"The data file {path!r} does not exist.{hint}")
    file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
    if not os.path.isfile(path):  # a pipe
        return spooled(file, name, stack)
    limits.check_size(os.path.getsize(path), name)
    return file


def _table(
    file: IO[bytes],
    path: str,
    name: str,
    wanted: Wanted,
    notation: Notation,
    sheet: str | int | None,
    encoding: str | None,
    stack: ExitStack,
) -> Table:
    start = file.read(512)
    file.seek(0)
    kind = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
    kind = "por" if path.lower().endswith(".por") else kind
    if kind == "workbook":
        from dagcheck.data.workbook import read_workbook

        return read_workbook(file, name, wanted, notation, sheet)
    if sheet is not None:
        raise UsageError(f"{name} is no workbook, so it has no sheet to choose.")
    if kind in ("parquet", "feather"):
        from dagcheck.data.columnar import FeatherTable, ParquetTable

        return (ParquetTable if kind == "parquet" else FeatherTable)(file, name, notation)
    if kind is not None:
        from dagcheck.data.labelled import LabelledTable

        return LabelledTable(file, kind, path, name, notation)
    # Cells such as map outlines pass the csv module's own limit, which is put back afterwards.
    stack.callback(csv.field_size_limit, csv.field_size_limit(limits.MAX_LINE))
    text = io.TextIOWrapper(file, encoding=encoding) if encoding else _as_text(file, name)
    return DelimitedTable(stack.enter_context(text), wanted, notation)


def _as_text(file: IO[bytes], name: str) -> io.TextIOWrapper:
    """The first lines that are more than ASCII tell the encoding, as the whole may not fit in memory."""
    blocks = iter(lambda: file.read(BLOCK) + file.readline(limits.MAX_LINE), b"")
    telling = next((block for block in blocks if not block.isascii()), b"")
    # A line of UTF-16 ends one byte after its line feed.
    encoding = encoding_of(telling + bytes(len(telling) % 2)) if telling else "utf_8"
    file.seek(0)
    start = file.read(256)
    if encoding is None or (encoding != "utf_16" and 10 * start.count(0) > len(start)):
        raise DataError(
            f"{name} is not in a format that dagcheck reads: text (UTF-8, cp1252, or UTF-16 with a "
            "byte-order mark), Excel, Parquet, Feather, Stata, SPSS or SAS. Save it as CSV in UTF-8."
        )
    file.seek(0)
    return io.TextIOWrapper(file, encoding=encoding)
