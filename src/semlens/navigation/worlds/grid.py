"""The grid world of HRL-GRG (Ye and Yang, CVPR 2021): walls, and numbered goals that lie in chains."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from semlens.navigation.compiling import Array
from semlens.navigation.lattice import Pose, largest_part, steps_to

# The agent sees this many cells each way.
SIGHT = 3
WINDOW = 2 * SIGHT + 1
# The paper never trains on these as targets.
UNSEEN_GOALS = ("2", "5", "10", "13")
_SIDE, _WALL_SHARE, _CHAINS, _CHAIN_LENGTH, _LINK = 16, 0.29, 2, 8, 3


@dataclass(frozen=True, eq=False)
class GridWorld:
    """`spots` has the row and column of each goal. Poses are on the map with a margin of `SIGHT` walls."""

    name: str
    walls: Array
    spots: Array
    _steps: dict[str, Array] = field(default_factory=dict, repr=False)

    @cached_property
    def free(self) -> Array:
        return np.pad(~self.walls, SIGHT)

    @cached_property
    def goals(self) -> tuple[str, ...]:
        return tuple(map(str, range(len(self.spots))))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.walls.tobytes() + self.spots.astype("<i4").tobytes()).hexdigest()[:12]

    def steps_left(self, goal: str) -> Array:
        if goal not in self._steps:
            ends = np.zeros((1, *self.free.shape), bool)
            if goal in self.goals:
                ends[self.pose(self.spots[int(goal)])] = True
            self._steps[goal] = steps_to(self.free, ends)
        return self._steps[goal]

    def pose(self, start: Sequence[float]) -> Pose:
        row, column = start
        return 0, int(row) + SIGHT, int(column) + SIGHT

    def start(self, pose: Pose) -> tuple[float, ...]:
        return int(pose[1]) - SIGHT, int(pose[2]) - SIGHT


def generate_grid(seed: int) -> GridWorld:
    """A map with the measured traits of the paper's, whose generator is unpublished."""
    rng, inner = np.random.default_rng([seed, 0]), _SIDE - 2
    while True:
        order = rng.permutation(inner * inner).reshape(inner, inner)
        walls = np.pad(order < rng.normal(_WALL_SHARE, 0.012) * order.size, 1, constant_values=True)
        cells, spots = np.argwhere(largest_part(~walls)), list[Array]()
        for goal in range(_CHAINS * _CHAIN_LENGTH):
            near = cells[abs(cells - spots[-1]).max(1) <= _LINK] if goal % _CHAIN_LENGTH else cells
            if not len(near):
                break
            spots.append(near[rng.integers(len(near))])
            cells = cells[abs(cells - spots[-1]).max(1) > 1]  # In the paper's maps no two goals touch.
        else:
            return GridWorld(f"grid-{seed}", walls, np.array(spots))
