"""Random draws that several generators use."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from dagcheck.common.arrays import Floats, Ints

# A generator returns X, Y and then the conditioning columns.
Columns = tuple[Any, ...]
Model = Callable[[np.random.Generator, int], Columns]
Seed = int | np.random.Generator | None


def labelled(codes: Ints) -> pd.Categorical:
    """Codes as unordered labels."""
    return pd.Categorical.from_codes(codes, pd.Index([f"L{code}" for code in range(codes.max() + 1)]))


def choose(rng: np.random.Generator, logits: Floats) -> pd.Categorical:
    """One label for each row of logits, by the Gumbel-max construction."""
    return labelled(np.argmax(logits + rng.gumbel(size=logits.shape), axis=1))


def choose_against_baseline(rng: np.random.Generator, *logits: Floats) -> pd.Categorical:
    """As `choose`, with a first level whose logit is zero."""
    return choose(rng, np.column_stack([np.zeros(len(logits[0])), *logits]))


def coin(rng: np.random.Generator, logit: Floats) -> Ints:
    return (rng.logistic(size=len(logit)) < logit).astype(int)
