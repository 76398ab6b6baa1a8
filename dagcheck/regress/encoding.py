"""Variables as numeric columns: an `Encoding` for our regressions, and plain matrices for other learners."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Variable
from dagcheck.data.values.kinds import MOST_ORDINAL_VALUES, PROBE_ROWS
from dagcheck.data.values.labels import is_identifier
from dagcheck.errors import Untestable
from dagcheck.stats.transforms import (
    codes_by_frequency,
    indicators,
    normal_scores,
    robust_range,
    standardised,
)

MAX_PREDICTORS = 1000  # columns of a matrix of predictors
MAX_DESIGN_CELLS = 250_000_000
# Up to here, the values of an ordinal variable are also treated as unordered codes.
MAX_ORDINAL_LEVELS = 15
FEWEST_LABELS, FLAT_KURTOSIS = 25, 2.1  # an even spread has a kurtosis of 1.8
LIGHT_KURTOSIS = 4.5
LIGHT_EXTREME = 7.0
# In standard deviations. If a wild row leaves the others less room, single precision cannot tell them apart.
RESOLVABLE_RANGE = 0.02


@dataclass(frozen=True)
class Encoding:
    """Arrays have one entry for each row of the table. A missing row holds zero, or the code -1."""

    name: str
    observed: Mask | None  # None if no row is missing
    score: Floats | None = None  # standardised values if their tails are light, else normal scores
    raw: Floats | None = None  # the standardised values, where `score` holds normal scores
    codes: Ints | None = None  # the commonest level is 0
    counts: Ints | None = None  # rows for each code
    labels: Ints | None = None  # codes in order of value, for numbers that may be labels
    mean_only: bool = False  # whether no other function of the values may be tested

    @property
    def levels(self) -> int:
        return 0 if self.counts is None else len(self.counts)


def encode(variable: Variable) -> Encoding:
    return variable.cached(_encode)


def one_hot(codes: np.ndarray, levels: int) -> Floats:
    """Indicators, with levels down and rows across."""
    return (np.arange(levels, dtype=codes.dtype)[:, None] == codes).astype(np.float32)


def _encode(variable: Variable) -> Encoding:
    observed = None if variable.observed.all() else variable.observed
    values = variable.values if observed is None else variable.values[observed]

    def spread_out(present: np.ndarray, dtype: type, missing: int = 0) -> np.ndarray:
        if observed is None:
            return present.astype(dtype)
        full: np.ndarray = np.full(len(observed), missing, dtype=dtype)
        full[observed] = present
        return full

    if len(values) == 0:
        return Encoding(variable.name, observed, score=spread_out(values, np.float32))
    if variable.kind == "survival":  # only the mean of a martingale residual is free of the censoring
        return Encoding(variable.name, observed, spread_out(standardised(values), np.float32), mean_only=True)
    codes = counts = score = raw = None
    if variable.categorical or variable.kind == "ordinal" or _has_few_values(variable, values):
        present, counts = codes_by_frequency(values)
        codes = spread_out(present, np.int32, missing=-1)
    if not variable.categorical and (counts is None or len(counts) > MAX_ORDINAL_LEVELS):
        codes = counts = None
    if variable.kind != "nominal" or (counts is not None and len(counts) <= 2):
        scaled = standardised(values)
        if variable.categorical or _is_light_tailed(scaled):
            score = spread_out(scaled, np.float32)
        else:
            score = spread_out(normal_scores(values), np.float32)
            raw = spread_out(scaled, np.float32) if robust_range(scaled) > RESOLVABLE_RANGE else None
    labels = _possible_labels(values, variable) if codes is None else None
    labels = None if labels is None else spread_out(labels, np.int32)
    return Encoding(variable.name, observed, score, raw, codes, counts, labels)


def _has_few_values(variable: Variable, values: Floats) -> bool:
    """Whether a number would be read as ordinal in other units, as doses of 0.5, 1 and 2 would."""
    if variable.typed or len(np.unique(values[:PROBE_ROWS])) > MOST_ORDINAL_VALUES:
        return False
    return variable.n_distinct <= MOST_ORDINAL_VALUES and not is_identifier(variable.n_distinct, len(values))


def _possible_labels(values: Floats, variable: Variable) -> Ints | None:
    """Serial numbers, such as those of schools, repeat and are spread evenly. Measurements seldom are."""
    squares = standardised(values) ** 2
    flat = squares @ squares <= FLAT_KURTOSIS * len(values)
    if not (flat and FEWEST_LABELS <= variable.n_distinct <= len(values) / 2):
        return None
    return np.unique(values, return_inverse=True)[1]


def _is_light_tailed(scaled: Floats) -> bool:
    squares = scaled * scaled
    return bool(squares @ squares < LIGHT_KURTOSIS * len(scaled) and squares.max() < LIGHT_EXTREME**2)


def design_matrix(variables: Sequence[Variable], n: int) -> Floats:
    """Predictors for a learner: standardised numbers, and indicators for each nominal level."""
    blocks = [
        indicators(variable.values) if variable.kind == "nominal" else standardised(variable.values)
        for variable in variables
    ]
    return np.column_stack([np.empty((n, 0)), *blocks])


def polynomial_design(variables: tuple[Variable, ...], n: int) -> Floats:
    """The variables, with the square and cube of each number."""
    numbers = design_matrix([variable for variable in variables if not variable.categorical], n)
    return np.column_stack([design_matrix(variables, n), numbers**2, numbers**3])


def response(variable: Variable) -> Floats:
    """A variable as regression targets: one standardised column, or an indicator for each nominal level."""
    if variable.kind == "nominal":
        columns = indicators(variable.values)
        return columns[:, 1:] if columns.shape[1] == 2 else columns
    return standardised(variable.values).reshape(len(variable.values), -1)


def require_room(n: int, variables: Sequence[Variable], more_columns: int = 0) -> None:
    """Raise `Untestable` if the `design_matrix` of these variables would be too large to fit."""
    columns = more_columns + sum(each.n_distinct if each.kind == "nominal" else 1 for each in variables)
    if columns > MAX_PREDICTORS or n * columns > MAX_DESIGN_CELLS:
        raise Untestable(f"{columns:,} encoded columns by {n:,} rows are too many for this engine")
