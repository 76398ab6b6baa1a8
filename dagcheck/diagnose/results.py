"""What the diagnosis of a check holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from dagcheck.graph.graph import Graph
from dagcheck.graph.statement import Statement


@dataclass(frozen=True)
class Repair:
    """One edit that fits a finding."""

    action: Literal["add", "reverse"]
    edge: tuple[str, str, str]  # as it stands after the edit: ("a", "->", "b") or ("a", "<->", "b")
    rank: int  # shared by edits that the data cannot tell apart
    graph: Graph  # the user's graph with this edit
    unexplained: int = 0  # violations of this finding that the edit leaves standing
    new_violations: int = 0  # statements that the edited graph newly implies and the data contradict
    refuted_by: Statement | None = None  # the strongest of either kind
    # For each of `AdjustmentSets.sets`, whether it is still valid after the edit.
    adjustment_valid: tuple[bool, ...] = ()
    adjustment_sets: tuple[tuple[str, ...], ...] = ()  # the edited graph's own minimal sets


@dataclass(frozen=True)
class Finding:
    """Violations that one edit explains."""

    tests: tuple[int, ...]  # positions in the report's tests, strongest first
    repairs: tuple[Repair, ...]  # by rank; empty if no permitted edit fits
    checked: bool = True  # False if the follow-up tests ran out, so more edits may tie than the data allow
    omitted: int = 0  # edits of rank 1 that are not listed, because too many tie
    # Edits that fit better than any listed, but that the time order or a forbidden edge rules out.
    excluded: tuple[tuple[str, str, str], ...] = ()


@dataclass(frozen=True)
class AdjustmentSets:
    """The minimal adjustment sets of the user's graph. No sets means that adjustment cannot work."""

    exposure: tuple[str, ...]
    outcome: tuple[str, ...]
    sets: tuple[tuple[str, ...], ...]
    truncated: bool = False


@dataclass(frozen=True)
class FisherC:
    statistic: float
    df: int
    pvalue: float
    skipped: int = 0  # statements that could not be tested: with any, C covers only part of the graph


@dataclass(frozen=True)
class Relabelling:
    """How the graph compares with copies whose nodes were relabelled at random. Never the verdict."""

    graphs: int
    violated_share: float  # of the user's graph's statements
    relabelled_shares: tuple[float, ...]
    pvalue: float  # share of the graphs, the user's included, that do at least as well as the user's
    equivalent_share: float  # share of relabelled graphs that imply the same statements


@dataclass(frozen=True)
class Series:
    label: str
    values: tuple[float, ...]  # one for each bin; NaN where a bin has too few rows to show
    errors: tuple[float, ...]  # half-widths of 95% intervals


@dataclass(frozen=True)
class Profile:
    """The shape of a violation, as averages over bins. It holds no rows."""

    x_label: str
    y_label: str
    bins: tuple[float, ...] | tuple[str, ...]  # centres, or level names
    series: tuple[Series, ...]


@dataclass(frozen=True)
class Diagnosis:
    """Everything that is said beyond the tests. Mappings are keyed by position in the report's tests."""

    findings: tuple[Finding, ...] = ()
    ungrouped: tuple[int, ...] = ()  # violations in no finding, because the graph needs too many edits
    adjustment: AdjustmentSets | None = None
    detectable: Mapping[int, float] = field(default_factory=dict)  # with 80% power, after correction
    untestable: tuple[tuple[str, str], ...] = ()  # missing edges that no test can reach
    # Violations that leaving out incomplete rows could explain, with the variables whose gaps matter.
    missingness: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    profiles: Mapping[int, Profile] = field(default_factory=dict)
    fisher_c: FisherC | None = None
    relabelling: Relabelling | None = None
    notes: tuple[str, ...] = ()  # why something that was asked for is not here
