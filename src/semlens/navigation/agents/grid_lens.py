"""`lens` in the grid world. Its relation graph is the tree that best explains how far apart goals lay in training."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import minimum_spanning_tree

from semlens.navigation.agents.base import Belief
from semlens.navigation.agents.grid_frontier import FLOOR, STEP_COST, UNSEEN, WALL, GridFrontier
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD, UNREACHED, spread
from semlens.navigation.worlds.grid import SIGHT, GridWorld

# Goals at this distance or more count as equally far apart.
_FARTHEST = 6
DISTANCES = _FARTHEST + 1
# An edge must explain this much, in nats a map.
_WORTH = 0.3
_DOUBT = 1e-3
# Tuned on the training maps. Steps are counted as (steps + _DELAY) ** _PATIENCE.
_DELAY, _PATIENCE, _DETOUR, _AT_ONCE, _AGAIN = 4.0, 0.7, 0.6, 0.8, 0.7


def learn_grid_relations(worlds: Sequence[GridWorld]) -> dict[str, Array]:
    """`ratios[i, j, d]` is how much likelier than chance goals i and j lay d apart, and is 0 off the tree.

    `touching` is that ratio for any two goals side by side. `extent` and `walled` are the maps' size and wall share.
    """
    count = max(len(world.spots) for world in worlds)
    seen, chance = np.zeros((count, count, DISTANCES)), np.full(DISTANCES, 1e-9)
    for world in worlds:
        own, floor = np.arange(len(world.spots)), np.argwhere(~world.walls)
        seen[own[:, None], own, _apart(world.spots, world.spots)] += 1
        chance += np.bincount(_apart(world.spots, floor).ravel(), minlength=len(chance))
    chance /= chance.sum()
    shares = (seen + chance / 10) / (seen.sum(2, keepdims=True) + 1 / 10)
    explained = (shares * np.log(shares / chance)).sum(2) - _FARTHEST / 2 / np.maximum(seen.sum(2), 1)
    tree = minimum_spanning_tree(-np.triu(explained * (explained > _WORTH), 1)).toarray() != 0
    extents = np.array([np.ptp(np.argwhere(~world.walls), axis=0) + 1 for world in worlds])
    return {
        "ratios": shares / chance * (tree | tree.T)[..., None],
        "touching": np.array([(seen[..., 1].sum() + 10) / (seen[..., 1:].sum() * chance[1] + 10)]),
        "extent": extents.max(0),
        "walled": np.array([1 - sum((~world.walls).sum() for world in worlds) / extents.prod(1).sum()]),
    }


def _apart(first: Array, second: Array) -> Array:
    return np.asarray(np.minimum(abs(first[:, None] - second).max(2), _FARTHEST))


class GridLens(GridFrontier):
    def __init__(self, relations: Mapping[str, Array]) -> None:
        self._relations = relations
        self._neighbours = dict(enumerate(np.flatnonzero(row).tolist() for row in relations["ratios"].any(2)))

    def reset(self) -> None:
        super().reset()
        self._visits = Counter[tuple[int, ...]]()

    def costs(self) -> Array:
        """A cell that may be outside the map costs more."""
        inside = _inside(self.cells, self._relations["extent"], max(self._relations["walled"][0], _DOUBT))
        self._inside, cost = np.maximum(inside, _DOUBT), super().costs()
        return np.where(self.cells == UNSEEN, np.minimum(cost / self._inside**0.6, 255), cost).astype(np.uint8)

    def explore(self, cost: Array, total: Array, here: Array) -> Array:
        """The neighbour that leads to the most probability a step, and takes the agent least out of the goal's way."""
        beside = ndimage.maximum_filter(self.cells, 3) > FLOOR
        self._open = (self.cells == UNSEEN) * (total < UNREACHED) * np.where(beside, self._relations["touching"], 1)
        self._chances = self._around(self.goal, -1, self._open * self._inside)
        self._visits[tuple(here - self.origin)] += 1
        weights = self._chances / (total / STEP_COST + 1) ** _PATIENCE
        weights /= weights.sum() or 1
        gains = _square_sums(weights, np.ones(SIGHT + 1))

        def promise(cell: Array) -> float:
            onward = spread(cost, np.array([cell[0] * cost.shape[1] + cell[1]]), UNREACHED)[0] / STEP_COST
            detour = np.maximum(onward + 1 - total / STEP_COST, 0)
            rate = (gains * (detour < 0.01) / (onward + _DELAY) ** _PATIENCE).max()
            again = _AGAIN ** max(self._visits[tuple(cell - self.origin)] - 1, 0)
            return float(rate * np.exp(-_DETOUR * (weights * detour).sum()) * (1 + _AT_ONCE * gains[*cell]) * again)

        return max((cell for cell in here + AHEAD if cost[*cell]), key=promise, default=here)

    def belief(self) -> Belief:
        return super().belief() if (self.cells == self.goal).any() else Belief(self._chances, tuple(self.origin))

    def _around(self, goal: int, asker: int, chances: Array) -> Array:
        """Where a goal may be, by the part of the tree that does not lead back to `asker`."""
        if (found := self.cells == goal).any():
            return np.asarray(found, float)
        for other in self._neighbours.get(goal, ()):
            if other != asker:
                theirs, ratios = self._around(other, goal, self._open), self._relations["ratios"][goal, other]
                chances = chances * (_square_sums(theirs / (theirs.sum() or 1), ratios - ratios[-1]) + ratios[-1])
        return chances


@kernel
def _inside(cells: Array, extent: Array, walled: float) -> Array:
    """The chance that each cell is inside the map, if that is as large as those of training. Outside, all is wall."""
    rows, columns = np.nonzero(cells >= FLOOR)
    inside, whole = np.zeros(cells.shape), 0.0
    for top in range(rows.max() + 1 - extent[0], rows.min() + 1):
        for left in range(columns.max() + 1 - extent[1], columns.min() + 1):
            down, across = slice(max(top, 0), top + extent[0]), slice(max(left, 0), left + extent[1])
            weight = walled ** float((cells[down, across] == WALL).sum())
            inside[down, across] += weight
            whole += weight
    return inside / whole if whole > 0 else inside + 1


@kernel
def _square_sums(values: Array, weights: Array) -> Array:
    """For each cell, the sum of `values` around it, each weighted by its Chebyshev distance."""
    rows, columns = values.shape
    sums, result = np.zeros((rows + 1, columns + 1)), np.zeros((rows, columns))
    for r in range(rows):
        for c in range(columns):
            sums[r + 1, c + 1] = values[r, c] + sums[r, c + 1] + sums[r + 1, c] - sums[r, c]
    for reach in range(len(weights)):
        drop = weights[reach] - (weights[reach + 1] if reach + 1 < len(weights) else 0)
        for r in range(rows if drop else 0):
            top, bottom = max(r - reach, 0), min(r + reach + 1, rows)
            for c in range(columns):
                left, right = max(c - reach, 0), min(c + reach + 1, columns)
                result[r, c] += drop * (sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
    return result
