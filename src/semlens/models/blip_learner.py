"""BLIP-VQA as a learner. Its question encoder is trained, and its image encoder and answer decoder are not."""

from collections.abc import Sequence

import torch
from PIL.Image import Image
from torch import Tensor, nn

from semlens.models.blip import BATCH, BlipAnswerer, BlipView
from semlens.models.checkpoint import Checkpoint, quiet
from semlens.models.learning import Features
from semlens.models.protocol import OpenQuestion, Turn


class BlipLearner(BlipAnswerer):
    def __init__(self, checkpoint: Checkpoint, may_tune: bool) -> None:
        super().__init__(checkpoint, may_tune)
        self.checkpoint = checkpoint

    def encode(self, image: Image) -> Features:
        with torch.inference_mode():
            return {"states": self.look(image).image.to("cpu", copy=True)}

    def recall(self, features: Features) -> _View:
        view = _View(self, torch.empty(0))
        view.image = features["states"].to(self.model.device, self.model.dtype, copy=True)
        return view

    def spelled(self, question: OpenQuestion, answer: str) -> tuple[int, ...]:
        return tuple(self.processor.tokenizer.encode(answer, split_special_tokens=True)[1:])

    def language(self) -> Sequence[nn.Module]:
        return self.model.text_encoder, self.model.text_decoder

    def layers(self) -> nn.ModuleList:
        layers: nn.ModuleList = self.model.text_encoder.encoder.layer
        return layers

    def is_adaptable(self, name: str) -> bool:
        # These read the image's 577 tokens, and have nothing to learn about a question.
        return not name.endswith(("crossattention.self.key", "crossattention.self.value"))


class _View(BlipView):
    def follow(self, turns: Sequence[Turn]) -> Tensor:
        order = sorted(range(len(turns)), key=lambda index: (turns[index].rows > 1, len(turns[index].prompt)))
        size, rows = BATCH if self._owner.shared else 1, dict[int, Tensor]()
        for first in range(0, len(order), size):
            batch = [turns[index] for index in order[first : first + size]]
            start, states, mask = self._encoded([turn.prompt for turn in batch])
            longest = max(turn.rows for turn in batch)
            said = [[*turn.reply[:-1], *[0] * (longest - turn.rows)] for turn in batch]
            logits = self._decoded(torch.cat([start, start.new_tensor(said)], dim=1), states, mask)
            rows |= {order[place]: row[: turns[order[place]].rows] for place, row in enumerate(logits, first)}
        return torch.cat([rows[index] for index in range(len(turns))])

    def logits(self, prompts: Sequence[str]) -> Tensor:
        with torch.inference_mode(), quiet():
            return self.follow(list(map(Turn, prompts)))

    def write(self, prompts: Sequence[str], limit: int) -> list[Turn]:
        with torch.inference_mode(), quiet():
            return [Turn(prompt, tuple(self._generated(*self._encoded([prompt]))[0][:limit])) for prompt in prompts]
