"""A model that keeps its work on the last few images, and its answers about them, between requests."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from traceback import format_exception
from typing import NamedTuple

from PIL.Image import Image

from semlens.core import ModelError, SemlensError
from semlens.language import sense
from semlens.models import Answer, Answerer, OpenQuestion, View, reply
from semlens.reasoning import ConsistentView

# A view of a local model holds the image's keys and values, which may take hundreds of megabytes.
MAX_IMAGES = 4
MAX_ANSWERS = 5_000


class _RememberingView:
    def __init__(self, view: View) -> None:
        self._view = view
        self._answers: dict[str, Answer] = {}
        self._replies: dict[OpenQuestion, str | None] = {}
        self.asked = 0

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        return self._recalled(self._answers, questions, self._view.ask)

    def reply(self, questions: Sequence[OpenQuestion]) -> list[str | None]:
        return self._recalled(self._replies, questions, partial(reply, self._view))

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        with _blaming_the_model():
            return self._view.suggest(names, count)

    def _recalled[Q, R](self, memory: dict[Q, R], questions: Sequence[Q], put: Callable[[list[Q]], list[R]]) -> list[R]:
        self.asked += len(questions)
        if new := [question for question in dict.fromkeys(questions) if question not in memory]:
            with _blaming_the_model():
                memory.update(zip(new, put(new), strict=True))
        return [memory[question] for question in questions]


class _BySense:
    """The first wording answers for all: "Is there beer?" may come after "no beer", whose part has "any beer"."""

    def __init__(self, view: _RememberingView) -> None:
        self._view, self.reply, self.suggest = view, view.reply, view.suggest
        self._wordings: dict[str, str] = {}

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        return self._view.ask([self._wordings.setdefault(sense(question), question) for question in questions])


class _Seen(NamedTuple):
    view: _RememberingView
    repaired: ConsistentView


class Remembering:
    """For one thread at a time."""

    def __init__(self, model: Answerer) -> None:
        self._model, self.info, self.engine = model, model.info, model.engine
        self._seen: OrderedDict[tuple[tuple[int, int], bytes], _Seen] = OrderedDict()

    def look(self, image: Image) -> View:
        return self._recall(image).view

    def repaired(self, image: Image) -> ConsistentView:
        """A view whose answers agree with each other, in whatever order the questions come."""
        return self._recall(image).repaired

    def _recall(self, image: Image) -> _Seen:
        key = image.size, hashlib.sha256(image.tobytes()).digest()
        if (seen := self._seen.pop(key, None)) is None or seen.view.asked > MAX_ANSWERS:
            with _blaming_the_model():
                view = _RememberingView(self._model.look(image))
            seen = _Seen(view, ConsistentView(_BySense(view)))
        self._seen[key] = seen
        if len(self._seen) > MAX_IMAGES:
            self._seen.popitem(last=False)
        return seen


@contextmanager
def _blaming_the_model() -> Iterator[None]:
    try:
        yield
    except SemlensError:
        raise
    except Exception as error:  # A user's function, or a device that is out of memory.
        raise ModelError("".join(format_exception(error))) from error
