"""The things in a scene, and which of them a viewer would surely see."""

from dataclasses import dataclass
from math import inf

from semlens.core import Entity, Scene
from semlens.core.scene import area, shared_area
from semlens.knowledge import LabelledWorld, everyday
from semlens.knowledge.naming import category, is_distinct, is_person
from semlens.knowledge.presence import MIN_CONFIDENCE, MIN_COVERAGE
from semlens.language import Noun, noun
from semlens.language.sides import SIDE
from semlens.probes.mentions import speaks_of

Box = tuple[float, float, float, float]

# Shares of the picture. A thing that a caption names, or that was rendered, may be small. At the frame it may be just
# a sliver, and a person just an arm.
_VOUCHED, _STRIKING, _CUT_OFF, _CUT_OFF_PERSON = 0.004, 0.01, 0.04, 0.1
# With this share of the picture, a label needs nothing to bear it out, and its thing is the one that is meant.
DOMINANT = 0.1
# Two boxes that share more of the smaller may be of one thing, or of one that hides the other.
SAME_THING = 0.5
MOST_COUNTED = 5
# An outline that fills less of its box than this is mostly hidden.
_MIN_FILL = 0.2
# From this many captions on, a label that they pass over is in doubt, and so is what only one of them says.
SEVERAL_CAPTIONS = 3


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
    def size(self) -> float:
        return area(self.box)

    def middle(self, axis: int) -> float:
        return (self.box[axis] + self.box[axis + 2]) / 2

    def overlap(self, other: Referent) -> float:
        return shared_area(self.box, other.box)


def things_in(scene: Scene, captions: tuple[str, ...], world: LabelledWorld, smallest: float = 0) -> list[Referent]:
    """Every entity that covers the `smallest` share of the picture, as yet with no text, largest first."""
    things, described = [], _described(scene) if scene.searched is None else set()
    for index, entity in enumerate(scene.entities):
        if (size := scene.coverage(entity) or 0) < smallest:
            continue
        name, box = noun(entity.name), shares(entity, scene)
        if entity.depth is not None and entity.area is not None:
            least = _VOUCHED
        elif described and index not in described:
            least = DOMINANT
        else:
            least = _least(name, box, captions, world, bool(described))
        size = min(size, area(box)) if entity.xyxy else size
        clear = entity.confidence >= MIN_CONFIDENCE and size >= max(least, _MIN_FILL * area(box))
        things.append(Referent("", name, entity, box, clear and not entity.crowd))
    return sorted(things, key=lambda thing: (-thing.size, thing.box, thing.name.lemma))


def is_one_thing(name: Noun) -> bool:
    """For a scene graph's label, which may be a part, stuff, scenery or a plural."""
    return is_distinct(name) and (name.number == "singular" or (name.number == "plural" and name.lemma == name.text))


def _described(scene: Scene) -> set[int]:
    """A scene graph's wrong labels are mostly those with nothing said of them. GQA computes its left and right."""
    described = {index for index, entity in enumerate(scene.entities) if entity.attributes}
    described.update(i for r in scene.relations if not SIDE.search(r.predicate) for i in (r.subject, r.object))
    return described


def _least(name: Noun, box: Box, captions: tuple[str, ...], world: LabelledWorld, described: bool) -> float:
    """The share of the picture from which its label is believed."""
    at_the_frame = min(box[0], box[1], 1 - box[2], 1 - box[3]) < 0.01
    if speaks_of(captions, name):
        return MIN_COVERAGE if at_the_frame else _VOUCHED
    passed_over = len(captions) >= SEVERAL_CAPTIONS
    if world.is_guessed(name):
        return inf if passed_over else DOMINANT
    if at_the_frame:
        return _CUT_OFF_PERSON if is_person(name) else _CUT_OFF
    striking = category(name) in everyday().conspicuous or (described and not is_person(name))
    return _STRIKING if striking and not passed_over else MIN_COVERAGE


def shares(entity: Entity, scene: Scene) -> Box:
    extents = (scene.width or 1, scene.height or 1) * 2
    left, top, right, bottom = (
        min(max(value / extent, 0), 1) for value, extent in zip(entity.xyxy or (0, 0, 0, 0), extents, strict=True)
    )
    return left, top, right, bottom
