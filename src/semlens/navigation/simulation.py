"""Many episodes at once: drawing them, moving, and judging. Subclasses add what the agent sees."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from semlens.core import InputError
from semlens.navigation.compiling import Array, kernel
from semlens.navigation.episodes import Episode, obstacle
from semlens.navigation.lattice import Pose
from semlens.navigation.worlds.kinds import kind_name
from semlens.navigation.worlds.loading import World

type Observation = dict[str, Any]
# A world's index, a goal and a start.
type Task = tuple[int, str, Pose]
# A list, or text with commas as on the command line.
type Goals = str | int | Sequence[str | int] | None

# The columns of `Simulator.state`.
WORLD, GOAL, HEADING, ROW, COLUMN, FIRST_HEADING, FIRST_ROW, FIRST_COLUMN = range(8)
ROWS, COLUMNS, SHORTEST, STEPS, OVER = range(8, 13)
_STARTS_TRIED = 30


class Simulator[W: World](ABC):
    """Holds `count` episodes. `names` gives the goal of each number, and `goals` limits which are drawn."""

    sort: Literal["grid", "indoor"]
    actions: tuple[str, ...]
    moves: Array
    space: spaces.Dict

    def __init__(self, worlds: Sequence[W], count: int, names: tuple[str, ...], max_steps: int, goals: Goals) -> None:
        for number, what in ((count, "environments"), (max_steps, "steps")):
            if not 1 <= number <= 2**30:
                raise InputError(f"There cannot be {number} {what}. Give from 1 to {2**30:,}.")
        self.worlds, self.names, self.max_steps = worlds, names, max_steps
        self.goals = self.named(goals)
        self.numbers = {name: number for number, name in enumerate(names)}
        self.indices = {world.name: index for index, world in enumerate(worlds)}
        self.rngs = [np.random.default_rng() for _ in range(count)]
        self.state = np.zeros((count, OVER + 1), np.int64)
        self.state[:, OVER] = True
        # For each episode, the fewest steps from each pose by flat index. It is also the map: -1 is a blocked pose.
        self.left = np.zeros((count, len(self.moves) * max(world.free.size for world in worlds)), np.int16)
        # Starts are at most this many steps from the goal.
        self.farthest = max_steps
        self._choices: dict[int, list[str]] = {}

    @abstractmethod
    def observe(self) -> Observation:
        """New arrays, with a row for each episode."""

    def named(self, goals: Goals) -> list[str]:
        """As `names` spells them."""
        listed = goals.split(",") if isinstance(goals, str) else [] if goals is None else np.atleast_1d(goals)
        names = [name for goal in listed if (name := kind_name(str(goal)))]
        if unknown := sorted(set(names).difference(self.names)):
            some = self.worlds[0].goals[:5]
            raise InputError(f"These worlds have no goal {unknown[0]!r:.80}. Theirs are like: {some}.")
        return names

    def suits(self, task: Task) -> bool:
        """Whether a start may be drawn."""
        return True

    def begin(self, index: int, task: Task | None = None) -> None:
        world, goal, pose = task or self._anywhere(self.rngs[index])
        left = self.worlds[world].steps_left(goal)
        self.left[index, : left.size] = left.ravel()
        self.state[index] = (world, self.numbers[goal], *pose, *pose, *left.shape[1:], left[pose], 0, 0)

    def step(self, actions: Array) -> tuple[Array, Array]:
        """Which episodes have just succeeded, and which run out of steps. Those that were over stay as they are."""
        found, late = np.zeros(len(self.state), bool), np.zeros(len(self.state), bool)
        fits = actions.shape == found.shape
        if not (fits and _advance(self.state, self.left, self.moves, actions, self.max_steps, found, late)):
            raise InputError(f"Give each of {len(found)} an action from 0 to {len(self.actions) - 1}, not {actions}.")
        return found, late

    def draw(self, world: int, rng: np.random.Generator) -> Task | None:
        """A goal at random, and a start from which it can be reached in time. None if the world has no such pair."""
        if world not in self._choices:
            self._choices[world] = [goal for goal in self.worlds[world].goals if not self.goals or goal in self.goals]
        goals = self._choices[world]
        while goals:
            goal = goals[int(rng.random() * len(goals))]
            left = self.worlds[world].steps_left(goal)
            for _ in range(_STARTS_TRIED):
                task = (world, goal, _start(left, min(self.farthest, self.max_steps), rng.random()))
                if task[2][0] >= 0 and self.suits(task):
                    return task
            goals = [other for other in goals if other != goal]
        return None

    def task(self, episode: Episode) -> Task:
        if episode.world not in self.indices:
            raise InputError(f"There is no world {episode.world!r:.80}. Their names are like {self.worlds[0].name}.")
        world = self.worlds[index := self.indices[episode.world]]
        if reason := obstacle(world, episode):
            raise InputError(f"{episode} cannot be played: {reason}.")
        return index, episode.goal, world.pose(episode.start)

    def episode(self, task: Task) -> Episode:
        world = self.worlds[task[0]]
        return Episode(world.name, task[1], world.start(task[2]))

    def pose(self, index: int) -> Pose:
        heading, row, column = self.state[index, HEADING : COLUMN + 1].tolist()
        return heading, row, column

    def best_action(self, index: int) -> int:
        (heading, row, column), (rows, columns) = self.pose(index), self.state[index, ROWS : COLUMNS + 1]
        turned, down, across = self.moves[heading].T
        return int(self.left[index, (turned * rows + row + down) * columns + column + across].view(np.uint16).argmin())

    def _anywhere(self, rng: np.random.Generator) -> Task:
        if task := self.draw(int(rng.random() * len(self.worlds)), rng):
            return task
        for world in rng.permutation(len(self.worlds)).tolist():
            if task := self.draw(world, rng):
                return task
        raise self.nothing_to_find()

    def nothing_to_find(self) -> InputError:
        first = self.worlds[0]
        return InputError(
            f"No world has {'one of those goals' if self.goals else 'a goal'} to find in time from a start that may be "
            f"drawn. {first.name} has {first.free.sum():,} cells to stand on, and {len(first.goals)} goals that show "
            "within reach. Give other worlds or goals, or more steps."
        )


@kernel
def _start(left: Array, most: int, draw: float) -> Pose:
    """The pose at the share `draw` of those 1 to `most` steps away, or one of -1."""
    steps, count = left.ravel(), 0
    for index in range(steps.size):
        count += (steps[index] > 0) & (steps[index] <= most)
    wanted = int(draw * count)
    for index in range(steps.size):
        wanted -= (steps[index] > 0) & (steps[index] <= most)
        if wanted < 0:
            return index // left[0].size, index // left.shape[2] % left.shape[1], index % left.shape[2]
    return -1, -1, -1


@kernel
def _advance(state: Array, left: Array, moves: Array, actions: Array, most: int, found: Array, late: Array) -> bool:
    if actions.min() < 0 or actions.max() >= moves.shape[1]:
        return False
    for index in range(len(state)):
        own = state[index]
        if own[OVER]:
            continue
        move = moves[own[HEADING], actions[index]]
        heading, row, column = move[0], own[ROW] + move[1], own[COLUMN] + move[2]
        steps = left[index, (heading * own[ROWS] + row) * own[COLUMNS] + column]
        if steps >= 0:
            own[HEADING], own[ROW], own[COLUMN] = heading, row, column
        own[STEPS] += 1
        found[index], late[index] = steps == 0, steps != 0 and own[STEPS] >= most
        own[OVER] = found[index] or late[index]
    return True
