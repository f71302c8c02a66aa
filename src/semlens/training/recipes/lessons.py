"""Lessons for a recipe's VQA network. Their labels all come from the data, since it has no opinions to begin with."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log
from statistics import fmean
from typing import cast

from PIL.Image import Image

from semlens.auditing.settings import Settings
from semlens.formats import Photo, Sample
from semlens.models import OpenQuestion, normalise
from semlens.models.learning import Features, Learner
from semlens.models.small.sight import Sight
from semlens.probes import Tools
from semlens.probes.distances import spans
from semlens.probes.layout import Layout
from semlens.training.course import Course
from semlens.training.lessons import Lesson, Place, Task
from semlens.training.preparing import Preparer
from semlens.training.shelf import Shelf


class Scribe:
    """As much of a `Learner` as preparing needs. An answer's tokens are its bytes."""

    def __init__(self, sight: Sight, levels: Sequence[int]) -> None:
        self._sight, self._levels = sight, levels

    def encode(self, image: Image) -> Features:
        return {"patches": self._sight.patches(image, self._levels)}

    def prompt(self, question: str | OpenQuestion) -> str:
        return question if isinstance(question, str) else question.text

    def spelled(self, question: OpenQuestion, answer: str) -> tuple[int, ...]:
        return tuple(normalise(answer).encode())


def answer_of(task: Task) -> str | None:
    return bytes(task.reply).decode() if task.reply else None if task.label is None else "yes" if task.label else "no"


class LabelledPreparer(Preparer):
    may_guess = False

    def __init__(
        self, part: str, samples: Sequence[Sample], settings: Settings, tools: Tools, scribe: Scribe, shelf: Shelf
    ) -> None:
        super().__init__(part, samples, settings, tools, cast(Learner, scribe), shelf)

    def places(self, index: int, photo: Photo) -> list[Place]:
        """Depth is the logarithm of a thing's distance, less the mean of those in its picture."""
        if "geometry" not in self._settings.probes:
            return []
        context = self._maker.context(index, photo, None, 0, random.Random(0), Counter())
        things = Layout(context, lambda thing: not (thing.sided or thing.spread)).things
        depths = [log(fmean(span)) if span else None for span in spans(context, things)] if things else []
        mean = fmean([depth for depth in depths if depth is not None] or [0])
        return [
            (thing.text, thing.middle(0) - 0.5, thing.middle(1) - 0.5, None if depth is None else depth - mean)
            for thing, depth in zip(things, depths, strict=True)
        ]


def all_lessons(course: Course) -> Iterator[Lesson]:
    return (lesson for index in course.images for lesson in course.prepared(index).lessons)
