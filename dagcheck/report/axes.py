"""Matplotlib figures that leave pyplot and its settings alone."""

import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Text properties under which `$x$` and `a_b` are shown as typed.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


class NotebookAxes(Axes):
    """Axes that show their figure in Jupyter, which does that by itself only for pyplot's figures."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.figure.figure.savefig(image, format="png", dpi=110)
        return image.getvalue()


def new_axes(width: float, height: float) -> Axes:
    """Axes on a figure of this size in inches."""
    return Figure(figsize=(width, height), layout="constrained").add_subplot(axes_class=NotebookAxes)
