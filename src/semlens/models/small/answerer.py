"""A recipe's VQA network as a model to audit."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import torch
from PIL.Image import Image
from torch import Tensor

from semlens.core import InputError, ModelError
from semlens.models.hardware import choose_device
from semlens.models.normalising import normalise
from semlens.models.options import ModelOptions
from semlens.models.protocol import Answer, ModelInfo, OpenQuestion
from semlens.models.small import stored
from semlens.models.small.adapting import Adapter
from semlens.models.small.network import NO, AnswererConfig, Network, Output
from semlens.models.small.sight import Sight


class SmallAnswerer:
    def __init__(self, folder: Path, options: ModelOptions, sight: Sight | None = None) -> None:
        if options != ModelOptions(device=options.device):
            raise InputError(f"{folder} is a recipe's network, which has no prompts or sizes. Give only --device.")
        config = stored.read_config(folder, AnswererConfig, "answer questions")
        self.network, self.device = Network(config), choose_device(options.device)
        digest = stored.load_weights(folder, self.network.to(self.device))
        self.sight = sight or Sight(config.encoder, config.revision, options.device)
        if self.sight.encoder.identity != config.identity:
            raise ModelError(f"The weights of {config.encoder} have changed since {folder} was trained. Train anew.")
        self.adapter = Adapter(self.network, self.sight) if config.adapt_steps and config.probes else None
        self.info = ModelInfo(folder.resolve().name, digest, "{question}", dtype="float32", read="logits")
        self.engine = f"the {config.recipe} network over {config.encoder}, on {self.device}"

    def look(self, image: Image) -> _View:
        return _View(self, image)


class _View:
    def __init__(self, model: SmallAnswerer, image: Image) -> None:
        self._model, self._image, self._config = model, image, model.network.config

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        return list(map(Answer, self._output(questions).yes.tolist())) if questions else []

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        """It can give only the answers that it was trained on, and chooses only among such."""
        places, replies = {answer: place for place, answer in enumerate(self._config.answers)}, list[str | None]()
        open_ones = {answer: answer for answer in self._config.answers[NO + 1 :]}
        rows = self._output([own.text for own in questions]).answers.tolist() if questions else []
        for question, scores in zip(questions, rows, strict=True):
            keys = {own: normalise(own) for own in question.options} or open_ones
            known = {own: scores[places[key]] for own, key in keys.items() if key in places}
            replies.append(max(known, key=known.__getitem__, default=None) if len(known) == len(keys) else None)
        return replies

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        fits = (self._model.sight.vectors(names) @ self._patches[0].cpu().T).amax(1)
        return [names[place] for place in fits.argsort(descending=True, stable=True)[:count].tolist()]

    @cached_property
    def _patches(self) -> Tensor:
        return self._model.sight.patches(self._image, self._config.levels)[None].to(self._model.device)

    @cached_property
    def _network(self) -> Network:
        return self._model.adapter.adapted(self._patches) if self._model.adapter else self._model.network

    @torch.no_grad()
    def _output(self, questions: Sequence[str]) -> Output:
        texts = self._model.sight.read(questions, self._model.device)
        output: Output = self._network(self._patches, texts.tokens.new_zeros(len(questions)), texts)
        return output
