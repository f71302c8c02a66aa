"""Walls with their doorways, and the rectangles that cover a mask."""

import math
from collections.abc import Iterable

import numpy as np

from semlens.navigation.compiling import Array, kernel
from semlens.navigation.worlds.indoor import Box

type Point = tuple[float, float]

# Thin, since a painting is hung on a wall's very line.
_THICKNESS = 0.01


def along(start: Point, end: Point, span: Point, heights: Point, thickness: float = _THICKNESS) -> Box:
    """A slab on the line from `start` to `end`, over a `span` of metres from `start`."""
    turn, middle = math.atan2(start[1] - end[1], end[0] - start[0]), sum(span) / 2
    x, z = start[0] + middle * math.cos(turn), start[1] - middle * math.sin(turn)
    return Box(x, z, span[1] - span[0], thickness, *heights, math.degrees(turn))


def wall(start: Point, end: Point, height: float, doorways: Iterable[tuple[float, float, float]] = ()) -> list[Box]:
    """A doorway has its two distances from `start`, and its top."""
    boxes, done, length = [], -_THICKNESS / 2, math.dist(start, end)
    for begin, stop, top in [*sorted(doorways), (length + _THICKNESS / 2, 0, height)]:
        if begin > done:
            boxes.append(along(start, end, (done, begin), (0, height)))
        if top < height:
            boxes.append(along(start, end, (begin, stop), (top, height)))
        done = max(done, stop)
    return boxes


@kernel
def rectangles(mask: Array) -> Array:
    """Rows of a first column, an end column, a first row and an end row, which together are the mask."""
    left, found, count = mask.copy(), np.empty((mask.sum(), 4), np.int32), 0
    for row in range(mask.shape[0]):
        for column in range(mask.shape[1]):
            if left[row, column]:
                stop, bottom = column + 1, row + 1
                while stop < mask.shape[1] and left[row, stop]:
                    stop += 1
                while bottom < mask.shape[0] and left[bottom, column:stop].all():
                    bottom += 1
                left[row:bottom, column:stop] = False
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = column, stop, row, bottom
                count += 1
    return found[:count]
