"""`frontier` in the grid world: the map and the approach, which `lens` shares, and the nearest unseen cell."""

import numpy as np

from semlens.navigation.agents.base import Belief
from semlens.navigation.agents.paths import directions
from semlens.navigation.compiling import Array
from semlens.navigation.lattice import UNREACHED, spread
from semlens.navigation.simulation import Observation
from semlens.navigation.worlds.grid import SIGHT

# A cell that holds a goal has that goal's number.
UNSEEN, WALL, FLOOR = -3, -2, -1
STEP_COST = 10
_UNSEEN_COST = 11
_MARGIN = 10
# The action that goes each way of `lattice.AHEAD`.
_ACTIONS = (1, 3, 0, 2)


class GridFrontier:
    def reset(self) -> None:
        self.cells = np.full((1, 1), UNSEEN, np.int8)
        self.origin = np.zeros(2, int)

    def act(self, observation: Observation) -> int:
        self.goal = int(observation["goal"])
        here, cost = self._remember(observation["view"], observation["odometry"].astype(int)), self.costs()
        total, _ = spread(cost, np.array([here[0] * cost.shape[1] + here[1]]), UNREACHED)
        found = np.argwhere((self.cells == self.goal) & (total < UNREACHED))
        way = directions(total, *(found[0] if len(found) else self.explore(cost, total, here)))
        return _ACTIONS[way[0]] if len(way) else 0

    def costs(self) -> Array:
        cost = np.where(self.cells == UNSEEN, _UNSEEN_COST, STEP_COST * (self.cells != WALL)).astype(np.uint8)
        cost[0] = cost[-1] = cost[:, 0] = cost[:, -1] = 0
        return cost

    def explore(self, cost: Array, total: Array, here: Array) -> Array:
        """The cell to make for."""
        unseen = np.argwhere((self.cells == UNSEEN) & (total < UNREACHED))
        return np.asarray(unseen[total[*unseen.T].argmin()]) if len(unseen) else here

    def belief(self) -> Belief:
        found = self.cells == self.goal
        return Belief(found if found.any() else self.cells == UNSEEN, tuple(self.origin))

    def _remember(self, view: Array, odometry: Array) -> Array:
        here = self.origin + odometry
        before, after = np.maximum(_MARGIN - here, 0), np.maximum(here + _MARGIN + 1 - self.cells.shape, 0)
        if before.any() or after.any():
            self.cells = np.pad(self.cells, np.stack([before, after], 1), constant_values=UNSEEN)
            self.origin, here = self.origin + before, here + before
        window = np.where(view[0], WALL, np.where(view[1:].any(0), view[1:].argmax(0), FLOOR))
        self.cells[here[0] - SIGHT : here[0] + SIGHT + 1, here[1] - SIGHT : here[1] + SIGHT + 1] = window
        return np.asarray(here)
