"""HRL-GRG's low level for the random node and for the goal itself, indoors: an actor-critic on the goal's reward."""

from typing import Any

from torch import Tensor, nn

from semlens.navigation.learners.networks import Network, mask_of
from semlens.navigation.learners.senses import Shape

# Adam moves a weight by about its rate, which is too slow for logits that are weights themselves.
_HABIT_GAIN = 5


class Explorer(nn.Module):
    """It sees the goal's mask, the ground, and the age of its sub-goal, so it can learn to look round and then go.

    Its outputs are the actions' logits, and last the value.
    """

    def __init__(self, shape: Shape, width: int, patience: int) -> None:
        super().__init__()
        self.network = Network(shape, width, shape.actions + 1)
        self.clock, self.habit = nn.Embedding(patience, width), nn.Embedding(patience, shape.actions + 1)
        nn.init.normal_(self.clock.weight, std=0.5)
        nn.init.zeros_(self.habit.weight)

    def forward(self, seen: Any, age: Tensor) -> Tensor:
        features = self.network.features(seen, mask_of(seen, seen.goal), self.clock(age))
        outputs: Tensor = self.network.head(features) + _HABIT_GAIN * self.habit(age)
        return outputs
