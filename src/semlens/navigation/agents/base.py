"""What an agent is, and the two that bound all others."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from semlens.navigation.compiling import Array
from semlens.navigation.simulation import Observation, Simulator

type Seed = int | tuple[int, ...]


class Agent(Protocol):
    def reset(self) -> None:
        """An episode is about to begin."""

    def act(self, observation: Observation) -> int: ...


class Belief(NamedTuple):
    """What an agent's optional `belief()` returns: a weight for each cell of its map, and the cell where it began.

    Indoors, rows run the way it then faced, and columns to its right.
    """

    weights: Array
    origin: tuple[int, int]


class RandomAgent:
    """It draws as the HRL-GRG paper's does, so that paper's row is reproduced."""

    def __init__(self, actions: int, seed: Seed) -> None:
        self._actions, self._rng = actions, np.random.RandomState(seed)

    def reset(self) -> None:
        pass

    def act(self, observation: Observation) -> int:
        return int(self._rng.randint(self._actions))


class Oracle:
    def __init__(self, simulator: Simulator[Any]) -> None:
        self._simulator = simulator

    def reset(self) -> None:
        pass

    def act(self, observation: Observation) -> int:
        return self._simulator.best_action(0)
