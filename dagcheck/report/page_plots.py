"""The plots of the HTML report, each made only when it is asked for."""

import io
import threading
import warnings

from dagcheck.report.result import CheckResult

FOREST_ROWS, SHAPES = 20, 4
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "dagcheck", "font.sans-serif": ["DejaVu Sans", "Arial"]}
_styled = threading.Lock()  # matplotlib's style is the whole process's


def shown_shapes(report: CheckResult) -> list[int]:
    return list(report.diagnosis.profiles)[:SHAPES]


def plot_names(report: CheckResult) -> list[str]:
    return ["forest", "narrow-forest", *(f"shape-{position}" for position in shown_shapes(report))]


def plot_svg(report: CheckResult, name: str) -> bytes:
    """The same bytes whatever style the user has set."""
    import matplotlib.style

    from dagcheck.report.plots import forest_plot, shape_plot

    svg = io.BytesIO()
    with _styled, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        if name.startswith("shape-"):
            ax = shape_plot(report, int(name.removeprefix("shape-")), None)
        else:
            ax = forest_plot(report, None, FOREST_ROWS, narrow=name != "forest")
        ax.figure.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()
