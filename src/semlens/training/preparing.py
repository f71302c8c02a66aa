"""Turning images into lessons, with the model as it is before training."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import msgspec
from PIL.Image import Image

from semlens.auditing.settings import Settings
from semlens.core import Edit, ImageError, Probe
from semlens.formats import Photo, Sample
from semlens.knowledge import everyday
from semlens.language import noun
from semlens.models.learning import Learner, LearningView
from semlens.probes import ProbeMaker, Subject, Tools, generator, remaining
from semlens.probes.logic import logic_probe
from semlens.training.anchors import Anchor, anchors
from semlens.training.lessons import Lesson, Place, implied_labels, lesson_of
from semlens.training.rewording import reworded
from semlens.training.self_labelling import SelfLabeller, guesses, survey
from semlens.training.shelf import Shelf

_PAIRS = 3


class Prepared(msgspec.Struct):
    """All that one image gives. `picture` names its features on the shelf."""

    picture: str
    lessons: list[Lesson] = []
    anchors: list[Anchor] = []
    declined: dict[str, int] = {}
    skipped: str | None = None


class Preparer:
    """Puts on the shelf, under names that start with `part`, whatever is not there yet."""

    # Whether the teacher may be asked for the labels that the data lacks.
    may_guess = True

    def __init__(
        self, part: str, samples: Sequence[Sample], settings: Settings, tools: Tools, teacher: Learner, shelf: Shelf
    ) -> None:
        self._part, self._samples, self._settings, self._teacher, self._shelf = part, samples, settings, teacher, shelf
        self._maker = ProbeMaker(samples, settings.seed, settings.wording, settings.vocabulary, tools)
        names = settings.vocabulary
        self._vocabulary = everyday().vocabulary if names is None else list(dict.fromkeys(map(noun, names)))
        self._labeller = SelfLabeller((), ())

    def is_bare(self, index: int) -> bool:
        """Whether the model has to say what the logic probes of this image are about."""
        sample = self._samples[index]
        return self.may_guess and "logic" in self._settings.probes and sample.scene is None and not sample.questions

    def survey(self, index: int) -> None:
        if not self._shelf.has(name := f"{self._part}-{index}.beliefs"):
            try:
                photo = Photo(self._samples[index].read())
                beliefs = survey(_Views(self, index, photo)[None], self._vocabulary, self._rng("survey", photo))
            except ImageError:  # It is named as skipped when its lessons are due.
                beliefs = {}
            self._shelf.put(name, beliefs)

    def weigh(self, surveyed: Iterable[int]) -> None:
        """To be called once every survey is on the shelf."""
        self._labeller = SelfLabeller(map(self._beliefs, surveyed), self._vocabulary)

    def prepare(self, index: int, turns: int, anchored: bool) -> None:
        if self._shelf.has(name := f"{self._part}-{index}"):
            return
        try:
            views, declined = _Views(self, index, Photo(self._samples[index].read())), Counter[str]()
            lessons = [self._lesson(index, views, turn, Counter() if turn else declined) for turn in range(turns)]
            prepared = Prepared(views.picture(None) if anchored else "", list(filter(None, lessons)), [], declined)
            places = self.places(index, views.photo)
            for lesson in prepared.lessons:
                lesson.places = places
            if anchored:
                rng = self._rng("anchors", views.photo)
                prepared.anchors = anchors(self._teacher, views[None], self._vocabulary, rng)
        except ImageError as error:
            prepared = Prepared("", skipped=str(error))
        self._shelf.put(name, prepared)

    def places(self, index: int, photo: Photo) -> list[Place]:
        return []

    def encoded(self, index: int, edit: str, picture: Callable[[], Image]) -> str:
        """The name of a picture's features, which are then on the shelf."""
        name = f"{self._part}-{index}-{hashlib.sha256(edit.encode()).hexdigest()[:16]}.safetensors"
        if not self._shelf.has(name):
            self._shelf.put_features(name, self._teacher.encode(picture()))
        return name

    def recall(self, name: str) -> LearningView:
        return self._teacher.recall(self._shelf.features(name))

    def _lesson(self, index: int, views: _Views, turn: int, declined: Counter[str]) -> Lesson | None:
        sample, kinds, photo = self._samples[index], self._settings.probes, views.photo
        drawn: list[tuple[Probe, bool]] = []
        for place, kind in enumerate(kinds):
            budget = (self._settings.questions_per_image + place) // len(kinds)
            if not (self.may_guess or generator(kind).suits(sample, False)):
                continue
            if kind == "logic" and not sample.questions:
                drawn += [(probe, self.is_bare(index)) for probe in self._logic(index, photo, turn, budget, declined)]
            else:
                # Labels allow the draw of an export, whose words do not give its answers away.
                view = None if generator(kind).suits(sample, False) else views[None]
                made = self._maker.make(index, photo, view, [kind], budget, declined, turn)
                drawn += [(probe, view is not None) for probe in made]
        rng = self._rng(f"given {turn}", photo)
        given = rng.sample(sample.questions, min(len(sample.questions), self._settings.questions_per_image))
        drawn += [(probe, False) for probe in remaining(sample.name, given, (probe for probe, _ in drawn))]
        labelled = []
        for probe, guessed in drawn:
            labels = implied_labels(probe, guesses(probe, views) if guessed else {})
            labelled.append((reworded(probe, rng, probe.kind == "logic" and not sample.questions), labels, guessed))
        return lesson_of(labelled, self._teacher, views.picture, declined)

    def _logic(self, index: int, photo: Photo, turn: int, budget: int, declined: Counter[str]) -> list[Probe]:
        sample, rng = self._samples[index], self._rng(f"logic {turn}", photo)
        if sample.scene is None:
            subjects = self._labeller.subjects(self._beliefs(index), _PAIRS, rng)
        else:
            world = self._maker.chooser.world
            present = list(islice(world.present(sample.scene, rng, declined), _PAIRS))
            absent = islice(world.absent(sample.scene, rng, declined), max(len(present), 2))
            subjects = [Subject(name, name in present, True) for name in (*present, *absent)]
        if len(subjects) < 2:
            declined["too few things that are surely there or surely not"] += 1
            return []
        subjects = rng.sample(subjects, min(len(subjects), budget - 1))
        return [logic_probe(sample.name, subjects, budget, rng, self._settings.wording)]

    def _beliefs(self, index: int) -> dict[str, float]:
        return self._shelf.get(f"{self._part}-{index}.beliefs", dict[str, float])

    def _rng(self, purpose: str, photo: Photo) -> random.Random:
        return random.Random(f"{self._settings.seed} training {purpose} {photo.digest}")


class _Views(dict[Edit | None, LearningView]):
    """The teacher's view of a photo under None, and of each edit under that edit. Each is made when first needed."""

    def __init__(self, preparer: Preparer, index: int, photo: Photo) -> None:
        self._preparer, self._index, self.photo = preparer, index, photo

    def picture(self, edit: Edit | None) -> str:
        if edit is None:
            return self._preparer.encoded(self._index, "", lambda: self.photo.picture)
        return self._preparer.encoded(self._index, edit.name, edit.render)

    def __missing__(self, edit: Edit | None) -> LearningView:
        return self.setdefault(edit, self._preparer.recall(self.picture(edit)))
