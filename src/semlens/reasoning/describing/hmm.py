"""Corpus-guided sentences (Yang, Teo, Daumé and Aloimonos, EMNLP 2011).

The hidden states are a sentence's parts: one or two nouns, a verb, a scene and a preposition. Detections emit the
nouns and the scene. Nothing detects a verb or a preposition: counts from captions supply those, and every transition.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import permutations
from typing import Any

from semlens.core import Relation
from semlens.knowledge.store import Knowledge, concept
from semlens.language import noun
from semlens.language.rewriting.vocabulary import being
from semlens.reasoning.describing.corpus import predicates, stated
from semlens.reasoning.describing.graph import Description, Place, event_of
from semlens.reasoning.describing.sentences import participle, phrase, sentence

_NOUNS, _VERBS = 4, 5
# Added to each count, and the probability that a second thing goes unmentioned.
_SMOOTHING, _ALONE = 0.5, 0.05
_PREPOSITIONS = ("in", "on", "at")

type Step = Callable[[Any], Mapping[Any, float]]


def viterbi(steps: Sequence[Step]) -> list[Any]:
    """The likeliest path. Each step gives, for a state before it, the probability of each of its own.

    >>> viterbi([lambda _: {"a": 0.6, "b": 0.4}, lambda state: {"x": 0.5, "y": 0.5} if state == "a" else {"z": 1}])
    ['b', 'z']
    """
    paths: dict[Hashable, tuple[float, list[Any]]] = {None: (0.0, [])}
    for step in steps:
        longer: dict[Hashable, tuple[float, list[Any]]] = {}
        for previous, (score, path) in paths.items():
            for state, probability in step(previous).items():
                if probability and (total := score + math.log(probability)) > longer.get(state, (-math.inf,))[0]:
                    longer[state] = total, [*path, state]
        paths = longer
    return max(paths.values(), key=lambda scored: scored[0])[1]


def corpus_guided(description: Description, knowledge: Knowledge) -> str:
    entities = description.scene.entities
    detected = [index for index, sources in enumerate(description.sources) if "detector" in sources][:_NOUNS]
    if not detected:
        return sentence(f"this is {description.places[0].phrase}")

    def nouns(_: None) -> dict[tuple[int, ...], float]:
        pairs = {(a, b): entities[a].confidence * entities[b].confidence for a, b in permutations(detected, 2)}
        return pairs | {
            (index,): entities[index].confidence * _ALONE / (1 + rank) for rank, index in enumerate(detected)
        }

    def verbs(chosen: tuple[int, ...]) -> dict[tuple[tuple[int, ...], str], float]:
        first, *others = (entities[index].name for index in chosen)
        if others:
            counts = predicates(first, others[0], knowledge)
            total = counts.total() + predicates(others[0], first, knowledge).total() + 1
        else:
            counts = _activities(first, knowledge)
            total = counts.total()
        return {(chosen, verb): count / total for verb, count in counts.most_common(_VERBS)}

    def scenes(state: tuple[tuple[int, ...], str]) -> dict[Place, float]:
        names = [entities[index].name for index in state[0]]
        counts = {
            place: _SMOOTHING
            + sum(fact.weight for name in names for fact in stated(name, knowledge) if fact.tail == concept(place.name))
            for place in description.places
        }
        return {place: place.confidence * count / sum(counts.values()) for place, count in counts.items()}

    def prepositions(place: Place) -> dict[str, float]:
        counts = {word: _SMOOTHING * (1 + place.phrase.startswith(f"{word} ")) for word in _PREPOSITIONS}
        for fact in knowledge.about(place.name):
            if fact.tail == concept(place.name) and fact.relation in counts and fact.weight > 0:
                counts[fact.relation] += fact.weight
        return {word: count / sum(counts.values()) for word, count in counts.items()}

    (first, *others), (_, verb), place, preposition = viterbi([nouns, verbs, scenes, prepositions])
    event, be = event_of(Relation(0, verb, 1)), noun(entities[first].name).be
    link = (
        f"{be} {participle(event.verb, event.preposition)}"
        if event
        else f"{be} {verb.replace('have', 'with').replace('with', 'near')}"
    )
    words = [phrase(description, first), link, *(phrase(description, other) for other in others), preposition]
    return sentence(" ".join(" ".join([*words, place.phrase.partition(" ")[2]]).split()))


def _activities(name: str, knowledge: Knowledge) -> Counter[str]:
    """What a being does with no object, as in "stand in a field". Anything may just be somewhere."""
    counts = Counter({"": 1})
    for fact in stated(name, knowledge) if being(name) else ():
        verb, _, preposition = fact.relation.partition(" ")
        if preposition in _PREPOSITIONS and event_of(Relation(0, verb, 1)):
            counts[verb] += round(fact.weight)
    return counts
