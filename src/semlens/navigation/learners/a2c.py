"""Synchronous advantage actor-critic (A2C), in place of the papers' asynchronous A3C. It sees what DQN does."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Count, Learner, Settings, Share
from semlens.navigation.learners.networks import Network, chosen, mask_of
from semlens.navigation.learners.senses import Shape
from semlens.navigation.simulation import Observation, Simulator


class RolloutSettings(Settings, kw_only=True):
    # Steps of all environments for each update.
    rollout: Count = 8
    entropy: Share = 0.01


class RolloutLearner[S: RolloutSettings](Learner[S]):
    """One that descends on the `losses` of each stretch of fresh steps. Fields have a row for each step and episode."""

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self._steps: list[dict[str, Array]] = []

    def rewards(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> Array:
        return found

    def remembered(self) -> dict[str, Array]:
        return {}

    def losses(self, steps: Any) -> dict[str, Tensor]:
        raise NotImplementedError

    def learn(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> None:
        rewards = self.rewards(found, cut, after, simulator).astype(np.float32)
        done = {"action": self.actions, "reward": rewards, "found": found, "cut": cut}
        self._steps.append(self.seen._asdict() | self.remembered() | done)
        if len(self._steps) > self.settings.rollout:
            joined = {name: self.tensor(np.concatenate([own[name] for own in self._steps])) for name in self._steps[0]}
            self.descend(**self.losses(SimpleNamespace(joined)))
            del self._steps[:-1]  # That one served only for its value.

    def returns(self, steps: Any, values: Tensor) -> Tensor:
        """For all steps but the last, from whose value they go on. A step that is cut goes on from its own."""
        rewards, found, cut, worth = (
            own.view(len(self._steps), -1) for own in (steps.reward, steps.found, steps.cut, values.detach())
        )
        returns = [worth[-1]]
        for step in reversed(range(len(worth) - 1)):
            returns.append(
                rewards[step] + self.settings.discount * ~found[step] * torch.where(cut[step], worth[step], returns[-1])
            )
        return torch.cat(returns[:0:-1])

    def policy_losses(self, logits: Tensor, values: Tensor, actions: Tensor, returns: Tensor) -> dict[str, Tensor]:
        logs, errors = logits[: len(returns)].log_softmax(1), returns - values[: len(returns)]
        return {
            "policy": -(chosen(logs, actions[: len(returns)]) * errors.detach()).mean(),
            "value": errors.square().mean() / 2,
            "entropy": self.settings.entropy * (logs.exp() * logs).sum(1).mean(),
        }


class A2C[S: RolloutSettings](RolloutLearner[S]):
    defaults = RolloutSettings()

    def __init__(self, shape: Shape, settings: S) -> None:
        super().__init__(shape, settings)
        self.network = self.built()

    def built(self) -> torch.nn.Module:
        """Its outputs are the actions' logits, and last the value."""
        return Network(self.shape, self.settings.width, self.shape.actions + 1, goal=not self.shape.on_grid)

    def choose(self, seen: Any, fresh: Array) -> Array:
        return self.drawn(self.network(seen, mask_of(seen, seen.goal))[:, :-1].double().softmax(1).cpu().numpy())

    def losses(self, steps: Any) -> dict[str, Tensor]:
        outputs = self.network(steps, mask_of(steps, steps.goal))
        return self.policy_losses(outputs[:, :-1], outputs[:, -1], steps.action, self.returns(steps, outputs[:, -1]))
