"""How two words' meanings relate, by WordNet and by the lists that rewriting and lens keep."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

from semlens.captions.lens.reading import data
from semlens.language import lexicon
from semlens.language.rewriting import vocabulary

# Words, and the numbers of WordNet's senses.
type Meanings = frozenset[str | int]


def follows(lemma: str, source: str) -> bool:
    """As "animal" does from "puppy"."""
    return not _names(lemma).isdisjoint(_implied(source))


@lru_cache(maxsize=1 << 18)
def akin(first: str, second: str) -> bool:
    return follows(first, second) or follows(second, first)


@lru_cache(maxsize=1 << 18)
def exclude(first: str, second: str) -> bool:
    """Whether nothing is both, as with "puppy" and "cat"."""
    return not akin(first, second) and not _opposites(first).isdisjoint(_implied(second))


@lru_cache(maxsize=1 << 16)
def _names(lemma: str) -> Meanings:
    return frozenset([lemma, *lexicon().words.get(lemma, ())[:1]])


@lru_cache(maxsize=1 << 16)
def _implied(lemma: str) -> Meanings:
    """The word, its synonyms, and all that it is a kind of."""
    known, words = lexicon(), {lemma, *_listed().get(lemma, ())}
    if vocabulary.being(lemma) == "person":
        words.add("person")
    senses = [sense for word in words for sense in known.words.get(word, ())[:1]]
    return frozenset[str | int]([*words, lemma.rpartition(" ")[2]]).union(*map(known.ancestry, senses))


@lru_cache(maxsize=1 << 16)
def _opposites(lemma: str) -> Meanings:
    return frozenset(other for name in _implied(lemma) for other in _exclusive().get(name, ()))


@cache
def _listed() -> dict[str, set[str]]:
    implied = defaultdict[str, set[str]](set)
    for words in (*map(str.split, data()["meanings"]["alike"]), *_pairs("synonyms")):
        for word in words:
            implied[word].update(words)
    for kind, *members in map(str.split, data()["meanings"]["kinds"]):
        for word in members:
            implied[word].update([kind, *implied[kind]])
    return dict(implied)


@cache
def _exclusive() -> dict[str | int, set[str | int]]:
    pairs = [(word, other) for word, others in _pairs("antonyms") for other in others.split()]
    pairs += [pair for words in data()["meanings"]["exclusive"] for pair in combinations(words.split(), 2)]
    exclusive = defaultdict[str | int, set[str | int]](set)
    for one, other in (*pairs, *((second, first) for first, second in pairs)):
        for name in _names(one):
            exclusive[name] |= _names(other)
    return dict(exclusive)


def _pairs(ending: str) -> Iterator[tuple[str, str]]:
    def inside(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
        for word, value in table.items():
            yield from inside(value) if isinstance(value, dict) else [(word, value.lower())]

    for name, table in vocabulary.data().items():
        if name.endswith(ending) and not name.startswith(("bound", "preposition")):
            yield from inside(table)
