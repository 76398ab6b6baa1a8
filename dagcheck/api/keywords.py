"""The keywords that the public functions share: their types, their documentation and their forwarding."""

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from typing import IO, Any, Literal, Protocol, TypeVar, cast

import numpy as np
import pandas as pd

from dagcheck.common.wording import did_you_mean
from dagcheck.errors import UsageError
from dagcheck.run.options import OPTIONS, Option


class ArrowFrame(Protocol):
    """A pyarrow table, a polars frame, or the like."""

    @property
    def schema(self) -> object: ...


class DaskClient(Protocol):
    """A `distributed.Client`."""

    def scheduler_info(self) -> object: ...


Data = (
    str | os.PathLike[str] | IO[Any] | pd.DataFrame | ArrowFrame | Mapping[Any, Any] | np.ndarray | list[Any]
)
Correction = Literal["holm", "bonferroni", "bh", "by", "none"]
Decimal = Literal[".", ","]
Missing = str | float | Iterable[str | float]
Seed = int | np.random.Generator | None

Public = TypeVar("Public", bound=Callable[..., Any])

_POSITIONAL = {
    "graph": (
        "str, path or graph object",
        "The causal graph: its text, its file, or an object from networkx and the like. See `read_graph`.",
    ),
    "data": (
        "DataFrame, dict of columns, path or open file",
        "The table: a pandas, polars or Arrow frame, or a CSV, Excel, Parquet, Feather, Stata, SPSS or SAS "
        'file. "-" is standard input. Only the columns in use are read, and a frame is never changed.',
    ),
    "x": ("str or list of str", "The column, or columns, on one side of the statement."),
    "y": ("str or list of str", "Those on the other side."),
    "given": ("str or list of str, optional", "The columns to condition on."),
}
_SPELT_OTHERWISE = {"seed": "rng", "random_state": "rng", "jobs": "n_jobs"}


def public(target: Public) -> Public:
    """Complete the docstring of a function or class, and answer a misspelt keyword with a suggestion.

    A line such as ``%(data, x, y)s`` becomes those parameters' entries, and ``%(options)s`` those of the
    keywords that the docstring does not explain itself.
    """
    if target.__doc__:  # python -OO strips it
        target.__doc__ = _completed(inspect.cleandoc(target.__doc__), _keywords(target))
    if isinstance(target, type):
        target.__init__ = _with_suggestions(target.__init__)  # type: ignore[misc]
        return target
    return cast(Public, _with_suggestions(target))


def keywords_for(target: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a caller's `arguments` that `target` takes as keywords only."""
    return {name: arguments[name] for name in _keywords(target) if name in arguments}


@cache
def _keywords(target: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(target).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]


def _with_suggestions(function: Callable[..., Any]) -> Callable[..., Any]:
    known = inspect.signature(function).parameters

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        for keyword in keywords:
            if keyword not in known:
                hint = did_you_mean(_SPELT_OTHERWISE.get(keyword, keyword), known)
                raise UsageError(f"There is no option {keyword!r}.{hint}")
        return function(*arguments, **keywords)

    return call


def _completed(docstring: str, keywords: Iterable[str]) -> str:
    def entries(placeholder: re.Match[str]) -> str:
        if placeholder[1] != "options":
            return "\n".join(_entry(name, *_POSITIONAL[name]) for name in placeholder[1].split(", "))
        unexplained = [keyword for keyword in keywords if f"\n{keyword} : " not in docstring]
        return "\n".join(_option_entry(OPTIONS[keyword]) for keyword in unexplained)

    return re.sub(r"^%\(([\w, ]+)\)s$", entries, docstring, flags=re.MULTILINE)


def _option_entry(option: Option) -> str:
    default = "optional" if option.default in (None, ()) else f"default {option.default!r}".replace("'", '"')
    return _entry(option.keyword, f"{option.accepts}, {default}", f"{option.help} {option.python_help}")


def _entry(name: str, accepts: str, meaning: str) -> str:
    lines = textwrap.wrap(meaning, 96, break_on_hyphens=False)
    return "\n    ".join([f"{name} : {accepts}", *lines])
