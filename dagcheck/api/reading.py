"""The keywords that say how to read a table, which `check` and `ci_test` share."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from dagcheck.common.wording import did_you_mean
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.errors import UsageError


class Reading(TypedDict, total=False):
    type: Types | None
    group: Groups | None
    cluster: str | None
    weights: str | None
    sheet: str | int | None
    encoding: str | None
    decimal: str | None
    dayfirst: bool | None
    missing: str | float | Iterable[str | float] | None


_PLURALS = {"type": "types", "group": "groups"}
_SPELT_OTHERWISE = {"seed": "rng", "random_state": "rng", "jobs": "n_jobs"}


def loader_options(reading: Mapping[str, Any], own_keywords: Iterable[str]) -> dict[str, Any]:
    """`reading` as keywords of `load_dataset`. A misspelt keyword of the caller's ends up here too."""
    for keyword, value in reading.items():
        if keyword not in Reading.__annotations__:
            known = [*own_keywords, *Reading.__annotations__]
            hint = did_you_mean(_SPELT_OTHERWISE.get(keyword, keyword), known)
            raise UsageError(f"There is no option {keyword!r}.{hint}")
        if keyword in ("cluster", "weights") and not isinstance(value, str | numbers.Integral | None):
            raise UsageError(f"{keyword} takes the name of one column, not {type(value).__name__}.")
        if keyword in _PLURALS and not isinstance(value, Mapping | None):
            raise UsageError(f"{keyword} takes a dict, with a name for each key, not {value!r}.")
    return {_PLURALS.get(keyword, keyword): value for keyword, value in reading.items()}
