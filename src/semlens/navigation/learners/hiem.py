"""HIEM (Ye and Yang, RA-L 2021). A high level picks a sub-goal and learns when to drop it. A proxy low level, which
only approaches the sub-goal, explores at first; an extrinsic one, which learns from the goal's reward, takes over."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semlens.navigation.compiling import Array
from semlens.navigation.learners.base import Share
from semlens.navigation.learners.hierarchy import Hierarchy, HierarchySettings
from semlens.navigation.learners.networks import (
    Network,
    Values,
    action_loss,
    best_valid,
    chosen,
    doubting,
    mask_of,
    value_loss,
)
from semlens.navigation.learners.senses import BACKGROUND, Shape


class HiemSettings(HierarchySettings, kw_only=True):
    # The span over which the proxy's share of the steps falls from all to none.
    handover: Share = 0.3
    # What a sub-goal may be worse than the best before it is dropped.
    margin: Share = 0.005
    # The ablations -proxy, -low and -term each turn one off.
    proxy: bool = True
    low: bool = True
    termination: bool = True


class HIEM(Hierarchy[HiemSettings]):
    defaults = HiemSettings(exploring=0.02)

    def __init__(self, shape: Shape, settings: HiemSettings) -> None:
        super().__init__(shape, settings)
        self.high = Values(Network(shape, settings.width, len(shape.names), goal=True, collapse=True))
        self.termination = nn.Linear(settings.width, len(shape.names))
        self.low = doubting(Network(shape, settings.width, shape.actions, goal=True))

    def choose(self, seen: Any, fresh: Array) -> Array:
        settings, features, ended = self.settings, self.high.online.features(seen), self.ended(fresh)
        if settings.termination and not self.pretraining:
            chances = chosen(self.termination(features), self.tensor(self.subgoal)).sigmoid().cpu().numpy()
            ended |= self.rng.random(len(fresh)) < chances
        self.pursue(ended, self.picked(self.high.online.head(features), seen.valid, self.seen.valid))

        share = 1 - (self.progress - settings.pretraining) / (settings.handover or 1e-9)
        share = 1 if not settings.low else share if settings.proxy else 0
        if share >= 1:
            return self.approaching(seen)
        random = (self.subgoal == BACKGROUND) | self.wavering(len(fresh), settings.pretraining)
        actions = self.mostly(self.low(seen, mask_of(seen, self.tensor(self.subgoal))), random)
        return np.where(self.rng.random(len(fresh)) < share, self.approaching(seen), actions) if share > 0 else actions

    def losses(self, now: Any, then: Any, last: Any) -> dict[str, Tensor]:
        if self.pretraining:
            return {"proxy": self.approach_loss(now, then)}
        with torch.no_grad():
            features = self.high.online.features(last)
            best, later = best_valid(self.high.online.head(features), last.valid), self.high.target(last).sigmoid()
            dropped = chosen(self.termination(features), last.before).sigmoid() if self.settings.termination else 1.0
            dropped = torch.where(chosen(last.valid, last.before), dropped, 1)
            onward = torch.lerp(chosen(later, last.before), chosen(later, best), dropped)
            targets = self.targets(last, onward)

        logits = self.high.online.head(features := self.high.online.features(now))
        losses = {"high": value_loss(chosen(logits, now.subgoal), targets)}
        if self.settings.low:
            low = self.low(now, mask_of(now, now.subgoal))
            losses["low"] = action_loss(low, now.action, targets, self.settings.gap, now.subgoal != BACKGROUND)
        if self.settings.termination:
            values = logits.detach().sigmoid()
            advantage = chosen(values, now.subgoal) - chosen(values, best_valid(values, now.valid))
            chances = chosen(self.termination(features.detach()), now.subgoal).sigmoid()
            losses["termination"] = (chances * (advantage + self.settings.margin)).mean()
        return losses
