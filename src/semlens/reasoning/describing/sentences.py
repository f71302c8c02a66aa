"""Sentences from a graph: `lens`, one caption, and `sdg`, the paper's clause for each event."""

import re

from semlens.core import Relation
from semlens.knowledge.naming import is_person, naming
from semlens.knowledge.store import concept
from semlens.language import noun
from semlens.language.questioning.vocabulary import listed as colours_listed
from semlens.language.rewriting.inflection import conjugated
from semlens.language.rewriting.vocabulary import being
from semlens.language.words import tags
from semlens.reasoning.describing.graph import Description, Event, event_of, is_activity
from semlens.reasoning.describing.words import listed, places

_NUMBERS = dict(enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2))
_SURE_PLACE, _SURE_THING = 0.6, 0.95
# A caption names so many things, and adds none that covers less of the picture than this.
_NAMED, _MOST_NAMED, _NOTICED, _STRIKING = 3, 5, 0.01, 0.15


def caption(description: Description) -> str:
    """The related entities, from the first one on; then the largest of the others; then the place."""
    scene, place = description.scene, description.places[0]
    said: set[int] = set()

    def chain(index: int) -> str:
        said.add(index)
        doing = [word for word in scene.entities[index].attributes if is_activity(word)]
        busy = any(relation.subject == index and event_of(relation) for relation in scene.relations)
        words, previous = [phrase(description, index), *doing[: not busy]], ""
        for relation in scene.relations:
            if relation.subject == index and relation.object not in said and len(said) < _MOST_NAMED:
                link = _participial(relation)
                joint = "and" if link == previous else link if not (previous and event_of(relation)) else f"and {link}"
                words, previous = [*words, joint, chain(relation.object)], link
        return " ".join(words)

    objects = {relation.object for relation in scene.relations}
    subjects = sorted(
        {relation.subject for relation in scene.relations},
        key=lambda index: (index in objects, not being(scene.entities[index].name), index),
    )
    is_place = [concept(entity.name) == place.name for entity in scene.entities]
    # A large being that the model passed over is still what the picture is of.
    beings = [index for index, entity in enumerate(scene.entities) if being(entity.name)]
    overlooked = [index for index in beings[:1] if _covers(description, index) > _STRIKING and index not in subjects]
    parts = [
        chain(index) for index in [*overlooked * bool(subjects), *subjects] if index not in said and len(said) < _NAMED
    ]
    others = []
    for index in (index for index in range(len(scene.entities)) if not is_place[index]):
        if index not in said and len(said) < _NAMED and (not said or _noticed(description, index)):
            others.append(chain(index))
    if parts and others:
        parts[-1] += f" {'and' if ' with ' in parts[-1] else 'with'} {listing(others)}"
    parts = parts or others
    words = {word for index in said for name in [concept(scene.entities[index].name)] for word in (name, *name.split())}
    located = not words.isdisjoint([*places(), "room"]) or _has_location(description, said)
    if located or place.confidence < _SURE_PLACE:
        return sentence(listing(parts) or "nothing was recognised")
    if parts and not subjects and not any(being(scene.entities[index].name) for index in said):
        return sentence(f"{place.phrase.partition(' ')[2]} with {listing(parts)}")
    return sentence(f"{listing(parts)} {place.phrase}" if parts else place.phrase.partition(" ")[2])


def clauses(description: Description) -> str:
    """As in the paper, an event that only knowledge suggests "might be", and the scene's components come last."""
    scene, place, known = description.scene, description.places[0], set[int]()

    def named(index: int) -> str:
        words = f"the {scene.entities[index].name}" if index in known else phrase(description, index)
        known.add(index)
        return words

    def clause(event: Event) -> str:
        agent, *others = event.roles.values()
        be = "might be" if event.guess else noun(scene.entities[agent].name).be
        return " ".join([named(agent), be, participle(event.verb, event.preposition), *map(named, others)])

    lines = list(map(clause, description.events))
    for relation in (relation for relation in scene.relations if not event_of(relation)):
        be = noun(scene.entities[relation.subject].name).be
        link = (
            {"is": "has", "are": "have"}[be] if _participial(relation) == "with" else f"{be} {_participial(relation)}"
        )
        lines.append(f"{named(relation.subject)} {link} {named(relation.object)}")
    rest = [index for index, entity in enumerate(scene.entities) if concept(entity.name) != place.name]
    lines.append(f"the scene {'is' if place.confidence >= _SURE_PLACE else 'might be'} {place.phrase}")
    if components := [named(index) for index in rest if index not in known]:
        lines.append(f"it {'also ' * (len(lines) > 1)}contains {listing(components)}")
    return " ".join(map(sentence, lines))


