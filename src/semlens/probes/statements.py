"""What can surely be said of one image, from its captions and its scene, as statements to rewrite."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from semlens.core import Entity, Scene
from semlens.knowledge import everyday, related
from semlens.knowledge.naming import category
from semlens.knowledge.presence import MIN_CONFIDENCE
from semlens.language import Noun, noun
from semlens.language.rewriting.captions import statement
from semlens.language.rewriting.claims import is_present
from semlens.language.rewriting.inflection import plural
from semlens.language.rewriting.sentences import read_sentence
from semlens.language.rewriting.vocabulary import among, being
from semlens.probes.evidence import Evidence
from semlens.probes.referents import referents
from semlens.probes.things import MOST_COUNTED, SAME_THING, Box, Referent, shares

# Each thing counted covers this share of the picture, and this share of what the largest covers.
_LEAST_COVERAGE, _LEAST_SHARE = 0.015, 0.2
# One box is larger than another if each of its sides is this many times as long.
_LARGER, _MARGIN = 1.7, 0.01
_PEOPLE = frozenset(["couple", "crowd", "family", "team", "others"])


class Statement(NamedTuple):
    """`parent` is the caption that it was made from."""

    text: str
    parent: str | None = None


def true_statements(evidence: Evidence, declined: Counter[str]) -> list[Statement]:
    found: dict[str, str | None] = dict.fromkeys(filter(None, map(statement, _from_graph(evidence))))
    for caption in evidence.sample.captions:
        if text := statement(caption):
            found.setdefault(text, caption)
        else:
            declined["caption not plain, sound English"] += 1
    return [Statement(*pair) for pair in found.items()]


def required(text: str, evidence: Evidence) -> dict[str, Noun]:
    """The labelled things without which a statement is false, by the word that names each."""
    sentence, things = read_sentence(text), {}
    labelled = set(map(category, evidence.labelled))
    for phrase in sentence.phrases.values() if sentence else ():
        if sentence and phrase.head and not phrase.determiner.startswith("the") and is_present(sentence, phrase):
            for words in (phrase.head, sentence.text(max(phrase.body, phrase.end - 2), phrase.end)):
                if category(noun(words)) in labelled:
                    things[phrase.head] = noun(words)
    return things


def sure_counts(evidence: Evidence) -> dict[Noun, int]:
    """How many there are of each thing that was looked for everywhere, where all are sure, large and apart."""
    scene, counts = evidence.sample.scene, {}
    if scene is None:
        return {}
    for name in filter(evidence.was_searched, evidence.shows):
        if (being(name.lemma) or name.lemma in among("countable")) and _is_unmistakable(name, evidence):
            entities = _named(scene, name)
            sizes = [scene.coverage(entity) or 0 for entity in entities]
            clear = min(sizes) >= max(_LEAST_COVERAGE, _LEAST_SHARE * max(sizes))
            hidden = name.lemma == "person" and evidence.may_hide_people
            sure = all(entity.confidence >= MIN_CONFIDENCE for entity in entities)
            if sure and clear and len(sizes) <= MOST_COUNTED and not hidden and _are_apart(scene, entities):
                counts[name] = len(sizes)
    return counts


def stands_alone(head: str, evidence: Evidence) -> bool:
    """Whether "the man" can mean only one: no caption has a second of his kind, nor the scene one of like size."""
    own, scene = kind(head), evidence.sample.scene
    for sentence in filter(None, map(read_sentence, evidence.sample.captions)):
        alike = [phrase for phrase in sentence.phrases.values() if phrase.head and kind(phrase.head) == own]
        if len(alike) > 1 or any(phrase.many for phrase in alike) or (own == "person" and sentence.has(_PEOPLE)):
            return False
        if scene is None and sentence.has(among("further")):
            return False
    if scene is None:
        return True
    sizes = sorted(scene.coverage(entity) or 0 for entity in scene.entities if kind(entity.name) == own)
    if not sizes or sizes[-1] < _LEAST_COVERAGE:
        return False
    # A caption is about the largest, but a scene graph's statement may be about any.
    return len(sizes) == 1 or (scene.searched is not None and sum(sizes[:-1]) <= _LEAST_SHARE * sizes[-1])


def comparisons(evidence: Evidence, upright: bool) -> list[tuple[str, tuple[str, str], list[tuple[str, str]]]]:
    """Each is a wording, two opposite words for it, and the pairs of which the first word is clearly true."""
    single = [t for t in referents(evidence, Counter()) if t.name.be == "is" and not t.sided and not t.spread]
    pairs = list(permutations(single, 2))
    larger = [(a.text, b.text) for a, b in pairs if _dwarfs(a.box, b.box)]
    left = [(a.text, b.text) for a, b in pairs if upright and a.box[2] <= b.box[0]]
    counts = {plural(name.text): number for name, number in sure_counts(evidence).items()}
    more = [(a, b) for a, b in permutations(counts, 2) if counts[a] > counts[b]]
    return [
        ("{0} appears {2} than {1} in this picture", ("larger", "smaller"), larger),
        ("{0} is to the {2} of {1}", ("left", "right"), left),
        ("there are {2} {0} than {1}", ("more", "fewer"), more),
    ]


def _dwarfs(a: Box, b: Box) -> bool:
    """What the frame cuts off may be far larger than its box."""
    whole = min(b[0], b[1], 1 - b[2], 1 - b[3]) >= _MARGIN
    return whole and all(a[far] - a[near] >= _LARGER * (b[far] - b[near]) for near, far in ((0, 2), (1, 3)))


def _from_graph(evidence: Evidence) -> Iterator[str]:
    if (scene := evidence.sample.scene) is None:
        return
    names = [noun(entity.name) for entity in scene.entities]
    whole = [
        name in evidence.shows and (bool(being(name.lemma)) or category(name) in everyday().conspicuous)
        for name in names
    ]
    for entity, name, is_whole in zip(scene.entities, names, whole, strict=True):
        sure = [word for word, confidence in entity.attributes.items() if confidence == 1] if is_whole else []
        colours = [word for word in sure if word in among("colours")]
        # A graph gives a vehicle or a patterned animal any one of its colours.
        if len(colours) == 1 and being(name.lemma) == "animal" and name.lemma not in ("zebra", "giraffe"):
            yield f"there {name.be} {noun(f'{colours[0]} {name.text}').indefinite}"
        yield from (f"{name.indefinite} {name.be} {word}" for word in sure if word in among("doing"))
    for relation in scene.relations:
        first, second = names[relation.subject], names[relation.object]
        said = relation.predicate.split(" ")[0].endswith("ing") or relation.predicate in among("placing")
        named = first != second and second not in everyday().vague and second.lemma not in among("relational")
        if said and named and relation.confidence == 1 and whole[relation.subject]:
            place = second.number == "mass" and relation.predicate.split(" ")[-1] in among("placing")
            yield f"{first.indefinite} {first.be} {relation.predicate} {'the ' * place}{second.indefinite}"


def _named(scene: Scene, name: Noun) -> list[Entity]:
    return [entity for entity in scene.entities if noun(entity.name) == name]


def _are_apart(scene: Scene, entities: list[Entity]) -> bool:
    """Not if one is a crowd, or two boxes may be of the same thing."""
    things = [Referent("", noun(entity.name), entity, shares(entity, scene)) for entity in entities]
    twice = any(a.overlap(b) > SAME_THING * min(a.size, b.size) for a, b in combinations(things, 2))
    return not twice and not any(entity.crowd for entity in entities)


def _is_unmistakable(name: Noun, evidence: Evidence) -> bool:
    return not any(related(name, other) for other in evidence.labelled if other != name)


def kind(name: str) -> str:
    return "person" if being(name) == "person" else category(noun(name)).lemma
