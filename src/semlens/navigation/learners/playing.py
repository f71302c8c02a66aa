"""Playing given episodes with a learner, many at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from semlens.navigation.episodes import Episode
from semlens.navigation.learners.base import Learner
from semlens.navigation.metrics import Outcome
from semlens.navigation.simulation import SHORTEST, STEPS, Observation, Simulator

AT_ONCE = 100


def play_together(
    learner: Learner[Any], simulator: Simulator[Any], episodes: Sequence[Episode], seed: int
) -> Iterator[Outcome]:
    """In the order in which they end."""
    count, waiting = len(simulator.state), iter(enumerate(episodes))
    own, *simulator.rngs = np.random.default_rng(seed).spawn(1 + count)
    learner.begin(count, own)
    playing, fresh = dict[int, tuple[int, Episode]](), np.ones(count, bool)
    while True:
        for index, entry in zip(np.flatnonzero(fresh).tolist(), waiting, strict=False):
            simulator.begin(index, simulator.task(entry[1]))
            playing[index] = entry
        if not playing:
            return
        found, late = simulator.step(learner.act(simulator.observe(), fresh))
        for index in np.flatnonzero(fresh := found | late).tolist():
            (number, episode), (steps, shortest) = (
                playing.pop(index),
                simulator.state[index, [STEPS, SHORTEST]].tolist(),
            )
            yield Outcome(number, seed, episode, bool(found[index]), steps, shortest)


class Alone:
    """A learner as an agent of one episode."""

    def __init__(self, learner: Learner[Any], seed: int) -> None:
        self._learner = learner
        learner.begin(1, np.random.default_rng(seed))

    def reset(self) -> None:
        self._fresh = True

    def act(self, observation: Observation) -> int:
        fresh, self._fresh = np.array([self._fresh]), False
        return int(self._learner.act({name: np.asarray(own)[None] for name, own in observation.items()}, fresh)[0])
