"""The plots, for notebooks and for the page. Marks differ in shape or fill as well as in colour."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from dagcheck.common.widths import columns_taken, shortened, wrapped
from dagcheck.common.wording import listed, printable
from dagcheck.errors import UsageError
from dagcheck.graph.statement import Statement
from dagcheck.report import phrases
from dagcheck.report.axes import LITERAL, in_reading_order, new_axes
from dagcheck.report.result import CheckResult, with_effects

_RED, _BLUE, _AMBER, _GREY = "#b5330b", "#0b62a4", "#9a6700", "#57606a"
_MARKS: dict[str, dict[str, Any]] = {
    "violated": {"color": _RED, "marker": "s"},
    "rejected, but not implied": {"color": _BLUE, "marker": "x"},
    "unresolved": {"color": _AMBER, "marker": "^"},
    "tolerated": {"color": _AMBER, "marker": "D", "markerfacecolor": "white"},
    "consistent": {"color": _GREY, "marker": "o", "markerfacecolor": "white"},
}
_LONGEST_NAME = 32
_LABEL_WIDTH, _NARROW_LABEL_WIDTH = 66, 46
_SERIES = [
    (_BLUE, "o", "-"),
    (_RED, "s", "--"),
    (_AMBER, "^", ":"),
    (_GREY, "D", "-."),
    ("#1a7f5a", "v", "-"),
]


def forest_plot(report: CheckResult, ax: Axes | None, top: int, *, narrow: bool = False) -> Axes:
    """A `narrow` one, for a phone, has each label above its interval."""
    if top < 1:
        raise UsageError(f"top must be at least 1, not {top}.")
    tests = with_effects(report)[:top]
    labels = [_label(test.statement, _NARROW_LABEL_WIDTH if narrow else _LABEL_WIDTH) for test in tests]
    row_height = 0.15 * max(map(len, labels), default=1) + (0.24 if narrow else 0.09)
    if ax is None:
        ax = new_axes(3.7 if narrow else 8.5, 1.2 + row_height * max(len(tests), 2))
    handles = {}
    for status, style in _MARKS.items():
        rows = [row for row, test in enumerate(tests) if phrases.status(test) == status]
        if rows:
            spans = [(row, *bounds) for row in rows if (bounds := tests[row].result.effect_interval)]
            ax.hlines(*np.reshape(spans, (-1, 3)).T, color=style["color"], linewidth=1.3)
            effects = np.array([tests[row].effect for row in rows])
            handles[status], *_ = ax.plot(effects, rows, linestyle="", markersize=5.5, **style)
    ax.axvline(0, color=_GREY, linewidth=0.8, zorder=0)
    legend: dict[str, Artist] = dict(handles)
    if tolerance := report.settings.tolerance:
        legend["tolerance"] = ax.axvspan(
            -tolerance, tolerance, color=_GREY, alpha=0.13, linewidth=0, zorder=0
        )
    ax.tick_params(axis="y", length=0, pad=0 if narrow else 3.5)
    above: dict[str, Any] = (
        {"ha": "left", "va": "bottom", "bbox": {"color": "white", "pad": 0}} if narrow else {}
    )
    places = np.arange(len(tests)) - narrow * 0.07 / row_height
    texts = [in_reading_order("\n".join(lines)) for lines in labels]
    ax.set_yticks(places, texts, fontsize=9, **LITERAL, **above)
    ax.set_ylim(max(len(tests), 1) - (0.7 if narrow else 0.4), -1 if narrow else -0.6)
    ax.set_xlabel("Effect (partial correlation scale), with 95% interval", fontsize=9)
    ax.spines["left"].set_visible(False)
    if not tests:
        ax.text(0.5, 0.5, "No test has an effect to show", ha="center", transform=ax.transAxes)
    return _finish(ax, list(legend.values()), list(legend))


def _label(statement: Statement, width: int) -> list[str]:
    """Each name is shortened by itself and lines break between names, so that it states the same test."""

    def names(part: Sequence[str]) -> str:
        text = listed([shortened(printable(name), _LONGEST_NAME) for name in part], 2, ",\0 ")
        return f"{text}\0"  # where a line may break: no printable name holds this

    lines: list[str] = []
    for piece in statement.written(names, "\N{UP TACK}").split("\0"):
        if lines and columns_taken(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip())
    return list(filter(None, lines))


def shape_plot(report: CheckResult, test: int | None, ax: Axes | None) -> Axes:
    profiles = report.diagnosis.profiles
    if not profiles:
        raise UsageError("This report has no violation whose shape can be shown.")
    if test is None:
        test = next(iter(profiles))
    if test not in profiles:
        raise UsageError(
            "The first violation of each finding has a shape, unless it is about curves, censored times or "
            "tetrads, is within groups, or has very few rows: "
            f"test must be one of {sorted(profiles)}."
        )
    profile = profiles[test]
    ax = new_axes(4.6, 3.1) if ax is None else ax
    named = any(isinstance(centre, str) for centre in profile.bins)
    centres = np.arange(len(profile.bins)) if named else np.array(profile.bins)
    handles: list[Any] = []
    for index, (series, (colour, marker, dashes)) in enumerate(zip(profile.series, cycle(_SERIES))):
        dodge = 0.1 * (index - (len(profile.series) - 1) / 2) if named else 0
        style: dict[str, Any] = {"color": colour, "marker": marker, "linestyle": "" if named else dashes}
        bars = ax.errorbar(
            centres + dodge, series.values, series.errors, markersize=4.5, linewidth=1.2, **style
        )
        handles.append(bars)
    if named:
        _name_bins(ax, [shortened(printable(str(name)), 16) for name in profile.bins])
    ax.axhline(0, color=_GREY, linewidth=0.8, zorder=0)
    ax.set_xlabel(in_reading_order("\n".join(wrapped(profile.x_label, 55, lines=3))), fontsize=9, **LITERAL)
    ax.set_ylabel(in_reading_order("\n".join(wrapped(profile.y_label, 36, lines=3))), fontsize=9, **LITERAL)
    labels = [in_reading_order(shortened(printable(series.label), 44)) for series in profile.series]
    return _finish(ax, handles if len(handles) > 1 else [], labels)


def _name_bins(ax: Axes, names: Sequence[str]) -> None:
    slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len(names) * max(map(len, names)) > 40 else {}
    ax.set_xticks(range(len(names)), names, **LITERAL, **slant)
    ax.set_xlim(-0.5, len(names) - 0.5)


def _finish(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    if handles:
        across = len(handles) if sum(map(len, labels)) <= 40 else 2 if max(map(len, labels)) <= 24 else 1
        # The texts are set afterwards, since matplotlib may drop a label that starts with an underscore.
        place: dict[str, Any] = {
            "loc": "lower left",
            "bbox_to_anchor": (0, 1),
            "ncols": across,
            "columnspacing": 1.2,
        }
        legend = ax.legend(
            handles, ["?"] * len(handles), frameon=False, fontsize=9, handletextpad=0.3, **place
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **LITERAL)
    return ax
