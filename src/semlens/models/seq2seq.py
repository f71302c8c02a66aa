"""A text-to-text model, such as a fine-tuned T5."""

from collections.abc import Sequence
from functools import lru_cache

import torch
import transformers

from semlens.core import ModelError
from semlens.models.checkpoint import Checkpoint, quiet
from semlens.models.options import ModelOptions

_BATCH = 32
_TOKENS = 256


class Seq2Seq:
    def __init__(self, name: str) -> None:
        # T5 overflows in float16.
        checkpoint = Checkpoint(name, ModelOptions(dtype="float32"))
        if type(checkpoint.config) not in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            raise ModelError(
                f"{name} is a {checkpoint.config.model_type!r} model. Give a text-to-text one, such as T5."
            )
        self._tokenizer = checkpoint.load_tokenizer()
        self._model = checkpoint.load_weights(transformers.AutoModelForSeq2SeqLM)

    def generate(self, prompts: Sequence[str]) -> list[str]:
        """The greedy output for each prompt. Prompts of like length run together."""
        order, outputs = sorted(set(prompts), key=lambda prompt: (len(prompt), prompt)), dict[str, str]()
        with torch.inference_mode(), quiet():
            for batch in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
                inputs = self._tokenizer(batch, padding=True, truncation=True, max_length=_TOKENS, return_tensors="pt")
                tokens = self._model.generate(
                    **inputs.to(self._model.device), max_new_tokens=_TOKENS, do_sample=False, num_beams=1
                )
                outputs.update(zip(batch, self._tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True))
        return [outputs[prompt] for prompt in prompts]


@lru_cache(maxsize=1)
def load_seq2seq(name: str) -> Seq2Seq:
    """The last model loaded is kept, for a caller that comes back with the next batch."""
    with quiet():
        return Seq2Seq(name)
