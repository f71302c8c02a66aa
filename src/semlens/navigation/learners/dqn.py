"""Flat double DQN (van Hasselt et al. 2016). It sees the goal's mask and the ground, and indoors the goal's number."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import ReplayLearner, ReplaySettings
from semlens.navigation.learners.compiled_dqn import CompiledValues
from semlens.navigation.learners.networks import Network, Values, action_loss, mask_of
from semlens.navigation.learners.senses import Shape


class DQN(ReplayLearner[ReplaySettings]):
    defaults = ReplaySettings()

    def __init__(self, shape: Shape, settings: ReplaySettings) -> None:
        super().__init__(shape, settings)
        self.values = Values(Network(shape, settings.width, shape.actions, goal=not shape.on_grid))

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        fits = self.training and self.device.type == "cpu"
        self.compiled = CompiledValues(self.values, self.optimiser) if fits else None

    def choose(self, seen: Any, fresh: Array) -> Array:
        if self.compiled:
            return self.mostly(self.tensor(self.compiled.logits(self.seen)), self.wavering(len(fresh)))
        return self.mostly(self.values.online(seen, mask_of(seen, seen.goal)), self.wavering(len(fresh)))

    def improve(self, now: Any, then: Any, last: Any) -> None:
        if self.compiled:
            loss = self.compiled.update(now, last, self.settings.discount, self.settings.gap, self.rate)
            self.notes["value"].append(torch.scalar_tensor(loss))
        else:
            super().improve(now, then, last)

    def losses(self, now: Any, then: Any, last: Any) -> dict[str, Tensor]:
        targets = self.targets(last, self.values.best(last, mask_of(last, last.goal)))
        logits = self.values.online(now, mask_of(now, now.goal))
        return {"value": action_loss(logits, now.action, targets, self.settings.gap)}
