"""The diagnostic plots of the CCI paper (its Figures 2 to 5), and the feature contributions."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from dagcheck.common.arrays import Floats
from dagcheck.common.wording import printable
from dagcheck.graph.statement import Statement
from dagcheck.report.axes import LITERAL, in_reading_order, new_axes, shown_after_cell
from dagcheck.stats.result import CIResult

PERMUTED, OBSERVED = "#9aa5b1", "#c2410c"
BINS = 40
MAX_BARS = 20


def null_plot(statement: Statement, result: CIResult, label: str, null: Floats, ax: Axes | None) -> Axes:
    ax = _labelled(statement, ax, label, "permutations")
    ax.hist(null, BINS, color=PERMUTED, label="permuted")
    legend = f"observed, p = {result.pvalue:.2g}"
    ax.axvline(result.statistic, color=OBSERVED, linestyle="--", label=legend)
    ax.legend()
    return ax


def overlay_plot(statement: Statement, label: str, null: Floats, observed: Floats, ax: Axes | None) -> Axes:
    ax = _labelled(statement, ax, f"{label} on one split", "density")
    edges = np.histogram_bin_edges(np.append(null, observed), BINS).tolist()
    ax.hist(null, edges, density=True, color=PERMUTED, label="permuted")
    ax.hist(observed, edges, density=True, color=OBSERVED, alpha=0.6, label="observed")
    ax.legend()
    return ax


def qq_plot(statement: Statement, pvalues: Floats, ax: Axes | None) -> Axes:
    ax = _labelled(statement, ax, "uniform quantile", "p-value of one split")
    count = len(pvalues)
    ax.plot([0, 1], [0, 1], color=PERMUTED)
    ax.plot((np.arange(count) + 0.5) / count, np.sort(pvalues), ".", color=OBSERVED)
    return ax


def contributions_plot(
    statement: Statement, result: CIResult, contributions: Mapping[str, float], ax: Axes | None
) -> Axes:
    details = result.details
    predicted = ", ".join(details["predicted"])
    ax = _labelled(statement, ax, f"worsening of {details['metric']} for {predicted} when shuffled", "")
    names = list(contributions)[:MAX_BARS][::-1]
    colours = [PERMUTED if name in statement.given else OBSERVED for name in names]
    ax.barh(range(len(names)), [contributions[name] for name in names], color=colours)
    ax.set_yticks(range(len(names)), [printable(name) for name in names], **LITERAL)
    return ax


def _labelled(statement: Statement, ax: Axes | None, x: str, y: str) -> Axes:
    ax = shown_after_cell(ax or new_axes(5.5, 3.8))
    ax.set_title(in_reading_order(printable(str(statement))), **LITERAL)
    ax.set_xlabel(printable(x), **LITERAL)
    ax.set_ylabel(y)
    return ax
