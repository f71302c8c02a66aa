"""The trainable form of a model: what the trainer knows of it, and how one is loaded."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from semlens.core import InputError
from semlens.models.options import ModelOptions
from semlens.models.protocol import Answerer, OpenQuestion, Turn, WritingView
from semlens.models.small.stored import is_small

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor, nn

    from semlens.models.checkpoint import Checkpoint
    from semlens.models.logits import LogitReader

# What the frozen part of a model makes of an image.
Features = dict[str, "Tensor"]


class LearningView(WritingView, Protocol):
    def follow(self, turns: Sequence[Turn]) -> Tensor:
        """A row of logits for each token of each turn's reply. Gradients pass through it."""
        ...

    def write(self, prompts: Sequence[str], limit: int) -> list[Turn]:
        """Each prompt with the model's own reply, of up to `limit` tokens."""
        ...


class Learner(Answerer, Protocol):
    """An answerer whose work on an image can be stored, and whose language layers can be trained."""

    checkpoint: Checkpoint
    model: Any
    processor: Any
    reader: LogitReader

    def encode(self, image: Image) -> Features: ...

    def recall(self, features: Features) -> LearningView: ...

    def prompt(self, question: str | OpenQuestion) -> str: ...

    def spelled(self, question: OpenQuestion, answer: str) -> tuple[int, ...]:
        """The tokens with which the model would give that answer, and then stop."""
        ...

    def language(self) -> Sequence[nn.Module]:
        """All that runs after the image is encoded."""
        ...

    def layers(self) -> nn.ModuleList:
        """The layers that read a question, from the first to the last."""
        ...

    def is_adaptable(self, name: str) -> bool:
        """Whether this linear map in one of those layers should get an adapter."""
        ...


def load_learner(model: object, options: ModelOptions, training: bool) -> Learner:
    """Unless it is for `training`, it gets the kernels that only infer."""
    if options.base_url is not None or not isinstance(model, str | os.PathLike) or ".py:" in os.fspath(model):
        raise InputError("Training needs the model's weights. Give --model a name on Hugging Face or a folder.")

    if is_small(os.fspath(model)):
        raise InputError(f"{model} is a recipe's network, which is not trained further. Give --recipe, and more data.")

    from semlens.models.checkpoint import Checkpoint, quiet

    with quiet():
        checkpoint = Checkpoint(os.fspath(model), options, merge=not training)
        if checkpoint.is_blip:
            from semlens.models.blip_learner import BlipLearner

            return BlipLearner(checkpoint, may_tune=not training)
        from semlens.models.chat_learner import ChatLearner

        return ChatLearner(checkpoint, may_tune=not training)
