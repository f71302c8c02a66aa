"""Naming the things in a scene so that "the X" leaves no doubt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from semlens.core import Entity
from semlens.knowledge import everyday
from semlens.knowledge.naming import category, confusable, is_person, naming
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import noun
from semlens.language.rewriting.inflection import plural
from semlens.probes.evidence import Evidence
from semlens.probes.mentions import speaks_of
from semlens.probes.things import DOMINANT, Referent, is_one_thing, things_in

# A thing is the one that is meant if it is this many times the size of all others of its name.
_STANDS_OUT = 6
_SAME_PLACE = 0.6
_MOST = 12


def referents(evidence: Evidence, declined: Counter[str]) -> list[Referent]:
    """The largest things that are clearly visible and can be named, each name once."""
    scene = evidence.sample.scene
    if scene is None or not scene.width or not scene.height:
        return []
    complete, captions = scene.searched is not None, evidence.sample.captions
    things = things_in(scene, captions, evidence.world)
    # Sizes are judged here, so the world is asked only which names make a fair question.
    enlarged = tuple(Entity(entity.name, area=scene.width * scene.height) for entity in scene.entities)
    askable = set(evidence.world.survey(replace(scene, entities=enlarged), Counter())[0])
    crowded = not complete and _hides_people(things)
    found: dict[str, Referent] = {}
    for thing in things:
        if thing.name not in askable or not (complete or is_one_thing(thing.name)):
            declined["not one distinct thing"] += 1
        elif not thing.clear or not thing.size:
            declined["object too small or hidden to point at"] += 1
        else:
            rivals = _rivals(thing, things, complete)
            several = speaks_of(captions, thing.name, several=True) or (crowded and is_person(thing.name))
            more = thing.name.number != "plural" and several
            names = [_alone(thing, rivals, complete, more), _together(thing, rivals, more) if complete else None]
            if not any(names):
                declined["its name may fit several things"] += 1
            for named in filter(None, names):
                found.setdefault(named.text, named)
    return list(found.values())[:_MOST]


def _rivals(thing: Referent, things: Sequence[Referent], complete: bool) -> list[Referent]:
    """The others that its name may fit, however small or doubtful they are."""

    def repeats(other: Referent) -> bool:
        # Scene graphs list one thing twice, and a detector makes weak second guesses.
        loose = not complete or other.entity.confidence < MIN_CONFIDENCE
        together = (shared := thing.overlap(other)) >= _SAME_PLACE * (thing.size + other.size - shared)
        return loose and together and other.name.number == thing.name.number

    return [t for t in things if t is not thing and confusable(thing.name, t.name) and not repeats(t)]


def _alone(thing: Referent, rivals: list[Referent], complete: bool, several: bool) -> Referent | None:
    """As "the dog", "the black dog" or "the dog on the left"."""
    if several and not (complete and rivals):
        return None
    numerous = not naming().numerous.isdisjoint((thing.name, category(thing.name)))
    if numerous and not complete and thing.size < DOMINANT:
        return None
    # A scene graph may give a wrong colour, or leave out another thing of the same colour.
    for words in _descriptions(thing) if complete else [()]:
        if all(any(_rules_out(word, rival) for word in words) for rival in rivals):
            return replace(thing, text=" ".join(["the", *words, thing.name.text]))
    if complete and len(rivals) == 1 and thing.name not in everyday().overlooked:
        twin = rivals[0]
        side = "left" if thing.box[2] < twin.box[0] else "right" if twin.box[2] < thing.box[0] else None
        if side and twin.name == thing.name and twin.clear:
            return replace(thing, text=f"the {thing.name.text} on the {side}", sided=True)
    return None


def _together(thing: Referent, rivals: list[Referent], several: bool) -> Referent | None:
    """As "the dogs" for a few clear ones, or "the dog" for one that dwarfs the rest."""
    name, everyone = thing.name, [thing, *rivals]
    if not rivals or name in everyday().overlooked or name.number != "singular":
        return None
    if any(t.entity.attributes or t.entity.crowd or t.entity.xyxy is None for t in everyone):
        return None
    lefts, tops, rights, bottoms = zip(*(t.box for t in everyone), strict=True)
    whole = replace(thing, box=(min(lefts), min(tops), max(rights), max(bottoms)), spread=True)
    if not several and all(_STANDS_OUT * rival.size <= thing.size for rival in rivals):
        return replace(whole, text=f"the {name.text}")
    *modifiers, head = name.text.split()
    many = noun(" ".join([*modifiers, plural(head)]))
    if many == name and "of" not in modifiers and any(rival.name == name and rival.clear for rival in rivals):
        return replace(whole, text=f"the {many.text}", name=replace(name, number="plural"))
    return None


def _descriptions(thing: Referent) -> Iterator[tuple[str, ...]]:
    """Adjectives in the order of English, fewest first. People are not told apart by colour."""
    facts, sure = naming(), [word for word, belief in thing.entity.attributes.items() if belief >= MIN_CONFIDENCE]
    colours = [word for word in sure if word in facts.colours]
    words = colours if len(colours) == 1 and not is_person(thing.name) else []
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


def _hides_people(things: Sequence[Referent]) -> bool:
    """Whether a scene graph's picture probably has people that it does not list: in a crowd, or by their clothes."""
    people = [thing for thing in things if is_person(thing.name)]
    worn = [thing for thing in things if thing.name in naming().worn]
    return len(people) > 3 or any(all(thing.overlap(person) < thing.size / 2 for person in people) for thing in worn)
