"""GAPLE (Ye et al., RA-L 2019). A policy learns to approach from the goal's mask and depth alone, so it knows no kind
and no house. One network predicts both from RGB, and stands in for the true ones in tests."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semlens.navigation.compiling import Array
from semlens.navigation.learners.a2c import A2C, RolloutSettings
from semlens.navigation.learners.areas import AreaRewards, Reward
from semlens.navigation.learners.base import Share
from semlens.navigation.learners.networks import Network
from semlens.navigation.learners.senses import BACKGROUND, SIDE, Seen, Shape, sense, stack
from semlens.navigation.learners.vision import CHANNELS, Trunk, by_cell, fit
from semlens.navigation.simulation import Observation, Simulator


class GapleSettings(RolloutSettings, kw_only=True):
    reward: Reward = "record"
    # The views that perception is trained on, for each step of the policy. With none, tests use true masks and depth.
    views: Share = 0.1


class Perception(nn.Module):
    """For each cell: a logit for each kind's showing in it, and its depth."""

    def __init__(self, kinds: int) -> None:
        super().__init__()
        self.trunk, self.kinds = Trunk(), nn.Linear(CHANNELS, kinds)
        self.depth = nn.Sequential(nn.Flatten(), nn.Linear(CHANNELS * SIDE**2, 32), nn.ReLU(), nn.Linear(32, SIDE**2))
        self.local_depth = nn.Linear(CHANNELS, 1)
        nn.init.constant_(self.kinds.bias, -5)

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        cells = self.trunk(rgb).flatten(2).transpose(1, 2)
        return self.kinds(cells), self.depth(cells / 8) + self.local_depth(cells)[..., 0]


class GAPLE(A2C[GapleSettings]):
    defaults = GapleSettings(frames=4, discount=0.9, rate=1e-3)
    indoors_only, approaches, sensors = True, True, ("rgb", "depth", "semantic")

    def __init__(self, shape: Shape, settings: GapleSettings) -> None:
        super().__init__(shape, settings)
        self.perception = Perception(len(shape.names)).requires_grad_(False)

    def built(self) -> nn.Module:
        return Network(self.shape, self.settings.width, self.shape.actions + 1)

    def prepare(self, simulator: Simulator[Any], batches: int, advance: Callable[[], None]) -> None:
        fit(self.perception, self._perception_loss, simulator, batches, advance)

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self._rewards = AreaRewards(self.settings.reward, False, count)

    def rewards(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> Array:
        return self._rewards(found, cut, after, simulator)

    def perceive(self, observation: Observation, before: Seen | None, fresh: Array) -> Seen:
        if self.training or not self.settings.views:
            return super().perceive(observation, before, fresh)
        goal = np.minimum(observation["goal"], len(self.shape.names) - 1)
        with torch.no_grad():
            logits, depth = self.perception(self.tensor(observation["rgb"]))
        showing = logits[torch.arange(len(goal)), :, self.tensor(goal)].cpu().numpy()
        # A lone faint cell is often right, since the goal is known to be about.
        mask = showing > np.clip(showing.max(1, keepdims=True) - 0.5, -3, 0)
        frames = np.zeros((2, len(goal), self.shape.cells), np.uint8)
        frames[..., : SIDE**2] = (
            np.where(mask, goal[:, None], BACKGROUND),
            (depth * 64 + 128).clamp(0, 255).cpu().numpy(),
        )
        seen = Seen(frames[0], frames[1], goal, *np.zeros((2, len(goal), 1), bool))
        stack(seen.kinds, (before or seen).kinds, fresh)
        stack(seen.ground, (before or seen).ground, fresh)
        return seen

    def _perception_loss(self, observation: Observation) -> Tensor:
        logits, depth = self.perception(self.tensor(observation["rgb"]))
        kinds = by_cell(self.tensor(observation["semantic"])).long().clamp(max=logits.shape[2] - 1)
        showing = torch.zeros_like(logits).scatter_(2, kinds, 1)
        ground = sense(self.shape, observation, None, np.ones(len(depth), bool)).ground[:, : SIDE**2]
        named: Tensor = nn.functional.binary_cross_entropy_with_logits(logits, showing) * logits.shape[2]
        return named + nn.functional.l1_loss(depth, (self.tensor(ground).float() - 128) / 64)
