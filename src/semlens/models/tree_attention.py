"""Attention under a token tree's mask, with gradients, at a fraction of the dense cost on a CPU.

A token sees only the prefix and its own question. So the queries go in blocks, each against the few keys that it sees.
"""

from typing import Any
from weakref import ref

import torch
import transformers
from torch import Tensor, nn
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from semlens.models.cpu_attention import is_unusual

_NAME = "semlens_tree"
_BLOCK = 64


def install(model: Any) -> None:
    transformers.AttentionInterface.register(_NAME, _Attention())
    transformers.AttentionMaskInterface.register(_NAME, sdpa_mask)
    model.set_attn_implementation(_NAME)


class _Attention:
    """A transformers attention function. Every layer gets the same mask, which is cut into blocks once."""

    def __init__(self) -> None:
        self._last: tuple[ref[Tensor], Tensor, Tensor] | None = None

    def __call__(
        self, module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **extras: Any
    ) -> Any:
        mask, (items, heads, length, width) = attention_mask, query.shape
        is_tree = mask is not None and mask.is_floating_point() and mask.shape[:3] == (1, 1, length)
        if mask is None or not is_tree or items > 1 or length < 2 * _BLOCK or is_unusual(extras):
            return sdpa_attention_forward(module, query, key, value, mask, **extras)
        if (last := self._last) is None or last[0]() is not mask:
            last = self._last = ref(mask), *_blocks(mask[0, 0])
        _, seen, masks = last
        # Softmax ignores a shift, and scores that centre on zero lose less when rounded to bfloat16.
        key = (key - key.detach().mean(2, keepdim=True)).to(value.dtype)
        keys, values = (t[0].index_select(1, seen.flatten()).view(t.shape[1], *seen.shape, -1) for t in (key, value))
        scaled = nn.functional.pad(query[0] * (extras.get("scaling") or width**-0.5), (0, 0, 0, -length % _BLOCK))
        # Key heads, blocks, the rows of all the query heads that share those keys, and width.
        queries = scaled.view(len(keys), -1, len(seen), _BLOCK, width).transpose(1, 2).flatten(2, 3)
        scores = torch.unflatten(queries @ keys.mT, 2, (-1, _BLOCK)) + masks
        mixed = torch.unflatten(scores.softmax(-1).flatten(2, 3) @ values, 2, (-1, _BLOCK))
        return mixed.permute(1, 3, 0, 2, 4).reshape(1, -1, heads, mixed.shape[-1])[:, :length], None


def _blocks(mask: Tensor) -> tuple[Tensor, Tensor]:
    """For each block of rows, the keys that it sees, filled up with others, and its mask over those."""
    rows = torch.cat([mask, mask[-1:].expand(-len(mask) % _BLOCK, -1)]).view(-1, _BLOCK, mask.shape[1])
    used = (rows == 0).any(1)
    seen = used.argsort(dim=1, descending=True, stable=True)[:, : int(used.sum(1).max())]
    return seen, rows.gather(2, seen[:, None].expand(-1, _BLOCK, -1))[:, None]
