"""What a scene's labels settle about each kind of thing in it: how many there are, and that there are no more."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

from semlens.core import Entity, Scene
from semlens.knowledge import everyday, related
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import Noun, noun
from semlens.language.rewriting.inflection import in_number
from semlens.probes.context import Context
from semlens.probes.editing.canvas import Canvas
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.shapes import area, pieces
from semlens.probes.editing.testimony import Testimony, category
from semlens.probes.editing.things import things

_MOST_COUNTED = 5
# The share of the picture, and of the largest of its kind, below which people overlook an instance.
_TINY, _DWARFED = 0.004, 0.1
# Two boxes that share more of the smaller may be of one thing, or of one that hides the other.
_OVERLAP = 0.5
# With more labels than this, some things usually have none.
_BUSY = 25


class Census:
    """Its checks raise `Doubt`. `names` can be asked about, and are clearly there."""

    def __init__(self, context: Context, scene: Scene) -> None:
        self.scene, self.canvas, self.testimony = scene, Canvas(context.photo, scene), Testimony(context.sample)
        self._world = context.evidence.world
        self.instances: defaultdict[Noun, list[Entity]] = defaultdict(list)
        for entity in scene.entities:
            self.instances[noun(entity.name)].append(entity)
        # Small things make the cleanest edits, so they are judged as if seen from half as far.
        nearer = replace(scene, width=(scene.width or 0) / 2, height=(scene.height or 0) / 2)
        self.names = self._world.survey(nearer, context.declined)[0]

    def size(self, entity: Entity) -> float:
        return self.scene.coverage(entity) or 0

    def complete(self, name: Noun) -> list[Entity]:
        """The instances, if they are surely all that there are."""
        found = self.instances[name]
        if name not in set(map(noun, self.scene.searched or ())):
            raise Doubt("the labels may not list every instance")
        if name in everyday().overlooked:
            raise Doubt("a kind of thing that is often left unlabelled")
        if len(found) > _MOST_COUNTED or any(entity.crowd for entity in found):
            raise Doubt("a crowd")
        if any(entity.confidence < MIN_CONFIDENCE for entity in found):
            raise Doubt("an uncertain detection")
        if self.lookalikes(name):
            raise Doubt("a look-alike is in the picture")
        if self.testimony.disputes(name, len(found)):
            raise Doubt("captions or answers give another count")
        return found

    def counted(self, name: Noun) -> list[Entity]:
        """The instances, if a person would count as many."""
        found = self.complete(name)
        if name in things("uncountable") or plural(name) is None:
            raise Doubt("a kind of thing that people count differently")
        if min(map(self.size, found)) < max(_TINY, _DWARFED * max(map(self.size, found))):
            raise Doubt("a tiny instance")
        for first, second in combinations(map(self.canvas.box, found), 2):
            if area(first & second) > _OVERLAP * min(area(first), area(second)):
                raise Doubt("instances overlap")
        for entity in found:
            parts = pieces(extent := self.canvas.extent(entity))
            if not parts or area(parts[0]) < 0.8 * area(extent):
                raise Doubt("a mask is in pieces")
            if self.is_cut_off(entity) and self.size(entity) < 0.5 * max(map(self.size, found)):
                raise Doubt("an instance is mostly out of the frame")
        return found

    def check_absent_without(self, name: Noun) -> None:
        """That with the labelled instances gone, nothing would suggest another."""
        if name in things("divisible"):
            raise Doubt("pieces may be left unlabelled")
        rest = [other for other in self.instances if other != name]
        if not everyday().accompanies.get(name, set()).isdisjoint(rest) or len(self.scene.entities) > _BUSY:
            raise Doubt("others may be there unlabelled")

    def lookalikes(self, name: Noun) -> list[Entity]:
        """Entities with other labels that someone might call by this name."""
        same = [other for other in self.instances if other != name and category(other) == category(name)]
        alike = [other for other in self.instances if other != name and related(other, name)]
        if name in things("unmistakable"):
            alike = [other for other in alike if name.lemma.rpartition(" ")[2] in other.lemma.split()]
        return [entity for other in dict.fromkeys(same + alike) for entity in self.instances[other]]

    def is_cut_off(self, entity: Entity) -> bool:
        box = self.canvas.box(entity)
        return bool(box[:, :2].any() or box[:, -2:].any() or box[:2].any() or box[-2:].any())


def plural(name: Noun) -> str | None:
    """None for what has no singular and plural to count with."""
    first, space, last = name.text.rpartition(" ")
    many = in_number(last, many=True) if name.number == "singular" and " of " not in name.text else None
    return many and first + space + many
