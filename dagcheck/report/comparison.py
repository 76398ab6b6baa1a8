"""Rival graphs side by side."""

from dataclasses import dataclass
from typing import Any

from dagcheck.common.json_values import finite, json_value
from dagcheck.common.widths import wrapped
from dagcheck.common.wording import counted, listed, printable
from dagcheck.diagnose.results import FisherC
from dagcheck.diagnose.rivals import Distinction
from dagcheck.graph.graph import Graph
from dagcheck.report import phrases
from dagcheck.report.formatting import probability
from dagcheck.report.json_report import FORMAT, json_text, statement_record, summary_record, versions
from dagcheck.report.save import File, returned_or_saved
from dagcheck.report.story import TITLES
from dagcheck.report.terminal import WIDTH, aligned
from dagcheck.report.verdict import Verdict
from dagcheck.run.settings import Settings

SHOWN_STATEMENTS, SHOWN_NAMES, PAGE_STATEMENTS = 8, 4, 200
_SCORE = (
    "The score charges for each edge, as BIC does, and for misfit, even if too weak to be a violation. "
    "Lower is better, and under 2 apart is a tie. The best of these graphs may still be wrong."
)


@dataclass(frozen=True)
class Rival:
    """One graph's place in a `Comparison`."""

    name: str
    graph: Graph
    verdict: Verdict
    tested: int
    violated: int
    misfit: float
    rank: int
    score: float
    edges: int
    equivalent: tuple[str, ...]
    fisher_c: FisherC | None
    cicc: float | None


@dataclass(frozen=True, repr=False)
class Comparison:
    """Rival graphs, ranked on one table. Print it for a summary.

    Attributes
    ----------
    graphs : tuple
        Best first. Each has its `name`, `graph`, `rank`, `verdict`, `misfit` and `score`, and the names of
        the graphs that are `equivalent` to it. Graphs that the data cannot tell apart share a rank.
    distinctions : tuple
        The tests of statements that only some graphs imply, strongest first. Each has its `outcome`, and
        the names of the graphs that it is `implied_by`.
    settings : Settings
        The options of the checks.
    n_rows : int
        Rows in the table.
    notes : tuple of str
        What was assumed while reading the graphs and the table.

    Examples
    --------
    >>> import dagcheck
    >>> frame = dagcheck.simulate.from_graph("a -> b -> c", 500, rng=0)
    >>> dagcheck.compare({"chain": "a -> b -> c", "collider": "a -> b <- c"}, frame)
    <Comparison of 2 graphs: chain fits best.>
    """

    graphs: tuple[Rival, ...]
    distinctions: tuple[Distinction, ...]
    settings: Settings
    n_rows: int
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return printable(f"<Comparison of {counted(len(self.graphs), 'graph')}: {_headline(self)}>")

    def __str__(self) -> str:
        return comparison_text(self)

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON values, with `graphs` best first."""
        graphs = [
            json_value(
                {name: value for name, value in vars(each).items() if name not in ("graph", "fisher_c")}
            )
            | {"fisher_c": summary_record(each.fisher_c), "dagitty": each.graph.to_dagitty()}
            for each in self.graphs
        ]
        statements = [
            statement_record(each.outcome.statement)
            | {"status": each.outcome.status, "implied_by": list(each.implied_by)}
            | {"effect": finite(each.outcome.effect), "p_value": finite(each.outcome.p_value)}
            for each in self.distinctions
        ]
        rest = {"n_rows": self.n_rows, "settings": self.settings, "versions": versions(), "notes": self.notes}
        return {"format": FORMAT, "graphs": graphs, "distinguishing": statements, **json_value(rest)}

    def to_json(self, path: File = None) -> str | None:
        """The comparison as JSON text, which is returned, or written to `path`."""
        return returned_or_saved(json_text(self.to_dict()), "json", path)

    def to_html(self, path: File = None) -> str | None:
        """The comparison as one page, which is returned, or written to `path`."""
        return returned_or_saved(_page(self, "comparison.html", PAGE_STATEMENTS), "html", path)

    def _repr_html_(self) -> str:
        return _page(self, "notebook/comparison.html", SHOWN_STATEMENTS)


def _page(comparison: Comparison, template: str, count: int) -> str:
    from dagcheck.common.markup import render

    return render(
        template,
        headline=_headline(comparison),
        ranking=_ranking(comparison),
        statements=_statements(comparison, count, None),
        remarks=_remarks(comparison, count),
        graphs={each.name: each.graph for each in comparison.graphs},
    )


def comparison_text(comparison: Comparison, *, verbose: bool = False) -> str:
    count, names = (None, None) if verbose else (SHOWN_STATEMENTS, SHOWN_NAMES)
    lines = [*wrapped(_headline(comparison), WIDTH), "", *aligned(_ranking(comparison), "", None), ""]
    if comparison.distinctions:
        lines += [*aligned(_statements(comparison, count, names), "", None), ""]
    return "\n".join(lines + [line for each in _remarks(comparison, count) for line in wrapped(each, WIDTH)])


def _headline(comparison: Comparison) -> str:
    best = [each for each in comparison.graphs if each.rank == 1]
    names = listed([each.name for each in best], SHOWN_NAMES)
    if len(best) == 1:
        opening = f"{names} fits best"
    elif len(best[0].equivalent) + 1 == len(best):
        opening = f"No data could choose between the best, which are equivalent: {names}"
    else:
        opening = f"These data cannot choose between the best: {names}"
    if all(each.verdict == "contradicted" for each in best):
        return f"{opening}, but the data contradict {'it' if len(best) == 1 else 'them'}."
    return f"{opening}."


def _ranking(comparison: Comparison) -> list[list[str]]:
    shipley = comparison.settings.statements == "shipley"
    rows = [
        ["Rank", "graph", "verdict", "violated", "misfit", "edges", "score"]
        + ["C (df)", "p", "CICc"] * shipley
    ]
    for each in comparison.graphs:
        figures = [f"{each.violated:,} of {each.tested:,}", f"{each.misfit:.3f}", f"{each.edges:,}"]
        rows.append([str(each.rank), each.name, TITLES[each.verdict].lower(), *figures, f"{each.score:,.1f}"])
        if shipley:
            c = each.fisher_c
            rows[-1] += [f"{c.statistic:,.2f} ({c.df:,})", probability(c.pvalue)] if c else ["", ""]
            rows[-1].append("" if each.cicc is None else f"{each.cicc:,.2f}")
    return rows


def _statements(comparison: Comparison, count: int | None, names: int | None) -> list[list[str]]:
    rows = [["What tells them apart", "effect", "uncorrected p", "implied by"]]
    for each in comparison.distinctions[:count]:
        test = each.outcome
        figures = [phrases.effect(test), "" if test.p_value is None else probability(test.p_value)]
        rows.append([phrases.notation(test.statement, names), *figures, listed(each.implied_by, names)])
    return rows


def _remarks(comparison: Comparison, count: int | None) -> list[str]:
    classes = {tuple(sorted((each.name, *each.equivalent))) for each in comparison.graphs if each.equivalent}
    remarks = [
        f"Equivalent, so that no data could choose: {listed(names, None)}." for names in sorted(classes)
    ]
    if count and (more := len(comparison.distinctions) - count) > 0:
        remarks.insert(0, f"Not shown: {counted(more, 'more statement')} (see --verbose or --json).")
    return [*remarks, _SCORE, *(f"Note: {phrases.sentence(note)}" for note in comparison.notes)]
