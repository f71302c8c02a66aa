"""Stretches of fresh steps, and the losses of an actor-critic on them."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semlens.navigation.compiling import Array
from semlens.navigation.learners.networks import chosen


class Rollout:
    """Fields have a row for each step and episode. A stretch has one step more than `length`, which serves only for
    its value, and begins the next."""

    def __init__(self, length: int, discount: float, entropy: float, device: torch.device) -> None:
        self._length, self._discount, self._entropy, self._device = length, discount, entropy, device
        self._steps: list[dict[str, Array]] = []

    def add(self, **fields: Array) -> Any:
        """The stretch, when this step completes one."""
        self._steps.append(fields)
        if len(self._steps) <= self._length:
            return None
        joined = {name: np.concatenate([own[name] for own in self._steps]) for name in fields}
        del self._steps[:-1]
        return SimpleNamespace({name: torch.from_numpy(own).to(self._device) for name, own in joined.items()})

    def losses(self, steps: Any, logits: Tensor, values: Tensor, acted: Tensor | None = None) -> dict[str, Tensor]:
        """The actor learns only from the steps in which it `acted`, and the critic from all."""
        count = len(returns := self._returns(steps, values))
        logs, errors = logits[:count].log_softmax(1), returns - values[:count]
        weights = 1 if acted is None else acted[:count]
        return {
            "policy": -(chosen(logs, steps.action[:count]) * errors.detach() * weights).mean(),
            "value": errors.square().mean() / 2,
            "entropy": self._entropy * ((logs.exp() * logs).sum(1) * weights).mean(),
        }

    def _returns(self, steps: Any, values: Tensor) -> Tensor:
        """A step that is cut goes on from its own value."""
        rewards, found, cut, worth = (
            own.view(self._length + 1, -1) for own in (steps.reward, steps.found, steps.cut, values.detach())
        )
        returns = [worth[-1]]
        for step in reversed(range(self._length)):
            onward = torch.where(cut[step], worth[step], returns[-1])
            returns.append(rewards[step] + self._discount * ~found[step] * onward)
        return torch.cat(returns[:0:-1])
