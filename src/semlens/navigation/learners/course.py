"""A training run, in legs. Each leg begins new episodes from a seed of its own and ends in a checkpoint, so a run that
was killed and continued ends with the same weights as one that was not."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Learner
from semlens.navigation.simulation import SHORTEST, STEPS, Simulator

_MOST_LEGS, _SHORTEST_LEG = 25, 500
# Under the curriculum, starts are from this many steps away at first, to this many before the limit is lifted.
_NEAREST, _FARTHEST = 3, 60


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Adam's averages for units that never fire decay into them, and a CPU is many times slower on those."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Course:
    def __init__(self, learner: Learner[Any], simulator: Simulator[Any], steps: int, seed: int) -> None:
        self.learner, self.simulator, self.seed = learner, simulator, seed
        self.width = len(simulator.state)
        self.rounds = -(-steps // self.width)
        self.legs = min(max(self.rounds // _SHORTEST_LEG, 1), _MOST_LEGS)
        self.preparing = math.ceil(getattr(learner.settings, "views", 0) * self.rounds)
        learner.optimiser = torch.optim.Adam([own for own in learner.parameters() if own.requires_grad], fused=True)

    def prepare(self, advance: Callable[[], None]) -> None:
        self._seed(self.legs)
        self.learner.prepare(self.simulator, self.preparing, advance)

    @_without_denormals()
    def leg(self, number: int, advance: Callable[[], None]) -> dict[str, float]:
        """Returns its row of the log."""
        learner, simulator, fresh = self.learner, self.simulator, np.ones(self.width, bool)
        first, end = (self.rounds * own // self.legs for own in (number, number + 1))
        self._seed(number)
        self._begin(fresh, first)
        observation, ended, began = simulator.observe(), list[Array](), time.perf_counter()
        for step in range(first, end):
            found, late = simulator.step(learner.act(observation, fresh))
            late |= ~found & (simulator.state[:, STEPS] >= learner.settings.cut)
            if (fresh := found | late).any():
                ended.append(np.column_stack([found, simulator.state[:, [SHORTEST, STEPS]]])[fresh])
            self._begin(fresh, step)
            observation = simulator.observe()
            learner.learn(found, late | (~found & (step == end - 1)), observation, simulator)
            advance()
        return self._row(end, ended, time.perf_counter() - began)

    def state(self) -> dict[str, Array]:
        learner = self.learner
        adam = learner.optimiser.state_dict()["state"]
        tensors = {f"model/{name}": own for name, own in learner.state_dict().items()}
        tensors |= {f"adam/{index}/{name}": own for index, named in adam.items() for name, own in named.items()}
        arrays = {name: own.cpu().numpy() for name, own in tensors.items()}
        return arrays | {f"replay/{name}": own for name, own in learner.replay.arrays.items()}

    def restore(self, state: dict[str, Array]) -> None:
        learner, model, adam = self.learner, {}, dict[int, dict[str, torch.Tensor]]()
        for key, own in state.items():
            match key.split("/"):
                case ["model", name]:
                    model[name] = torch.tensor(own)
                case ["adam", index, name]:
                    adam.setdefault(int(index), {})[name] = torch.tensor(own)
                case ["replay", name]:
                    learner.replay.arrays[name] = np.array(own)
        learner.load_state_dict(model)
        learner.optimiser.load_state_dict(learner.optimiser.state_dict() | {"state": adam})

    def _seed(self, leg: int) -> None:
        own, *self.simulator.rngs = np.random.default_rng([self.seed, leg]).spawn(1 + self.width)
        self.learner.begin(self.width, own)

    def _begin(self, fresh: Array, step: int) -> None:
        self.learner.progress = step / self.rounds
        share = self.learner.progress / (self.learner.settings.curriculum or 1e-9)
        early = share < 1 and self.learner.settings.curriculum
        self.simulator.farthest = (
            round(_NEAREST * (_FARTHEST / _NEAREST) ** share) if early else self.simulator.max_steps
        )
        for index in np.flatnonzero(fresh).tolist():
            self.simulator.begin(index)

    def _row(self, step: int, ended: list[Array], seconds: float) -> dict[str, float]:
        row = {"steps": step * self.width, "seconds": seconds, "episodes": sum(map(len, ended))}
        if ended:
            found, shortest, steps = np.vstack(ended).T
            row |= {"sr": float(found.mean()), "spl": float((found * shortest / steps).mean())}
        row |= {f"{name}_loss": float(torch.stack(own).mean()) for name, own in self.learner.notes.items()}
        self.learner.notes.clear()
        return row
