"""Naming the things in a scene so that "the X" can mean only one of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from semlens.core import Entity, Scene
from semlens.knowledge import everyday
from semlens.knowledge.naming import category, confusable, is_distinct, is_person, naming
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import Noun, noun
from semlens.language.rewriting.inflection import plural
from semlens.probes.evidence import Evidence

Box = tuple[float, float, float, float]

# Shares of the picture: for an outline, for a box, for what the frame cuts off, and for a thing that dominates.
_OUTLINED, _BOXED, _CUT_OFF, _DOMINANT = 0.004, 0.007, 0.02, 0.1
# An outline that fills less of its box than this is mostly hidden.
_MIN_FILL = 0.2
_SAME_PLACE = 0.6
# A thing is the one that a viewer means if it is this many times the size of all others of its name.
_STANDS_OUT = 6
_MOST = 12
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
    sided: bool = False
    spread: bool = False

    @property
    def verb(self) -> str:
        return "are" if self.name.number == "plural" else "is"

    def middle(self, axis: int) -> float:
        return (self.box[axis] + self.box[axis + 2]) / 2


def referents(evidence: Evidence, declined: Counter[str]) -> list[Referent]:
    """The largest things that are clearly visible and can be named, each once."""
    scene = evidence.sample.scene
    if scene is None or not scene.width or not scene.height:
        return []
    things = [Referent("", noun(entity.name), entity, _shares(entity, scene)) for entity in scene.entities]
    # Sizes are judged here, so the world is asked only which names make a fair question.
    enlarged = tuple(Entity(entity.name, area=scene.width * scene.height) for entity in scene.entities)
    askable = {name: name for name in evidence.world.survey(replace(scene, entities=enlarged), Counter())[0]}
    several = _several(evidence.sample.captions) | (_unlisted_people(things) if scene.searched is None else set())
    found: dict[str, Referent] = {}
    for thing in sorted(things, key=lambda thing: (-_area(thing.box), thing.box, thing.name.lemma)):
        if thing.name not in askable or not _is_one_thing(thing, scene):
            declined["not one distinct thing"] += 1
        elif not _is_clear(thing, scene):
            declined["tiny, hidden or uncertain object"] += 1
        else:
            rivals, more = _rivals(thing, things, scene), category(thing.name) in several
            names = [_alone(thing, rivals, scene, more), _together(thing, rivals, scene, more)]
            if not any(names):
                declined["its name may fit several things"] += 1
            for named in filter(None, names):
                found.setdefault(named.text, named)
    return list(found.values())[:_MOST]


def _is_one_thing(thing: Referent, scene: Scene) -> bool:
    if scene.searched is not None:
        return not thing.entity.crowd
    name = thing.name
    return is_distinct(name) and (name.number == "singular" or (name.number == "plural" and name.lemma == name.text))


def _is_clear(thing: Referent, scene: Scene) -> bool:
    covered, (left, top, right, bottom) = scene.coverage(thing.entity) or 0, thing.box
    least = _BOXED if thing.entity.area is None else _OUTLINED
    if min(left, top, 1 - right, 1 - bottom) < 0.01 or thing.name in everyday().overlooked:
        least = _CUT_OFF
    size = min(covered, _area(thing.box))
    return thing.entity.confidence >= MIN_CONFIDENCE and size >= max(least, _MIN_FILL * _area(thing.box))


def _rivals(thing: Referent, things: Sequence[Referent], scene: Scene) -> list[Referent]:
    """The others that its name may fit, however small or doubtful they are."""

    def repeats(other: Referent) -> bool:
        # Scene graphs list one thing twice, and a detector makes weak second guesses.
        loose = scene.searched is None or other.entity.confidence < MIN_CONFIDENCE
        shared = _shared(thing.box, other.box)
        together = shared >= _SAME_PLACE * (_area(thing.box) + _area(other.box) - shared)
        return loose and together and other.name.number == thing.name.number

    return [
        other for other in things if other is not thing and confusable(thing.name, other.name) and not repeats(other)
    ]


def _alone(thing: Referent, rivals: list[Referent], scene: Scene, several: bool) -> Referent | None:
    complete = scene.searched is not None
    if several and not (complete and rivals):
        return None
    dominant = _area(thing.box) >= _DOMINANT
    needs_colour = (
        not complete and not dominant and not naming().numerous.isdisjoint((thing.name, category(thing.name)))
    )
    for words in _descriptions(thing, complete):
        if (words or not needs_colour) and all(any(_rules_out(word, rival) for word in words) for rival in rivals):
            return replace(thing, text=" ".join(["the", *words, thing.name.text]))
    if complete and len(rivals) == 1 and thing.name not in everyday().overlooked:
        twin = rivals[0]
        side = "left" if thing.box[2] < twin.box[0] else "right" if twin.box[2] < thing.box[0] else None
        if side and twin.name == thing.name and _is_one_thing(twin, scene) and _is_clear(twin, scene):
            return replace(thing, text=f"the {thing.name.text} on the {side}", sided=True)
    return None


def _together(thing: Referent, rivals: list[Referent], scene: Scene, several: bool) -> Referent | None:
    """As "the dogs" for a few clear ones, or "the dog" for one that dwarfs the rest. All must be labelled."""
    name, everyone = thing.name, [thing, *rivals]
    if scene.searched is None or not rivals or name in everyday().overlooked or any(t.entity.crowd for t in rivals):
        return None
    if any(t.entity.attributes for t in everyone) or name.number != "singular":
        return None
    lefts, tops, rights, bottoms = zip(*(t.box for t in everyone), strict=True)
    whole = replace(thing, box=(min(lefts), min(tops), max(rights), max(bottoms)), spread=True)
    if not several and all(_STANDS_OUT * _area(rival.box) <= _area(thing.box) for rival in rivals):
        return replace(whole, text=f"the {name.text}")
    if any(rival.name == name and _is_clear(rival, scene) for rival in rivals):
        return replace(whole, text=f"the {plural(name.text)}", name=replace(name, number="plural"))
    return None


def _descriptions(thing: Referent, complete: bool) -> Iterator[tuple[str, ...]]:
    """Adjectives in the order of English, shortest first. People are not told apart by colour."""
    facts, sure = naming(), [word for word, belief in thing.entity.attributes.items() if belief >= MIN_CONFIDENCE]
    colours = [word for word in sure if word in facts.colours]
    words = colours if len(colours) == 1 and not is_person(thing.name) else []
    if complete:
        words += [word for word in facts.opposites if word in sure]
    for count in range(len(words) + 1):
        for chosen in combinations(words, count):
            yield tuple(sorted(chosen, key=lambda word: word not in ("large", "small")))


def _rules_out(word: str, rival: Referent) -> bool:
    facts, theirs = naming(), rival.entity.attributes
    if word in facts.opposites:
        return facts.opposites[word] in theirs and word not in theirs
    colours = facts.colours.keys() & theirs.keys()
    return bool(colours) and colours.isdisjoint((word, *facts.colours[word]))


def _several(captions: Sequence[str]) -> set[Noun]:
    """What the captions speak of in the plural."""
    names = map(noun, _WORD.findall(" ".join(captions).lower()))
    return {category(name) for name in names if name.number == "plural" and name.lemma != name.text != "skis"}


def _unlisted_people(things: Sequence[Referent]) -> set[Noun]:
    people = [thing.box for thing in things if is_person(thing.name)]
    worn = [thing.box for thing in things if thing.name in naming().worn]
    stray = any(all(_shared(box, person) < _area(box) / 2 for person in people) for box in worn)
    return {noun("person")} if stray else set()


def _shares(entity: Entity, scene: Scene) -> Box:
    extents = (scene.width or 1, scene.height or 1) * 2
    left, top, right, bottom = (
        min(max(value / extent, 0), 1) for value, extent in zip(entity.xyxy or (0, 0, 0, 0), extents, strict=True)
    )
    return left, top, right, bottom


def _shared(a: Box, b: Box) -> float:
    return _area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
