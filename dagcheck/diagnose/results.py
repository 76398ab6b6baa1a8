"""What the diagnosis of a check holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from dagcheck.common.wording import counted, listed, printable
from dagcheck.graph.graph import Graph
from dagcheck.graph.identification import AdjustmentSets
from dagcheck.graph.statement import Statement


def _in_words(action: str, edge: tuple[str, str, str]) -> str:
    return f"{'add' if action == 'add' else 'reverse to'} {' '.join(edge)}"


@dataclass(frozen=True, repr=False)
class Repair:
    """One edit of the graph that fits a finding. Data alone can seldom choose among those of one rank.

    Attributes
    ----------
    action : {"add", "reverse"}
        What is done to the edge.
    edge : (str, str, str)
        The edge as it stands after the edit: ("a", "->", "b") or ("a", "<->", "b").
    rank : int
        1 for the best fit. Edits that the data cannot tell apart share a rank.
    graph : Graph
        The checked graph with this edit.
    unexplained : int
        How many violations of the finding the edit leaves standing.
    new_violations : int
        How many statements the edited graph newly implies that the data contradict.
    refuted_by : Statement or None
        The strongest violation of either kind.
    adjustment_valid : tuple of bool
        For each set in ``report.diagnosis.adjustment.sets``, whether it is still valid after the edit.
    adjustment_sets : tuple of tuple of str
        The edited graph's own minimal adjustment sets.

    Examples
    --------
    >>> import dagcheck
    >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
    >>> [finding] = dagcheck.check("a -> b -> c", data, order="a < b < c", n_jobs=1).findings
    >>> finding.repairs[0]
    <Repair of rank 1: add a -> c>
    >>> finding.repairs[0].graph
    <Graph of 3 nodes: a -> b, a -> c, b -> c>
    """

    action: Literal["add", "reverse"]
    edge: tuple[str, str, str]
    rank: int
    graph: Graph
    unexplained: int = 0
    new_violations: int = 0
    refuted_by: Statement | None = None
    adjustment_valid: tuple[bool, ...] = ()
    adjustment_sets: tuple[tuple[str, ...], ...] = ()

    @property
    def edit(self) -> str:
        """The edit in words, such as `add a -> b`."""
        return _in_words(self.action, self.edge)

    def __repr__(self) -> str:
        return printable(f"<Repair of rank {self.rank}: {self.edit}>")

    def _repr_html_(self) -> str:
        from dagcheck.graph.drawing.image import notebook_figure
        from dagcheck.graph.drawing.shapes import Overlay, Stroke

        before = self.graph.with_edges([self.edge[::-1]] * (self.action == "reverse"), [self.edge])
        overlay = Overlay([Stroke.of_edit(self.action, self.edge, self.edit)])
        return notebook_figure(before, repr(self)[1:-1], overlay)


@dataclass(frozen=True)
class Explanation:
    """Something other than a missing edge that would account for a finding.

    `variables` holds the column that the graph leaves out, or the noisy conditioning variable with its
    `reliability`, or the computed column and then those that it is computed from, or a factor and then
    the items that stand apart from its others.
    """

    kind: Literal["omitted_column", "measurement_error", "derived_column", "several_factors"]
    variables: tuple[str, ...]
    reliability: float | None = None


@dataclass(frozen=True, repr=False)
class Finding:
    """Violations that one edit of the graph explains, with the edits that fit.

    Attributes
    ----------
    tests : tuple of int
        The violations, as positions in ``report.tests``, with the leading one first. Each repair, made
        alone, takes that one away.
    repairs : tuple of Repair
        By rank. It is empty if no permitted edit fits.
    checked : bool
        False if not all that the edits imply was tested, so that more may tie than the data allow.
    omitted : int
        How many edits of rank 1 are not listed, because too many tie.
    excluded : tuple of (str, str, str)
        Edges that fit better than any listed, but that the time order or a forbidden edge rules out.
    explanations : tuple of Explanation
        What else the data would support: each has a `kind`, its `variables` and perhaps a `reliability`.
    statement : Statement
        The leading violation.

    Examples
    --------
    >>> import dagcheck
    >>> data = dagcheck.simulate.from_graph("a -> b -> c; a -> c", 300, types="continuous", rng=0)
    >>> [finding] = dagcheck.check("a -> b -> c", data, order="a < b < c", n_jobs=1).findings
    >>> finding
    <Finding of 1 violation, led by a _||_ c | b: add a -> c or add a <-> c or add b <-> c>
    """

    tests: tuple[int, ...]
    repairs: tuple[Repair, ...]
    checked: bool = True
    omitted: int = 0
    excluded: tuple[tuple[str, str, str], ...] = ()
    explanations: tuple[Explanation, ...] = ()
    statement: Statement | None = None

    def __repr__(self) -> str:
        best = listed([repair.edit for repair in self.repairs if repair.rank == 1], 3, " or ")
        leading = f", led by {self.statement.written(partial(listed, most=3))}" if self.statement else ""
        violations = counted(len(self.tests), "violation")
        return printable(f"<Finding of {violations}{leading}: {best or 'no edit fits'}>")


@dataclass(frozen=True, repr=False)
class Step:
    """One edit of a plan."""

    action: Literal["add", "reverse"]
    edge: tuple[str, str, str]
    # As a share of the checked graph's, once the findings with larger effects are mended.
    misfit_removed: float
    finding: int  # the position of the finding that it mends

    @property
    def edit(self) -> str:
        return _in_words(self.action, self.edge)

    def __repr__(self) -> str:
        return printable(f"<Step: {self.edit}, which removes {self.misfit_removed:.0%} of the misfit>")


@dataclass(frozen=True, repr=False)
class RepairPlan:
    """Edits that can all be made together, with the one that removes the most misfit first."""

    steps: tuple[Step, ...]
    graph: Graph  # after all of them
    left: tuple[int, ...]  # the violations that it does not mend, largest first
    statements_lost: int  # pairs that the checked graph can separate, and this one cannot
    adjustment_valid: tuple[bool, ...] = ()  # these two as for a `Repair`
    adjustment_sets: tuple[tuple[str, ...], ...] = ()

    def __repr__(self) -> str:
        return printable(f"<Plan: {listed([step.edit for step in self.steps], 6, '; ') or 'no edit'}>")


@dataclass(frozen=True)
class Holdout:
    """The repaired graph's check on rows that had no part in choosing it."""

    n: int
    verdict: str
    tested: int
    violated: int
    largest_effect: float | None
    misfit: float


