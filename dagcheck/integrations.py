"""dagcheck's tests in the shapes that DoWhy, pgmpy and causal-learn expect.

Each factory takes the keywords of `ci_test`. A test that could not be run never counts as independence.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dagcheck.api.ci_test import Tester, ci_test, statement_about
from dagcheck.common.validation import as_names
from dagcheck.errors import UsageError
from dagcheck.run.decide import deciding_pvalue
from dagcheck.stats.result import CIResult


def dowhy_test(**options: Any) -> Callable[..., float | None]:
    """A test for both `independence_test` and `conditional_independence_test` of DoWhy's `falsify_graph`.

    It returns None for a test that could not be run, which `falsify_graph` leaves out of its counts.
    """
    if named := sorted({"type", "group", "cluster", "weights"} & options.keys()):
        raise UsageError(f"DoWhy passes bare arrays, so {named[0]} has no column to refer to. Use `check`.")

    def test(x: ArrayLike, y: ArrayLike, z: ArrayLike | None = None) -> float | None:
        parts = [_columns(role, values) for role, values in (("x", x), ("y", y), ("z", z))]
        frame = pd.DataFrame({name: column for part in parts for name, column in part.items()})
        result = ci_test(frame, list(parts[0]), list(parts[1]), list(parts[2]), **options)
        return None if result.skipped else deciding_pvalue(result)

    return test


def _columns(role: str, values: Any) -> dict[str, pd.Series]:
    if values is None:
        return {}
    # A slice of a mixed frame arrives as one array of objects, numbers included.
    frame = pd.DataFrame(values).reset_index(drop=True).infer_objects()
    columns = [frame.iloc[:, i] for i in range(frame.shape[1])]
    # DoWhy lists parents in the order of the graph's edges, which must not change the result.
    columns.sort(key=lambda column: pd.util.hash_pandas_object(column).sum())
    return {f"{role}{i}": column for i, column in enumerate(columns)}


class PgmpyTest:
    """A `ci_test` for pgmpy's PC. Like pgmpy's own tests, it keeps its latest numbers as attributes."""

    def __init__(self, data: pd.DataFrame, **options: Any) -> None:
        design = as_names([options[key] for key in ("cluster", "weights") if options.get(key) is not None])
        self._tester = Tester(
            data, [name for name in as_names(data.columns) if name not in design], **options
        )
        self.statistic_ = self.p_value_ = self.effect_size_ = math.nan

    def __call__(
        self, X: Any, Y: Any, Z: Iterable[Any] = (), significance_level: float = 0.05, **_: Any
    ) -> bool:
        result = self._tester.test(statement_about([X], [Y], Z))
        pvalue = _pvalue_for_discovery(result)
        self.statistic_, self.p_value_, self.effect_size_ = (
            result.statistic,
            pvalue,
            abs(result.effect or 0.0),
        )
        return pvalue >= significance_level


def pgmpy_test(data: pd.DataFrame, **options: Any) -> PgmpyTest:
    """A test on `data` to pass as `ci_test` to pgmpy's PC."""
    return PgmpyTest(data, **options)


def causallearn_test(name: str = "dagcheck", **options: Any) -> str:
    """Register a test with causal-learn, and return the name to pass as `indep_test`.

    causal-learn numbers its columns, so `type={0: "nominal"}` refers to the first.
    """
    from causallearn.utils.cit import CIT_Base, register_ci_test

    if "type" in options:
        options["type"] = {str(column): kind for column, kind in options["type"].items()}

    class Test(CIT_Base):
        method = name

        def __init__(self, data: np.ndarray, **keywords: Any) -> None:
            super().__init__(data, **keywords)
            frame = pd.DataFrame(data).infer_objects().rename(columns=str)
            self._tester = Tester(frame, list(frame.columns), **options)

        def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
            return _pvalue_for_discovery(self._tester.test(statement_about([X], [Y], condition_set)))

    register_ci_test(name, Test)
    return name


def _pvalue_for_discovery(result: CIResult) -> float:
    """PC deletes an edge on a large p-value. A test that could not be run is no reason to delete one."""
    return 0.0 if result.skipped else deciding_pvalue(result)
