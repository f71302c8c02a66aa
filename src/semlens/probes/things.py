"""The things in a scene, and which of them a viewer would surely see."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from semlens.core import Entity, Scene
from semlens.knowledge import everyday
from semlens.knowledge.naming import category, is_distinct, is_person
from semlens.knowledge.presence import MIN_CONFIDENCE, MIN_COVERAGE
from semlens.language import Noun, noun
from semlens.language.sides import SIDE

Box = tuple[float, float, float, float]

# Shares of the picture. A thing that a caption names, or that was rendered, may be small. At the frame it may be just
# a sliver, and a person just an arm.
_VOUCHED, _STRIKING, _CUT_OFF, _CUT_OFF_PERSON = 0.004, 0.01, 0.04, 0.1
# With this share of the picture, a thing is the one that is meant even if a scene graph left out another.
DOMINANT = 0.1
# An outline that fills less of its box than this is mostly hidden.
_MIN_FILL = 0.2
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True, slots=True)
class Referent:
    """`box` is in shares of the picture. One that is `sided` has its side in its `text`: "the dog on the left".

    One that is `spread` has a box round several things, so that what is said of it holds whichever of them is meant.
    """

    text: str
    name: Noun
    entity: Entity
    box: Box
    clear: bool = False
    sided: bool = False
    spread: bool = False

    @property
    def verb(self) -> str:
        return "are" if self.name.number == "plural" else "is"

    @property
    def size(self) -> float:
        return _area(self.box)

    def middle(self, axis: int) -> float:
        return (self.box[axis] + self.box[axis + 2]) / 2

    def overlap(self, other: "Referent") -> float:
        a, b = self.box, other.box
        return _area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def things_in(scene: Scene, mentioned: Sequence[Noun]) -> list[Referent]:
    """Every entity, as yet with no text, largest first."""
    vouched, things = set(map(category, mentioned)), []
    described = _described(scene) if scene.searched is None else set()
    for index, entity in enumerate(scene.entities):
        name, box = noun(entity.name), _shares(entity, scene)
        least = _VOUCHED if entity.depth is not None and entity.area is not None else _least(name, box, vouched)
        if described and index not in described:
            least = DOMINANT
        elif described and not is_person(name):
            least = max(least / 2, _STRIKING)
        size = min(scene.coverage(entity) or 0, _area(box))
        clear = entity.confidence >= MIN_CONFIDENCE and size >= max(least, _MIN_FILL * _area(box))
        things.append(Referent("", name, entity, box, clear and not entity.crowd))
    return sorted(things, key=lambda thing: (-thing.size, thing.box, thing.name.lemma))


def mentions(captions: Sequence[str]) -> list[Noun]:
    """Every word and pair of words, read as a noun."""
    words = _WORD.findall(" ".join(captions).lower())
    return [noun(text) for text in (*words, *map("{} {}".format, words, words[1:])) if not text.startswith("a ")]


def is_one_thing(name: Noun) -> bool:
    """For a scene graph's label, which may be a part, stuff, scenery or a plural."""
    return is_distinct(name) and (name.number == "singular" or (name.number == "plural" and name.lemma == name.text))


def _described(scene: Scene) -> set[int]:
    """A scene graph's wrong labels are mostly those with nothing said of them. GQA computes its left and right."""
    described = {index for index, entity in enumerate(scene.entities) if entity.attributes}
    described.update(i for r in scene.relations if not SIDE.search(r.predicate) for i in (r.subject, r.object))
    return described


def _least(name: Noun, box: Box, vouched: set[Noun]) -> float:
    at_the_frame = min(box[0], box[1], 1 - box[2], 1 - box[3]) < 0.01
    if category(name) in vouched:
        return MIN_COVERAGE if at_the_frame else _VOUCHED
    if at_the_frame:
        return _CUT_OFF_PERSON if is_person(name) else _CUT_OFF
    return _STRIKING if category(name) in everyday().conspicuous else MIN_COVERAGE


def _shares(entity: Entity, scene: Scene) -> Box:
    extents = (scene.width or 1, scene.height or 1) * 2
    left, top, right, bottom = (
        min(max(value / extent, 0), 1) for value, extent in zip(entity.xyxy or (0, 0, 0, 0), extents, strict=True)
    )
    return left, top, right, bottom


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
