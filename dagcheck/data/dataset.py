"""The typed, numeric form of a table that engines work on."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.sampling import SamplingDesign

Kind = Literal["continuous", "count", "binary", "ordinal", "nominal", "curve", "survival"]
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Variable:
    """One node's data as float64, with NaN for a missing value and no infinities.

    Binary, nominal and labelled ordinal variables hold the codes 0, 1, ... of their `levels`. Numbers keep
    their values and have no levels. A curve has one column for each point of its `grid`. A censored time
    has `events`, which is False where follow-up ended first.
    `values` may be a view of the caller's frame, so nothing writes to it.
    """

    name: str
    kind: Kind
    values: Floats
    levels: tuple[str, ...] = ()
    grid: Floats | None = None
    events: Mask | None = None
    typed: bool = False  # Whether the user gave the kind, which is then not second-guessed.
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def cached(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """Return `function(self, *arguments)`, which is computed once for each function and arguments."""
        if (key := (function, *arguments)) not in self._derived:
            self._derived[key] = function(self, *arguments)
        return self._derived[key]

    @property
    def plain(self) -> bool:
        """Whether one number for each row says it all, as it does not for a curve or a censored time."""
        return self.kind not in ("curve", "survival")

    @property
    def categorical(self) -> bool:
        return self.kind in ("binary", "nominal")

    @cached_property
    def observed(self) -> Mask:
        """The rows that have a value. A curve counts if any of its points was measured."""
        present = ~np.isnan(self.values)
        return present if present.ndim == 1 else np.asarray(present.any(axis=1))

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(~self.observed))

    @cached_property
    def n_distinct(self) -> int:
        return len(np.unique(self.values[self.observed]))

    def take(self, rows: Mask | Ints) -> "Variable":
        return replace(
            self, values=self.values[rows], events=None if self.events is None else self.events[rows]
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """The variables of a check, by node name, with the study design."""

    variables: Mapping[str, Variable]
    design: SamplingDesign
    notes: tuple[str, ...] = ()  # what the reader did that the user should know
    header: tuple[str, ...] = ()  # the names of all the table's columns
    # Of a table of counts: how many rows it had, and which of them each row here repeats.
    source_rows: tuple[int, Ints] | None = None

    @property
    def n_rows(self) -> int:
        return self.design.n

    def take(self, rows: Mask | Ints, names: Iterable[str]) -> "Dataset":
        return Dataset({name: self.variables[name].take(rows) for name in names}, self.design.take(rows))

    def subsample(self, size: int, rng: np.random.Generator, names: Sequence[str]) -> "Dataset":
        """These variables on at most `size` of their complete rows."""
        return self.take(self.design.subsample(size, rng, self.complete(names)), names)

    def complete(self, names: Iterable[str]) -> Mask:
        """The rows that a test of these variables can use."""
        rows = np.ones(self.n_rows, dtype=bool) if self.design.weights is None else self.design.weights > 0
        for name in names:
            rows &= self.variables[name].observed
        return rows
