"""From what was seen, and what revision made of it, to the graph."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from semlens.core import Entity, Relation, Scene
from semlens.core.scene import Corners, area
from semlens.knowledge.kinds import is_kind
from semlens.knowledge.store import Knowledge, concept
from semlens.language import noun
from semlens.language.rewriting.inflection import plural
from semlens.language.rewriting.vocabulary import being
from semlens.reasoning.describing.corpus import predicates
from semlens.reasoning.describing.graph import Description, Place, event_of
from semlens.reasoning.describing.perceiving import Percepts
from semlens.reasoning.describing.revising import Revision
from semlens.reasoning.describing.spotting import overlap

_COUNTED = 0.8
# Boxes touch if they share so much of the smaller. One that is tiny beside the other is likely far behind it.
_TOUCHING, _TOO_SMALL, _USUAL = 0.2, 0.03, 0.25
_GUESSES = 3


def assemble(percepts: Percepts, revision: Revision, knowledge: Knowledge) -> Description:
    """The caption's entities come first, in its order, and then the detector's, largest first."""
    present = revision.kept
    boxes = {name: _instances(name, percepts) for name in present}
    told = dict(enumerate(zip(percepts.told.entities, revision.things, strict=True)))
    # "A dog on a sofa" still says where the animal is, if its box is surely a cat's.
    for index, (entity, thing) in told.items():
        if thing not in present and (other := _replacement(thing, percepts, present, revision.things)):
            told[index] = replace(entity, name=_named(other, noun(entity.name).number == "plural")), other
    told = {index: pair for index, pair in told.items() if pair[1] in present}
    things = [thing for _, thing in told.values()]
    entities, counts, sources = list[Entity](), list[int | None](), list[tuple[str, ...]]()
    for entity, thing in told.values():
        # Of a man and a woman, the detector cannot say which is which.
        own = boxes[thing] if things.count(thing) == 1 else []
        many = noun(entity.name).number == "plural"
        stated = [int(word) for word in entity.attributes if word.isascii() and word.isdigit()]
        entities.append(replace(entity, confidence=present[thing], xyxy=_around(own if many else own[:1])))
        counts.append(stated[0] if stated else None if many else 1)
        sources.append(("caption", "detector") if boxes[thing] else ("caption",))
    for name in sorted((name for name in present if name not in things), key=lambda n: -sum(map(area, boxes[n]))):
        entities.append(Entity(_named(name, len(boxes[name]) > 1), present[name], xyxy=_around(boxes[name])))
        counts.append(len(boxes[name]))
        sources.append(("detector",))
    moved = {old: new for new, old in enumerate(told)}
    relations = tuple(
        replace(relation, subject=moved[relation.subject], object=moved[relation.object])
        for relation in percepts.told.relations
        if relation.subject in moved and relation.object in moved
    )
    scene = Scene(tuple(entities), relations, *percepts.spots.size, searched=percepts.spots.searched, upright=True)
    guesses = sorted(_guesses(scene, knowledge), key=lambda guess: -guess.confidence)[:_GUESSES]
    return Description(scene, tuple(counts), tuple(sources), _places(percepts, scene), tuple(guesses), revision.notes)


def _instances(name: str, percepts: Percepts) -> list[Corners]:
    """The best box of a class and the other sure ones, largest first."""
    found = enumerate(percepts.spots.instances(name))
    return sorted(
        (box for rank, (probability, box) in found if not rank or probability > _COUNTED), key=area, reverse=True
    )


def _replacement(thing: str, percepts: Percepts, present: dict[str, float], taken: list[str]) -> str | None:
    """For an animal, the one other animal that is present and that the caption leaves out."""
    others = [name for name in present if name not in taken and is_kind(name, "animal")]
    return others[0] if len(others) == 1 and thing in percepts.spots.searched and is_kind(thing, "animal") else None


def _named(name: str, many: bool) -> str:
    return plural(name) if many and noun(name).number == "singular" else name


def _around(boxes: list[Corners]) -> Corners | None:
    if not boxes:
        return None
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def _places(percepts: Percepts, scene: Scene) -> tuple[Place, ...]:
    """A place that the caption names too comes first."""
    named = {concept(entity.name): entity.confidence for entity in scene.entities}
    found = [place._replace(confidence=max(place.confidence, named.get(place.name, 0))) for place in percepts.places]
    return tuple(sorted(found, key=lambda place: -place.confidence))


def _guesses(scene: Scene, knowledge: Knowledge) -> Iterator[Relation]:
    """For a being whose box touches another's, and which the caption does not relate to it, their usual event."""
    related = {frozenset((relation.subject, relation.object)) for relation in scene.relations}
    for (first, agent), (second, other) in permutations(enumerate(scene.entities), 2):
        union, smaller = overlap(agent.xyxy, other.xyxy) if agent.xyxy and other.xyxy else (0, 0)
        touching = smaller > _TOUCHING and union > _TOO_SMALL
        if touching and being(agent.name) and {first, second} not in related:
            counts = predicates(agent.name, other.name, knowledge)
            total = counts.total() + predicates(other.name, agent.name, knowledge).total() + 2
            guesses = (Relation(first, name, second, count / total) for name, count in counts.most_common())
            if (guess := next(filter(event_of, guesses), None)) and guess.confidence > _USUAL:
                yield guess
