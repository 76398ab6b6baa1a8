"""Each variable's encoding, computed once and shared by every statement that names it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dagcheck.common.arrays import Floats, Ints, Mask
from dagcheck.data.dataset import Variable
from dagcheck.regress.encoding import robust_range, standardised

Rows = slice | Ints

# Up to here, the values of an ordinal variable are also treated as unordered codes.
MAX_ORDINAL_LEVELS = 15
LIGHT_KURTOSIS = 4.5
LIGHT_EXTREME = 7.0
# In standard deviations. If a wild row leaves the others less room, single precision cannot tell them apart.
RESOLVABLE_RANGE = 0.02


@dataclass(frozen=True)
class Column:
    """Arrays have one entry for each row of the table. A missing row holds zero, or the code -1."""

    name: str
    observed: Mask | None  # None if no row is missing
    position: Floats | None = None  # standardised values if their tails are light, else normal scores
    raw: Floats | None = None  # the standardised values, where `position` holds normal scores
    codes: Ints | None = None  # the commonest level is 0, so nothing depends on the labels
    counts: Ints | None = None  # rows for each code

    @property
    def levels(self) -> int:
        return 0 if self.counts is None else len(self.counts)


def encode(variable: Variable) -> Column:
    if "gcm" not in variable.memo:
        variable.memo["gcm"] = _encode(variable)
    return variable.memo["gcm"]


def with_levels(variable: Variable) -> Column:
    """A numeric variable whose values are also taken as unordered codes."""
    coded = _encode(replace(variable, kind="nominal"))
    return replace(encode(variable), codes=coded.codes, counts=coded.counts)


def one_hot(codes: np.ndarray, levels: int) -> Floats:
    """Indicators, with levels down and rows across like every matrix in this package."""
    return (np.arange(levels, dtype=codes.dtype)[:, None] == codes).astype(np.float32)


def _encode(variable: Variable) -> Column:
    observed = None if variable.observed.all() else variable.observed
    values = variable.values if observed is None else variable.values[observed]

    def spread_out(present: np.ndarray, dtype: type, missing: int = 0) -> np.ndarray:
        if observed is None:
            return present.astype(dtype)
        full: np.ndarray = np.full(len(observed), missing, dtype=dtype)
        full[observed] = present
        return full

    if len(values) == 0:
        return Column(variable.name, observed, position=spread_out(values, np.float32))
    codes = counts = position = raw = None
    if variable.categorical or variable.kind == "ordinal":
        present, counts = codes_by_frequency(values)
        codes = spread_out(present, np.int32, missing=-1)
    if not variable.categorical and (counts is None or len(counts) > MAX_ORDINAL_LEVELS):
        codes = counts = None
    if variable.kind != "nominal" or (counts is not None and len(counts) <= 2):
        scaled = standardised(values)
        if variable.categorical or _is_light_tailed(scaled):
            position = spread_out(scaled, np.float32)
        else:
            position = spread_out(_normal_scores(values), np.float32)
            raw = spread_out(scaled, np.float32) if robust_range(scaled) > RESOLVABLE_RANGE else None
    return Column(variable.name, observed, position, raw, codes, counts)


def codes_by_frequency(values: np.ndarray) -> tuple[Ints, Ints]:
    _, first, codes, counts = np.unique(values, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort((first, -counts))
    return np.argsort(order)[codes], counts[order]


def _is_light_tailed(scaled: Floats) -> bool:
    squares = scaled * scaled
    return bool(squares @ squares < LIGHT_KURTOSIS * len(scaled) and squares.max() < LIGHT_EXTREME**2)


def _normal_scores(values: Floats) -> Floats:
    """Ties share the score of their middle rank."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return standardised(special.ndtri((np.cumsum(counts) - counts / 2) / len(values))[codes])
