"""What the agent sees in the grid world."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces

from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import GRID_ACTIONS, GRID_MOVES
from semlens.navigation.simulation import (
    COLUMN,
    FIRST_COLUMN,
    FIRST_ROW,
    GOAL,
    ROW,
    WORLD,
    Goals,
    Observation,
    Simulator,
)
from semlens.navigation.worlds.grid import SIGHT, WINDOW, GridWorld
from semlens.navigation.worlds.grid_maps import MAX_SIDE

_FLOOR, _WALL = -1, 0


class GridSimulator(Simulator[GridWorld]):
    sort = "grid"
    actions, moves = GRID_ACTIONS, GRID_MOVES

    def __init__(self, worlds: Sequence[GridWorld], count: int, *, max_steps: int = 100, goals: Goals = None) -> None:
        super().__init__(worlds, count, max((world.goals for world in worlds), key=len), max_steps, goals)
        # Each cell's channel in a view.
        self._cells = np.full((len(worlds), *np.max([world.free.shape for world in worlds], 0)), _WALL, np.int8)
        for cells, world in zip(self._cells, worlds, strict=True):
            cells[np.nonzero(world.free)] = _FLOOR
            cells[tuple(world.spots.T + SIGHT)] = 1 + np.arange(len(world.spots))
        self._shape = (1 + len(self.names), WINDOW, WINDOW)
        self.space = spaces.Dict(
            view=spaces.MultiBinary(self._shape),
            goal=spaces.Discrete(len(self.names)),
            odometry=spaces.Box(-MAX_SIDE, MAX_SIDE, (2,)),
        )

    def observe(self) -> Observation:
        count = len(self.state)
        view, odometry = np.zeros((count, *self._shape), np.int8), np.empty((count, 2), np.float32)
        _look(self._cells, self.state, view, odometry)
        return {"goal": self.state[:, GOAL].copy(), "odometry": odometry, "view": view}


@kernel
def _look(cells: Array, state: Array, view: Array, odometry: Array) -> None:
    for index in range(len(state)):
        world, row, column = np.uint64(state[index, WORLD]), state[index, ROW], state[index, COLUMN]
        odometry[index, 0], odometry[index, 1] = row - state[index, FIRST_ROW], column - state[index, FIRST_COLUMN]
        for down in range(WINDOW):
            for across in range(WINDOW):
                channel = cells[world, np.uint64(row - SIGHT + down), np.uint64(column - SIGHT + across)]
                view[index, np.uint64(max(channel, _WALL)), down, across] = channel != _FLOOR
