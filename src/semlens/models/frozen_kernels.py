"""Faster training on x86 CPUs: frozen linear layers run on weights that oneDNN has packed once, both ways."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from semlens.models.cpu_kernels import PackedLinear

# The packed copies triple the memory of the weights, which only a small model can afford.
_MOST_BYTES = 2**31


def tune(modules: Iterable[nn.Module]) -> None:
    """The layers keep their own weights and names, so they are saved as before."""
    parts = (part for module in modules for part in module.modules())
    frozen = [part for part in parts if type(part) is nn.Linear and not part.weight.requires_grad]
    if sum(part.weight.nbytes for part in frozen) <= _MOST_BYTES:
        for part in frozen:
            part.forward = _Frozen(part)  # type: ignore[method-assign,assignment]


class _Frozen:
    def __init__(self, linear: nn.Linear) -> None:
        self._weight = linear.weight
        self.forth = PackedLinear(linear.weight, linear.bias)

    @cached_property
    def back(self) -> PackedLinear:
        """No gradient reaches the layers below the trained ones, so they never need this."""
        return PackedLinear(self._weight.T.contiguous(), None)

    def __call__(self, rows: Tensor) -> Tensor:
        result: Tensor = _Product.apply(rows.to(self._weight.dtype), self)
        return result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: _Frozen) -> Tensor:
        context.layer = layer
        return layer.forth.forward(rows).detach()  # Else it is a view, which nothing may change in place.

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back.forward(gradient.contiguous()), None
