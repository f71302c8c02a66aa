"""How two phrases relate, by the lexicon, by knowledge and by their embeddings."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from semlens.knowledge.kinds import is_kind, meanings_of
from semlens.knowledge.store import Knowledge, concept
from semlens.language import lexicon
from semlens.language.words import tags, verb_base
from semlens.runtime.vectors import Embedder

# The cosines at which association starts and is complete.
_UNLIKE, _ALIKE = 0.15, 0.6
_BROADER, _SHARED_WORD, _KNOWN = 0.9, 0.9, 0.9
_REMEMBERED = 50_000
_NEARLY_THE_SAME = (
    {"on", "in", "at", "inside", "atop"},
    {"near", "next", "beside", "by"},
    {"with", "have", "wear", "hold", "carry"},
)

type Pairs = dict[tuple[str, str], float]


class Likeness:
    def __init__(self, encoder: Embedder, knowledge: Knowledge) -> None:
        self._encoder, self.knowledge = encoder, knowledge
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def near(self, firsts: list[str], seconds: list[str]) -> Pairs:
        """Association, as between "church" and "steeple". A denial counts against it."""
        if len(self._vectors) > _REMEMBERED:
            self._vectors.clear()
        if new := [text for text in dict.fromkeys(firsts + seconds) if text not in self._vectors]:
            self._vectors.update(zip(new, self._encoder.embed(new), strict=True))
        found = {}
        for second in seconds:
            support = self.knowledge.support(second)
            for first in firsts:
                alike = float(self._vectors[first] @ self._vectors[second] - _UNLIKE) / (_ALIKE - _UNLIKE)
                share = min(max(alike, _KNOWN * support.get(concept(first), 0), is_kind(first, second)), 1)
                found[first, second] = share * (1 - self.knowledge.denial(second, first))
        return found

    def same(self, firsts: Iterable[str], seconds: Iterable[str]) -> Pairs:
        """One meaning. Embeddings have no say, since they put "red" next to "blue"."""
        return {pair: share for pair in product(firsts, seconds) if (share := self._same(*pair))}

    def kind(self, name: str, kind: str) -> float:
        """Whether it is of that kind, and says more than the kind does."""
        if concept(name) == concept(kind):
            return 0
        stated = self._stated(name, kind, "IsA")
        return 0 if stated < 0 else 1 if is_kind(name, kind) or _may_be(name, kind) else 1 - 0.5**stated

    def _same(self, first: str, second: str) -> float:
        if _plain(first) == _plain(second):
            return 1
        if (stated := self._stated(first, second, "Synonym") + self._stated(second, first, "Synonym")) < 0:
            return 0
        kinds = (self.kind(a, b) for a, b in ((first, second), (second, first)) if is_kind(a, b) or not _may_be(a, b))
        if stated or max(kinds, default=0) > 0.5:
            return _BROADER
        one, other = set(first.split()), set(second.split())
        return _SHARED_WORD * (
            one < other or other < one or any(one & words and other & words for words in _NEARLY_THE_SAME)
        )

    def _stated(self, head: str, tail: str, relation: str) -> float:
        facts = self.knowledge.between(head, tail)
        return sum(fact.weight for fact in facts if fact.relation == relation and fact.head == concept(head))


def _may_be(name: str, kind: str) -> bool:
    """In any of its senses: a "cherry" is first of all a wood."""
    known = lexicon()
    return any(not meanings_of(kind).isdisjoint(known.ancestry(sense)) for sense in known.senses(concept(name)))


def _plain(text: str) -> str:
    return verb_base(text) if text.endswith("ing") and "VG" in tags(text) else concept(text).replace("grey", "gray")
