"""What a scene's labels settle about each kind of thing in it: that there are no more, and how many there are."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

from semlens.core import Entity, Scene
from semlens.core.scene import area as box_area
from semlens.core.scene import shared_area
from semlens.knowledge import everyday, related
from semlens.knowledge.naming import category, is_distinct, is_person
from semlens.knowledge.presence import MIN_CONFIDENCE, is_unaskable
from semlens.language import Noun, noun
from semlens.language.rewriting.inflection import in_number
from semlens.probes.context import Context
from semlens.probes.editing.canvas import Canvas
from semlens.probes.editing.doubt import Doubt
from semlens.probes.editing.shapes import area, pieces
from semlens.probes.editing.testimony import Testimony
from semlens.probes.editing.things import things
from semlens.probes.mentions import speaks_of
from semlens.probes.things import MOST_COUNTED, SAME_THING

# The share of the picture, and of the largest of its kind, below which people overlook an instance.
_TINY, _DWARFED = 0.004, 0.1
# With more labels than this, some things usually have none.
_BUSY = 25
# A detection below this casts doubt on its own name, and on nothing else.
_FAINT = 0.3
# The share of the picture that makes a thing plain to see, by whether a caption mentions it.
_PLAIN = {True: 0.005, None: 0.01, False: 0.02}


class Census:
    """Its checks raise `Doubt`. `names` can be asked about, and are clearly there."""

    def __init__(self, context: Context, scene: Scene) -> None:
        self.scene, self.canvas, self.testimony = scene, Canvas(context.photo, scene), Testimony(context.sample)
        self.evidence = context.evidence
        self.instances: defaultdict[Noun, list[Entity]] = defaultdict(list)
        # A scene graph also boxes parts and scenery, which overlap everything.
        wholes = [e for e in scene.entities if scene.searched is not None or is_distinct(noun(e.name))]
        for entity in wholes:
            if entity.confidence >= _FAINT or not any(_is_echo(entity, other) for other in wholes):
                self.instances[noun(entity.name)].append(entity)
        self.likely = [entity for entity in wholes if entity.confidence >= _FAINT]
        # Small things make the cleanest edits, so they are judged as if seen from half as far.
        nearer = replace(
            scene, entities=tuple(wholes), relations=(), width=(scene.width or 0) / 2, height=(scene.height or 0) / 2
        )
        shown = context.evidence.world.survey(nearer, context.declined)[0]
        self.names = list(filter(self._is_plain_to_see, shown))
        if unclear := len(shown) - len(self.names):
            context.declined["an object that is hard to make out"] += unclear

    def size(self, entity: Entity) -> float:
        return self.scene.coverage(entity) or 0

    def confident(self, name: Noun) -> list[Entity]:
        return [entity for entity in self.instances[name] if entity.confidence >= MIN_CONFIDENCE]

    def complete(self, name: Noun) -> list[Entity]:
        """The instances, if they are surely all that there are."""
        found = self.instances[name]
        if not self.evidence.was_searched(name):
            raise Doubt("the labels may not list every instance")
        if name in everyday().overlooked:
            raise Doubt("a kind of thing that is often left unlabelled")
        if len(self.confident(name)) < len(found):
            raise Doubt("an uncertain detection")
        if len(found) > MOST_COUNTED or any(entity.crowd for entity in found):
            raise Doubt("a crowd")
        if self.lookalikes(name):
            raise Doubt("a look-alike is in the picture")
        if self._may_hide_more(name):
            raise Doubt("others may be there unlabelled")
        if self.testimony.mirrors():
            raise Doubt("there may be a reflection or a shadow")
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
            if area(first & second) > SAME_THING * min(area(first), area(second)):
                raise Doubt("instances overlap")
        for entity in found:
            parts = pieces(extent := self.canvas.extent(entity))
            if not parts or area(parts[0]) < 0.8 * area(extent):
                raise Doubt("a mask is in pieces")
            if self._is_cut_off(entity) and self.size(entity) < 0.5 * max(map(self.size, found)):
                raise Doubt("an instance is mostly out of the frame")
        return found

    def lookalikes(self, name: Noun) -> list[Entity]:
        """Entities with other labels that someone might call by this name."""
        same = [other for other in self.instances if other != name and category(other) == category(name)]
        alike = [other for other in self.instances if other != name and related(other, name)]
        if name in things("unmistakable"):
            alike = [other for other in alike if name.lemma.rpartition(" ")[2] in other.lemma.replace("-", " ").split()]
        return [entity for entity in self.likely if noun(entity.name) in same + alike]

    def _may_hide_more(self, name: Noun) -> bool:
        labels, count = [noun(entity.name) for entity in self.likely], len(self.instances[name])
        if is_person(name):
            if not things("slopes").isdisjoint(labels) or any(map(is_unaskable, labels)):
                return True
            # Each has a board or a bicycle, and so they give no one else away.
            labels = [label for label in labels if label not in things("gear") or labels.count(label) > count]
        return (
            name in things("scattered")
            or (name in things("gear") and sum(map(is_person, labels)) > count)
            or not everyday().accompanies.get(name, set()).isdisjoint(labels)
            or len(labels) > _BUSY
        )

    def _is_plain_to_see(self, name: Noun) -> bool:
        """Labellers also mark slivers at the edge, and things that they had to zoom in on to guess at."""
        largest, captions = max(self.confident(name), key=self.size), self.evidence.sample.captions
        mentioned = speaks_of(captions, name) if captions else None
        # Of these labels, only those that the evidence bears out are believed.
        needs_more = self.evidence.world.is_guessed(name) or self.scene.searched is None
        if needs_more and not mentioned and name not in self.evidence.shows:
            return False
        return self.size(largest) >= _PLAIN[mentioned] * (3 if self._is_cut_off(largest) else 1)

    def _is_cut_off(self, entity: Entity) -> bool:
        box = self.canvas.box(entity)
        return bool(box[:, :2].any() or box[:, -2:].any() or box[:2].any() or box[-2:].any())


def _is_echo(faint: Entity, other: Entity) -> bool:
    """Whether it is a detector's second guess at a thing of which it is sure."""
    if faint.name != other.name or other.confidence < MIN_CONFIDENCE or not faint.xyxy or not other.xyxy:
        return False
    return shared_area(faint.xyxy, other.xyxy) > 0.8 * box_area(faint.xyxy)


def plural(name: Noun) -> str | None:
    """None for what has no singular and plural to count with."""
    if name.text.isupper() and name.number == "singular":
        return f"{name.text}s"
    first, space, last = name.text.rpartition(" ")
    if " of " in name.text or "-" in last or (first and last.endswith(("ing", "ed"))):  # As in "person sitting".
        return None
    many = in_number(last, many=True) if name.number == "singular" else None
    return many and first + space + many
