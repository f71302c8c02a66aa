"""The n-grams of a corpus, and what each candidate shares with each of its references."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from semlens.captions.corpus import Corpus, Ints, numbered, spread, starts_of

_PAIRS_AT_ONCE = 1 << 18


class Words:
    """Each text's tokens as numbers. All of them are in `flat`, one text after another."""

    def __init__(self, corpus: Corpus, split: Callable[[str], list[str]]) -> None:
        self.corpus, sentences = corpus, list(map(split, corpus.texts))
        self.vocabulary, self.flat = numbered(chain.from_iterable(sentences))
        self.lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        self.starts = starts_of(self.lengths)

    def orders(self, highest: int) -> Iterator[Grams]:
        texts = np.repeat(np.arange(len(self.lengths)), self.lengths)
        places, ends = np.arange(len(self.flat)), (self.starts + self.lengths)[texts]
        grams, size = self.flat, len(self.vocabulary)
        for order in range(1, highest + 1):
            if order > 1:  # An n-gram is a shorter one and the word after it.
                fits = places + order <= ends[places]
                places = places[fits]
                keys = grams[fits] * len(self.vocabulary) + self.flat[places + order - 1]
                distinct, grams = np.unique(keys, return_inverse=True)
                size = len(distinct)
            examples = np.empty(size, np.int64)
            examples[grams] = places
            yield Grams(self, order, examples, *np.unique(texts[places] * size + grams, return_counts=True))


@dataclass(frozen=True)
class Grams:
    """The n-grams of one order, each with a place in `words.flat` among the `examples`.

    An entry is an n-gram in a text. Its key spells both in one number, and its count says how often it is there.
    The keys are sorted.
    """

    words: Words
    order: int
    examples: Ints
    keys: Ints
    counts: Ints

    @cached_property
    def texts(self) -> Ints:
        return self.keys // max(len(self.examples), 1)

    @cached_property
    def grams(self) -> Ints:
        return self.keys - self.texts * len(self.examples)

    def entries(self, texts: Ints) -> tuple[Ints, Ints]:
        """The entries of some texts, and the place among those texts of each one's own."""
        starts, sizes = self._spans
        return spread(starts[texts], sizes[texts])

    @cached_property
    def _spans(self) -> tuple[Ints, Ints]:
        sizes = np.bincount(self.texts, minlength=len(self.words.lengths))
        return starts_of(sizes), sizes

    @cached_property
    def shared(self) -> tuple[Ints, Ints, Ints]:
        """For each n-gram that a candidate shares with a reference: their two entries, and the reference's place."""
        corpus, blocks = self.words.corpus, []
        for start in range(0, len(corpus.references), _PAIRS_AT_ONCE):
            own, pairs = self.entries(corpus.candidates[corpus.owners[start : start + _PAIRS_AT_ONCE]])
            wanted = corpus.references[start:][pairs] * len(self.examples) + self.grams[own]
            theirs = np.minimum(np.searchsorted(self.keys, wanted), len(self.keys) - 1)
            found = np.flatnonzero(self.keys[theirs] == wanted)
            blocks.append((own[found], theirs[found], pairs[found] + start))
        own, theirs, pairs = map(np.concatenate, zip(*blocks, strict=True))
        return own, theirs, pairs

    def frequencies(self) -> Ints:
        """For each n-gram, the number of items that have it in a reference."""
        corpus, size = self.words.corpus, max(len(self.examples), 1)
        entries, places = self.entries(corpus.references)
        keys = np.sort(corpus.owners[places] * size + self.grams[entries])
        return np.bincount(keys[np.diff(keys, prepend=-1) > 0] % size, minlength=len(self.examples))

    def spelled(self, chosen: Ints | slice = slice(None)) -> Iterator[str]:
        vocabulary, places = np.array(self.words.vocabulary, object), self.examples[chosen]
        columns = (vocabulary[self.words.flat[places + step]].tolist() for step in range(self.order))
        return map(" ".join, zip(*columns, strict=True))
