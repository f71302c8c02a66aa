"""Rewards for how large the goal looks."""

from typing import Any, Literal

import numpy as np

from semlens.navigation.compiling import Array
from semlens.navigation.learners.vision import goal_mask
from semlens.navigation.simulation import GOAL, WORLD, Observation, Simulator

type Reward = Literal["record", "area", "sparse"]


def boxes(masks: Array) -> Array:
    """The left, top, right and bottom of each mask, in pixels. An empty mask has zeros."""
    columns, rows = masks.any(1), masks.any(2)
    edges = [columns.argmax(1), rows.argmax(1), *(own.shape[1] - own[:, ::-1].argmax(1) for own in (columns, rows))]
    return np.asarray(np.stack(edges, 1) * rows.any(1, keepdims=True))


class AreaRewards:
    """An area is the share of the most that the goal ever covers within reach, and is 1 on success.

    `record` pays the area when it beats all before it in the episode, `area` pays it at every step, and `sparse`
    pays 10 at the goal and -0.01 a step.
    """

    def __init__(self, kind: Reward, boxed: bool, count: int) -> None:
        self._kind, self._boxed, self._records = kind, boxed, np.zeros(count)
        self._most: dict[tuple[int, int], int] = {}

    def __call__(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> Array:
        if self._kind == "sparse":
            return np.where(found, 10, -0.01)
        masks = goal_mask(after)
        left, top, right, bottom = boxes(masks).T
        for world, goal in (
            set(sought := list(map(tuple, simulator.state[:, [WORLD, GOAL]].tolist()))) - self._most.keys()
        ):
            self._most[world, goal] = simulator.worlds[world].best_view(simulator.names[goal])[1]
        pixels = (right - left) * (bottom - top) if self._boxed else masks.sum((1, 2))
        areas = np.minimum(pixels / [self._most[own] for own in sought], 1)
        paid = areas if self._kind == "area" else areas * (areas > self._records)
        self._records = np.where(found | cut, areas, np.maximum(self._records, areas))
        return np.where(found, 1, paid * ~cut)
