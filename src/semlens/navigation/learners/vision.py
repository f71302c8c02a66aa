"""What the two learners that look at RGB share: a small convolutional trunk, and fitting it to simulated views."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from semlens.navigation.compiling import Array
from semlens.navigation.learners.senses import SIDE
from semlens.navigation.simulation import Observation, Simulator

CHANNELS = 48
_RATE = 6e-3


class Trunk(nn.Module):
    """From RGB bytes to features for each 8 by 8 pixels. Colours are read first, then pooled, so small things last."""

    def __init__(self) -> None:
        super().__init__()
        self.colours = nn.Sequential(nn.Conv2d(3, 32, 2, 2), nn.ReLU(True), nn.Conv2d(32, 32, 1))
        self.context = nn.Sequential(
            *(nn.BatchNorm2d(64), nn.ReLU(True), nn.Conv2d(64, CHANNELS, 3, padding=1)),
            *(nn.BatchNorm2d(CHANNELS), nn.ReLU(True), nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)),
        )
        self.skip = nn.Conv2d(64, CHANNELS, 1)

    def forward(self, rgb: Tensor) -> Tensor:
        pooled = self.pooled(rgb)
        return torch.relu(self.context(pooled) + self.skip(pooled))

    def pooled(self, rgb: Tensor) -> Tensor:
        # In logs, shading moves all three channels alike.
        fine = self.colours(rgb.permute(0, 3, 1, 2).float().add_(8).log_().mul_(2).sub_(9.5))
        return torch.cat([nn.functional.max_pool2d(fine, 4), nn.functional.avg_pool2d(fine.relu(), 4)], 1)


def by_cell(pixels: Tensor) -> Tensor:
    """Square pictures as a row of pixels for each cell."""
    count, each = len(pixels), pixels.shape[1] // SIDE
    return pixels.reshape(count, SIDE, each, SIDE, each).transpose(2, 3).reshape(count, SIDE**2, each**2)


def fit(
    network: nn.Module,
    loss: Callable[[Observation], Tensor],
    simulator: Simulator[Any],
    batches: int,
    advance: Callable[[], None],
) -> None:
    """Train a network on batches of views from fresh starts, then freeze it."""
    optimiser = torch.optim.Adam(network.train().requires_grad_().parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, max(batches, 10))
    for batch in range(batches):
        simulator.farthest = (8, 20, simulator.max_steps)[batch % 3]
        for index in range(len(simulator.state)):
            simulator.begin(index)
        optimiser.zero_grad()
        torch.autograd.backward(loss(simulator.observe()))
        optimiser.step()
        schedule.step()
        advance()
    network.eval().requires_grad_(False)


def goal_mask(observation: Observation) -> Array:
    mask: Array = observation["semantic"] == observation["goal"][:, None, None]
    return mask
