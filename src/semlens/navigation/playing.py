"""Choosing episodes, and playing one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from semlens.core import InputError
from semlens.navigation.agents.base import Agent, Seed
from semlens.navigation.envs import SearchEnv
from semlens.navigation.episodes import MAX_EPISODES, Episode, read_episodes
from semlens.navigation.simulation import Simulator
from semlens.navigation.worlds.loading import File

type Episodes = File | Sequence[Episode] | None

# An agent's random draws run on through this many episodes, as they do through each list of the HRL-GRG paper.
STREAM = 1000
_PER_WORLD, _FEWEST = 5, 100


class Stint(NamedTuple):
    """Episodes that one worker plays in a row, numbered from `first`."""

    seed: int
    first: int
    episodes: Sequence[Episode]

    @property
    def draws(self) -> Seed:
        """What seeds the agent."""
        return (self.seed, self.first // STREAM) if self.first >= STREAM else self.seed


def chosen_episodes(
    simulator: Simulator[Any], episodes: Episodes, count: int | None, seed: int
) -> tuple[list[Episode], Counter[str]]:
    """The first `count` of those given, or else drawn ones; and how many were skipped, by reason."""
    if count is not None and not 1 <= count <= MAX_EPISODES:
        raise InputError(f"--count is {count}. Give from 1 to {MAX_EPISODES:,}.")
    check_seed(seed)
    if episodes is None:
        return _drawn(simulator, count or max(_PER_WORLD * len(simulator.worlds), _FEWEST), seed), Counter()
    if isinstance(episodes, Sequence) and not isinstance(episodes, str):
        given, skipped = [Episode.of(*episode) for episode in episodes], Counter[str]()
    else:
        given, skipped = read_episodes(Path(episodes), simulator.worlds)
    if not (kept := [episode for episode in given if not simulator.goals or episode.goal in simulator.goals]):
        raise InputError(f"No episode is left to play{', since none has one of those goals' * bool(given)}.")
    return kept[:count], skipped


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed is {seed}. Give a number from 0 to {2**32 - 1}.")


def _drawn(simulator: Simulator[Any], count: int, seed: int) -> list[Episode]:
    """The worlds take turns, so fewer episodes are the first of more."""
    rng, drawn = np.random.default_rng(seed), list[Episode]()
    worlds = rng.permutation(len(simulator.worlds)).tolist()
    while len(drawn) < count:
        usable = []
        for world in worlds:
            if len(drawn) < count and (task := simulator.draw(world, rng)):
                drawn.append(simulator.episode(task))
                usable.append(world)
        if not (worlds := usable):
            raise simulator.nothing_to_find()
    return drawn


def play(env: SearchEnv, agent: Agent, episode: Episode, seed: int, number: int) -> Iterator[dict[str, Any]]:
    """Yields each pose's `info` once the agent has chosen there, and at the end one with `success`."""
    observation, info = env.reset(seed=seed * MAX_EPISODES + number, options={"episode": episode})
    agent.reset()
    found = late = False
    while not (found or late):
        action = agent.act(observation)
        yield info
        observation, _, found, late, info = env.step(action)
    yield info | {"success": found}
