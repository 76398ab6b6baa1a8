"""Where reports go. A file is replaced whole or not at all, and only if it is an earlier report."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dagcheck.errors import DagcheckError, UsageError
from dagcheck.graph.read import read_graph

STDOUT = "-"

File = str | os.PathLike[str] | None

# How each kind of report, or listing, begins.
_OPENINGS = {
    "json": rb'\{\s*"format":\s*\d+,\s*"(verdict|graphs?)":',
    "csv": rb"x,y,given(,engine,status,|(,implied|,kind)?\r?\n)",
    "html": rb"(?s)<!DOCTYPE html>.{,300}<title>dagcheck: ",
    "dot": rb'digraph \{\s+(type="mag";\s+)?label="(Contradicted|Not contradicted|Inconclusive)[:,] ',
}


def checked_outputs(outputs: Mapping[str, File], graph: object, data: object) -> dict[str, str]:
    """Each wanted format's destination, once it is known to be safe to write."""
    wanted = {form: file for form, file in outputs.items() if file is not None}
    sources = {"the graph": graph, "the table": data} if wanted else {}
    taken = {_source_identity(source): role for role, source in sources.items()}
    checked: dict[str, str] = {}
    for form, written in wanted.items():
        if not isinstance(written, str | os.PathLike):
            raise UsageError(f"{form} takes the name of a file to write, not {written!r}.")
        path = os.path.expanduser(written)
        if path != os.devnull:
            if _identity(path) == _identity(1) and _identity(path) not in taken:  # such as /dev/stdout
                path = STDOUT
            identity = STDOUT if path == STDOUT else _identity(path)
            if identity in taken:
                raise UsageError(f"--{form} cannot write to {written}: that is already {taken[identity]}.")
            taken[identity] = f"the --{form} report"
        if path != STDOUT:
            with _explained(form, path):
                _probe(path)
                _require_replaceable(form, path)
        checked[form] = path
    return checked


def write_outputs(result: object, destinations: Mapping[str, str]) -> None:
    """Write a report or a listing in each of these formats."""
    _write({form: getattr(result, f"to_{form}")() for form in destinations}, destinations)


def returned_or_saved(text: str, form: str, path: File) -> str | None:
    """The text itself, or nothing once it is written to `path`, as with pandas' `to_csv`."""
    if path is None:
        return text
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"to_{form} takes the name of a file to write, not {type(path).__name__}.")
    _write({form: text}, {form: os.path.expanduser(path)})
    return None


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all, whatever it holds now. Raises OSError."""
    _probe(str(path))
    temporary = _beside(target := path.resolve(), "new")
    try:
        _stage(content, temporary, target)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _write(texts: Mapping[str, str], destinations: Mapping[str, str]) -> None:
    """Write every file beside its destination first, so that a full disk replaces none of them."""
    staged: list[tuple[str, Path, Path]] = []
    try:
        for form, path in destinations.items():
            if path != STDOUT:
                with _explained(form, path):
                    if _is_stream(path):
                        Path(path).write_bytes(_encoded(texts[form]))
                        continue
                    _require_replaceable(form, path)
                    target = Path(path).resolve()
                    staged.append((form, _beside(target, form), target))
                    _stage(_encoded(texts[form]), *staged[-1][1:])
        for form, temporary, target in staged:
            with _explained(form, str(target)):
                temporary.replace(target)
    finally:
        for _, temporary, _ in staged:
            temporary.unlink(missing_ok=True)
    for form, path in destinations.items():
        if path == STDOUT:
            with standard_output():
                sys.stdout.write(texts[form])


@contextmanager
def standard_output() -> Iterator[None]:
    """A reader that stops early, such as `head`, is no error and does not change the exit status."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise UsageError(f"Cannot write to standard output: {error.strerror}.") from None


def _source_identity(source: Any) -> object:
    """The file behind an input. A frame has none."""
    if isinstance(source, str | os.PathLike):
        return _identity(0 if source == "-" else os.path.expanduser(source))
    with suppress(AttributeError, OSError, TypeError, ValueError):
        return _identity(source.fileno())
    return None


def _identity(place: str | int) -> object:
    """Equal for two names of one file, links included, whether or not it exists yet."""
    with suppress(OSError, ValueError):
        status = os.stat(place)
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(place)) if isinstance(place, str) else place


def _is_stream(path: str) -> bool:
    """A device or a named pipe, which must be written to and not replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def _probe(path: str) -> None:
    if not os.path.basename(path) or os.path.isdir(path):
        raise OSError("that is a folder, not a file" if path else "the name is empty")
    with suppress(FileNotFoundError):
        os.stat(path)  # raises for a name that is too long, or a loop of links
        if not os.access(path, os.W_OK):
            raise OSError("the file is read-only")
    if not _is_stream(path):
        temporary = _beside(Path(path).resolve(), "probe")
        if not temporary.parent.exists():
            raise OSError(f"the folder {temporary.parent} does not exist")
        temporary.touch(exist_ok=False)
        temporary.unlink()


def _require_replaceable(form: str, path: str) -> None:
    """`dagcheck model.dot --html data.csv` is a natural slip, and it must not cost the table."""
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    if form == "repaired":
        if not _holds_edges(Path(path)):
            raise OSError("that file is no graph. Choose another name, or delete the file first")
        return
    with open(path, "rb") as file:
        opening = file.read(500)
    if not re.match(_OPENINGS[form], opening) and not (form == "dot" and _is_listed_graph(Path(path))):
        raise OSError(
            f"that file is not an earlier {form.upper()} report. If it is your table, leave out --{form} "
            "before it. Otherwise choose another name, or delete the file first"
        )


def _holds_edges(path: Path) -> bool:
    """Many a table could be read as a list of edges, so the file must have arrows or formulas."""
    with suppress(DagcheckError):
        return bool(re.search("->|~", read_graph(path).text or ""))
    return False


def _is_listed_graph(path: Path) -> bool:
    """A listing's DOT has no caption to know it by, but it is exactly what writing its graph gives."""
    with suppress(DagcheckError):
        return _encoded(read_graph(path).to_dot()) == path.read_bytes()
    return False


def _beside(target: Path, label: str) -> Path:
    return target.with_name(f".dagcheck-{os.urandom(6).hex()}.{label}")


def _stage(content: bytes, temporary: Path, target: Path) -> None:
    with temporary.open("xb") as file:
        if target.exists():
            shutil.copymode(target, temporary)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # or a crash soon after the rename could leave an empty file


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


@contextmanager
def _explained(form: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"--{form} cannot write to {path}: {error.strerror or error}.") from None
