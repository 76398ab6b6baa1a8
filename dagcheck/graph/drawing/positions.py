"""Places for nodes from the positions that the user drew them at."""

import cmath
from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations
from typing import Protocol

from dagcheck.graph.drawing.placement import Sizes
from dagcheck.graph.write import Writable, is_dot

_GAP = 22 + 30j  # between two boxes, across and down: room for an arrow
_SPAN = 130 + 100j  # of a drawing, for each root of its number of nodes
_MOST_STRETCH = 3  # two nodes that all but coincide must not shrink everything else to dots


class Drawable(Writable, Protocol):
    @property
    def text(self) -> str | None: ...


def given_positions(graph: Drawable) -> dict[str, complex]:
    found = {}
    for node, place in graph.positions:
        with suppress(ValueError):
            if cmath.isfinite(point := complex(*map(float, place.rstrip("!").split(",")))):
                found[node] = point
    return found


def fitted_scale(graph: Drawable, sizes: Sizes) -> complex | None:
    """Pixels for one unit across and down, such that boxes keep apart. None if most nodes have no position.

    Like dagitty.net, it stretches the two directions separately.
    """
    points = {node: point for node, point in given_positions(graph).items() if node in sizes}
    if 2 * len(set(points.values())) <= len(sizes):
        return None
    xs, ys = [point.real for point in points.values()], [point.imag for point in points.values()]
    span = _SPAN * len(points) ** 0.5
    scale = complex(span.real / (max(xs) - min(xs) or 1), span.imag / (max(ys) - min(ys) or 1))
    centres = {node: scaled(point, scale) for node, point in points.items()}
    needed = (_stretch(centres[a] - centres[b], sizes[a], sizes[b]) for a, b in combinations(centres, 2))
    scale *= max([1.0, *(each for each in needed if each <= _MOST_STRETCH)])
    # In DOT, y points up.
    return scale.conjugate() if is_dot(graph.text or "") else scale


def scaled(point: complex, scale: complex) -> complex:
    return complex(point.real * scale.real, point.imag * scale.imag)


def given_centres(graph: Drawable, sizes: Sizes, scale: complex) -> dict[str, complex]:
    """Of the nodes that have a position, except one that would cover another."""
    centres: dict[str, complex] = {}
    for node, point in given_positions(graph).items():
        if node in sizes and _is_free(centre := scaled(point, scale), sizes[node], centres, sizes, gap=0):
            centres[node] = centre
    return centres


def with_the_rest(centres: Mapping[str, complex], sizes: Sizes) -> dict[str, complex]:
    """Nodes that have no place yet fill the lowest row, and then new rows under it."""
    placed = dict(centres)
    left = min((centre.real - sizes[node][0] / 2 for node, centre in centres.items()), default=0)
    right = max((centre.real + sizes[node][0] / 2 for node, centre in centres.items()), default=500)
    row = max((centre.imag for centre in centres.values()), default=0)
    for node in (node for node in sizes if node not in centres):
        width, height = sizes[node]
        centre = complex(left + width / 2, row)
        while not _is_free(centre, sizes[node], placed, sizes, gap=_GAP):
            centre += _GAP.real
            if centre.real + width / 2 > right:
                row += height + 2 * _GAP.imag
                centre = complex(left + width / 2, row)
        placed[node] = centre
    return placed


def _is_free(
    centre: complex, size: tuple[float, float], taken: Mapping[str, complex], sizes: Sizes, gap: complex
) -> bool:
    return all(_stretch(centre - other, size, sizes[node], gap) <= 1 for node, other in taken.items())


def _stretch(apart: complex, a: tuple[float, float], b: tuple[float, float], gap: complex = _GAP) -> float:
    """By how much the distance between two boxes must grow for them to clear each other."""
    across, down = (a[0] + b[0]) / 2 + gap.real, (a[1] + b[1]) / 2 + gap.imag
    return 1 / max(abs(apart.real) / across, abs(apart.imag) / down, 1e-9)
