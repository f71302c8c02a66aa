"""What the layers above know of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

from semlens.core import ModelError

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
class OpenQuestion:
    """A question that is answered in words, or by choosing one of `options`.

    A `free` one asks for a sentence, and reaches the model with no template around it.
    """

    text: str
    options: tuple[str, ...] = ()
    free: bool = False

    def __str__(self) -> str:
        lines = (f"{letter}. {option}" for letter, option in zip(ascii_uppercase, self.options, strict=False))
        return "\n".join([self.text, *lines])

    @classmethod
    def read(cls, listing: str, options: tuple[str, ...]) -> OpenQuestion:
        """The inverse of `str`."""
        return cls(listing.removesuffix(str(cls("", options))), options)


class Turn(NamedTuple):
    """A prompt as the model gets it, and the tokens of a reply. With none, it stands for a reply's first token."""

    prompt: str
    reply: tuple[int, ...] = ()

    @property
    def rows(self) -> int:
        """How many rows of logits it gets."""
        return len(self.reply) or 1


class Unfinished(ModelError):
    """A model stopped partway through a call. `finished` holds what it had answered, by position."""

    def __init__(self, message: str, finished: Mapping[int, Any]) -> None:
        super().__init__(message)
        self.finished = finished


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """Everything about a model that decides its answers. Stored answers are keyed on it.

    `pinned` is false when `revision` may stay the same although the answers change, as with a function
    that closes over weights. `open_template` is None unless the user gave one. A `served` model may answer one
    question in two ways, and an audit measures how often.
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
    open_template: str | None = None
    served: bool = False


class View(Protocol):
    """One image as a model sees it. All questions to a view share the work done on the image."""

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        """Answer yes/no questions, each as if it were the only one."""
        ...

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        """The `count` names that the model most readily gives for the image; None if it cannot say."""
        ...


@runtime_checkable
class WritingView(View, Protocol):
    """A view that also answers in words. Without this, open questions go unanswered."""

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        """The model's words for each question, thought included; None where it gave none."""
        ...


@runtime_checkable
class WeighingView(WritingView, Protocol):
    """A view that also knows what else it might have replied."""

    def weigh(self, questions: Sequence[OpenQuestion]) -> list[list[tuple[str, float]]]:
        """Likely replies to each question, with the probability of their first token. The first is `reply`'s."""
        ...


@runtime_checkable
class Answerer(Protocol):
    """A model that answers questions about images. `engine` says in words how it is run."""

    info: ModelInfo
    engine: str

    def look(self, image: Image) -> View:
        """Preprocess an RGB image. May be called from another thread while an earlier view is in use."""
        ...


def reply(view: View, questions: Sequence[OpenQuestion]) -> list[str | None]:
    """The replies of any view, whether or not it can write."""
    return view.reply(questions) if questions and isinstance(view, WritingView) else [None] * len(questions)


def weigh(view: View, questions: Sequence[OpenQuestion]) -> list[list[tuple[str, float]]]:
    """The likely replies of any view. One that cannot weigh them is taken to be sure."""
    if questions and isinstance(view, WeighingView):
        return view.weigh(questions)
    return [[] if text is None else [(text, 1.0)] for text in reply(view, questions)]
