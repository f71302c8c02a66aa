"""What the hierarchical learners share: the sub-goal in hand, and a low level that approaches any thing in view."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Count, ReplayLearner, ReplaySettings, Share
from semlens.navigation.learners.networks import Network, Values, action_loss, best_valid, chosen, mask_of
from semlens.navigation.learners.senses import BACKGROUND, Shape


class HierarchySettings(ReplaySettings, kw_only=True):
    # Over this first span only the low level learns, on sub-goals drawn at random.
    pretraining: Share = 0.15
    # The most steps for one sub-goal.
    patience: Count = 25


class Hierarchy[S: HierarchySettings](ReplayLearner[S]):
    def __init__(self, shape: Shape, settings: S) -> None:
        super().__init__(shape, settings)
        self.approach = Values(Network(shape, settings.width, shape.actions))

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self.subgoal, self.age = np.zeros(count, np.int64), np.zeros(count, np.int64)

    @property
    def pretraining(self) -> bool:
        return self.progress < self.settings.pretraining

    def ended(self, fresh: Array) -> Array:
        """Where the sub-goal is reached, is out of view, or has had its steps."""
        self.age += 1
        return np.asarray(
            fresh | ~self.seen.valid[np.arange(len(fresh)), self.subgoal] | (self.age >= self.settings.patience)
        )

    def pursue(self, ended: Array, subgoals: Array) -> None:
        self.before, self.subgoal = self.subgoal, np.where(ended, subgoals, self.subgoal)
        self.age, self.chose = self.age * ~ended, ended

    def picked(self, values: Tensor, valid: Tensor, weights: Array) -> Array:
        """The best valid sub-goals, but some that are drawn by weight."""
        random = self.wavering(len(values), self.settings.pretraining)
        return np.where(random, self.drawn(weights), best_valid(values, valid).cpu().numpy())

    def approaching(self, seen: Any) -> Array:
        values = self.approach.online(seen, mask_of(seen, self.tensor(self.subgoal)))
        return self.mostly(
            values, (self.subgoal == BACKGROUND) | (self.rng.random(len(values)) < self.settings.epsilon)
        )

    def remembered(self) -> dict[str, Array]:
        return super().remembered() | {"subgoal": self.subgoal, "before": self.before, "chose": self.chose}

    def approach_loss(self, now: Any, then: Any) -> Tensor:
        """Double DQN on the reward for reaching a thing. Any that was in view can be taken as what was meant."""
        luck = self.tensor(self.rng.random(now.valid.shape, np.float32))
        luck[:, BACKGROUND] = -1
        own = (now.subgoal != BACKGROUND) & (luck[:, 1] < 0.5)
        meant = torch.where(now.found, now.goal, torch.where(own, now.subgoal, best_valid(luck, now.valid)))
        onward = self.settings.discount * self.approach.best(then, mask_of(then, meant)) * chosen(then.valid, meant)
        targets = torch.where(now.found | chosen(then.near, meant), 1, onward)
        logits, counted = (
            self.approach.online(now, mask_of(now, meant)),
            (meant != BACKGROUND) & chosen(now.valid, meant),
        )
        return action_loss(logits, now.action, targets, self.settings.gap, counted)
