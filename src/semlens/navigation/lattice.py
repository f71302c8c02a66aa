"""Moving on a lattice of cells, whose border is always blocked.

A pose is (heading, row, column). A table of moves holds, for each heading and action, the pose's new heading and its
change of row and column.
"""

import numpy as np
from scipy import ndimage

from semlens.navigation.compiling import Array, kernel

type Pose = tuple[int, int, int]

GRID_ACTIONS = ("up", "down", "left", "right")
GRID_MOVES = np.array([[[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]]])

INDOOR_ACTIONS = ("forward", "back", "left", "right", "turn left", "turn right")
TURN_LEFT, TURN_RIGHT = 4, 5
# Rows run along z and columns along x. Heading 0 faces z, and each next one is a quarter turn to the right.
AHEAD = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
INDOOR_MOVES = np.array(
    [
        [*((h, *AHEAD[(h + side) % 4]) for side in (0, 2, 3, 1)), ((h + 3) % 4, 0, 0), ((h + 1) % 4, 0, 0)]
        for h in range(4)
    ]
)
UNREACHED = 2**30


def largest_part(free: Array) -> Array:
    parts, count = ndimage.label(free)
    return np.asarray(parts == np.bincount(parts.ravel())[1:].argmax() + 1) if count else free


@kernel
def spread(cost: Array, sources: Array, limit: int) -> tuple[Array, Array]:
    """The cheapest way from any source to each cell, up to `limit`, and the cells reached, nearest first.

    Entering a cell has its `cost`, from 1 to 255, or 0 where it is blocked. Cells are given by flat index.
    """
    width, costs = cost.shape[1], cost.ravel()
    total = np.full(costs.size, UNREACHED, np.int32)
    order, behind = np.empty(costs.size, np.int32), np.empty(costs.size, np.int32)
    # Every way into a cell costs the same, so the first is the best and a ring of buckets can stand in for a heap.
    buckets = np.full(256, -1, np.int32)
    waiting = reached = level = 0
    for cell in sources:
        total[cell], behind[cell], buckets[0] = 0, buckets[0], cell
        waiting += 1
    while waiting and level <= limit:
        cell, buckets[level & 255] = buckets[level & 255], -1
        while cell >= 0:
            order[reached] = cell
            reached, waiting = reached + 1, waiting - 1
            for other in (cell - width, cell + width, cell - 1, cell + 1):
                if costs[other] and total[other] == UNREACHED:
                    total[other] = level + costs[other]
                    behind[other], buckets[total[other] & 255] = buckets[total[other] & 255], other
                    waiting += 1
            cell = behind[cell]
        level += 1
    return total.reshape(cost.shape), order[:reached]


@kernel
def steps_to(free: Array, ends: Array) -> Array:
    """The fewest actions from each pose to one of `ends`, a mask of poses. It is -1 where there is no way."""
    count, cost = len(ends), free.astype(np.uint8)
    steps = np.full((count, free.size), -1, np.int16)
    for last in range(count):
        walks, cells = spread(cost, np.flatnonzero(ends[last]), UNREACHED)
        walked = walks.ravel()
        for first in range(count):
            # Steps sideways and back cost the same as those ahead, so turns can be counted apart.
            turns = min((last - first) % count, (first - last) % count)
            for cell in cells:
                if steps[first, cell] < 0 or walked[cell] + turns < steps[first, cell]:
                    steps[first, cell] = min(walked[cell] + turns, 2**15 - 1)
    return steps.reshape(ends.shape)
