"""Captions to scenes, by the shipped parser or by a sequence-to-sequence model, and scenes to triples."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import batched, islice
from typing import Any, overload

from semlens.core import Entity, InputError, ModelError, Relation, Scene
from semlens.language.graphs.network import caption_words
from semlens.language.graphs.parser import shipped

MAX_CAPTION_LENGTH = 10_000
# The prompt of the parsers that FACTUAL's authors publish.
PROMPT = "Generate Scene Graph: {caption}"

_LONGEST_SENTENCE = 64
_SENTENCE_END = re.compile(r"(?<=\w\w\w[.!?])\s+|\s*[;\n]\s*")

Model = str | os.PathLike[str] | None


@overload
def graph(captions: str, model: Model = None) -> dict[str, Any]: ...
@overload
def graph(captions: list[str], model: Model = None) -> list[dict[str, Any]]: ...
def graph(captions: str | list[str], model: Model = None) -> Any:
    """The `triples` and `entities` of a caption, or of each in a list, which is much faster than one by one.

    `model` names a sequence-to-sequence parser to use in place of the shipped one.

    >>> graph("two dogs sitting on a red sofa")["triples"]
    [['dogs', 'is', '2'], ['sofa', 'is', 'red'], ['dogs', 'sit on', 'sofa']]
    """
    texts = [captions] if isinstance(captions, str) or not isinstance(captions, Iterable) else list(captions)
    results = [
        {"caption": text, "triples": triples(scene), "entities": list(map(_described, scene.entities))}
        for text, scene in zip(texts, caption_scenes(texts, model), strict=True)
    ]
    return results[0] if isinstance(captions, str) else results


def caption_scenes(captions: Sequence[str], model: Model = None) -> list[Scene]:
    """Each sentence is parsed by itself, so a thing that two sentences mention is two entities."""
    for place, caption in enumerate(captions):
        if not isinstance(caption, str):
            raise InputError(f"captions[{place}] is {caption!r:.40}, which is not text. Fill it, or drop it.")
        if len(caption) > MAX_CAPTION_LENGTH:
            raise InputError(
                f"The caption {caption[:40]!r}... has {len(caption):,} characters, over the limit of "
                f"{MAX_CAPTION_LENGTH:,}. Give one caption a line."
            )
    split = [[sentence for sentence in _SENTENCE_END.split(caption) if sentence.strip()] for caption in captions]
    if model is None:
        parts = [
            [part for text in own for part in batched(caption_words(text), _LONGEST_SENTENCE, strict=False)]
            for own in split
        ]
        scenes, counts = iter(shipped().scenes([words for own in parts for words in own])), map(len, parts)
    else:
        scenes, counts = iter(_generated([sentence for own in split for sentence in own], model)), map(len, split)
    return [_merged(list(islice(scenes, count))) for count in counts]


def triples(scene: Scene) -> list[list[str]]:
    """Attributes, with the predicate "is", and then relations."""
    names = [entity.name for entity in scene.entities]
    found = [(entity.name, "is", attribute) for entity in scene.entities for attribute in entity.attributes]
    found += [(names[r.subject], r.predicate, names[r.object]) for r in scene.relations]
    return list(map(list, dict.fromkeys(found)))


def read_triples(text: str) -> list[tuple[str, ...]]:
    """FACTUAL's notation, in which an entity with no triple stands alone. Anything else is passed over.

    >>> read_triples("( man , sit on , bench ) , ( kite ) , ( a , b )")
    [('man', 'sit on', 'bench'), ('kite',)]
    """
    found = (
        tuple(" ".join(part.split()) for part in inside.split(",")) for inside in re.findall(r"\(([^()]*)\)", text)
    )
    return [parts for parts in found if len(parts) in (1, 3) and all(parts)]


def _generated(sentences: list[str], model: str | os.PathLike[str]) -> list[Scene]:
    from semlens.models.seq2seq import load_seq2seq

    outputs = load_seq2seq(os.fspath(model)).generate([PROMPT.replace("{caption}", text) for text in sentences])
    if outputs and not any(map(read_triples, outputs)):
        raise ModelError(
            f"{model} wrote no graph, only text such as {outputs[0][:80]!r}. "
            "Give a model that was tuned on FACTUAL, or leave out --model."
        )
    return [_of_triples(read_triples(output)) for output in outputs]


def _of_triples(found: list[tuple[str, ...]]) -> Scene:
    related = [parts for parts in found if len(parts) == 3 and parts[1] != "is"]
    names = list(dict.fromkeys([parts[0] for parts in found] + [parts[2] for parts in related]))
    entities = (Entity(name, attributes={p[2]: 1.0 for p in found if p[:2] == (name, "is")}) for name in names)
    return Scene(tuple(entities), tuple(Relation(names.index(a), verb, names.index(b)) for a, verb, b in related))


def _merged(scenes: list[Scene]) -> Scene:
    if len(scenes) == 1:
        return scenes[0]
    entities: list[Entity] = []
    relations: list[Relation] = []
    for scene in scenes:
        first = len(entities)
        entities += scene.entities
        relations += (replace(r, subject=r.subject + first, object=r.object + first) for r in scene.relations)
    return Scene(tuple(entities), tuple(relations))


def _described(entity: Entity) -> dict[str, Any]:
    counts = [int(word) for word in entity.attributes if re.fullmatch("[0-9]{1,3}", word)]
    return {"name": entity.name, "attributes": list(entity.attributes), "count": counts[0] if counts else None}
