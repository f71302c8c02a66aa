"""`frontier` indoors. It maps and approaches, as `lens` does with the same code, and explores the nearest frontier."""

import numpy as np
from scipy import ndimage

from semlens.navigation.agents.base import Belief
from semlens.navigation.agents.mapping import BASE, BUMPED, EXPOSURE, HIGH, OPAQUE, TRIED, Map
from semlens.navigation.agents.sightings import NONE, sightings
from semlens.navigation.agents.steering import MOVES, NOWHERE, costs, steer, viewpoint
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD, TURN_RIGHT, UNREACHED, Pose, spread
from semlens.navigation.rendering import EYE_HEIGHT
from semlens.navigation.simulation import Observation
from semlens.navigation.worlds.indoor import REACH

# Tuned: a frontier of fewer cells waits until no other is left, and a plan is kept for so many steps.
_WORTH_A_TRIP, _KEPT = 8, 4


class Frontier:
    def reset(self) -> None:
        self.map, self.seen = Map(), NONE
        self._odometry, self._action, self._end, self._age = np.zeros(3), TURN_RIGHT, NOWHERE, 0

    def act(self, observation: Observation) -> int:
        depth, semantic, odometry = observation["depth"], observation["semantic"], observation["odometry"]
        self.goal, chart, origin = int(observation["goal"]), self.map, self.map.origin
        chart.update(depth, semantic, odometry)
        heading, row, column = chart.pose
        if self._action in MOVES and (odometry == self._odometry).all():
            down, across = AHEAD[(heading + MOVES.index(self._action)) % 4]
            chart.layers[BUMPED, row + down, column + across] = 1
        self.seen = sightings(self.seen, depth, semantic, self.goal, chart.eye, chart.origin)
        self.total, self.order = spread(
            costs(chart.layers), np.array([row * chart.layers.shape[2] + column]), UNREACHED
        )

        end = (
            self.nearest_view(self.seen[:, :5] + (*chart.origin, 0, *chart.origin), REACH - 0.01)
            if len(self.seen)
            else NOWHERE
        )
        if end == NOWHERE:
            end, self._age = self._end, self._age + 1
            stale = self._age >= _KEPT or self._action not in MOVES or chart.origin is not origin
            if stale or end in (NOWHERE, chart.pose) or self.total[end[1:]] == UNREACHED:
                end, self._age = self.explore(), 0
            self._end = end
        else:
            self._end = NOWHERE
        if end == NOWHERE:  # The goal is somewhere, so the map is wrong.
            self.reset()
        else:
            self._odometry, self._action = (
                odometry,
                steer(self.total, int(chart.layers[TRIED, row, column]), heading, end),
            )
        return self._action

    def explore(self) -> Pose:
        """The nearest frontier that is not tiny, or else any, or else the nearest thing not yet seen closely."""
        layers = self.map.layers
        edge = _frontier(layers) & (self.total < UNREACHED)
        parts, _ = ndimage.label(edge, np.ones((3, 3)))
        for cells in (edge & (np.bincount(parts.ravel()) >= _WORTH_A_TRIP)[parts], edge):
            if (end := self.nearest_view(_points(cells, EYE_HEIGHT), REACH)) != NOWHERE:
                return end
        for enough in (1, 4, 16):
            cells = (layers[BASE] > 0) & (layers[EXPOSURE] < enough)
            if (end := self.nearest_view(_points(cells, layers[HIGH][cells]), REACH)) != NOWHERE:
                return end
        return NOWHERE

    def nearest_view(self, points: Array, reach: float) -> Pose:
        return viewpoint(self.map.layers, self.total, self.order, self.map.pose[0], points, reach)

    def belief(self) -> Belief:
        weights = np.zeros(self.map.layers.shape[1:])
        rows, columns = np.clip(
            np.rint(self.seen[:, :2]).astype(int) + self.map.origin, 0, np.subtract(weights.shape, 1)
        ).T
        weights[rows, columns] = 1
        return Belief(weights if len(self.seen) else self.chances(), tuple(self.map.origin))

    def chances(self) -> Array:
        return _frontier(self.map.layers)


def _points(cells: Array, heights: Array | float) -> Array:
    rows, columns = np.nonzero(cells)
    return np.stack(np.broadcast_arrays(rows, columns, heights, rows, columns), 1, dtype=float)


@kernel
def _frontier(layers: Array) -> Array:
    """Unseen cells beside seen and open ones."""
    edge = np.zeros(layers.shape[1:], np.bool_)
    for row in range(1, len(edge) - 1):
        for column in range(1, edge.shape[1] - 1):
            if not layers[EXPOSURE, row, column] and layers[OPAQUE, row, column] <= 0.5:
                for heading in range(4):
                    r, c = row + AHEAD[heading, 0], column + AHEAD[heading, 1]
                    edge[row, column] |= layers[EXPOSURE, r, c] > 0 and layers[OPAQUE, r, c] <= 0.5
    return edge
