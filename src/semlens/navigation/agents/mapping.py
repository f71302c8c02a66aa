"""The map that an agent builds indoors, from depth, kinds and odometry.

Its cells are one step wide, and centred where the agent can stand. Rows run the way that it first faced.
"""

import numpy as np

from semlens.navigation.compiling import Array, kernel
from semlens.navigation.rendering import CEILING, EYE_HEIGHT, FLOOR, WALL
from semlens.navigation.worlds.indoor import BODY_HEIGHT, BODY_RADIUS, SILL, STEP

# The layers of a map.
# EXPOSURE sums 1 / distance squared over the views of a cell: the density of the pixels that have looked at it.
# CLEAR: its floor has been seen. BLOCKED and OPAQUE fade where later views disagree, and BUMPED does not.
# BASE and ITEM are the kinds of the lowest and the highest thing in it, at the heights LOW and HIGH.
# TRIED has a bit for each heading in which the agent has stood there.
EXPOSURE, CLEAR, BLOCKED, OPAQUE, BUMPED, BASE, LOW, ITEM, HIGH, TRIED = range(10)
LAYERS = 10
RANGE = 8.0
_MARGIN = 10
# What a look is worth to a cell whose floor is hidden behind something low.
_OVERLOOKED = 0.15
_FADE, _FADING_RANGE = 0.6, 3.0
_RADIUS = BODY_RADIUS / STEP


class Map:
    """`eye` is the agent's row and column, as fractions, and the cosine and sine of its yaw."""

    def __init__(self) -> None:
        self.layers, self.origin = np.zeros((LAYERS, 1, 1), np.float32), np.zeros(2, int)
        self.eye, self.pose = np.zeros(4), (0, 0, 0)

    def update(self, depth: Array, semantic: Array, odometry: Array) -> None:
        before, after = _lacking(depth, odometry, self.origin, self.layers)
        if before.any() or after.any():
            self.layers = np.pad(self.layers, [(0, 0), *zip(before, after, strict=True)])
            self.origin = self.origin + before
        self.pose = _integrate(self.layers, depth, semantic, odometry, self.origin, self.eye)


@kernel
def point(eye: Array, size: int, row: int, column: int, depth: float) -> tuple[float, float, float]:
    """Where a pixel is: its row and column on the map, and its height."""
    ahead, slope = depth / STEP, (2 * column + 1) / size - 1
    height = EYE_HEIGHT + depth * (1 - (2 * row + 1) / size)
    return eye[0] + ahead * (eye[2] - slope * eye[3]), eye[1] + ahead * (eye[3] + slope * eye[2]), height


@kernel
def relative(eye: Array, row: float, column: float) -> tuple[float, float]:
    """How many metres ahead and to the right a place is."""
    down, across = (row - eye[0]) * STEP, (column - eye[1]) * STEP
    return down * eye[2] + across * eye[3], across * eye[2] - down * eye[3]


@kernel
def nearest(value: float) -> int:
    return int(np.floor(value + 0.5))