@dataclass(frozen=True)
class EdgeEffect:
    """How a drawn edge shows in the data. It has no figures if other paths cannot be blocked."""

    edge: tuple[str, str, str]
    effect: float | None = None
    effect_interval: tuple[float, float] | None = None
    pvalue: float | None = None
    shape: str | None = None


@dataclass(frozen=True)
class RootViolations:
    """Violations between nodes that have no drawn cause, none of which changes an adjustment set."""

    tests: tuple[int, ...]
    roots: tuple[str, ...]


@dataclass(frozen=True)
class Estimate:
    """The total effect of the exposure, in the outcome's units."""

    graph: str  # "yours", "plan", or an edit
    adjust: tuple[str, ...]
    estimate: float
    interval: tuple[float, float]
    n: int
    poor_overlap: float | None  # the share of rows whose binary exposure is all but certain


@dataclass(frozen=True)
class Difference:
    """The largest between the user's own sets, with an interval that allows for its being the largest."""

    sets: tuple[tuple[str, ...], tuple[str, ...]]
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Estimates:
    found: tuple[Estimate, ...]
    lacking: tuple[tuple[str, str], ...]  # a graph as in `Estimate`, and why it has no estimate
    difference: Difference | None
    exposure_levels: tuple[str, ...]  # empty for a number
    outcome_levels: tuple[str, ...]

    def first(self, graph: str) -> Estimate | None:
        return next((each for each in self.found if each.graph == graph), None)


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


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """Everything that is said beyond the tests. Mappings are keyed by position in the report's tests."""

    findings: tuple[Finding, ...] = ()
    ungrouped: tuple[int, ...] = ()  # violations in no finding, because they are small or too many
    misfit: float = 0.0
    plan: RepairPlan | None = None
    holdout: Holdout | None = None
    among_roots: RootViolations | None = None
    edges: tuple[EdgeEffect, ...] = ()
    adjustment: AdjustmentSets | None = None
    estimates: Estimates | None = None
    detectable: Mapping[int, float] = field(default_factory=dict)  # with 80% power, after correction
    untestable: tuple[tuple[str, str], ...] = ()  # missing edges that no test can reach
    # Violations that leaving out incomplete rows could explain, with the variables whose gaps matter.
    missingness: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    profiles: Mapping[int, Profile] = field(default_factory=dict)
    fisher_c: FisherC | None = None
    relabelling: Relabelling | None = None
    notes: tuple[str, ...] = ()  # why something that was asked for is not here

    def __repr__(self) -> str:
        held = ", ".join(name for name, value in vars(self).items() if value)
        return f"<Diagnosis with {counted(len(self.findings), 'finding')}. Its fields: {held or 'all empty'}>"
