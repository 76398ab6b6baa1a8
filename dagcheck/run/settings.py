"""The options of a check, as recorded in its report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dagcheck.errors import UsageError
from dagcheck.run.options import OPTIONS, check_options


@dataclass(frozen=True)
class Settings:
    """The options of a check, as recorded in its report.

    Attributes
    ----------
    engines : tuple of str
        The engines' labels. The first gives the verdict.
    engine_options : dict
        Each engine's settings, as JSON values.
    statements : str
        A kind, or "custom" when the user named the statements.
    seed : int
        The seed that was used. Passed as `rng`, it repeats the check.
    order : tuple of tuple of str
        Tiers in time order.
    unspecified : tuple of tuple of str
        Groups of nodes whose relations are left open.
    forbid : tuple
        Edges as ``("a", "->", "b")``.
    reading : dict
        The options that were given for reading the table, as JSON values.
    cluster : str, tuple of str or None
        One column by its name, and several as a tuple.
    learner, alpha, correction, tolerance, relabel, holdout, estimate
        As in `check`.
    weights, counts, time, space, survival, independent_rows, covariance
        As in `check`.
    """

    engines: tuple[str, ...] = ("gcm",)
    engine_options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    learner: str = OPTIONS["learner"].default
    statements: str = OPTIONS["statements"].default
    alpha: float = OPTIONS["alpha"].default
    correction: str = OPTIONS["correction"].default
    tolerance: float = OPTIONS["tolerance"].default
    seed: int = OPTIONS["rng"].default
    cluster: str | tuple[str, ...] | None = None
    weights: str | None = None
    order: tuple[tuple[str, ...], ...] = ()
    forbid: tuple[tuple[str, str, str], ...] = ()
    relabel: int = OPTIONS["relabel"].default
    reading: Mapping[str, Any] = field(default_factory=dict)
    time: str | None = None
    space: tuple[str, ...] | None = None
    survival: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    independent_rows: bool = False
    unspecified: tuple[tuple[str, ...], ...] = ()
    holdout: float | None = None
    estimate: bool = False
    covariance: int | None = None
    counts: str | None = None

    def __post_init__(self) -> None:
        checked = ("alpha", "correction", "tolerance", "relabel", "holdout", "estimate")
        check_options({name: getattr(self, name) for name in checked})
        if self.covariance is not None and (self.holdout or self.estimate):
            raise UsageError(
                f"--{'estimate' if self.estimate else 'holdout'} needs rows of data, not a matrix."
            )