@kernel
def _lacking(depth: Array, odometry: Array, origin: Array, layers: Array) -> tuple[Array, Array]:
    """The rows and columns to add before and after the map, for it to hold this view with a margin."""
    size = len(depth)
    eye = np.array(
        [origin[0] + odometry[0] / STEP, origin[1] + odometry[1] / STEP, np.cos(odometry[2]), np.sin(odometry[2])]
    )
    low, high = eye[:2].copy(), eye[:2].copy()
    for column in range(size):
        row, across, _ = point(eye, size, 0, column, min(depth[size // 2, column], RANGE))
        low[0], low[1], high[0], high[1] = (
            min(low[0], row),
            min(low[1], across),
            max(high[0], row),
            max(high[1], across),
        )
    before, after = np.zeros(2, np.int64), np.zeros(2, np.int64)
    for axis in range(2):
        short, long = _MARGIN - nearest(low[axis]), nearest(high[axis]) + _MARGIN + 1 - layers.shape[1 + axis]
        before[axis], after[axis] = short + 3 if short > 0 else 0, long + 3 if long > 0 else 0
    return before, after


@kernel
def _integrate(
    layers: Array, depth: Array, semantic: Array, odometry: Array, origin: Array, eye: Array
) -> tuple[int, int, int]:
    eye[0], eye[1] = origin[0] + odometry[0] / STEP, origin[1] + odometry[1] / STEP
    eye[2], eye[3] = np.cos(odometry[2]), np.sin(odometry[2])
    _expose(layers, depth, eye)
    _outline(layers, depth, semantic, eye)
    size = len(depth)
    for row in range(size):
        for column in range(size):
            kind, far = semantic[row, column], depth[row, column]
            if kind <= WALL or far > RANGE:
                continue
            # Of an upright face, the two ends say all.
            if 0 < row < size - 1 and row != size // 2 and depth[row - 1, column] == far == depth[row + 1, column]:
                continue
            down, across, height = point(eye, size, row, column, far)
            r, c = nearest(down), nearest(across)
            if 0 < r < layers.shape[1] - 1 and 0 < c < layers.shape[2] - 1:
                if SILL < height < BODY_HEIGHT:
                    _block(layers, down, across)
                if not layers[BASE, r, c] or height < layers[LOW, r, c] + 0.02:
                    layers[BASE, r, c], layers[LOW, r, c] = kind, height
                if height > layers[HIGH, r, c] - 0.02:
                    layers[ITEM, r, c], layers[HIGH, r, c] = kind, height
    heading, r, c = nearest(odometry[2] / (np.pi / 2)) % 4, nearest(eye[0]), nearest(eye[1])
    layers[TRIED, r, c] = int(layers[TRIED, r, c]) | 1 << heading
    layers[CLEAR, r, c], layers[BLOCKED, r, c], layers[OPAQUE, r, c], layers[BUMPED, r, c] = 1, 0, 0, 0
    layers[EXPOSURE, r, c] += 1
    return heading, r, c


@kernel
def _expose(layers: Array, depth: Array, eye: Array) -> None:
    """Find each cell in the picture, to see what of it shows."""
    size, half = len(depth), len(depth) / 2
    reach = int(min(depth[size // 2].max(), RANGE) / STEP * 1.42) + 1
    for r in range(max(int(eye[0]) - reach, 0), min(int(eye[0]) + reach + 2, layers.shape[1])):
        for c in range(max(int(eye[1]) - reach, 0), min(int(eye[1]) + reach + 2, layers.shape[2])):
            ahead, right = relative(eye, r, c)
            if not STEP / 2 < ahead < RANGE or abs(right) > ahead + 1e-3:
                continue
            column = min(max(int(half + half * right / ahead), 0), size - 1)
            beyond = depth[size // 2, column] - ahead
            if beyond < (-STEP if layers[OPAQUE, r, c] else 0):
                continue
            # Look for the top of what stands there, or else for a spot a little above the floor.
            top = min(max(layers[HIGH, r, c], 0.2), EYE_HEIGHT)
            row = min(int(half + half * (EYE_HEIGHT - top) / ahead), size - 1)
            shows = depth[row, column] > ahead - STEP
            layers[EXPOSURE, r, c] += (1 if shows else _OVERLOOKED) / max(ahead * ahead + right * right, 0.5)
            if shows and top <= 0.2:
                layers[CLEAR, r, c] = 1
            if ahead < _FADING_RANGE and abs(right) < ahead - STEP and beyond > STEP:
                layers[OPAQUE, r, c] *= _FADE
                if shows and ahead > EYE_HEIGHT + STEP:
                    layers[BLOCKED, r, c] *= _FADE


@kernel
def _outline(layers: Array, depth: Array, semantic: Array, eye: Array) -> None:
    """What stands at eye level. A wall seen at a slant has gaps between its pixels, which are filled."""
    size, level = len(depth), depth[len(depth) // 2]
    for column in range(size):
        if level[column] > RANGE or semantic[size // 2, column] in (FLOOR, CEILING):
            continue
        down, across, _ = point(eye, size, 0, column, level[column])
        end_down, end_across = down, across
        # On a plane, 1 / depth changes evenly from one column to the next.
        for middle in range(max(column, 1), min(column + 2, size - 1)):
            if abs(1 / level[middle - 1] - 2 / level[middle] + 1 / level[middle + 1]) < 1e-4:
                end_down, end_across, _ = point(eye, size, 0, column + 1, level[column + 1])
        pieces = int(2 * np.hypot(end_down - down, end_across - across)) + 1
        for piece in range(pieces):
            row, place = down + (end_down - down) * piece / pieces, across + (end_across - across) * piece / pieces
            if 1 <= row < layers.shape[1] - 2 and 1 <= place < layers.shape[2] - 2:
                layers[OPAQUE, nearest(row), nearest(place)] = 1
                _block(layers, row, place)


@kernel
def _block(layers: Array, row: float, column: float) -> None:
    for r in range(int(row), int(row) + 2):
        for c in range(int(column), int(column) + 2):
            if (r - row) ** 2 + (c - column) ** 2 < _RADIUS**2:
                layers[BLOCKED, r, c] = 1
