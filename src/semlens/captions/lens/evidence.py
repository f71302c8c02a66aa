"""The signs of a good caption, measured for one candidate, and the reasons that they give."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from semlens.captions.corpus import Floats, starts_of
from semlens.captions.lens.conflicts import Conflict, conflicts
from semlens.captions.lens.meanings import exclude, follows
from semlens.captions.lens.reading import Concept, Reading, listed

type Vector = NDArray[np.float32]

# The cosines between which two words go from unrelated to the same.
_UNRELATED, _SAME = 0.45, 0.8
# What "dog" counts for where the other side says only "animal".
_NARROWER = 0.5
_FOUND = 0.5
_WEIGHTS = {"thing": 1.0, "action": 0.3, "trait": 0.3}


class Signs(NamedTuple):
    """Each is from 0 to 1. docs/lens.md describes them."""

    closeness: float = 0
    precision: float = 0
    subject: float = 0
    recall: float = 0
    detail: float = 0


class Contradiction(TypedDict):
    candidate: str
    reference: str


class Explanation(TypedDict):
    candidate: str
    matched: list[str]
    missed: list[str]
    invented: list[str]
    contradicted: list[Contradiction]


class Evidence(NamedTuple):
    signs: Signs
    conflict: float
    explanation: Explanation


def weighed(
    text: str, candidate: Reading, references: Sequence[Reading], closeness: float, words: Mapping[str, Vector]
) -> Evidence:
    own, references = _telling(candidate), [reference for reference in references if reference.concepts]
    if not (own and references):
        bare = Explanation(candidate=text, matched=[], missed=[], invented=list(map(str, own)), contradicted=[])
        if not references:  # Nothing can be matched, so closeness has to stand for all.
            return Evidence(Signs(*[closeness] * len(Signs())), 0, bare)
        missed = _missed([concept for reference in references for concept in _telling(reference)], len(references))
        return Evidence(Signs(closeness), 0, bare | {"missed": missed})

    sides = _Sides(own, references, words)
    support, weights, sizes = sides.support.max(1), _weights(own), sides.summed(sides.weights)
    precisions = weights @ np.maximum.reduceat(sides.support, sides.starts, 1) / weights.sum()
    recalls = sides.summed((covered := sides.cover.max(0)) * sides.weights) / sizes
    subject = next((place for place, concept in enumerate(own) if concept.kind == "thing"), 0)
    mass = float(weights @ support)
    signs = Signs(closeness, mass / weights.sum(), support[subject], recalls.mean(), min(mass / sizes.mean(), 1))

    overlaps = 2 * precisions * recalls / np.maximum(precisions + recalls, 1e-9)
    found = [(conflict.weight(overlaps[conflict.reference]), conflict) for conflict in conflicts(candidate, references)]
    found.sort(key=lambda pair: -pair[0])
    sure = [conflict for _, conflict in found if conflict.is_sure]
    disputed = [conflict.concept for conflict in sure]
    undisputed = [(str(c), share >= _FOUND) for c, share in zip(own, support, strict=True) if c not in disputed]
    explanation = Explanation(
        candidate=text,
        matched=[word for word, is_found in undisputed if is_found],
        missed=_missed(compress(sides.concepts, covered < _FOUND), len(references)),
        invented=[word for word, is_found in undisputed if not is_found],
        contradicted=_named(sure),
    )
    return Evidence(signs, found[0][0] if found else 0, explanation)


class _Sides:
    """The references' concepts in a row. By pair, their `support` for ours, and our `cover` of theirs."""

    def __init__(self, own: list[Concept], references: Sequence[Reading], words: Mapping[str, Vector]) -> None:
        def table(relation: Callable[[str, str], bool]) -> NDArray[np.bool_]:
            return np.array([[relation(a.lemma, b.lemma) for b in self.concepts] for a in own])

        each = list(map(_telling, references))
        self.concepts = [concept for concepts in each for concept in concepts]
        self.starts, self.weights = starts_of(np.array(list(map(len, each)))), _weights(self.concepts)
        cosines = np.array([words[c.lemma] for c in own]) @ np.array([words[c.lemma] for c in self.concepts]).T
        alike = ((cosines - _UNRELATED) / (_SAME - _UNRELATED)).clip(0, 1) * ~table(exclude)
        wider, narrower = table(follows), table(lambda ours, theirs: follows(theirs, ours))
        self.support: Floats = np.maximum(np.maximum(alike, wider), _NARROWER * narrower)
        self.cover: Floats = np.maximum(np.maximum(alike, narrower), _NARROWER * wider)

    def summed(self, values: Floats) -> Floats:
        """By reference."""
        return np.add.reduceat(values, self.starts)


def _telling(reading: Reading) -> list[Concept]:
    """Each once, so that repeating a word earns nothing."""
    concepts = [concept for concept in reading.concepts if concept.lemma not in listed("light")] or reading.concepts
    return list({concept.lemma: concept for concept in concepts}.values())


def _weights(concepts: Sequence[Concept]) -> Floats:
    return np.array([_WEIGHTS[concept.kind] for concept in concepts])


def _missed(uncovered: Iterable[Concept], references: int) -> list[str]:
    """What two references or more say, unless there are just one or two, with the commonest first."""
    mentions: dict[str, list[str]] = {}
    for concept in uncovered:
        mentions.setdefault(concept.lemma, []).append(str(concept))
    least = 1 if references <= 2 else 2
    return [words[0] for words in sorted(mentions.values(), key=len, reverse=True) if len(words) >= least]


def _named(found: Sequence[Conflict]) -> list[Contradiction]:
    """The weightiest for each of the candidate's claims."""
    weightiest = {conflict.ours: conflict.theirs for conflict in found[::-1]}
    return [Contradiction(candidate=ours, reference=theirs) for ours, theirs in weightiest.items()]
