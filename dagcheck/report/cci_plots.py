"""The diagnostic plots of the CCI paper (its Figures 2 to 5), and the feature contributions."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from dagcheck.common.wording import printable
from dagcheck.report.axes import LITERAL, new_axes

if TYPE_CHECKING:
    from dagcheck.api.cci_diagnostics import CCIDiagnostics

PERMUTED, OBSERVED = "#9aa5b1", "#c2410c"
BINS = 40
MAX_BARS = 20


def null_plot(found: "CCIDiagnostics", ax: Axes | None) -> Axes:
    ax = _labelled(found, ax, found.label, "permutations")
    ax.hist(found.null, BINS, color=PERMUTED, label="permuted")
    label = f"observed, p = {found.result.pvalue:.2g}"
    ax.axvline(found.result.statistic, color=OBSERVED, linestyle="--", label=label)
    ax.legend()
    return ax


def overlay_plot(found: "CCIDiagnostics", ax: Axes | None) -> Axes:
    ax = _labelled(found, ax, f"{found.label} on one split", "density")
    edges = np.histogram_bin_edges(np.append(found.split_null, found.split_statistics), BINS).tolist()
    ax.hist(found.split_null, edges, density=True, color=PERMUTED, label="permuted")
    ax.hist(found.split_statistics, edges, density=True, color=OBSERVED, alpha=0.6, label="observed")
    ax.legend()
    return ax


def qq_plot(found: "CCIDiagnostics", ax: Axes | None) -> Axes:
    ax = _labelled(found, ax, "uniform quantile", "p-value of one split")
    count = len(found.split_pvalues)
    ax.plot([0, 1], [0, 1], color=PERMUTED)
    ax.plot((np.arange(count) + 0.5) / count, np.sort(found.split_pvalues), ".", color=OBSERVED)
    return ax


def contributions_plot(found: "CCIDiagnostics", ax: Axes | None) -> Axes:
    details = found.result.details
    predicted = ", ".join(details["predicted"])
    ax = _labelled(found, ax, f"worsening of {details['metric']} for {predicted} when shuffled", "")
    names = list(found.contributions)[:MAX_BARS][::-1]
    colours = [PERMUTED if name in found.statement.given else OBSERVED for name in names]
    ax.barh(range(len(names)), [found.contributions[name] for name in names], color=colours)
    ax.set_yticks(range(len(names)), [printable(name) for name in names], **LITERAL)
    return ax


def _labelled(found: "CCIDiagnostics", ax: Axes | None, x: str, y: str) -> Axes:
    ax = ax or new_axes(5.5, 3.8)
    ax.set_title(printable(str(found.statement)), **LITERAL)
    ax.set_xlabel(printable(x), **LITERAL)
    ax.set_ylabel(y)
    return ax
