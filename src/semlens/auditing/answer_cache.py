"""A model's answers behind the run store, keyed on the image's content and on all that decides an answer."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property

import msgspec
from PIL.Image import Image

from semlens.core import Edit
from semlens.formats import Photo, decode
from semlens.models import Answer, Answerer, ModelInfo, OpenQuestion, Unfinished, View, reply

_Stored = tuple[float | None, float | None, str | None]


class _Record(msgspec.Struct, omit_defaults=True):
    """What the store holds for one image. An answer is (probability, mass, text). `edits` are keyed on pixels."""

    answers: dict[str, _Stored] = {}
    suggestions: dict[str, list[str] | None] = {}
    replies: dict[str, str | None] = {}
    second_answers: dict[str, _Stored] = {}
    second_replies: dict[str, str | None] = {}
    edits: dict[str, _Record] = {}


def store_key(photo: Photo, info: ModelInfo) -> str:
    """Fields that most models leave unset are then left out of it, as format 1 requires."""
    fields = {name: value for name, value in asdict(info).items() if value or name not in ("open_template", "served")}
    return hashlib.sha256(msgspec.json.encode([photo.digest, fields])).hexdigest()


def merged(first: bytes | None, second: bytes) -> bytes:
    """Both records' answers. Two workers may each have had a copy of one image."""

    def join(one: _Record, other: _Record) -> _Record:
        edits = {key: join(one.edits.get(key, _Record()), record) for key, record in other.edits.items()}
        fields = {name: getattr(one, name) | getattr(other, name) for name in _Record.__struct_fields__}
        return msgspec.structs.replace(_Record(**fields), edits=one.edits | edits)

    return msgspec.json.encode(join(*(msgspec.json.decode(data or b"{}", type=_Record) for data in (first, second))))


class CachedView:
    """A `View` that asks the model only what its record lacks.

    With `again`, a question is put to the model a second time, and that answer is recorded too.
    """

    def __init__(self, picture: Callable[[], Image], model: Answerer, record: _Record) -> None:
        self.picture, self._model, self._record = picture, model, record
        self.changed = False
        self.asked: set[str] = set()

    @cached_property
    def live(self) -> View:
        return self.look()

    @cached_property
    def _second(self) -> View:
        return self.look()

    def look(self) -> View:
        """A new view. One that has been asked a question may only remember its answer, as an ensemble's does."""
        return self._model.look(self.picture())

    @property
    def known(self) -> dict[str, Answer]:
        return {question: Answer(*answer) for question, answer in self._record.answers.items()}

    @property
    def known_replies(self) -> dict[str, str | None]:
        return dict(self._record.replies)

    def ask(self, questions: Sequence[str], again: bool = False) -> list[Answer]:
        kept = self._record.second_answers if again else self._record.answers
        stored = self._through(
            kept, questions, lambda new: self._asked(again).ask(new), lambda a: (a.probability, a.mass, a.text)
        )
        return [Answer(*answer) for answer in stored]

    def reply(self, questions: Sequence[OpenQuestion], again: bool = False) -> list[str | None]:
        kept = self._record.second_replies if again else self._record.replies
        return self._through(kept, questions, lambda new: reply(self._asked(again), new), lambda text: text)

    def suggest(self, names: Sequence[str], count: int) -> list[str] | None:
        key = hashlib.sha256(msgspec.json.encode([names, count])).hexdigest()[:16]
        if key not in self._record.suggestions:
            self._record.suggestions[key] = self.live.suggest(names, count)
            self.changed = True
        return self._record.suggestions[key]

    def _asked(self, again: bool) -> View:
        return self._second if again else self.live

    def _through[Q, S, A](
        self, kept: dict[str, S], questions: Sequence[Q], put: Callable[[list[Q]], list[A]], pack: Callable[[A], S]
    ) -> list[S]:
        keys = list(map(str, questions))
        self.asked.update(keys)
        if new := {key: question for key, question in zip(keys, questions, strict=True) if key not in kept}:
            try:
                kept.update(zip(new, map(pack, put(list(new.values()))), strict=True))
            except Unfinished as error:
                kept.update({key: pack(error.finished[i]) for i, key in enumerate(new) if i in error.finished})
                self.changed |= bool(error.finished)
                raise
            self.changed = True
        return [kept[key] for key in keys]


class PhotoView(CachedView):
    """The view of a photo, and of its edits. A finished photo with no edits is not even decoded."""

    def __init__(self, photo: Photo, model: Answerer, stored: bytes | None) -> None:
        super().__init__(lambda: decode(photo.data), model, _Record())
        self.photo = photo
        self.edits: dict[str, CachedView] = {}
        self.load(stored)

    def of(self, edit: Edit | None) -> CachedView:
        if edit is None:
            return self
        if edit.name not in self.edits:
            picture = edit.render()
            key = hashlib.sha256(str(picture.size).encode() + picture.tobytes()).hexdigest()[:32]
            record = self._record.edits.setdefault(key, _Record())
            self.edits[edit.name] = CachedView(lambda: picture, self._model, record)
        return self.edits[edit.name]

    def load(self, stored: bytes | None) -> None:
        self._record = msgspec.json.decode(stored or b"{}", type=_Record)

    def prepare(self) -> None:
        """Decode and preprocess the image, if the model is going to need it."""
        if not (self._record.answers or self._record.replies):
            _ = self.live

    def unsaved(self) -> bytes | None:
        """The record, if the model has added to it."""
        return msgspec.json.encode(self._record) if any(v.changed for v in (self, *self.edits.values())) else None
