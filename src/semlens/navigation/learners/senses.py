"""What the networks see, alike in both sorts of world: a few small frames of kinds, and of walls or depth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import GRID_ACTIONS, INDOOR_ACTIONS
from semlens.navigation.rendering import WALL
from semlens.navigation.simulation import Observation
from semlens.navigation.worlds.grid import SIGHT, WINDOW
from semlens.navigation.worlds.indoor import REACH
from semlens.navigation.worlds.kinds import KNOWN

# As a sub-goal, this kind means acting at random.
BACKGROUND = 0
SIDE = 8
_GRID_WALL = 255


class Shape(NamedTuple):
    """`names` has the background first, and last the number for a goal that is none of the others."""

    on_grid: bool
    names: tuple[str, ...]
    cells: int
    actions: int

    @classmethod
    def of(cls, sort: str, names: Sequence[str], frames: int) -> Shape:
        if sort == "grid":
            return cls(True, ("random", *names, "other"), WINDOW**2, len(GRID_ACTIONS))
        return cls(False, ("random", *KNOWN[1:], "other"), frames * SIDE**2, len(INDOOR_ACTIONS))


class Seen(NamedTuple):
    """A row for each episode. `kinds` and `ground` have a byte for each cell of each frame, the newest first.

    By kind, `near` tells which are reached, and `valid` which are sub-goals: the background, and those in a frame
    and not reached.
    """

    kinds: Array
    ground: Array
    goal: Array
    near: Array
    valid: Array


def sense(shape: Shape, observation: Observation, before: Seen | None, fresh: Array) -> Seen:
    count, other = len(fresh), len(shape.names) - 1
    goal = np.minimum(observation["goal"] + shape.on_grid, other)
    kinds, ground = np.empty((2, count, shape.cells), np.uint8)
    seen = Seen(kinds, ground, goal, *np.zeros((2, count, len(shape.names)), bool))
    if shape.on_grid:
        _from_windows(observation["view"], observation["goal"], *seen[:4])
    else:
        _from_pictures(observation["semantic"], observation["depth"], observation["goal"], *seen[:4])
        stack(seen.kinds, before.kinds if before else seen.kinds, fresh)
        stack(seen.ground, before.ground if before else seen.ground, fresh)
    _validate(seen.kinds, seen.near, seen.valid)
    return seen


@kernel
def stack(frames: Array, before: Array, fresh: Array) -> None:
    """Fill in the older frames. A new episode repeats its first."""
    size = SIDE**2
    for index in range(len(frames)):
        source = frames if fresh[index] else before
        for cell in range(size, frames.shape[1]):
            frames[index, cell] = source[index, cell - size]


@kernel
def _from_windows(views: Array, goals: Array, kinds: Array, ground: Array, goal: Array, near: Array) -> None:
    other = near.shape[1] - 1
    for index in range(len(views)):
        for cell in range(WINDOW**2):
            row, column = cell // WINDOW, cell % WINDOW
            kind = _GRID_WALL * views[index, 0, row, column]
            for channel in range(1, views.shape[1]):
                if views[index, channel, row, column] and (channel < other or channel == goals[index] + 1):
                    kind = min(channel, other)
                    near[index, kind] = row == column == SIGHT
            kinds[index, cell], ground[index, cell] = kind, 255 * (kind == _GRID_WALL)


@kernel
def _from_pictures(
    semantic: Array, depth: Array, goals: Array, kinds: Array, ground: Array, goal: Array, near: Array
) -> None:
    """A cell takes the goal if that shows in it, or else the kind with the fewest pixels, so small things are kept."""
    size, other = semantic.shape[1], near.shape[1] - 1
    cell_of = np.arange(size) * SIDE // size
    within = REACH / np.sqrt(1 + ((np.arange(size) + 0.5) / size * 2 - 1) ** 2)
    pixels, sums, hits = (
        np.empty(256, np.int32),
        np.empty((SIDE, size), np.float32),
        np.empty((size * size, 2), np.int32),
    )
    for index in range(len(semantic)):
        pixels[:], sums[:], count = 0, 0, 0
        for row in range(size):
            for column in range(size):
                sums[np.uint64(cell_of[row]), column] += depth[index, row, column]
            for column in range(size):
                kind = semantic[index, row, column]
                if kind > WALL and (kind < other or kind == goals[index]):
                    own = min(np.int64(kind), other)
                    pixels[own] += 1
                    near[index, own] |= depth[index, row, column] < within[column]
                    hits[count, 0], hits[count, 1], count = cell_of[row] * SIDE + cell_of[column], own, count + 1
        pixels[BACKGROUND], pixels[goal[index]] = size * size + 1, 0
        kinds[index] = BACKGROUND
        for hit in range(count):
            if pixels[hits[hit, 1]] < pixels[kinds[index, hits[hit, 0]]]:
                kinds[index, hits[hit, 0]] = hits[hit, 1]
        for cell in range(SIDE**2):
            first = cell % SIDE * size // SIDE
            mean = sums[cell // SIDE, first : first + size // SIDE].sum() / (size // SIDE) ** 2
            ground[index, cell] = min(max(100 + 70 * np.log(mean), 0), 255)


@kernel
def _validate(kinds: Array, near: Array, valid: Array) -> None:
    for index in range(len(kinds)):
        for kind in kinds[index]:
            if kind != _GRID_WALL:
                valid[index, kind] = not near[index, kind]
        valid[index, BACKGROUND] = True
