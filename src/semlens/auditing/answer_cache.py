"""A model's answers behind the run store, keyed on the image's content and on all that decides an answer."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TypeVar

import msgspec

from semlens.formats import Sample, decode
from semlens.models import Answer, Answerer, ModelInfo, OpenQuestion, Unfinished, View, reply
from semlens.runtime import RunStore

Q = TypeVar("Q")
A = TypeVar("A")
S = TypeVar("S")

_Stored = tuple[float | None, float | None, str | None]


class _Record(msgspec.Struct, omit_defaults=True):
    """What the store holds for one image. An answer is (probability, mass, text)."""

    answers: dict[str, _Stored] = {}
    suggestions: dict[str, list[str] | None] = {}
    replies: dict[str, str | None] = {}
    second_answers: dict[str, _Stored] = {}
    second_replies: dict[str, str | None] = {}


class CachedView:
    """A `View` that asks the model only what the store lacks. A finished image is not even decoded.

    With `again`, a question is put to the model a second time, and that answer is stored too.
    """

    def __init__(self, sample: Sample, model: Answerer, store: RunStore) -> None:
        self._model, self._store = model, store
        self._data = sample.read()
        self.digest = hashlib.sha256(self._data).hexdigest()
        self._key = hashlib.sha256(msgspec.json.encode([self.digest, _description(model.info)])).hexdigest()
        self._record = self._stored()
        self._changed = False
        self.asked: set[str] = set()

    @classmethod
    def prepared(cls, sample: Sample, model: Answerer, store: RunStore) -> "CachedView":
        """A view whose image is decoded and preprocessed already, if the model is going to need it."""
        view = cls(sample, model, store)
        if not (view._record.answers or view._record.replies):
            _ = view.live
        return view

    @cached_property
    def live(self) -> View:
        return self._model.look(decode(self._data))

    @property
    def known(self) -> dict[str, Answer]:
        return {question: Answer(*answer) for question, answer in self._record.answers.items()}

    @property
    def known_replies(self) -> dict[str, str | None]:
        return dict(self._record.replies)

    def ask(self, questions: Sequence[str], again: bool = False) -> list[Answer]:
        kept = self._record.second_answers if again else self._record.answers
        stored = self._through(
            kept, questions, lambda new: self.live.ask(new), lambda a: (a.probability, a.mass, a.text)
        )
        return [Answer(*answer) for answer in stored]

    def reply(self, questions: Sequence[OpenQuestion], again: bool = False) -> list[str | None]:
        kept = self._record.second_replies if again else self._record.replies
        return self._through(kept, questions, lambda new: reply(self.live, new), lambda text: text)

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        key = hashlib.sha256(msgspec.json.encode([names, count])).hexdigest()[:16]
        if key not in self._record.suggestions:
            self._record.suggestions[key] = self.live.suggest(names, count)
            self._changed = True
        return self._record.suggestions[key]

    def refresh(self) -> None:
        """Take up what was stored since this view was made, as when the image before was a copy of this one."""
        self._record = self._stored()

    def save(self, seconds: float) -> None:
        if self._changed:
            self._store.put(self._key, msgspec.json.encode(self._record), seconds)

    def _through(
        self, kept: dict[str, S], questions: Sequence[Q], put: Callable[[list[Q]], list[A]], pack: Callable[[A], S]
    ) -> list[S]:
        keys = list(map(str, questions))
        self.asked.update(keys)
        if new := {key: question for key, question in zip(keys, questions, strict=True) if key not in kept}:
            try:
                kept.update(zip(new, map(pack, put(list(new.values()))), strict=True))
            except Unfinished as error:
                kept.update({key: pack(error.finished[i]) for i, key in enumerate(new) if i in error.finished})
                self._changed |= bool(error.finished)
                raise
            self._changed = True
        return [kept[key] for key in keys]

    def _stored(self) -> _Record:
        return msgspec.json.decode(self._store.get(self._key) or b"{}", type=_Record)


def _description(info: ModelInfo) -> dict[str, object]:
    """The model as keys hash it. Fields that most models leave unset are then left out, as format 1 requires."""
    return {name: value for name, value in asdict(info).items() if value or name not in ("open_template", "served")}
