"""Any value in JSON's own types."""

import dataclasses
import math
import re
from collections.abc import Mapping
from typing import Any


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def json_value(value: Any, *, by_repr: bool = False) -> Any:
    """A JSON value that is the same in every run.

    Where JSON has no such type, NaN is null, a dataclass is its fields and another object is the name of its
    type, since its repr could hold rows. With `by_repr`, which suits settings such as a learner, each of
    these is its repr without memory addresses.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and (math.isfinite(value) or not by_repr):
        return finite(value)
    if isinstance(value, Mapping):
        return {str(key): json_value(item, by_repr=by_repr) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_value(item, by_repr=by_repr) for item in value]
    if by_repr:
        return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)).split())
    if dataclasses.is_dataclass(value):
        return {field.name: json_value(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return f"<{type(value).__name__}>"
