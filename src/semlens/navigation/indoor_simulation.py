"""What the agent sees indoors, and the noise in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from semlens.core import InputError
from semlens.navigation.camera import Camera, check_size
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.lattice import AHEAD, INDOOR_ACTIONS, INDOOR_MOVES
from semlens.navigation.rendering import FAR, WALL
from semlens.navigation.simulation import (
    COLUMN,
    FIRST_COLUMN,
    FIRST_HEADING,
    FIRST_ROW,
    GOAL,
    HEADING,
    OVER,
    ROW,
    WORLD,
    Goals,
    Observation,
    Simulator,
    Task,
)
from semlens.navigation.worlds.indoor import JUDGED_SIZE, MAX_SIDE, MAX_THINGS, STEP, IndoorWorld, eyes
from semlens.navigation.worlds.kinds import MAX_KINDS

SENSORS = ("depth", "semantic", "instance", "rgb", "picture")
PICTURE_SIZE = 16
# Whether a drawn start has the goal in view.
_STARTS = ("hidden", "showing", "any")
_ODOMETRY_BOUNDS = np.array([2 * MAX_SIDE, 2 * MAX_SIDE, np.pi], np.float32)
# How far a step's heading errs, in radians, for each unit of relative error.
_VEER = 0.1


class IndoorSimulator(Simulator[IndoorWorld]):
    """`segmentation_noise` is the chance that a thing gets a random kind, anew in each frame. `odometry_noise` is the
    standard deviation of each measured move, as a share of a step."""

    sort = "indoor"
    actions, moves = INDOOR_ACTIONS, INDOOR_MOVES

    def __init__(
        self,
        worlds: Sequence[IndoorWorld],
        count: int,
        *,
        max_steps: int = 1000,
        goals: Goals = None,
        starts: str = "hidden",
        size: int = JUDGED_SIZE,
        sensors: Sequence[str] = SENSORS[:3],
        segmentation_noise: float = 0,
        odometry_noise: float = 0,
    ) -> None:
        check_size(size)
        if not set(sensors) <= set(SENSORS):
            raise InputError(f"The sensors are {sensors!r:.80}. Give a list of some of: {', '.join(SENSORS)}.")
        if starts not in _STARTS:
            raise InputError(f"The starts cannot be {starts!r:.80}. Choose from: {', '.join(_STARTS)}.")
        for name, noise in (("segmentation", segmentation_noise), ("odometry", odometry_noise)):
            if not 0 <= noise <= 1:
                raise InputError(f"The {name} noise is {noise}. Give a share from 0 to 1.")
        self.camera, self.size, self.sensors, self.starts = Camera(worlds), size, sensors, starts
        super().__init__(worlds, count, self.camera.names, max_steps, goals)
        self.segmentation_noise, self.odometry_noise = segmentation_noise, odometry_noise
        self._corners, self._reckoned = np.array([world.corner for world in worlds]), np.zeros((count, 3))
        self._pictures: dict[tuple[int, int], Array] = {}
        pictures: dict[str, spaces.Space[Any]] = {
            "depth": spaces.Box(0, FAR, (size, size), np.float32),
            "semantic": spaces.Box(0, MAX_KINDS - 1, (size, size), np.uint8),
            "instance": spaces.Box(0, MAX_THINGS, (size, size), np.uint16),
            "rgb": spaces.Box(0, 255, (size, size, 3), np.uint8),
            "picture": spaces.Box(0, 255, (PICTURE_SIZE, PICTURE_SIZE, 3), np.uint8),
        }
        self.space = spaces.Dict(
            {
                **{name: pictures[name] for name in sensors},
                "goal": spaces.Discrete(len(self.names)),
                "odometry": spaces.Box(-_ODOMETRY_BOUNDS, _ODOMETRY_BOUNDS),
            }
        )

    def suits(self, task: Task) -> bool:
        if self.starts == "any":
            return True
        world, goal, pose = task
        view = self.camera.render(np.array([world]), eyes(np.array([pose]), self._corners[world]), JUDGED_SIZE)
        return bool((view["semantic"] == self.numbers[goal]).any()) == (self.starts == "showing")

    def begin(self, index: int, task: Task | None = None) -> None:
        super().begin(index, task)
        self._reckoned[index] = 0

    def step(self, actions: Array) -> tuple[Array, Array]:
        if not self.odometry_noise:
            return super().step(actions)
        before = self.state.copy()
        endings = super().step(actions)
        for index in np.flatnonzero(~before[:, OVER].astype(bool)):
            errors = self.rngs[index].normal(0, self.odometry_noise, 3)
            _reckon(before[index], self.state[index], errors, self._reckoned[index])
        return endings

    def observe(self) -> Observation:
        worlds, cameras, odometry = _located(self.state, self._corners)
        views = self.camera.render(worlds, cameras, self.size, "rgb" in self.sensors)
        if self.segmentation_noise:
            for rng, semantic, instance in zip(self.rngs, views["semantic"], views["instance"], strict=True):
                draws = rng.random(int(instance.max()) + 1) / self.segmentation_noise
                _mistake(semantic, instance, draws, len(self.names))
        if "picture" in self.sensors:
            views["picture"] = np.array([self._picture(*own) for own in self.state[:, [WORLD, GOAL]].tolist()])
        if self.odometry_noise:
            odometry = np.clip(self._reckoned.astype(np.float32), -_ODOMETRY_BOUNDS, _ODOMETRY_BOUNDS)
        return {name: views[name] for name in self.sensors} | {"goal": self.state[:, GOAL].copy(), "odometry": odometry}

    def _picture(self, index: int, goal: int) -> Array:
        """A close-up of the goal: the box around its largest instance, in the view that shows the most of it."""
        if (index, goal) not in self._pictures:
            world = self.worlds[index]
            pose = world.best_view(self.names[goal])[0] if self.names[goal] in world.names else (0, 0, 0)
            view = self.camera.view(index, world.start(pose), JUDGED_SIZE)
            largest = np.bincount(view["instance"][view["semantic"] == goal], minlength=1).argmax()
            spread = (np.arange(PICTURE_SIZE) + 0.5) / PICTURE_SIZE
            edges = (own.min() + spread * (np.ptp(own) + 1) for own in np.nonzero(view["instance"] == largest))
            self._pictures[index, goal] = view["rgb"][np.ix_(*(own.astype(int) for own in edges))]
        return self._pictures[index, goal]


@kernel
def _relative(heading: int, rows: int, columns: int) -> tuple[float, float]:
    """A shift over the lattice, in metres ahead and to the right."""
    cos, sin = AHEAD[heading, 0], AHEAD[heading, 1]
    return (rows * cos + columns * sin) * STEP, (columns * cos - rows * sin) * STEP


@kernel
def _located(state: Array, corners: Array) -> tuple[Array, Array, Array]:
    cameras, odometry = np.empty((len(state), 4), np.float32), np.empty((len(state), 3), np.float32)
    for index, own in enumerate(state):
        cameras[index, 0] = corners[own[WORLD], 0] + own[COLUMN] * STEP
        cameras[index, 1] = corners[own[WORLD], 1] + own[ROW] * STEP
        cameras[index, 2], cameras[index, 3] = AHEAD[own[HEADING], 0], AHEAD[own[HEADING], 1]
        shift = _relative(own[FIRST_HEADING], own[ROW] - own[FIRST_ROW], own[COLUMN] - own[FIRST_COLUMN])
        odometry[index, 0], odometry[index, 1] = shift
        odometry[index, 2] = ((own[HEADING] - own[FIRST_HEADING] + 1) % 4 - 1) * np.pi / 2
    return state[:, WORLD].copy(), cameras, odometry


@kernel
def _reckon(before: Array, after: Array, errors: Array, reckoned: Array) -> None:
    """Add one measured move to a pose. A blocked move is measured as none."""
    ahead, right = _relative(before[HEADING], after[ROW] - before[ROW], after[COLUMN] - before[COLUMN])
    turn = (after[HEADING] - before[HEADING]) * np.pi / 2
    if ahead or right or turn:
        ahead, right, turn = ahead + errors[0] * STEP, right + errors[1] * STEP, turn + errors[2] * _VEER
        cos, sin = np.cos(reckoned[2]), np.sin(reckoned[2])
        reckoned[0], reckoned[1] = reckoned[0] + ahead * cos - right * sin, reckoned[1] + ahead * sin + right * cos
        reckoned[2] = (reckoned[2] + turn + np.pi) % (2 * np.pi) - np.pi


@kernel
def _mistake(semantic: Array, instance: Array, draws: Array, kinds: int) -> None:
    """A thing whose draw is below 1 gets the kind at that share of all."""
    for row in range(len(semantic)):
        for column in range(len(semantic)):
            if instance[row, column] and draws[instance[row, column]] < 1:
                semantic[row, column] = WALL + 1 + int(draws[instance[row, column]] * (kinds - WALL - 1))
