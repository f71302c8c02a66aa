"""A transformers text encoder, for its sentence embeddings or its attention. It runs in float32 on every device."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor

from semlens.models import cpu_kernels
from semlens.models.checkpoint import Checkpoint, quiet
from semlens.models.options import ModelOptions

_LONGEST = 512
_TOKENS_ON_A_CPU, _TOKENS_ELSEWHERE = 1024, 16384


class TextEncoder:
    def __init__(self, name: str, device: str) -> None:
        checkpoint = Checkpoint(name, ModelOptions(device=device, dtype="float32"))
        self.identity, self.tokenizer = checkpoint.revision, checkpoint.load_tokenizer()
        self._model = checkpoint.load_weights(transformers.AutoModel)
        if cpu_kernels.can_tune(self._model):
            cpu_kernels.pack_linears(self._model)

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        """With the start and end tokens. Text that spells a special token stays text."""
        options = {"truncation": True, "max_length": _LONGEST, "split_special_tokens": True}
        return list(self.tokenizer(list(texts), **options)["input_ids"]) if texts else []

    def embed(self, texts: Sequence[str], advance: Callable[[], None] = lambda: None) -> NDArray[np.float32]:
        """The mean of each text's last states, at length 1."""
        vectors = np.empty((len(texts), self._model.config.hidden_size), np.float32)
        for places, output in self._outputs(self.ids(texts), advance):
            vectors[places] = torch.nn.functional.normalize(output.last_hidden_state.mean(1)).cpu().numpy()
        return vectors

    def attention(self, rows: Sequence[list[int]], advance: Callable[[], None]) -> Iterator[tuple[list[int], Tensor]]:
        """Places among the rows, and their attention by row, layer, head, query and key. Padding is no key."""
        self._model.set_attn_implementation("eager")
        for places, output in self._outputs(rows, advance, output_attentions=True):
            yield places, torch.stack(output.attentions, 1)

    def _outputs(
        self, rows: Sequence[list[int]], advance: Callable[[], None], **options: Any
    ) -> Iterator[tuple[list[int], Any]]:
        for places, ids in even_batches(rows, self._model.device, advance):
            with torch.inference_mode(), quiet():
                output = self._model(input_ids=ids, attention_mask=ids != self.tokenizer.pad_token_id, **options)
            yield places, output


def even_batches(
    rows: Sequence[list[int]], device: torch.device, advance: Callable[[], None]
) -> Iterator[tuple[list[int], Tensor]]:
    """Places among the rows, and their tokens. Rows of one length pass together, so none is padded."""
    by_length = defaultdict[int, list[int]](list)
    for place, row in enumerate(rows):
        by_length[len(row)].append(place)
    for length, places in by_length.items():
        size = max((_TOKENS_ON_A_CPU if device.type == "cpu" else _TOKENS_ELSEWHERE) // length, 1)
        for batch in (places[start : start + size] for start in range(0, len(places), size)):
            yield batch, torch.tensor([rows[place] for place in batch], device=device)
            for _ in batch:
                advance()


@lru_cache(maxsize=4)
def load_text_encoder(name: str, device: str = "auto") -> TextEncoder:
    with quiet():
        return TextEncoder(name, device)
