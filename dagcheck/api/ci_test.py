"""One test, with no graph and no correction."""

from __future__ import annotations

from dagcheck.api.keywords import (
    Data,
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
from dagcheck.regress.learners import Learner
from dagcheck.stats.result import CIResult


@public
def ci_test(
    data: Data,
    x: Names,
    y: Names,
    given: Names | None = (),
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
) -> CIResult:
    """Test whether `x` is independent of `y` given `given`.

    The test uses the rows that are complete for these columns. Its p-value is not corrected.

    Parameters
    ----------
    %(data, x, y, given)s
    %(options)s
    alpha : float, default 0.05
        The level at which the p-value will be read. A permutation engine must be able to reach it.

    Returns
    -------
    CIResult
        The p-value, the effect and its interval. If the data cannot say anything, the p-value is NaN and
        `reason` says why. `notes` say what was assumed in reading the table.

    See Also
    --------
    Session : Run many tests on one table.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> dagcheck.ci_test(frame, "a", "c").pvalue < 0.001
    True
    >>> result = dagcheck.ci_test(frame, "a", "c", given="b")
    >>> result.pvalue > 0.05, result.n
    (True, 500)
    """
    return Session(data, copy=False, **keywords_for(Session, locals())).test(x, y, given)
