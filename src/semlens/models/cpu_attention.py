"""bfloat16 attention on a CPU as plain matrix products, head by head.

Without AMX, torch's fused kernel computes in float32, and takes as long as all the linear layers together.
"""

from functools import cache
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from semlens.models.hardware import cpu_has

_NAME = "semlens_cpu"
_ROWS = 1024
_MASKED_ROWS = 256
_CLOSED = -1e30
# Under this many scores a head, Python's loop costs more than the fused kernel loses.
_MIN_SCORES = 128 * 128


def install(model: Any) -> None:
    transformers.AttentionInterface.register(_NAME, attention)
    transformers.AttentionMaskInterface.register(_NAME, sdpa_mask)
    model.set_attn_implementation(_NAME)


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
    """A transformers attention function. Tensors are (batch, heads, tokens, width), in bfloat16 or float32."""
    length, keys, mask = query.shape[2], key.shape[2], attention_mask
    small = length < 16 or length * keys < _MIN_SCORES
    if small or is_unusual(extras) or _has_amx():
        dtype = query.dtype if small else torch.bfloat16
        mask = None if mask is None else additive_mask(mask, dtype)
        output, _ = sdpa_attention_forward(
            module,
            query.to(dtype),
            key.to(dtype),
            value.to(dtype),
            mask,
            scaling=scaling,
            is_causal=is_causal,
            **extras,
        )
        return output.to(query.dtype), None
    if mask is None and (getattr(module, "is_causal", True) if is_causal is None else is_causal):
        mask = torch.ones(length, keys, dtype=torch.bool).tril_()
    mask = None if mask is None else additive_mask(mask, torch.bfloat16).expand(*query.shape[:3], keys)
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    output = query.new_empty(len(query), length, query.shape[1], value.shape[-1])
    for item in range(len(query)):
        _by_products(query[item], key[item], value[item], None if mask is None else mask[item], scale, output[item])
    return output, None


def is_unusual(extras: dict[str, Any]) -> bool:
    """Whether the scores get more than a scale and a mask."""
    return any(extras.get(name) is not None for name in ("softcap", "position_bias", "s_aux"))


def additive_mask(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """Zero where attention is allowed, and the lowest number elsewhere."""
    if mask.is_floating_point():
        return mask.to(dtype)
    return torch.zeros_like(mask, dtype=dtype).masked_fill_(~mask, torch.finfo(dtype).min)


def _by_products(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float, output: Tensor) -> None:
    """One item of a batch. Heads that share their keys go through each product together."""
    heads, length, width = query.shape
    group, keys = heads // len(key), key.shape[1]
    # Softmax ignores a shift, and scores that centre on zero lose less when rounded to bfloat16.
    key, value = ((key - key.mean(1, keepdim=True)).bfloat16().contiguous(), value.bfloat16().contiguous())
    step = max(1, _ROWS // group) if mask is None else _MASKED_ROWS
    buffer = key.new_empty(group * min(length, step) * keys)
    for start in range(0, length, step):
        rows, seen = slice(start, start + step), keys
        if mask is not None:  # Early rows of a causal or tree mask see only the early keys.
            open_keys = (mask[: 1 if mask.stride(0) == 0 else None, rows].amax((0, 1)) > _CLOSED).nonzero()
            seen = int(open_keys[-1]) + 1 if len(open_keys) else keys
        blocks = query[:, rows].to(torch.bfloat16, memory_format=torch.contiguous_format).reshape(len(key), -1, width)
        scores = buffer[: blocks.shape[1] * seen].view(-1, seen)
        for index, block in enumerate(blocks):
            shared = slice(index * group, (index + 1) * group)
            scores.addmm_(block, key[index, :seen].T, beta=0, alpha=scale)
            if mask is not None:
                scores.view(group, -1, seen).add_(mask[shared, rows, :seen])
            mixed = torch.softmax(scores, -1, out=scores) @ value[index, :seen]
            output[rows, shared] = mixed.view(group, -1, mixed.shape[-1]).transpose(0, 1)


@cache
def _has_amx() -> bool:
    return cpu_has("amx_bf16")
