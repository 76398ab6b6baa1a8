"""Pipes and compressed files as plain files, within the limits on size."""

import bz2
import gzip
import io
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any, AnyStr

from dagcheck.common.wording import listed
from dagcheck.data import limits
from dagcheck.errors import DataError

BLOCK = 2**21
IN_MEMORY_BYTES = 32 * 2**20  # more goes to a nameless temporary file

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ\0": lzma.open,
}
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for an unknown method.
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError)


def blocks(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    while block := stream.read(BLOCK):
        yield block


def spooled(
    parts: Iterable[bytes | str], name: str, stack: ExitStack, packed: int | None = None
) -> IO[bytes]:
    """A file of these parts, with text as UTF-8. `packed` is the size that they are unpacked from."""
    copy = stack.enter_context(tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    for part in parts:
        copy.write(part.encode() if isinstance(part, str) else part)
        limits.check_size(copy.tell(), name, packed)
    copy.seek(0)
    return copy


def unpacked(file: IO[bytes], name: str, stack: ExitStack) -> IO[bytes]:
    """The content of a compressed file. Any other file, or a workbook, is returned as it is."""
    start, packed = file.read(8), file.seek(0, io.SEEK_END)
    file.seek(0)
    try:
        for signature, decompress in _COMPRESSIONS.items():
            if start.startswith(signature):
                return spooled(blocks(stack.enter_context(decompress(file))), name, stack, packed)
        if start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(file))
            limits.check_size(sum(member.file_size for member in archive.infolist()), name, packed)
            if member := _only_member(archive, name):
                return spooled(blocks(stack.enter_context(archive.open(member))), name, stack)
    except _DAMAGE as error:
        raise DataError(f"{name} cannot be unpacked, and may be cut short: {error}") from None
    file.seek(0)
    return file


def _only_member(archive: zipfile.ZipFile, name: str) -> str | None:
    """The one file in an archive, or None if the archive is a workbook."""
    members = [path for path in archive.namelist() if not path.endswith("/") and "__MACOSX" not in path]
    if "[Content_Types].xml" in members or "content.xml" in members:
        return None
    if len(members) != 1:
        raise DataError(
            f"{name} holds several files ({listed(members, quoted=True)}). Unpack it and name the table."
        )
    return members[0]
