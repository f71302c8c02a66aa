"""The Active Object Perceiver (Ye et al., IROS 2018). A recognition network finds the goal in the view from a picture
of it. The policy sees that network's features and box, and is paid for each record in the box's area."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semlens.navigation.compiling import Array
from semlens.navigation.learners.a2c import A2C, RolloutSettings
from semlens.navigation.learners.areas import AreaRewards, Reward, boxes
from semlens.navigation.learners.base import Share
from semlens.navigation.learners.senses import SIDE, Seen, Shape
from semlens.navigation.learners.vision import CHANNELS, Trunk, by_cell, fit, goal_mask
from semlens.navigation.simulation import Observation, Simulator

# The policy sees the view's features on a coarser grid, of this side.
_COARSE = 2


class PerceiverSettings(RolloutSettings, kw_only=True):
    reward: Reward = "record"
    # The views that recognition is trained on, for each step of the policy.
    views: Share = 0.1


class Recognition(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk()
        self.key = nn.Sequential(
            nn.Flatten(), nn.Linear(4 * CHANNELS, CHANNELS), nn.ReLU(), nn.Linear(CHANNELS, CHANNELS)
        )
        self.bias = nn.Parameter(torch.tensor(-3.0))

    def forward(self, rgb: Tensor, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logit of the pictured thing's showing in each cell, the view's features, and the picture's."""
        features = self.trunk(rgb)
        # Batch statistics are those of views, so the picture goes through the colours alone.
        key = self.key(self.trunk.skip(self.trunk.pooled(picture)))
        return torch.einsum("ncij,nc->nij", features, key) / 4 + self.bias, features, key


class Policy(nn.Module):
    """Its input is in `Seen.ground`: the box's mask, the view's features, and the picture's."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        inputs = SIDE**2 + (_COARSE**2 + 1) * CHANNELS
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs)
        )

    def forward(self, seen: Any, _: Tensor) -> Tensor:
        outputs: Tensor = self.layers(seen.ground)
        return outputs


class Perceiver(A2C[PerceiverSettings]):
    defaults = PerceiverSettings(discount=0.95, rate=1e-3)
    indoors_only, sensors = True, ("rgb", "picture", "semantic")

    def __init__(self, shape: Shape, settings: PerceiverSettings) -> None:
        super().__init__(shape, settings)
        self.recognition = Recognition().requires_grad_(False)

    def built(self) -> nn.Module:
        return Policy(self.settings.width, self.shape.actions + 1)

    def prepare(self, simulator: Simulator[Any], batches: int, advance: Callable[[], None]) -> None:
        fit(self.recognition, self._recognition_loss, simulator, batches, advance)

    def begin(self, count: int, rng: np.random.Generator) -> None:
        super().begin(count, rng)
        self.recognition.eval()
        self._rewards = AreaRewards(self.settings.reward, True, count)

    def rewards(self, found: Array, cut: Array, after: Observation, simulator: Simulator[Any]) -> Array:
        """In training only, and from the true box."""
        return self._rewards(found, cut, after, simulator)

    @torch.no_grad()
    def perceive(self, observation: Observation, before: Seen | None, fresh: Array) -> Seen:
        logits, features, key = self.recognition(self.tensor(observation["rgb"]), self.tensor(observation["picture"]))
        left, top, right, bottom = boxes((logits > 0).cpu().numpy()).T[..., None, None]
        rows, columns = np.indices((SIDE, SIDE))
        box = (left <= columns) & (columns < right) & (top <= rows) & (rows < bottom)
        coarse = nn.functional.adaptive_avg_pool2d(features, _COARSE).flatten(1)
        scaled = [nn.functional.layer_norm(own, own.shape[1:]).cpu().numpy() for own in (coarse, key)]
        nothing = np.zeros((len(fresh), 1), np.uint8)
        return Seen(nothing, np.hstack([box.reshape(len(box), -1), *scaled]), nothing[:, 0], nothing, nothing)

    def _recognition_loss(self, observation: Observation) -> Tensor:
        logits = self.recognition(self.tensor(observation["rgb"]), self.tensor(observation["picture"]))[0]
        showing = by_cell(self.tensor(goal_mask(observation))).any(2).float()
        return nn.functional.binary_cross_entropy_with_logits(logits.flatten(1), showing, pos_weight=torch.tensor(3.0))
