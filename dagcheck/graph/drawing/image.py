"""A drawing as an image, which a notebook shows even where it strips styles and inline SVG."""

from dagcheck.common.markup import data_url, render
from dagcheck.graph.drawing.positions import Drawable
from dagcheck.graph.drawing.shapes import Overlay, draw


def image_url(graph: Drawable, overlay: Overlay | None = None) -> str | None:
    drawing = draw(graph, overlay, aspect=1.7)
    return data_url(render("image.svg", drawing=drawing).encode()) if drawing else None


def notebook_figure(graph: Drawable, caption: str, overlay: Overlay | None = None) -> str:
    return render("notebook/graph.html", image=image_url(graph, overlay), caption=caption)
