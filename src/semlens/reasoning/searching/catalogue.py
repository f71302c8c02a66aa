"""An index in memory: its vectors, and for each term the scenes that have it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from semlens.knowledge.kinds import kinds_of, meanings_of
from semlens.language.words import verb_base
from semlens.reasoning.describing.words import loosely

# What a match counts as if the graph names only a broader kind, or has another relation between the same two things.
_BROADER, _OTHERWISE_RELATED = 0.6, 0.6

# The trait of a class that the detector found more than once.
SEVERAL = "several"

type Part = tuple[str, ...]


class Match(NamedTuple):
    """For each scene, how well its best term matches one part of a query. `terms` are those that could."""

    scores: NDArray[np.float32]
    terms: dict[int, float]


class Catalogue:
    """A part of a query, like a term, is an entity, an entity and its trait, or a subject, predicate and object."""

    def __init__(self, rows: Iterable[tuple[str, bytes, str, str]]) -> None:
        self.names, self.captions, packed = list[str](), list[str](), bytearray()
        numbers = defaultdict[str, int](count().__next__)
        columns, confidences, ends = list[int](), list[float](), [0]
        for name, vector, terms, caption in rows:
            own = msgspec.json.decode(terms, type=dict[str, float])
            self.names.append(name)
            self.captions.append(caption)
            packed += vector
            columns += map(numbers.__getitem__, own)
            confidences += own.values()
            ends.append(len(columns))
        self.vectors = np.frombuffer(packed, "<f2").astype(np.float32).reshape(len(self.names) or 1, -1)
        self.terms: list[Part] = [tuple(term.split("\t")) for term in numbers]
        self._by_scene = sparse.csr_array(
            (np.array(confidences, np.float32), columns, ends), shape=(len(self.names), len(numbers))
        )
        self._by_term = self._by_scene.tocsc()
        self._of_subject = defaultdict[tuple[str, int], list[int]](list)
        for number, term in enumerate(self.terms):
            self._of_subject[term[0], len(term)].append(number)
        self._narrower, self._meaning = defaultdict[str | int, list[str]](list), defaultdict[str | int, list[str]](list)
        for name in (term[0] for term in self.terms if len(term) == 1):
            for table, keys in ((self._narrower, kinds_of(name)), (self._meaning, meanings_of(name))):
                for key in keys:
                    table[key].append(name)

    def match(self, part: Part, strictly: bool = False) -> Match:
        """`strictly`, a graph must imply the part: a "person" is then no "man"."""
        terms, objects = {}, self._like(part[-1], strictly) if len(part) == 3 else {}
        words = set(map(verb_base, part[1].split())) if part[1:] else set()
        for name, share in self._like(part[0], strictly).items():
            for number in self._of_subject.get((name, len(part)), ()):
                term = self.terms[number]
                if len(part) == 1 or (len(part) == 2 and part[1] in (term[1], *term[1].split())):
                    terms[number] = share
                elif len(part) == 3 and term[2] in objects:
                    alike = 1 if words.intersection(term[1].split()) else 0 if strictly else _OTHERWISE_RELATED
                    terms[number] = share * objects[term[2]] * alike
        return self._scored(terms)

    def others(self, kind: str, besides: Iterable[str]) -> Match:
        """Things of a kind other than those named, or more than one of such a name."""
        own = {name for other in besides for name in self._like(other, strictly=False)}
        terms = {}
        for name in self._like(kind, strictly=True):
            for number in self._of_subject.get((name, 1 + (name in own)), ()):
                terms[number] = float(self.terms[number][1:] in ((), (SEVERAL,)))
        return self._scored(terms)

    def _scored(self, terms: dict[int, float]) -> Match:
        scores, chosen = np.zeros(len(self.names), np.float32), self._by_term[:, list(terms)]
        shares = np.repeat(np.array(list(terms.values()), np.float32), np.diff(chosen.indptr))
        np.maximum.at(scores, chosen.indices, chosen.data * shares)
        return Match(scores, terms)

    def best_term(self, match: Match, scene: int) -> Part:
        own = slice(*self._by_scene.indptr[scene : scene + 2])
        pairs = zip(self._by_scene.indices[own].tolist(), self._by_scene.data[own].tolist(), strict=True)
        return self.terms[int(max(pairs, key=lambda pair: pair[1] * match.terms.get(pair[0], 0))[0])]

    def _like(self, name: str, strictly: bool) -> dict[str, float]:
        """The entities of the index that are of this kind, or that this is a kind of."""
        kinds = () if strictly else kinds_of(name)
        broader = {other: _BROADER for key in kinds for other in self._meaning.get(key, ())}
        keys = (key for meant in (name, *loosely().get(name, ())) for key in meanings_of(meant))
        return broader | {other: 1.0 for key in keys for other in self._narrower.get(key, ())}
