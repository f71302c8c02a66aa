"""What a vision-language model says of a picture, as a scene."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from semlens.core import Entity, Relation, Scene
from semlens.knowledge.store import concept
from semlens.language import lexicon
from semlens.language.graphs import caption_scenes
from semlens.language.words import is_known, tags
from semlens.models import OpenQuestion, View, reply
from semlens.models.replies import is_refusal, sentences, spoken
from semlens.reasoning.describing.words import listed

CAPTION_PROMPT = "Write a short caption for this photo."

_LONGEST = 1000
_OPENING = re.compile(
    r"^(?:in the (?:fore|back)ground(?: of (?:the|this) \w+)?,? )?"
    r"(?:in (?:the|this) (?:image|picture|photo),? ?|(?:the|this) (?:image|picture|photo) (?:shows|depicts|is of) )?"
    r"(?:(?:we|i|you) can (?:also )?see |there (?:is|are) )?",
    re.I,
)
_CLAUSE = re.compile(r",? (?:while|and there (?:is|are)) |, (?:and|but) (?=the \w+ (?:is|are|has)\b)")
# In "The boat is long. It is red", the pronoun stands for the first subject.
_SUBJECT, _PRONOUN = (
    re.compile(r"(?:\w+ ){0,3}?\w+(?= (?:is|are|has|have) )"),
    re.compile(r"^(?:it|they|he|she)\b", re.I),
)
_DENIED = re.compile(r" (?:is|are)(?: not|n't) \w+ing\b[^.,]*")
# Text on a sign names nothing in the picture.
_QUOTED = re.compile(r"""(?:that )?(?:says|reads|reading|saying)? ?"[^"]*(?:"|$)""")


def narrate(view: View, prompts: Sequence[str]) -> list[str]:
    """The model's sentences for each prompt. They are empty where it gave none, or refused."""
    said = (spoken(text or "")[:_LONGEST] for text in reply(view, [OpenQuestion(text, free=True) for text in prompts]))
    return ["" if is_refusal(text) else text for text in said]


def told_scenes(texts: Sequence[str]) -> list[Scene]:
    """A scene for each text, in which a name stands for one entity. A lone noun is an entity."""
    parts = list(map(_phrases, texts))
    scenes = iter(caption_scenes([part for own in parts for part in own]))
    joined = (_joined(islice(scenes, len(own))) for own in parts)
    return [
        Scene((Entity(name),)) if not scene.entities and _is_name(name := text.strip(" .").lower()) else scene
        for text, scene in zip(texts, joined, strict=True)
    ]


def _phrases(text: str) -> list[str]:
    clauses = (
        clause for sentence in sentences(_DENIED.sub("", _QUOTED.sub("", text))) for clause in _CLAUSE.split(sentence)
    )
    first, *others = [_OPENING.sub("", clause) for clause in clauses] or [""]
    subject = _SUBJECT.match(first)
    return [first, *(_PRONOUN.sub(lambda it: subject[0] if subject else it[0], other) for other in others)]


def _is_name(text: str) -> bool:
    return concept(text) in lexicon().words and _is_thing(concept(text))


def _joined(scenes: Iterable[Scene]) -> Scene:
    entities: dict[str, Entity] = {}
    relations: dict[tuple[str, str, str], float] = {}
    for scene in scenes:
        # In "a black dog and a white dog" there are two.
        kinds = list(dict.fromkeys((concept(entity.name), *entity.attributes) for entity in scene.entities))
        keys = [_key((concept(entity.name), *entity.attributes), kinds) for entity in scene.entities]
        for key, entity in zip(keys, scene.entities, strict=True):
            if _is_thing(concept(entity.name)):
                first = entities.setdefault(key, entity)
                entities[key] = replace(first, attributes={**first.attributes, **entity.attributes})
        relations |= {(keys[r.subject], r.predicate, keys[r.object]): r.confidence for r in scene.relations}
    places = {key: place for place, key in enumerate(entities)}
    kept = (
        Relation(places[first], predicate, places[second], confidence)
        for (first, predicate, second), confidence in relations.items()
        if first in places and second in places and first != second
    )
    return Scene(tuple(entities.values()), tuple(kept))


def _key(kind: tuple[str, ...], kinds: list[tuple[str, ...]]) -> str:
    """Its name, marked once for each earlier entity of that name that has other traits."""
    earlier = [other for other in kinds[: kinds.index(kind)] if other[0] == kind[0] and other[1:] and kind[1:]]
    return kind[0] + "'" * len(earlier)


def _is_thing(name: str) -> bool:
    head = name.rpartition(" ")[2]
    is_noun = head.isalpha() and not (is_known(head) and tags(head).keys().isdisjoint(("N", "NS")))
    return is_noun and name not in listed("about_the_picture")
