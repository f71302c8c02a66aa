"""Any transformers image-text-to-text model as a learner."""

import re
from collections.abc import Sequence
from functools import cached_property
from string import ascii_uppercase
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPooling

from semlens.core import ModelError
from semlens.models import self_check, tree_attention
from semlens.models.chat import CHECK_SIZE, ChatAnswerer, ChatView
from semlens.models.checkpoint import Checkpoint, quiet
from semlens.models.decoding import PlainDecoder, TreeDecoder, on_device, stop_tokens
from semlens.models.learning import Features
from semlens.models.options import SHORT_REPLY_TOKENS, shrunk
from semlens.models.protocol import OpenQuestion, Turn

_PICTURE, _ENCODED = "picture", "encoded"
# What the language model takes from the image encoder. Each is a tensor, or a list of them.
_ENCODER_OUTPUTS = ("pooler_output", "deepstack_features")
_LONGEST_EDGE = 2048


class ChatLearner(ChatAnswerer):
    """Features are the image encoder's output. Where the check at load rejects that, they are just the picture."""

    def __init__(self, checkpoint: Checkpoint, may_tune: bool) -> None:
        super().__init__(checkpoint, may_tune)
        on_cpu = self.model.device.type == "cpu" and self.model.config._attn_implementation == "sdpa"
        if on_cpu and not may_tune and self._decoder is TreeDecoder:
            tree_attention.install(self.model)
        if self.info.read == "generated":
            raise ModelError(
                f"{checkpoint.name} thinks or talks before it answers, and training would teach it to answer at once. "
                "If that is what you want, add --read logits."
            )
        self.checkpoint, self.processor = checkpoint, self.prompter.processor

        def from_features() -> Tensor:
            return self.recall(self._encoded(self_check.test_card(), CHECK_SIZE)).decoder.logits(self._checks)

        with torch.inference_mode():
            shares = self._decoder is not PlainDecoder
            self._encodes = shares and self_check.reproduces(from_features, self._expected, self.model.dtype)

    def encode(self, image: Image.Image) -> Features:
        if not self._encodes:
            return {_PICTURE: torch.from_numpy(np.array(shrunk(image, self.info.image_size or _LONGEST_EDGE)))}
        with torch.inference_mode(), quiet():
            return self._encoded(image, self.info.image_size)

    def recall(self, features: Features) -> _View:
        if _PICTURE in features:
            image: Any = Image.fromarray(features[_PICTURE].numpy())
        else:
            image, outputs = on_device(self.model, features), BaseModelOutputWithPooling()
            for name in sorted(key for key in features if key.startswith(_ENCODED)):
                _, field, *listed = name.split()
                outputs[field] = [*(outputs.get(field) or ()), image.pop(name)] if listed else image.pop(name)
            image["mm_encoder_outputs"] = {"image": outputs}
        return _View(self, self._decoder(self.model, self.prompter, image, self.info.image_size))

    def spelled(self, question: OpenQuestion, answer: str) -> tuple[int, ...]:
        opening, capital, closing, stop = self._manner
        if question.options:
            text = ascii_uppercase[question.options.index(answer)]
        else:
            text = self.prompter.as_text(answer[:1].upper() + answer[1:] if capital else answer) + closing
        return (*self.prompter.tokenizer.encode(opening + text, add_special_tokens=False), stop)

    def language(self) -> Sequence[nn.Module]:
        return self.model.get_decoder(), self.model.get_output_embeddings()

    def layers(self) -> nn.ModuleList:
        return max((part for part in self.model.get_decoder().modules() if isinstance(part, nn.ModuleList)), key=len)

    def is_adaptable(self, name: str) -> bool:
        return True

    def _encoded(self, image: Image.Image, size: int | None) -> Features:
        inputs = self.prompter.prefix(image, size)
        outputs = self.model(**on_device(self.model, inputs), use_cache=False, logits_to_keep=1).image_outputs
        features = {name: value for name, value in inputs.items() if not name.startswith("pixel_")}
        for field in _ENCODER_OUTPUTS:
            if isinstance(value := outputs.get(field, ()), Tensor):
                features[f"{_ENCODED} {field}"] = value
            else:
                features |= {f"{_ENCODED} {field} {place:04}": part for place, part in enumerate(value)}
        return {name: value.to("cpu", copy=True).contiguous() for name, value in features.items()}

    @cached_property
    def _manner(self) -> tuple[str, bool, str, int]:
        """How the model writes a short answer, such as " Red.", so that labels do not teach it another manner."""
        prompt = self.prompt(OpenQuestion("What color is the square?"))
        with torch.inference_mode(), quiet():
            [tokens] = self._on_test_card(self._decoder).generate([prompt], SHORT_REPLY_TOKENS)
        stops, text = stop_tokens(self.model, self.prompter), self.words(tokens)
        opening, capital = re.match(" ?", text), text.lstrip()[:1].isupper()
        stop = tokens[-1] if tokens[-1] in stops else self.prompter.tokenizer.eos_token_id
        return opening[0] if opening else "", capital, "." * text.rstrip().endswith("."), stop


class _View(ChatView):
    def follow(self, turns: Sequence[Turn]) -> Tensor:
        with quiet():
            return self.decoder.follow(turns)

    def write(self, prompts: Sequence[str], limit: int) -> list[Turn]:
        with torch.inference_mode(), quiet():
            replies = self.decoder.generate(prompts, limit)
        return [Turn(prompt, tuple(reply)) for prompt, reply in zip(prompts, replies, strict=True)]
