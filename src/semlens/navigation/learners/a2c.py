"""Synchronous advantage actor-critic (A2C), in place of the papers' asynchronous A3C. It sees what DQN does."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Count, Learner, Settings, Share
from semlens.navigation.learners.networks import Network, mask_of
from semlens.navigation.learners.rollout import Rollout
from semlens.navigation.learners.senses import Shape
from semlens.navigation.simulation import Observation, Simulator


class RolloutSettings(Settings, kw_only=True):
    # Steps of all environments for each update.
    rollout: Count = 8
    entropy: Share = 0.01


class RolloutLearner[S: RolloutSettings](Learner[S]):
    """One that descends on the `losses` of each stretch of fresh steps."""

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self.rollout = Rollout(self.settings.rollout, self.settings.discount, self.settings.entropy, self.device)

    def rewards(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> Array:
        return found

    def losses(self, steps: Any) -> dict[str, Tensor]:
        raise NotImplementedError

    def learn(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> None:
        rewards = self.rewards(found, cut, after, simulator).astype(np.float32)
        if steps := self.rollout.add(**self.remembered(), reward=rewards, found=found, cut=cut):
            self.descend(**self.losses(steps))


class A2C[S: RolloutSettings](RolloutLearner[S]):
    defaults = RolloutSettings()

    def __init__(self, shape: Shape, settings: S) -> None:
        super().__init__(shape, settings)
        self.network = self.built()

    def built(self) -> torch.nn.Module:
        """Its outputs are the actions' logits, and last the value."""
        return Network(self.shape, self.settings.width, self.shape.actions + 1, goal=not self.shape.on_grid)

    def choose(self, seen: Any, fresh: Array) -> Array:
        return self.sampled(self.network(seen, mask_of(seen, seen.goal))[:, :-1])

    def losses(self, steps: Any) -> dict[str, Tensor]:
        outputs = self.network(steps, mask_of(steps, steps.goal))
        return self.rollout.losses(steps, outputs[:, :-1], outputs[:, -1])
