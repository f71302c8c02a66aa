"""What the models that wrap another model share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from semlens.core import InputError
from semlens.formats.images import Picture
from semlens.models import Answerer, Unfinished, View


class Wrapper(ABC):
    """Its `name` keeps its stored answers apart from those of the `model` inside."""

    def __init__(self, model: Answerer, name: str) -> None:
        self.model = model
        self.info = replace(model.info, name=name)
        self.engine = model.engine

    @abstractmethod
    def look(self, image: Picture) -> View: ...

    def __call__(self, image: Picture, question: str) -> float | None:
        """The probability of yes, or None for no answer."""
        return self.look(image).ask([question])[0].probability


def check_listed(questions: Sequence[str]) -> None:
    if isinstance(questions, str):
        raise InputError(f"A view takes a list of questions. Write [{questions!r}].")


@contextmanager
def keeping(memory: dict[Any, Any], asked: Sequence[Any], ready: Callable[[], dict[int, Any]]) -> Iterator[None]:
    """If the model stops partway, keep its answers, and report those of our own questions that they settle."""
    try:
        yield
    except Unfinished as error:
        memory.update({asked[index]: answer for index, answer in error.finished.items()})
        raise Unfinished(str(error), ready()) from None
