"""Matplotlib figures that leave pyplot and its settings alone."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dagcheck.common.notebook import kernel_shell
from dagcheck.common.wording import by_direction

# Text properties under which `$x$` and `a_b` are shown as typed.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookAxes(Axes):
    """Axes that show their figure in Jupyter, which does that by itself only for pyplot's figures."""

    was_shown = False

    def _repr_png_(self) -> bytes:
        self.was_shown, image = True, io.BytesIO()
        self.figure.figure.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_axes(width: float, height: float) -> Axes:
    """Axes on a figure of this size in inches."""
    return Figure(figsize=(width, height), layout="constrained").add_subplot(axes_class=NotebookAxes)


def shown_after_cell(ax: Axes) -> Axes:
    """In a notebook, a figure of ours that the cell has not shown by its end is shown then."""
    if isinstance(ax, NotebookAxes) and (shell := kernel_shell()):

        def show() -> None:
            from IPython.display import display

            shell.events.unregister("post_execute", show)
            if not ax.was_shown:
                display(ax)

        ax.was_shown = False
        shell.events.register("post_execute", show)
    return ax


def in_reading_order(text: str) -> str:
    """A plot has no tags to isolate a right-to-left name, but a mark after it does as well."""
    return "".join(part + "\N{LEFT-TO-RIGHT MARK}" * (at % 2) for at, part in enumerate(by_direction(text)))
