"""What the layers above know of a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, slots=True)
class Answer:
    """A reply to a yes/no question.

    `probability` is that of yes, or None for no answer. `mass` is the probability that the model put on
    yes and no together, where logits were read. `text` is what it said instead, or what it generated.
    """

    probability: float | None
    mass: float | None = None
    text: str | None = None

    @property
    def yes(self) -> bool | None:
        return None if self.probability is None else self.probability > 0.5


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """Everything about a model that decides its answers. Stored answers are keyed on it.

    `pinned` is false when `revision` may stay the same although the answers change, as with a function
    that closes over weights.
    """

    name: str
    revision: str
    prompt_template: str
    system_prompt: str | None = None
    preprocessing: str | None = None
    image_size: int | None = None
    dtype: str | None = None
    read: str = "reply"
    max_new_tokens: int | None = None
    pinned: bool = True


class View(Protocol):
    """One image as a model sees it. All questions to a view share the work done on the image."""

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        """Answer yes/no questions, each as if it were the only one."""
        ...

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        """The `count` names that the model most readily gives for the image; None if it cannot say."""
        ...


@runtime_checkable
class Answerer(Protocol):
    """A model that answers questions about images. `engine` says in words how it is run."""

    info: ModelInfo
    engine: str

    def look(self, image: Image) -> View:
        """Preprocess an RGB image. May be called from another thread while an earlier view is in use."""
        ...
