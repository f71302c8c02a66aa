"""The Gymnasium environments. One is a simulator of one episode, and a vector of them a simulator of many."""

import inspect
from collections.abc import Sequence
from typing import Any, ClassVar, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from semlens.core import InputError
from semlens.navigation.compiling import Array
from semlens.navigation.episodes import Episode
from semlens.navigation.grid_simulation import GridSimulator
from semlens.navigation.indoor_simulation import IndoorSimulator
from semlens.navigation.simulation import OVER, SHORTEST, STEPS, WORLD, Observation, Simulator, Task
from semlens.navigation.worlds.grid import GridWorld
from semlens.navigation.worlds.loading import File, Worlds, load_worlds

_TOLD = {"world": WORLD, "shortest": SHORTEST, "steps": STEPS}


def simulator(worlds: Worlds, count: int, *, assets: File | None = None, **settings: Any) -> Simulator[Any]:
    """A setting of None is left at its default."""
    loaded, settings = load_worlds(worlds, assets), {name: own for name, own in settings.items() if own is not None}
    kind: Any = GridSimulator if isinstance(loaded[0], GridWorld) else IndoorSimulator
    if unknown := sorted(settings.keys() - inspect.signature(kind).parameters):
        raise InputError(f"{'Grid' if kind is GridSimulator else 'Indoor'} worlds have no setting {unknown[0]}.")
    return cast("Simulator[Any]", kind(loaded, count, **settings))


class SearchEnv(gymnasium.Env[Observation, Any]):
    """Find a goal in a grid or an indoor world. The reward is 1 on finding it, which ends the episode.

    `reset(options={"episode": episode})` plays that `Episode`. docs/simulator.md has the observations and settings.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, worlds: Worlds, *, render_mode: str | None = None, **settings: Any) -> None:
        self.simulator = simulator(worlds, 1, **settings)
        self.names, self.render_mode = self.simulator.names, render_mode
        self.observation_space = self.simulator.space
        self.action_space = gymnasium.spaces.Discrete(len(self.simulator.actions))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.simulator.rngs[0] = self.np_random
        self.simulator.begin(0, _asked(self.simulator, options))
        return self._observed()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        _check_begun(self.simulator.state[0, SHORTEST])
        found, late = self.simulator.step(_whole(action).reshape(-1))
        observation, info = self._observed()
        return observation, float(found[0]), bool(found[0]), bool(late[0]), info

    def render(self) -> Any:
        return _pictures(self.simulator)[0] if self.render_mode else None

    def _observed(self) -> tuple[Observation, dict[str, Any]]:
        state = self.simulator.state[0].tolist()
        return {name: rows[0] for name, rows in self.simulator.observe().items()}, {
            n: state[c] for n, c in _TOLD.items()
        }


class SearchVectorEnv(VectorEnv[Observation, Any, Any]):
    """With a seed, environment i plays what a `SearchEnv` does with that seed plus i. After an episode's last step,
    the next action is ignored and the next observation begins a new episode."""

    metadata: ClassVar[dict[str, Any]] = {**SearchEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int,
        worlds: Worlds,
        *,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.simulator = simulator(worlds, num_envs, **{"max_steps": max_episode_steps, **settings})
        self.num_envs, self.names, self.render_mode = num_envs, self.simulator.names, render_mode
        self.single_observation_space = self.simulator.space
        self.single_action_space = gymnasium.spaces.Discrete(len(self.simulator.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        chosen = (options or {}).get("reset_mask", [True] * self.num_envs)
        if not len(seeds) == len(chosen) == self.num_envs:
            raise InputError(f"A list of seeds, or a reset_mask, needs {self.num_envs} entries.")
        _check_begun(np.logical_or(chosen, self.simulator.state[:, SHORTEST]).all())
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None:
                self.simulator.rngs[index] = np.random.default_rng(seeds[index])
            self.simulator.begin(index, _asked(self.simulator, options))
        return self.simulator.observe(), self._info()

    def step(self, actions: Any) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        _check_begun(self.simulator.state[0, SHORTEST])
        over = self.simulator.state[:, OVER].nonzero()[0].tolist()
        found, late = self.simulator.step(_whole(actions))
        for index in over:
            self.simulator.begin(index)
        return self.simulator.observe(), found.astype(float), found, late, self._info()

    def render(self) -> Any:
        return tuple(_pictures(self.simulator)) if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        info = {name: self.simulator.state[:, column].copy() for name, column in _TOLD.items()}
        return info | dict.fromkeys((f"_{name}" for name in _TOLD), np.ones(self.num_envs, bool))


def _asked(simulator: Simulator[Any], options: dict[str, Any] | None) -> Task | None:
    return simulator.task(Episode.of(*options["episode"])) if options and "episode" in options else None


def _check_begun(begun: object) -> None:
    if not begun:
        raise gymnasium.error.ResetNeeded("Call reset first, for every environment.")


def _whole(actions: Any) -> Array:
    if (given := np.asarray(actions)).dtype.kind not in "iu":
        raise InputError(f"An action is a whole number, not {actions!r:.80}.")
    return np.ascontiguousarray(given, np.int64)


def _pictures(simulator: Simulator[Any]) -> list[Array]:
    from semlens.navigation.drawing import first_person

    _check_begun(simulator.state[0, SHORTEST])
    return [np.array(first_person(simulator, index)) for index in range(len(simulator.state))]
