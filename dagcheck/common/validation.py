"""Checks of single options. They import nothing heavy, so that a typing error is answered at once."""

import numbers
import os
from collections.abc import Collection, Iterable
from typing import TypeVar, cast

from dagcheck.common.wording import did_you_mean
from dagcheck.errors import UsageError

CORRECTIONS = ("holm", "bonferroni", "bh", "by", "none")
LEARNERS = ("auto", "xgboost", "forest", "linear")

Names = str | int | Iterable[str | int]
Choice = TypeVar("Choice", bound=str)


def one_of(option: str, value: object, choices: Collection[Choice]) -> Choice:
    if isinstance(value, str) and value in choices:
        return cast(Choice, value)
    hint = did_you_mean(str(value), choices)
    raise UsageError(f"{option} cannot be {value!r}.{hint} Choose from {', '.join(choices)}.")


def fraction(option: str, value: object, *, zero_allowed: bool = False) -> float:
    if isinstance(value, numbers.Real) and (0 < float(value) < 1 or (zero_allowed and value == 0)):
        return float(value)
    lowest = "at least 0" if zero_allowed else "above 0"
    raise UsageError(f"{option} must be a number {lowest} and below 1, not {value!r}.")


def whole_number(option: str, value: object) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) >= 0:
        return int(value)
    raise UsageError(f"{option} must be a whole number, 0 or more, not {value!r}.")


def job_count(n_jobs: object) -> int:
    """joblib's convention: -1 is all cores, -2 all but one. None is all cores too."""
    if n_jobs is None:
        return -1
    if isinstance(n_jobs, numbers.Integral) and not isinstance(n_jobs, bool) and n_jobs != 0:
        return int(n_jobs)
    raise UsageError(f"jobs must be a number of cores, or -1 for all of them, not {n_jobs!r}.")


def seed_from(rng: object) -> int:
    """The seed to record. A generator gives one draw, and None a fresh seed."""
    if rng is None:
        return int.from_bytes(os.urandom(4))
    if hasattr(rng, "integers"):
        return int(rng.integers(2**32))
    if isinstance(rng, numbers.Number):
        return whole_number("seed", rng)
    raise UsageError(f"rng must be a whole number or a numpy.random.Generator, not {type(rng).__name__}.")


def as_names(names: Names | None) -> tuple[str, ...]:
    """One name or several. A frame's columns can be numbers, and a node's name is always text."""
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(dict.fromkeys(map(str, names)))
