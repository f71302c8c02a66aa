"""A detector's boxes in one picture, under the names that knowledge uses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from semlens.core.scene import Corners, area, shared_area
from semlens.formats.classes import DEFAULT_DETECTOR, taught_classes
from semlens.knowledge.kinds import is_kind
from semlens.knowledge.store import concept
from semlens.reasoning.describing.words import listed, loosely

# A class is a hint from the first score on, and a candidate from the second.
_HINT, CANDIDATE = 0.1, 0.3
# A softmax's score is raised to this power, and a sigmoid's is divided by this, to read as a probability.
_SOFTMAX_POWER, _SIGMOID_SURE = 4, 0.75
_SECOND_GUESS = 0.5


class Box(NamedTuple):
    """Its classes, with their scores from 0 to 1. `xyxy` is in the picture's pixels."""

    scores: dict[str, float]
    xyxy: Corners


@dataclass(frozen=True)
class Spots:
    size: tuple[int, int]
    boxes: list[Box]
    searched: frozenset[str]
    softmax: bool

    def probability(self, score: float) -> float:
        return score**_SOFTMAX_POWER if self.softmax else min(score / _SIGMOID_SURE, 1.0)

    def best(self) -> dict[str, Box]:
        """The best box of each class, best first."""
        ranked = sorted(((s, name, box) for box in self.boxes for name, s in box.scores.items()), key=lambda t: -t[0])
        best: dict[str, Box] = {}
        for _, name, box in ranked:
            best.setdefault(name, box)
        return best

    def instances(self, name: str) -> list[tuple[float, Corners]]:
        """The probability and box of each thing of a class, likeliest first, without second guesses at one."""
        kept: list[tuple[float, Corners]] = []
        for box in sorted((box for box in self.boxes if name in box.scores), key=lambda box: -box.scores[name]):
            if all(overlap(box.xyxy, other)[0] < _SECOND_GUESS for _, other in kept):
                kept.append((self.probability(box.scores[name]), box.xyxy))
        return kept

    def class_of(self, name: str) -> str:
        """A "puppy" is a "dog". A "table" is a "dining table" only where one was found. Other names stay."""
        own = concept(name)
        found = [kind for kind, box in self.best().items() if box.scores[kind] >= CANDIDATE]
        kinds = [kind for kind in (*found, *sorted(self.searched)) if is_kind(own, kind)]
        kinds += [kind for kind in found if own in kind.split()[1:] or kind in loosely().get(own, ())]
        kinds += [kind for kind in found if own in listed("general") and is_kind(kind, own)]
        return own if own in self.searched else next(iter(kinds), own)


class Spotter:
    def __init__(self, detector: str | None, device: str) -> None:
        from semlens.models.detector import load_detector

        model = detector or DEFAULT_DETECTOR
        self._detector = load_detector(model, device)
        self._classes = {index: concept(name) for index, name in taught_classes(model, self._detector.classes).items()}
        self.searched = frozenset(self._classes.values())

    def __call__(self, picture: Image) -> Spots:
        size, found, softmax = self._detector.detect(picture, _HINT, quick=True)
        scale, limits = picture.width / size[0], np.tile(picture.size, 2)
        boxes = [
            Box(scores, tuple(np.clip(np.multiply(detection.xyxy, scale), 0, limits).round(1).tolist()))
            for detection in found
            if (scores := {self._classes[at]: s for at, s in detection.scores.items() if at in self._classes})
        ]
        return Spots(picture.size, boxes, self.searched, softmax)


def overlap(first: Corners, second: Corners) -> tuple[float, float]:
    """What two boxes share, as a part of their union and as a part of the smaller."""
    shared, areas = shared_area(first, second), (area(first), area(second))
    return shared / (sum(areas) - shared or 1), shared / (min(areas) or 1)
