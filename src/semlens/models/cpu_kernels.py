"""Faster inference on x86 CPUs for any transformers model, with the same weights and no quantisation.

Each change is to a general building block, not to an architecture:

- Linear layers run on oneDNN with weights packed once. torch otherwise repacks them at each call, or in
  float32 uses MKL, which leaves half of an AMD core idle.
- A two-layer MLP applies its GELU inside the first product.
- An encoder layer takes an image's tiles one at a time. Activations then stay in cache, and the allocator
  reuses their memory instead of faulting in new pages at every step.
- bfloat16 attention runs in `cpu_attention`.
- In bfloat16, the language model keeps its activations in float32 and rounds only what enters a product.
  That costs little, and it is where most of the error in a yes/no probability arises.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from semlens.models import cpu_attention
from semlens.models.hardware import cpu_has

_USUAL_ROWS = 1024
_GELUS = {"GELUActivation": "none", "GELUTanh": "tanh", "NewGELUActivation": "tanh"}


def can_tune(model: Any) -> bool:
    dtypes = (torch.float32, torch.bfloat16) if cpu_has("avx512_bf16") else (torch.float32,)
    available: bool = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return model.device.type == "cpu" and available and cpu_has("avx2") and model.dtype in dtypes


def tune(model: Any, head: nn.Module) -> None:
    """Rewrite `model` in place, for inference only. Its output layer `head` is left as it is."""
    pack_linears(model, head)
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            parts = {key: type(part).__name__ for key, part in child.named_children()}
            gelu = _GELUS.get(parts.pop("activation_fn", ""))
            if gelu and parts == {"fc1": "PackedLinear", "fc2": "PackedLinear"}:
                setattr(parent, name, FusedMlp(child.fc1, child.fc2, gelu))
                if type(parent).__name__.endswith("EncoderLayer"):
                    parent.forward = partial(_tile_by_tile, parent.forward)
    # What is left keeps the checkpoint file mapped, and with it a second copy of every packed weight.
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()
    if model.dtype == torch.bfloat16 and model.config._attn_implementation == "sdpa":
        cpu_attention.install(model)
        _widen_activations(model.get_decoder(), head)


def pack_linears(model: nn.Module, besides: nn.Module | None = None) -> None:
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear and child is not besides:
                setattr(parent, name, PackedLinear(child.weight, child.bias))


class PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _USUAL_ROWS)
        self.bias = bias

    def forward(self, rows: Tensor, gelu: str = "") -> Tensor:
        result: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows.to(self.weight.dtype), self.weight, self.bias, "gelu" if gelu else "none", [], gelu
        )
        return result.to(rows.dtype)


class FusedMlp(nn.Module):
    def __init__(self, fc1: PackedLinear, fc2: PackedLinear, gelu: str) -> None:
        super().__init__()
        self.fc1, self.fc2, self.gelu = fc1, fc2, gelu

    def forward(self, states: Tensor) -> Tensor:
        return self.fc2.forward(self.fc1(states, self.gelu))


def _tile_by_tile(forward: Callable[..., Tensor], hidden_states: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Run an encoder layer on each item of a batch, unless a mask or the like comes with the batch."""
    alone = not any(isinstance(other, Tensor | tuple) for other in (*args, *kwargs.values()))
    if not alone or hidden_states.ndim != 3:
        return forward(hidden_states, *args, **kwargs)
    return torch.cat([forward(tile.contiguous(), *args, **kwargs) for tile in torch.split(hidden_states, 1)])


def _widen_activations(language_model: nn.Module, head: nn.Module) -> None:
    def widen(_: nn.Module, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        embeddings = kwargs.get("inputs_embeds")
        return args, kwargs if embeddings is None else kwargs | {"inputs_embeds": embeddings.float()}

    # torch's LayerNorm refuses float32 input with bfloat16 weights.
    if not any(isinstance(module, nn.LayerNorm) for module in language_model.modules()):
        language_model.register_forward_pre_hook(widen, with_kwargs=True)
        head.register_forward_pre_hook(lambda _, args: args[0].bfloat16())