def phrase(description: Description, index: int) -> str:
    """As "two brown dogs"."""
    entity, count = description.scene.entities[index], description.counts[index]
    name = noun(entity.name)
    traits = [word for word in entity.attributes if not (word.isdigit() or is_activity(word))]
    group = next((word for word in traits if word.endswith(" of")), "")
    traits = [word for word in traits if not tags(word.split()[0]).keys() & {"PREP", "WITH", "THE", "PARTICLE"}]
    traits = [word for word in traits if not word.endswith(" of")][:2]
    colours = len(traits) == 2 and colours_listed("colours").issuperset(traits)
    words = " ".join([*([" and ".join(traits)] if colours else traits), name.text])
    if group:
        return f"a {group} {words}"
    if name.lemma in listed("parts") and not (traits and name.lemma == "hair"):
        return f"{_owner(description)} {words}"
    if name.lemma in listed("definite"):
        return f"the {words}"
    if name.number == "singular" and name.lemma != "hair":
        return f"{noun(f'{words.split()[0]} dog').article} {words}"
    many = "a group of " if name.lemma == "person" and (count or 0) > 3 else ""
    return f"{_NUMBERS[count]} {words}" if name.number == "plural" and count in _NUMBERS and not many else many + words


def participle(verb: str, preposition: str = "") -> str:
    """
    >>> [participle(*words.split()) for words in ("swim", "ride", "tie", "visit", "cover", "cover in")]
    ['swimming', 'riding', 'tying', 'visiting', 'covering', 'covered in']
    """
    stem = verb + verb[-1] * bool(re.fullmatch("[^aeiou]*[aeiou][^aeiouwxy]", verb))
    if preposition and verb in listed("passive"):
        return f"{stem.removesuffix('e')}ed {preposition}"
    return f"{conjugated(re.sub('ie$', 'y', verb), 'VG') if stem == verb else stem + 'ing'} {preposition}".strip()


def listing(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _participial(relation: Relation) -> str:
    if event := event_of(relation):
        return participle(event.verb, event.preposition)
    return {"have": "with", "on middle of": "in the middle of"}.get(relation.predicate) or re.sub(
        r"^(on|in|at) (side|edge|back|bottom|end|corner|center) of", r"\1 the \2 of", relation.predicate
    )


def _owner(description: Description) -> str:
    """Whose a hand or a head is, where the graph has just one person, or else one animal."""
    beings = [noun(entity.name) for entity in description.scene.entities if being(entity.name)]
    beings = [own for own in beings if is_person(own)] or beings
    if len(beings) != 1:
        return "the"
    if beings[0].number != "plural" and (beings[0] in naming().male or beings[0] in naming().female):
        return "his" if beings[0] in naming().male else "her"
    return "its" if beings[0].number != "plural" and being(beings[0].text) == "animal" else "their"


def _covers(description: Description, index: int) -> float:
    return description.scene.coverage(description.scene.entities[index]) or 0


def _noticed(description: Description, index: int) -> bool:
    sure = description.scene.entities[index].confidence > _SURE_THING
    shown = "caption" in description.sources[index] or (sure and _covers(description, index) > _NOTICED)
    return shown and concept(description.scene.entities[index].name) not in listed("parts")


def _has_location(description: Description, said: set[int]) -> bool:
    """Whether the caption has already said where, as in "on a slope": by something that no detector boxed."""
    return any(
        relation.object in said
        and "detector" not in description.sources[relation.object]
        and not {"on", "in", "at", "down", "through"}.isdisjoint(relation.predicate.split())
        for relation in description.scene.relations
    )
