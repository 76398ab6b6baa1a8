"""Lets a method that renders text also save it, as pandas' `to_csv` does."""

import os
from collections.abc import Callable
from typing import Any, Protocol, cast, overload

from dagcheck.report.save import write_outputs


class Saves(Protocol):
    @overload
    def __call__(self) -> str: ...
    @overload
    def __call__(self, path: str | os.PathLike[str]) -> None: ...


def saves(render: Callable[[Any], str]) -> Saves:
    form = render.__name__.removeprefix("to_")

    def method(self: Any, path: str | os.PathLike[str] | None = None) -> str | None:
        if path is None:
            return render(self)
        write_outputs(self, {form: os.path.expanduser(path)})
        return None

    method.__doc__ = f"{render.__doc__} With a `path`, write it there as UTF-8 instead of returning it."
    return cast(Saves, method)
