"""Cubic Bezier curves between nodes. Points are complex numbers, x + yj, with y downwards."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dagcheck.graph.drawing.placement import Box

_BENDS = np.array([0, *(side * bend for bend in range(16, 145, 16) for side in (1, -1))])
_CLEARANCE = 6
_SHORTEST = 16  # of a line that can be seen and clicked, between its ends' clearances


class Arcs:
    """Routes lines among nodes that stay where they are, and inside a `frame` if there is one."""

    def __init__(self, boxes: Mapping[str, Box], frame: Box | None) -> None:
        self._frame = frame
        self._boxes, self._index = boxes, {node: at for at, node in enumerate(boxes)}
        self._centres = np.array([box.centre for box in boxes.values()])
        self._reach = np.array([(box.width, box.height) for box in boxes.values()]).T / 2 + _CLEARANCE

    def between(self, a: str, b: str, taken: Sequence[complex]) -> list[complex]:
        """The flattest curve that passes no other node, and whose middle is clear of `taken`."""
        start, end = self._boxes[a], self._boxes[b]
        chord = end.centre - start.centre
        controls = start.centre + chord / 2 + 2j * _BENDS * chord / abs(chord)
        points = along(_cubic(start.centre, controls, end.centre), np.linspace(0, 1, 41)[:, None])
        offsets = points[:, :, None] - self._centres
        inside = (abs(offsets.real) < self._reach[0]) & (abs(offsets.imag) < self._reach[1])
        ends = [self._index[a], self._index[b]]
        seen = (abs(np.diff(points, axis=0)) * ~inside[1:, :, ends].any(axis=2)).sum(axis=0)
        inside[:, :, ends] = False
        crowded = (abs(points[len(points) // 2, :, None] - np.array(taken)) < 14).sum(axis=1)
        cost = inside.sum(axis=(0, 2)) + 12 * crowded + 2 * (seen < _SHORTEST) + abs(_BENDS) / 100
        if frame := self._frame:
            off = points - frame.centre
            cost += 3 * ((abs(off.real) > frame.width / 2) | (abs(off.imag) > frame.height / 2)).sum(axis=0)
        control = complex(controls[np.argmin(cost)])
        return _cubic(start.border(control), control, end.border(control))


def _cubic(first: Any, control: Any, last: Any) -> list[Any]:
    return [first, (first + 2 * control) / 3, (last + 2 * control) / 3, last]


def sampled(points: Sequence[complex]) -> list[complex]:
    """Points all the way along a chain of cubic Bezier curves."""
    return [
        along(points[at : at + 4], step / 10) for at in range(0, len(points) - 1, 3) for step in range(11)
    ]


def along(points: Sequence[complex], share: Any) -> Any:
    """The point on a cubic Bezier curve at a share of its way, or the points at an array of shares."""
    rest = 1 - share
    a, b, c, d = points
    return rest**3 * a + 3 * rest**2 * share * b + 3 * rest * share**2 * c + share**3 * d
