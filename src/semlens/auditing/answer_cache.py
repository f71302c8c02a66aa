"""A model's answers behind the run store, keyed on the image's content and on all that decides an answer."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cached_property

import msgspec

from semlens.core import ImageError, RunError
from semlens.formats import Sample, decode
from semlens.models import Answer, Answerer, ModelInfo, View
from semlens.runtime import RunStore

_RECHECKED_IMAGES = 3
_RECHECKED_QUESTIONS = 8


class _Record(msgspec.Struct):
    """What the store holds for one image. An answer is (probability, mass, text)."""

    answers: dict[str, tuple[float | None, float | None, str | None]] = {}
    suggestions: dict[str, list[str] | None] = {}


class CachedView:
    """A `View` that asks the model only what the store lacks. A finished image is not even decoded."""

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
        if not view._record.answers:
            _ = view.live
        return view

    @cached_property
    def live(self) -> View:
        return self._model.look(decode(self._data))

    @property
    def known(self) -> dict[str, Answer]:
        return {question: Answer(*answer) for question, answer in self._record.answers.items()}

    def ask(self, questions: Sequence[str]) -> list[Answer]:
        self.asked.update(questions)
        answers = self._record.answers
        if new := [question for question in dict.fromkeys(questions) if question not in answers]:
            for question, answer in zip(new, self.live.ask(new), strict=True):
                answers[question] = (answer.probability, answer.mass, answer.text)
            self._changed = True
        return [Answer(*answers[question]) for question in questions]

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        key = hashlib.sha256(msgspec.json.encode([names, count])).hexdigest()[:16]
        if key not in self._record.suggestions:
            self._record.suggestions[key] = self.live.suggest(names, count)
            self._changed = True
        return self._record.suggestions[key]

    def refresh(self) -> None:
        """Take up what was stored since this view was made, as when the image before was a copy of this one."""
        if not self._record.answers:
            self._record = self._stored()

    def save(self, seconds: float) -> None:
        if self._changed:
            self._store.put(self._key, msgspec.json.encode(self._record), seconds)

    def _stored(self) -> _Record:
        return msgspec.json.decode(self._store.get(self._key) or b"{}", type=_Record)


def _description(info: ModelInfo) -> dict[str, object]:
    """The model as keys hash it. Fields that format 1 lacks are left out while unset, so its keys stay valid."""
    return {name: value for name, value in asdict(info).items() if value or name not in ("open_template", "served")}


def check_unchanged(model: Answerer, samples: Iterable[Sample], store: RunStore, out: object) -> None:
    """Ask a model with no trustworthy revision some stored questions again, and refuse if it has changed."""
    checked = 0
    for sample in samples:
        try:
            view = CachedView(sample, model, store)
        except ImageError:
            continue
        if not (known := view.known):
            continue
        questions = list(known)[:: -(-len(known) // _RECHECKED_QUESTIONS)]
        now = view.live.ask(questions)
        if not _agree(now, [known[question] for question in questions]):
            # A model that samples its answers differs from itself too, and then nothing can be concluded.
            if all(_agree(now, view.live.ask(questions)) for _ in range(2)):
                raise RunError(
                    f"{out} holds another run: {model.info.name} now answers differently about {sample.name}. "
                    "Choose another --out."
                )
            return
        if (checked := checked + 1) == _RECHECKED_IMAGES:
            return


def _agree(first: list[Answer], second: list[Answer]) -> bool:
    return all(
        a.probability == b.probability
        or (a.probability is not None and b.probability is not None and abs(a.probability - b.probability) < 1e-3)
        for a, b in zip(first, second, strict=True)
    )
