"""h-DQN (Kulkarni et al. 2016): a high level that knows the goal's number picks among the things in view."""

from typing import Any

import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.hierarchy import Hierarchy, HierarchySettings
from semlens.navigation.learners.networks import Network, Values, best_valid, chosen, value_loss
from semlens.navigation.learners.senses import Shape


class HDQN(Hierarchy[HierarchySettings]):
    defaults = HierarchySettings()

    def __init__(self, shape: Shape, settings: HierarchySettings) -> None:
        super().__init__(shape, settings)
        self.high = Values(Network(shape, settings.width, len(shape.names), goal=True, collapse=True))

    def choose(self, seen: Any, fresh: Array) -> Array:
        self.pursue(self.ended(fresh), self.picked(self.high.online(seen), seen.valid, self.seen.valid))
        return self.approaching(seen)

    def losses(self, now: Any, then: Any, last: Any) -> dict[str, Tensor]:
        losses = {"low": self.approach_loss(now, then)}
        if not self.pretraining:
            with torch.no_grad():
                following = torch.where(last.chose, best_valid(self.high.online(last), last.valid), last.subgoal)
                targets = self.targets(last, chosen(self.high.target(last), following).sigmoid())
            losses["high"] = value_loss(chosen(self.high.online(now), now.subgoal), targets)
        return losses
