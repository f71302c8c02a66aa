"""`lens` indoors: it makes for the view that promises the most probability of the goal for the steps that it takes."""

from collections.abc import Callable

import numpy as np

from semlens.navigation.agents.frontier import Frontier
from semlens.navigation.agents.mapping import EXPOSURE, OPAQUE, TRIED
from semlens.navigation.agents.relations import GLANCE, OPEN, Row, believed, grounds
from semlens.navigation.agents.steering import NOWHERE, STEP_COST, turning
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD, Pose
from semlens.navigation.worlds.indoor import STEP

# Views are tried from every third row and column, and each is imagined by these rays, of so many cells.
_STRIDE, _RAYS, _DEPTH = 3, 10, 24
# Tuned: steps added to every way, what a turn counts as, the share of a ray that passes an unseen cell, the worth of a
# planned look, and its decay by cell.
_DELAY, _TURN, _PASSING, _LOOK, _DECAY = 5.0, 1.8, 0.9, 0.3, 0.95
# Unseen ground shows what is on it at up to about this many metres.
_UNSEEN_RANGE = 10.0

_AHEAD = np.arange(1, _DEPTH + 1)
_ASIDE = np.rint(np.outer((2 * np.arange(_RAYS) + 1) / _RAYS - 1, _AHEAD)).astype(np.int64)
_SQUARES = np.maximum((_AHEAD**2 + _ASIDE**2) * STEP**2, 0.5).astype(np.float32)
_AREAS = (2 * _AHEAD / _RAYS * _DECAY**_AHEAD).astype(np.float32)


class Lens(Frontier):
    """`rows` gives a goal's part of the relation graph, by its number."""

    def __init__(self, rows: Callable[[int], Row]) -> None:
        self._rows = rows

    def explore(self) -> Pose:
        layers, row = self.map.layers, self._rows(self.goal)
        ground = grounds(layers)
        cells = _prospects(layers, ground, believed(layers, ground, row), row.plainness)
        end = _best_view(layers, ground, cells, self.total, self.order, self.map.pose[0])
        return super().explore() if end == NOWHERE else end

    def chances(self) -> Array:
        return believed(self.map.layers, grounds(self.map.layers), self._rows(self.goal))


@kernel
def _prospects(layers: Array, ground: Array, weights: Array, plainness: float) -> Array:
    """For each cell: its weight, the squared distance at which a look finds half of that, and the share of a ray that
    goes on past it."""
    rows, columns = ground.shape
    cells = np.zeros((rows * columns, 3), np.float32)
    for r in range(1, rows - 1):
        for c in range(1, columns - 1):
            if ground[r, c] >= 0:
                at, unseen = r * columns + c, ground[r, c] < OPEN
                cells[at, 0] = weights[r, c]
                cells[at, 1] = _UNSEEN_RANGE**2 if unseen else _LOOK * plainness / (GLANCE + layers[EXPOSURE, r, c])
                cells[at, 2] = 0 if layers[OPAQUE, r, c] > 0.5 else _PASSING if unseen else 1
    return cells


@kernel
def _best_view(layers: Array, ground: Array, cells: Array, total: Array, order: Array, heading: int) -> Pose:
    columns, whole, best, most = ground.shape[1], cells[:, 0].sum(), NOWHERE, 0.0
    for cell in order:
        r, c = cell // columns, cell % columns
        if ground[r, c] < OPEN or (cell != order[0] and (r % _STRIDE or c % _STRIDE)):
            continue
        if whole < most * (total[r, c] / STEP_COST + _DELAY):
            break
        for facing in range(4):
            if int(layers[TRIED, r, c]) >> facing & 1:
                continue
            forward, right = (
                AHEAD[facing, 0] * columns + AHEAD[facing, 1],
                AHEAD[facing, 0] - AHEAD[facing, 1] * columns,
            )
            gain = np.float32(0)
            for ray in range(_RAYS):
                left = np.float32(1)
                for step in range(_DEPTH):
                    at = np.uint64(cell + (step + 1) * forward + _ASIDE[ray, step] * right)
                    gain += left * _AREAS[step] * cells[at, 0] * cells[at, 1] / (cells[at, 1] + _SQUARES[ray, step])
                    left *= cells[at, 2]
                    if not left:  # So no ray leaves the map, whose border lets none pass.
                        break
            rate = gain / ((total[r, c] + _TURN * turning(heading, facing)) / STEP_COST + _DELAY)
            if rate > most:
                best, most = (facing, r, c), rate
    return best
