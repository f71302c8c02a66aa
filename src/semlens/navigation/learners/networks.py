"""The network that the learners share, and its use for values."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from semlens.navigation.learners.senses import Shape


def mask_of(seen: Any, kind: Tensor) -> Tensor:
    mask: Tensor = seen.kinds == kind[:, None].to(torch.uint8)
    return mask.float()


class Network(nn.Module):
    """A map of the cells, the ground and perhaps the goal each get a layer. These are joined by another.

    The map is one kind's mask, or else all kinds, which a learned linear map collapses into one channel.
    """

    def __init__(self, shape: Shape, width: int, outputs: int, *, goal: bool = False, collapse: bool = False) -> None:
        super().__init__()
        self.cells, self.ground = nn.Linear(shape.cells, width), nn.Linear(shape.cells, width)
        self.goal = nn.Embedding(len(shape.names), width) if goal else None
        self.present = nn.Linear(len(shape.names), width, bias=False) if goal else None
        self.collapse = nn.Parameter(torch.randn(256) * (torch.arange(256) > 0)) if collapse else None
        self.joined, self.head = nn.Linear((2 + goal) * width, width), nn.Linear(width, outputs)
        nn.init.normal_(self.cells.weight, std=0.1 if collapse else 0.3)  # A mask is mostly zeros.

    def features(self, seen: Any, cells: Tensor | None = None, added: Tensor | None = None) -> Tensor:
        if self.collapse is not None:
            cells = self.collapse.index_select(0, seen.kinds.flatten().int()).view(seen.kinds.shape)
        parts = [self.cells(cells), self.ground(seen.ground.float().sub_(128).div_(64))]
        if self.goal is not None and self.present is not None:
            parts[1] = parts[1] + self.present((seen.valid | seen.near).float().mul_(2))
            parts.append(self.goal(seen.goal))
        joined = self.joined(torch.cat(parts, 1).relu_())
        return torch.relu_(joined if added is None else joined + added)

    def forward(self, seen: Any, cells: Tensor | None = None) -> Tensor:
        outputs: Tensor = self.head(self.features(seen, cells))
        return outputs


def doubting(network: Network) -> Network:
    """With first outputs that are the logits of values near 0, as most values are."""
    nn.init.constant_(network.head.bias, -3)
    return network


class Values(nn.Module):
    """A network and its target copy. The only reward is a final 1, so values lie between 0 and 1, and outputs are
    their logits: far from a goal, that keeps the gap between actions as wide as near it."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.online = doubting(network)
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    @torch.no_grad()
    def best(self, seen: Any, cells: Tensor) -> Tensor:
        """Double DQN's value of a state: the target's, of the online network's best action."""
        return chosen(self.target(seen, cells), self.online(seen, cells).argmax(1)).sigmoid()


def chosen(values: Tensor, columns: Tensor) -> Tensor:
    return values.gather(1, columns[:, None])[:, 0]


def best_valid(values: Tensor, valid: Tensor) -> Tensor:
    return values.masked_fill(~valid, -torch.inf).argmax(1)


def action_loss(logits: Tensor, actions: Tensor, targets: Tensor, gap: float, counted: Tensor | None = None) -> Tensor:
    """With advantage learning (Bellemare et al. 2016): an action that trails the best is pushed further behind, so
    that the network's errors do not reverse them. The best actions and their values stay the same."""
    logs = nn.functional.logsigmoid(logits.detach())
    return value_loss(chosen(logits, actions), targets * (gap * (chosen(logs, actions) - logs.amax(1))).exp(), counted)


def value_loss(logits: Tensor, targets: Tensor, counted: Tensor | None = None) -> Tensor:
    """Cross-entropy, which like the squared error is least at the mean target."""
    return nn.functional.binary_cross_entropy_with_logits(logits, targets, None if counted is None else counted.float())
