"""Getting about on an agent's own map: what steps cost, where to stand to see something, and the next action."""

import numpy as np

from semlens.navigation.agents.mapping import BLOCKED, BUMPED, CLEAR, EXPOSURE, OPAQUE, TRIED, nearest
from semlens.navigation.agents.paths import directions
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD, TURN_LEFT, TURN_RIGHT, UNREACHED, Pose
from semlens.navigation.rendering import EYE_HEIGHT
from semlens.navigation.worlds.indoor import STEP

STEP_COST = 10
NOWHERE = (-1, -1, -1)
# The action that moves towards each heading, counted from the agent's own.
MOVES = (0, 3, 1, 2)
_HIDDEN_COST, _UNSEEN_COST = 13, 18
# The agent faces the way that it will mostly go in this many steps.
_FORESIGHT = 8


@kernel
def costs(layers: Array) -> Array:
    cost = np.zeros(layers.shape[1:], np.uint8)
    for row in range(1, len(cost) - 1):
        for column in range(1, cost.shape[1] - 1):
            if layers[BLOCKED, row, column] < 0.5 and not layers[BUMPED, row, column]:
                unsure = _HIDDEN_COST if layers[EXPOSURE, row, column] else _UNSEEN_COST
                cost[row, column] = STEP_COST if layers[CLEAR, row, column] else unsure
    return cost


@kernel
def turning(first: int, second: int) -> int:
    return STEP_COST * min((first - second) % 4, (second - first) % 4)


@kernel
def viewpoint(layers: Array, total: Array, order: Array, heading: int, points: Array, reach: float) -> Pose:
    """The nearest pose, of those not yet tried, that has one of `points` in view within `reach`.

    A point is a row, a column and a height, then the row and column of an open place before it, which tells on which
    side of a wall it is.
    """
    best, least, most = NOWHERE, UNREACHED, reach / STEP
    for cell in order:
        row, column = cell // total.shape[1], cell % total.shape[1]
        if total[row, column] >= least:
            break
        for index in range(len(points)):
            down, across = points[index, 0] - row, points[index, 1] - column
            if down * down + across * across > most * most:
                continue
            facing = (0 if down > 0 else 2) if abs(down) > abs(across) else (1 if across > 0 else 3)
            ahead, aside = max(abs(down), abs(across)), min(abs(down), abs(across))
            cost = total[row, column] + turning(heading, facing)
            if cost >= least or int(layers[TRIED, row, column]) >> facing & 1:
                continue
            if max(aside, abs(points[index, 2] - EYE_HEIGHT) / STEP) > 0.96 * ahead:
                continue
            if _in_sight(layers, row, column, nearest(points[index, 3]) - row, nearest(points[index, 4]) - column):
                best, least = (facing, row, column), cost
    return best


@kernel
def _in_sight(layers: Array, row: int, column: int, down: int, across: int) -> bool:
    steps = max(abs(down), abs(across))
    for step in range(1, steps):
        if layers[OPAQUE, row + nearest(down * step / steps), column + nearest(across * step / steps)] > 0.5:
            return False
    return True


@kernel
def steer(total: Array, tried: int, heading: int, end: Pose) -> int:
    """The first action on the way to a pose. `tried` has a bit for each heading that was tried here."""
    way, wanted = directions(total, end[1], end[2]), end[0]
    if len(way) > _FORESIGHT // 2:
        progress = np.zeros(4)
        for step in way[:_FORESIGHT]:
            progress += AHEAD[:, 0] * AHEAD[step, 0] + AHEAD[:, 1] * AHEAD[step, 1]
        # A turn is a step lost, so it must be worth it.
        progress[heading] += _FORESIGHT * 3 / 4
        progress[wanted] += _FORESIGHT / 3 * (len(way) <= 2 * _FORESIGHT)
        wanted = int(progress.argmax())
    if not len(way) or not tried >> wanted & 1:
        return TURN_LEFT if (heading - wanted) % 4 == 1 else TURN_RIGHT
    return MOVES[(way[0] - heading) % 4]
