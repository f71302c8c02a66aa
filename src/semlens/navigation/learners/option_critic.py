"""Option-Critic (Bacon et al. 2017), in its synchronous actor-critic form: it learns options, and when to end them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.a2c import RolloutLearner, RolloutSettings
from semlens.navigation.learners.base import Count, Share
from semlens.navigation.learners.networks import Network, chosen, mask_of
from semlens.navigation.learners.senses import Shape


class OptionSettings(RolloutSettings, kw_only=True):
    options: Count = 4
    # What an option may be worse than the best before it is ended.
    margin: Share = 0.01
    epsilon: Share = 0.1


class OptionCritic(RolloutLearner[OptionSettings]):
    defaults = OptionSettings(rate=1e-3)

    def __init__(self, shape: Shape, settings: OptionSettings) -> None:
        super().__init__(shape, settings)
        self.network = Network(shape, settings.width, settings.options * (shape.actions + 2), goal=not shape.on_grid)

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self._option = np.zeros(count, np.int64)

    def heads(self, seen: Any) -> tuple[Tensor, Tensor, Tensor]:
        """For each option: its actions' logits, its value, and its chance of ending."""
        outputs = self.network(seen, mask_of(seen, seen.goal)).unflatten(1, (self.settings.options, -1))
        return outputs[..., :-2], outputs[..., -2], outputs[..., -1].sigmoid()

    def choose(self, seen: Any, fresh: Array) -> Array:
        (logits, values, endings), count = self.heads(seen), len(fresh)
        ended = fresh | (self.rng.random(count) < chosen(endings, self.tensor(self._option)).cpu().numpy())
        random = self.rng.random(count) < self.settings.epsilon
        following = np.where(
            random, self.rng.integers(self.settings.options, size=count), values.argmax(1).cpu().numpy()
        )
        self._before, self._fresh, self._option = self._option, fresh, np.where(ended, following, self._option)
        return self.sampled(logits[torch.arange(count), self.tensor(self._option)])

    def remembered(self) -> dict[str, Array]:
        return super().remembered() | {"option": self._option, "before": self._before, "fresh": self._fresh}

    def losses(self, steps: Any) -> dict[str, Tensor]:
        logits, values, endings = self.heads(steps)
        own, logits = chosen(values, steps.option), logits[torch.arange(len(logits)), steps.option]
        advantage = (chosen(values, steps.before) - values.amax(1)).detach() + self.settings.margin
        termination = (chosen(endings, steps.before) * advantage * ~steps.fresh).mean()
        return self.rollout.losses(steps, logits, own) | {"termination": termination}
