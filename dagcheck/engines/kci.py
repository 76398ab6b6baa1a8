"""The kernel conditional independence test (Zhang, Peters, Janzing and Schölkopf 2011), in low rank.

Each Gaussian kernel is replaced by a randomly pivoted Cholesky factor, so time and memory are linear in the
rows. The statistic is then the squared norm of the covariance between two sets of residual features.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dagcheck.common.arrays import Floats
from dagcheck.common.validation import whole_number
from dagcheck.engines.base import Engine, Sample
from dagcheck.errors import UsageError
from dagcheck.regress.basis import gaussian_kernel
from dagcheck.regress.encoding import design_matrix, require_room
from dagcheck.regress.ridge import Smoother
from dagcheck.stats.gcm import ghcm
from dagcheck.stats.result import CIResult

# A factor is complete when no row lacks more than this share of its kernel value with itself.
TOLERANCE = 1e-4
MEDIAN_PAIRS = 5000
# The conditioning kernel is narrower than the others, so that it can fit whatever they can express.
CONDITIONING_WIDTH = 0.5
SIDE_RANK_SHARE = 0.2
# A fit that needs many degrees of freedom also errs more, so each counts this much in the variance.
FIT_ALLOWANCE = 1.5
# Of more rows, this many are drawn at random, which keeps the memory under 1 GB.
MAX_ROWS = 100_000


@dataclass(frozen=True)
class KCI(Engine):
    """The kernel conditional independence test, in low rank. It gives no effect size.

    Parameters
    ----------
    width : float
        The kernels' width, as a multiple of the median distance between rows.
    rank : int
        The most columns in the factor of the conditioning kernel.

    References
    ----------
    Zhang, Peters, Janzing and Schölkopf (2011). Kernel-based conditional independence test and application in
    causal discovery. Proceedings of UAI 27, 804-813.

    Examples
    --------
    >>> import dagcheck
    >>> drawn = dagcheck.simulate.scenario("linear", 2000, rng=0)
    >>> engine = dagcheck.KCI(rank=60)
    >>> dagcheck.ci_test(drawn.data, "X", "Y", drawn.given, engine=engine).pvalue < 0.05
    True
    """

    width: float = 1.0
    rank: int = 150

    name: ClassVar[str] = "kci"
    min_rows: ClassVar[int] = 10
    thread_safe: ClassVar[bool] = True
    randomized: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not (isinstance(self.width, int | float) and 0 < self.width < np.inf):
            raise UsageError(f"width must be a positive number, not {self.width!r}.")
        if whole_number("rank", self.rank) < 10:
            raise UsageError(f"rank must be at least 10, not {self.rank}.")

    def test(self, sample: Sample, rng: np.random.Generator) -> CIResult:
        details = {"complete_rows": sample.n, "subsampled": sample.n > MAX_ROWS}
        sample = sample.at_most(MAX_ROWS)
        require_room(sample.n, sample.x + sample.y + sample.given, self.rank)
        x, y, z = (design_matrix(part, sample.n) for part in (sample.x, sample.y, sample.given))
        # Joining Z to one side lets the test see an effect whose sign changes with Z.
        joined = np.hstack([x, z / (2 * np.sqrt(max(len(sample.given), 1)))])
        rank = round(SIDE_RANK_SHARE * self.rank)
        features = [kernel_factor(side, self.width, rank, rng) for side in (joined, y)]
        conditioning = kernel_factor(z, CONDITIONING_WIDTH * self.width, min(self.rank, sample.n // 2), rng)
        smoother = Smoother(conditioning)
        fits = [smoother.fit(side, undersmoothing=1) for side in features]
        rx, ry = (side - fit.fitted for side, fit in zip(features, fits, strict=True))
        units = sample.design.jackknife(
            min(FIT_ALLOWANCE * max(fit.fitted_df for fit in fits), 0.75 * sample.n)
        )
        result = ghcm(rx, ry, units, tolerance=0.0)
        return CIResult(
            result.pvalue,
            result.statistic,
            sample.n,
            df=result.df,
            log_pvalue=result.log_pvalue,
            details=details,
        )


def kernel_factor(points: Floats, width: float, rank: int, rng: np.random.Generator) -> Floats:
    """At most `rank` columns whose inner products across rows approximate a Gaussian kernel."""
    n = len(points)
    bandwidth = width * _median_squared_distance(points, rng) ** 0.5
    factor, lacking = np.empty((rank, n)), np.ones(n)
    for done in range(rank):
        if lacking.max() <= TOLERANCE:
            return factor[:done].T
        pivot = rng.choice(n, p=lacking / lacking.sum())
        similarity = gaussian_kernel(points[[pivot]].T, points.T, bandwidth)[0]
        column = similarity - factor[:done, pivot] @ factor[:done]
        factor[done] = column / np.sqrt(lacking[pivot])
        lacking = (lacking - factor[done] ** 2).clip(0)
        lacking[lacking < TOLERANCE**2] = 0
    return factor.T


def _median_squared_distance(points: Floats, rng: np.random.Generator) -> float:
    """Among random pairs of rows that differ."""
    first, second = rng.integers(len(points), size=(2, MEDIAN_PAIRS))
    distances = ((points[first] - points[second]) ** 2).sum(axis=1)
    return float(np.median(distances[distances > 0])) if distances.any() else 1.0
