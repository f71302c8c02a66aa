"""Playing given episodes with a learner, many at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semlens.models.hardware import one_thread
from semlens.navigation.agents.base import Seed
from semlens.navigation.episodes import Episode
from semlens.navigation.learners.base import Learner
from semlens.navigation.metrics import Outcome
from semlens.navigation.playing import Stint
from semlens.navigation.simulation import SHORTEST, STEPS, Observation, Simulator

AT_ONCE = 100


def play_together(learner: Learner[Any], simulator: Simulator[Any], stint: Stint) -> Iterator[Outcome]:
    """In the order in which they end. The simulator has no more places than there are episodes."""
    count, waiting = len(simulator.state), iter(enumerate(stint.episodes, stint.first))
    own, *simulator.rngs = np.random.default_rng(stint.draws).spawn(1 + count)
    learner.begin(count, own)
    playing, fresh = dict[int, tuple[int, Episode]](), np.ones(count, bool)
    while True:
        for index, entry in zip(np.flatnonzero(fresh).tolist(), waiting, strict=False):
            simulator.begin(index, simulator.task(entry[1]))
            playing[index] = entry
        if not playing:
            return
        with one_thread():
            found, late = simulator.step(learner.act(simulator.observe(), fresh))
        for index in np.flatnonzero(fresh := found | late).tolist():
            number, episode = playing.pop(index)
            steps, shortest = simulator.state[index, [STEPS, SHORTEST]].tolist()
            yield Outcome(number, stint.seed, episode, bool(found[index]), steps, shortest)


class Alone:
    """A learner as an agent of one episode."""

    def __init__(self, learner: Learner[Any], seed: Seed) -> None:
        self._learner = learner
        learner.begin(1, np.random.default_rng(seed))

    def reset(self) -> None:
        self._fresh = True

    def act(self, observation: Observation) -> int:
        fresh, self._fresh = np.array([self._fresh]), False
        return int(self._learner.act({name: np.asarray(own)[None] for name, own in observation.items()}, fresh)[0])
