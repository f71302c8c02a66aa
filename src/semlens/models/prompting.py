"""Turning a prompt into tokens, and finding the part that all prompts about one image share."""

import copy
import re
from itertools import takewhile
from typing import Any

from PIL.Image import Image
from torch import Tensor

from semlens.core import ModelError
from semlens.models.checkpoint import preprocess
from semlens.models.options import fill

_SLOT = "Prompt-goes-here"
_SAMPLE = "Is it?"


class NotShareable(ModelError):
    """This model's prompts do not start with a common part that holds the whole image."""

    def __init__(self) -> None:
        super().__init__("This model cannot share an image between these questions. Use --sharing none.")


class Prompter:
    def __init__(self, processor: Any, system_prompt: str | None) -> None:
        self.processor = processor
        # The processor works in a thread of its own, and a tokenizer cannot be reconfigured while in use.
        self.tokenizer = copy.deepcopy(processor.tokenizer)
        controls = [token for token in self.tokenizer.get_added_vocab() if re.search(r"\S[<>|\]]|^[<\[]", token)]
        self._control = re.compile("|".join(map(re.escape, controls)) or "(?!)")
        self._frame = self._render(system_prompt)
        self.ending = self._frame.rpartition(_SLOT)[2]
        bos = self.tokenizer.bos_token
        self._add_special_tokens = not (bos and self._frame.startswith(bos))
        pairs = zip(self._tokens(_SAMPLE), self._tokens("What now?"), strict=False)
        shared = [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
        # An ordinary token at the end may merge with the start of some other prompt.
        is_control = set(shared[-1:]) <= set(self.tokenizer.get_added_vocab().values())
        self._shared = shared if is_control else shared[:-1]
        self._sample_suffix = self.suffix(_SAMPLE)

    def inputs(self, image: Image, size: int | None, prompt: str) -> dict[str, Any]:
        """The whole input for one prompt, exactly as the model's own processor makes it."""
        text = [self._text(prompt)]
        special = {} if self._add_special_tokens else {"add_special_tokens": False}
        return dict(preprocess(self.processor, image, size, text=text, **special))

    def prefix(self, image: Image, size: int | None) -> dict[str, Any]:
        """The input up to where prompts begin to differ."""
        inputs, suffix = self.inputs(image, size, _SAMPLE), self._sample_suffix
        ids = inputs["input_ids"]
        if ids[0, -len(suffix) :].tolist() != suffix:
            raise NotShareable
        return {
            name: value[:, : -len(suffix)] if isinstance(value, Tensor) and value.shape[:2] == ids.shape else value
            for name, value in inputs.items()
        }

    def suffix(self, prompt: str) -> list[int]:
        """The tokens that follow the prefix."""
        tokens = self._tokens(prompt)
        if tokens[: len(self._shared)] != self._shared:
            raise NotShareable
        return tokens[len(self._shared) :]

    def as_text(self, words: str) -> str:
        """Break up control tokens such as `<image>`, so that a name in the user's data stays text."""
        return self._control.sub(lambda match: f"{match[0][0]} {match[0][1:]}", words)

    def _tokens(self, prompt: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(self._text(prompt), add_special_tokens=self._add_special_tokens)
        return tokens

    def _text(self, prompt: str) -> str:
        return self._frame.replace(_SLOT, prompt)

    def _render(self, system_prompt: str | None) -> str:
        if not getattr(self.processor, "chat_template", None):
            image = getattr(self.processor, "image_token", "")
            # BLIP-2 and its kin add their own image tokens.
            placed = "" if hasattr(self.processor, "num_query_tokens") else str(image)
            return placed + fill("{question}", _SLOT, system_prompt)
        messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": _SLOT}]}]
        if system_prompt:
            messages.insert(0, {"role": "system", "content": [{"type": "text", "text": system_prompt}]})
        try:
            frame: str = self.processor.apply_chat_template(messages, add_generation_prompt=True)
        except Exception as error:  # Templates raise what they like.
            raise ModelError(f"The model's chat template failed: {error}. Try without --system-prompt.") from error
        if system_prompt and system_prompt.strip() not in frame:
            raise ModelError("The model's chat template drops system prompts. Put the text in --prompt-template.")
        return frame
