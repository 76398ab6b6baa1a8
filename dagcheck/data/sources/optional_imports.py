"""Readers that live in other packages: asking for them, and reporting their failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from dagcheck.errors import DagcheckError, DataError


def require(module: str, purpose: str) -> ModuleType:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError:
        raise DataError(
            f"Reading {purpose} needs {package}. Install it with: pip install {package}"
        ) from None


@contextmanager
def reading(name: str, form: str) -> Iterator[None]:
    """Around a library's reader, which may raise nearly anything on a damaged file."""
    try:
        yield
    except (DagcheckError, MemoryError):
        raise
    except Exception as error:
        raise DataError(f"{name} cannot be read as {form}: {error}") from None
