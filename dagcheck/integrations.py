"""dagcheck's tests in the shapes that DoWhy, pgmpy and causal-learn expect.

Each factory takes the keywords of `ci_test`. A test that could not be run never counts as independence.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dagcheck.api.ci_test import ci_test
from dagcheck.api.keywords import (
    Decimal,
    Missing,
    Seed,
    keywords_for,
    public,
)
from dagcheck.api.session import Session
from dagcheck.common.validation import Names
from dagcheck.data.load import Types
from dagcheck.data.matching import Groups
from dagcheck.data.study import Survival
from dagcheck.engines.selection import EngineChoice
from dagcheck.errors import UsageError
from dagcheck.regress.learners import Learner
from dagcheck.run.options import check_options
from dagcheck.stats.result import CIResult, deciding_pvalue

__all__ = ["PgmpyTest", "causallearn_test", "dowhy_test", "pgmpy_test"]

_ABOUT_COLUMNS = ("cluster", "time", "space", "survival", "group", "type", "weights", "counts")


@public
def dowhy_test(
    *,
    engine: EngineChoice | None = None,
    learner: Learner = "auto",
    alpha: float = 0.05,
    tolerance: float = 0.0,
    rng: Seed = 0,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> Callable[..., float | None]:
    """A test for both `independence_test` and `conditional_independence_test` of DoWhy's `falsify_graph`.

    DoWhy passes bare arrays, so the options that name columns, such as `type` and `cluster`, are refused.

    Parameters
    ----------
    %(options)s
    alpha : float, default 0.05
        The level at which p-values will be read. A permutation engine must be able to reach it.

    Returns
    -------
    callable
        ``test(x, y, z=None)`` takes arrays and gives a p-value. It gives None for a test that could not be
        run, which `falsify_graph` leaves out of its counts.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> test = dagcheck.integrations.dowhy_test()
    >>> test(frame["a"], frame["c"], frame["b"]) > 0.05
    True
    """
    options = keywords_for(ci_test, locals())
    if named := [name for name in _ABOUT_COLUMNS if options[name] is not None]:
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
    """A `ci_test` for pgmpy's PC, as `pgmpy_test` makes it. Calling it says whether X and Y are independent.

    Parameters
    ----------
    session : Session
        The table and the test.

    Attributes
    ----------
    statistic_, p_value_, effect_size_ : float
        The figures of the latest test, as in pgmpy's own tests.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> test = dagcheck.integrations.PgmpyTest(dagcheck.Session(frame))
    >>> test("a", "b"), test.p_value_ < 0.001
    (False, True)
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.statistic_ = self.p_value_ = self.effect_size_ = math.nan

    def __call__(
        self,
        X: str | int,
        Y: str | int,
        Z: Iterable[str | int] = (),
        significance_level: float = 0.05,
        **_: object,
    ) -> bool:
        result = self._session.test([X], [Y], Z)
        self.p_value_ = pvalue = _pvalue_for_discovery(result)
        self.statistic_, self.effect_size_ = result.statistic, abs(result.effect or 0.0)
        return pvalue >= significance_level


@public
def pgmpy_test(
    data: pd.DataFrame,
    *,
    engine: EngineChoice | None = None,
    learner: Learner = "auto",
    alpha: float = 0.05,
    tolerance: float = 0.0,
    rng: Seed = 0,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> PgmpyTest:
    """A test to pass as `ci_test` to pgmpy's PC.

    Parameters
    ----------
    data : pandas.DataFrame
        The table. Fit PC to it without the design's columns, such as `cluster` and `weights`.
    %(options)s
    alpha : float, default 0.05
        The level at which p-values will be read. A permutation engine must be able to reach it.

    Returns
    -------
    PgmpyTest
        It gives a test that could not be run the p-value 0, so that the edge is kept.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> test = dagcheck.integrations.pgmpy_test(frame)
    >>> test("a", "c", ["b"], significance_level=0.01)
    True
    """
    return PgmpyTest(Session(data, **keywords_for(Session, locals())))


@public
def causallearn_test(
    name: str = "dagcheck",
    *,
    engine: EngineChoice | None = None,
    learner: Learner = "auto",
    alpha: float = 0.05,
    tolerance: float = 0.0,
    rng: Seed = 0,
    type: Types | None = None,
    group: Groups | None = None,
    cluster: Names | None = None,
    time: str | None = None,
    space: tuple[str, str] | None = None,
    survival: Survival | None = None,
    independent_rows: bool = False,
    weights: str | None = None,
    counts: str | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    missing: Missing | None = None,
) -> str:
    """Register a test with causal-learn.

    causal-learn numbers its columns, so ``type={0: "nominal"}`` refers to the first. A test that could not
    be run gets the p-value 0, so that the edge is kept.

    Parameters
    ----------
    name : str, default "dagcheck"
        The name to register it under.
    %(options)s
    alpha : float, default 0.05
        The level at which p-values will be read. A permutation engine must be able to reach it.

    Returns
    -------
    str
        The name, to pass as `indep_test`.

    Examples
    --------
    >>> from dagcheck.integrations import causallearn_test
    >>> causallearn_test("linear-test", engine="linear")
    'linear-test'
    """
    options = keywords_for(Session, locals())
    check_options(options)
    from causallearn.utils.cit import CIT_Base, register_ci_test

    class Test(CIT_Base):
        method = name

        def __init__(self, data: np.ndarray, **keywords: Any) -> None:
            super().__init__(data, **keywords)
            self._session = Session(pd.DataFrame(data).infer_objects(), **options)

        def __call__(self, X: int, Y: int, condition_set: Iterable[int] | None = None) -> float:
            return _pvalue_for_discovery(self._session.test([X], [Y], condition_set))

    register_ci_test(name, Test)
    return name


def _pvalue_for_discovery(result: CIResult) -> float:
    """PC deletes an edge on a large p-value. A test that could not be run is no reason to delete one."""
    return 0.0 if result.skipped else deciding_pvalue(result)
