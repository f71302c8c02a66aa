"""Where the goal has been seen, and how far each sighting is still believed."""

import numpy as np

from semlens.navigation.agents.mapping import nearest, point, relative
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.rendering import EYE_HEIGHT
from semlens.navigation.worlds.indoor import REACH, STEP

# A sighting is a point as `viewpoint` takes it, but from the map's origin; then the trust in it, and the pixels that
# the thing would have at one metre.
_TRUST, _AREA = 5, 6
NONE = np.zeros((0, 7))
_MOST, _MOST_TRUST = 200, 3.0


@kernel
def sightings(known: Array, depth: Array, semantic: Array, goal: int, eye: Array, origin: Array) -> Array:
    """Those `known`, less what this view refutes, and with what it adds: one for each cell."""
    size, half = len(depth), len(depth) / 2
    pixels = (semantic == goal).sum()
    if not (pixels or len(known)):
        return known
    kept, count = np.empty((_MOST, 7)), 0
    for own in known:
        ahead, right = relative(eye, own[0] + origin[0], own[1] + origin[1])
        kept[count] = own
        if max(abs(right), abs(own[2] - EYE_HEIGHT)) < ahead:
            row, column = int(half - half * (own[2] - EYE_HEIGHT) / ahead), int(half + half * right / ahead)
            around = semantic[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
            if not (around == goal).any():
                # A small thing often falls between the pixels, so its absence says little.
                if depth[row, column] > ahead - STEP:
                    kept[count, _TRUST] -= min(max(own[_AREA] / ahead**2 - 2, 0) / 8, 0.6)
                if ahead**2 + right**2 < REACH**2:
                    kept[count, _TRUST] -= 0.04
        count += kept[count, _TRUST] > 0

    raised = np.zeros(_MOST, np.bool_)
    for row in range(size):
        for column in range(size):
            if semantic[row, column] != goal:
                continue
            down, across, height = point(eye, size, row, column, depth[row, column])
            down, across, index = down - origin[0], across - origin[1], 0
            while index < count and (nearest(kept[index, 0]), nearest(kept[index, 1])) != (
                nearest(down),
                nearest(across),
            ):
                index += 1
            if index == _MOST:
                continue
            if index == count:
                kept[index, _TRUST], count = 0, count + 1
            if not raised[index] or abs(height - EYE_HEIGHT) < abs(kept[index, 2] - EYE_HEIGHT):
                kept[index, 0], kept[index, 1], kept[index, 2] = down, across, height
                before = point(eye, size, row, column, max(depth[row, column] - 1.5 * STEP, 0))
                kept[index, 3], kept[index, 4] = before[0] - origin[0], before[1] - origin[1]
            if not raised[index]:
                kept[index, _TRUST], raised[index] = min(kept[index, _TRUST] + 1, _MOST_TRUST), True
                kept[index, _AREA] = (pixels - 1) * depth[row, column] ** 2
    return kept[:count]
