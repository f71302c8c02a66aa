"""Faster inference on x86 CPUs for any transformers model, with the same weights and the same arithmetic.

Four changes, each to a general building block rather than to an architecture:

- Linear layers run on oneDNN with weights packed once. torch otherwise repacks them at each call, or in
  float32 uses MKL, which leaves half of an AMD core idle.
- A two-layer MLP applies its GELU inside the first product.
- An encoder layer takes an image's tiles one at a time. Activations then stay in cache, and the allocator
  reuses their memory instead of faulting in new pages at every step.
- bfloat16 attention runs as plain products, head by head. Without AMX, torch's fused kernel computes in
  float32 and takes as long as all the linear layers together.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from semlens.models.hardware import cpu_has

_ATTENTION = "semlens_cpu"
_ROWS = 1024
# Under this many scores a head, Python's loop costs more than the fused kernel loses.
_MIN_SCORES = 128 * 128
_GELUS = {"GELUActivation": "none", "GELUTanh": "tanh", "NewGELUActivation": "tanh"}


def can_tune(model: Any) -> bool:
    dtypes = (torch.float32, torch.bfloat16) if cpu_has("avx512_bf16") else (torch.float32,)
    available: bool = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    return model.device.type == "cpu" and available and cpu_has("avx2") and model.dtype in dtypes


def tune(model: Any, head: nn.Module) -> None:
    """Rewrite `model` in place, for inference only. Its output layer `head` is left as it is."""
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear and child is not head:
                setattr(parent, name, PackedLinear(child))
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
    if model.dtype == torch.bfloat16 and not cpu_has("amx_bf16") and model.config._attn_implementation == "sdpa":
        transformers.AttentionInterface.register(_ATTENTION, attention)
        transformers.AttentionMaskInterface.register(_ATTENTION, sdpa_mask)
        model.set_attn_implementation(_ATTENTION)


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _ROWS)
        self.bias = linear.bias

    def forward(self, rows: Tensor, gelu: str = "") -> Tensor:
        after = "gelu" if gelu else "none"
        result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, after, [], gelu)
        return result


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
    if len(hidden_states) == 1:
        return forward(hidden_states.contiguous(), *args, **kwargs)
    return torch.cat([forward(tile.contiguous(), *args, **kwargs) for tile in torch.split(hidden_states, 1)])


def attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    is_causal: bool | None = None,
    **extras: Any,
) -> tuple[Tensor, None]:
    """A transformers attention function. Tensors are (batch, heads, tokens, width)."""
    batch, heads, length, width = query.shape
    keys = key.shape[2]
    unusual = any(extras.get(name) is not None for name in ("softcap", "position_bias", "s_aux"))
    if unusual or length < 16 or length * keys < _MIN_SCORES:
        return sdpa_attention_forward(  # type: ignore[no-any-return]
            module, query, key, value, attention_mask, scaling=scaling, is_causal=is_causal, **extras
        )
    if attention_mask is None and (getattr(module, "is_causal", True) if is_causal is None else is_causal):
        attention_mask = torch.ones(length, keys, dtype=torch.bool).tril_()
    if attention_mask is not None:
        if attention_mask.dtype == torch.bool:
            attention_mask = additive_mask(attention_mask, query.dtype)
        attention_mask = attention_mask.expand(batch, heads, length, keys)

    scale = width**-0.5 if scaling is None else scaling
    group = heads // key.shape[1]
    output = query.new_empty(batch, length, heads, value.shape[-1])
    buffer = query.new_empty(min(length, _ROWS), keys)
    for item in range(batch):
        # Softmax ignores a shift, and scores that centre on zero lose less when rounded to bfloat16.
        centred = (key[item] - key[item].mean(1, keepdim=True)).contiguous()
        queries, values = query[item].contiguous(), value[item].contiguous()
        for head in range(heads):
            for start in range(0, length, _ROWS):
                rows = slice(start, start + _ROWS)
                block = queries[head, rows]
                scores = buffer[: len(block)]
                scores.addmm_(block, centred[head // group].T, beta=0, alpha=scale)
                if attention_mask is not None:
                    scores += attention_mask[item, head, rows]
                torch.softmax(scores, -1, out=scores)
                output[item, rows, head] = scores @ values[head // group]
    return output, None


def additive_mask(allowed: Tensor, dtype: torch.dtype) -> Tensor:
    """Zero where attention is allowed, and the lowest number elsewhere."""
    return torch.zeros_like(allowed, dtype=dtype).masked_fill_(~allowed, torch.finfo(dtype).min)
