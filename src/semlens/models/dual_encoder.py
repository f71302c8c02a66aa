"""A model that embeds pictures and texts in one space, such as CLIP or SigLIP."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL.Image import Image

from semlens.core import ModelError
from semlens.models import cpu_kernels
from semlens.models.checkpoint import Checkpoint, preprocess, quiet
from semlens.models.options import ModelOptions
from semlens.models.small.convnet import DistilledEncoder
from semlens.models.small.stored import is_small
from semlens.models.text_encoder import even_batches

DEFAULT_ENCODER = "laion/CLIP-ViT-B-32-laion2B-s34B-b79K"
_FEW = 8


class DualEncoder:
    """Vectors have length 1. `identity` changes whenever they might."""

    def __init__(self, name: str, device: str, revision: str | None = None, dtype: str = "float32") -> None:
        checkpoint = Checkpoint(name, ModelOptions(device=device, dtype=dtype, revision=revision))
        if type(checkpoint.config) not in transformers.MODEL_FOR_ZERO_SHOT_IMAGE_CLASSIFICATION_MAPPING:
            raise ModelError(
                f"{name} is a {checkpoint.config.model_type!r} model. Give --encoder one that embeds both images "
                f"and text, such as {DEFAULT_ENCODER}."
            )
        self.identity, self.origin = checkpoint.revision, checkpoint.origin
        self._processor = checkpoint.load_processor()
        self._model = checkpoint.load_weights(transformers.AutoModelForZeroShotImageClassification)
        # SigLIP reads the last position, and so was trained on nothing but padded text.
        self._padding = "max_length" if checkpoint.config.model_type.startswith("siglip") else False
        if cpu_kernels.can_tune(self._model):
            cpu_kernels.pack_linears(self._model)

    def see(self, pictures: Sequence[Image]) -> NDArray[np.float32]:
        """Each is squeezed into a square first, since the usual crop would cut off its ends."""
        squares = (picture.resize((min(*picture.size, 1024),) * 2, reducing_gap=2) for picture in pictures)
        inputs = [preprocess(self._processor.image_processor, square, None).to(self._model.dtype) for square in squares]
        batch = {key: torch.cat([one[key] for one in inputs]).to(self._model.device) for key in inputs[0]}
        with torch.inference_mode(), quiet():
            return _unit(self._model.get_image_features(**batch))

    def embed(self, texts: Sequence[str], advance: Callable[[], None] = lambda: None) -> NDArray[np.float32]:
        longest = self._model.config.text_config.max_position_embeddings
        # For a few texts, one padded pass is quicker than one for each length. CLIP's text never sees what follows it.
        padding = self._padding or (len(texts) <= _FEW and self._model.config.model_type == "clip")
        options = {"padding": padding, "truncation": True, "max_length": longest, "split_special_tokens": True}
        rows = self._processor.tokenizer([text.lower() for text in texts], **options)["input_ids"]
        vectors: dict[int, NDArray[np.float32]] = {}
        for places, ids in even_batches(rows, self._model.device, advance):
            with torch.inference_mode(), quiet():
                vectors.update(zip(places, _unit(self._model.get_text_features(input_ids=ids)), strict=True))
        return np.stack([vectors[place] for place in range(len(texts))])


def _unit(output: Any) -> NDArray[np.float32]:
    vectors: NDArray[np.float32] = torch.nn.functional.normalize(output.pooler_output.float()).cpu().numpy()
    return vectors


@lru_cache(maxsize=1)
def load_dual_encoder(
    name: str = DEFAULT_ENCODER, device: str = "auto", revision: str | None = None, dtype: str = "float32"
) -> DualEncoder | DistilledEncoder:
    if is_small(name):
        return DistilledEncoder(name, device)
    with quiet():
        return DualEncoder(name, device, revision, dtype)
