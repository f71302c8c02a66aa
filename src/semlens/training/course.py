"""The course: which images are prepared, and which lesson comes when. It is the same for any number of processes."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from semlens.training.anchors import Anchor
from semlens.training.lessons import Lesson
from semlens.training.preparing import Prepared, Preparer
from semlens.training.shelf import Shelf
from semlens.training.team import Team

# After this many draws from one image, its lessons are repeated.
_MOST_TURNS = 16
# Writing anchors is slow, so further images borrow those of the first.
_ANCHORED_IMAGES = 128
_ANCHORS_A_LESSON = 3


@dataclass
class Course:
    """`images` are those that gave a lesson. The counts are over all distinct lessons."""

    part: str
    shelf: Shelf
    seed: int
    images: list[int] = field(default_factory=list)
    anchored: list[int] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)
    guessed_plain: Counter[bool] = field(default_factory=Counter)
    declined: Counter[str] = field(default_factory=Counter)
    skipped: dict[int, str] = field(default_factory=dict)

    def add(self, index: int) -> None:
        prepared = self.prepared(index)
        self.declined.update(prepared.declined)
        if prepared.skipped:
            self.skipped[index] = prepared.skipped
        if prepared.lessons:
            self.images.append(index)
        if prepared.anchors:
            self.anchored.append(index)
        for task in (task for lesson in prepared.lessons for task in lesson.tasks):
            has_label = task.reply or task.label is not None
            self.labels["none" if not has_label else "model" if task.guessed else "data"] += 1
            if task.guessed and task.label is not None and task.parent is None:
                self.guessed_plain[task.label] += 1

    def lesson(self, number: int) -> tuple[Lesson, str, list[Anchor]]:
        """The lesson with that place in the course, and its anchors with the name of their picture."""
        epoch, place = divmod(number, len(self.images))
        prepared = self.prepared(self.images[_shuffled(len(self.images), self.seed, epoch)[place]])
        lesson = prepared.lessons[epoch % len(prepared.lessons)]
        if self.anchored and not prepared.anchors:
            prepared = self.prepared(self.anchored[number % len(self.anchored)])
        rng = random.Random(f"{self.seed} anchors {number}")
        return lesson, prepared.picture, rng.sample(prepared.anchors, min(len(prepared.anchors), _ANCHORS_A_LESSON))

    def prepared(self, index: int) -> Prepared:
        return self.shelf.get(f"{self.part}-{index}", Prepared)


def prepare_course(
    course: Course, preparer: Preparer, digests: Sequence[str], lessons: int, anchored: bool, team: Team
) -> Course:
    """Prepare as many images, and as many draws from each, as `lessons` lessons take."""
    chosen = sorted(range(len(digests)), key=digests.__getitem__)
    random.Random(f"{course.seed} images").shuffle(chosen)
    del chosen[lessons:]
    turns, with_anchors = min(math.ceil(lessons / len(chosen)), _MOST_TURNS), chosen[: _ANCHORED_IMAGES * anchored]
    if bare := list(filter(preparer.is_bare, chosen)):
        team.share("Surveying", preparer.survey, bare)
        preparer.weigh(bare)
    team.share("Preparing", lambda index: preparer.prepare(index, turns, index in with_anchors), chosen)
    for index in chosen:
        course.add(index)
    return course


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, epoch: int) -> list[int]:
    return random.Random(f"{seed} epoch {epoch}").sample(range(count), count)
