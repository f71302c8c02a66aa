"""BLEU, ROUGE-L and CIDEr-D, with the conventions and constants of pycocoevalcap."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from rapidfuzz.distance import LCSseq

from semlens.captions.corpus import Floats, Ints, Scores
from semlens.captions.frequencies import Frequencies
from semlens.captions.ngrams import Grams, Words
from semlens.core import InputError

# These order the sentences that would all score 0.
_TINY, _SMALL = 1e-15, 1e-9
_BETA = 1.2
ONE_IMAGE = (
    "CIDEr weighs words by how few images' references have them, so with one image every weight is 0. Score more "
    "images together, or give --frequencies, which `semlens caption frequencies` makes from your references."
)


def bleu(orders: Sequence[Grams]) -> list[Scores]:
    """BLEU-1, BLEU-2 and so on, one for each order."""
    words = orders[0].words
    corpus, ceiling = words.corpus, int(words.lengths.max()) + 1
    lengths, others = words.lengths[corpus.candidates], words.lengths[corpus.references]
    closest = np.minimum.reduceat(np.abs(others - lengths[corpus.owners]) * ceiling + others, corpus.starts) % ceiling
    columns: list[Ints | Floats] = [lengths, closest]
    for grams in orders:
        own, theirs, pairs = grams.shared
        slots, slot = np.unique(corpus.owners[pairs] * len(grams.keys) + own, return_inverse=True)
        clipped = np.zeros(len(slots), np.int64)
        np.maximum.at(clipped, slot, np.minimum(grams.counts[own], grams.counts[theirs]))
        matched = np.bincount(slots // max(len(grams.keys), 1), clipped, corpus.size)
        columns += matched, np.maximum(lengths - grams.order + 1, 0)
    counts = np.column_stack(columns).astype(float)
    return [Scores(_pooled(grams.order, counts), counts, partial(_pooled, grams.order)) for grams in orders]


def _pooled(order: int, counts: Floats) -> Floats:
    ratios = (counts[..., 0 : 2 * order + 2 : 2] + _TINY) / (counts[..., 1 : 2 * order + 2 : 2] + _SMALL)
    score: Floats = ratios[..., 1:].prod(-1) ** (1 / order) * np.exp(np.minimum(1 - 1 / ratios[..., 0], 0))
    return score


def rouge_l(words: Words) -> Scores:
    corpus, flat = words.corpus, words.flat.tolist()
    sentences = [flat[at : at + size] for at, size in zip(words.starts.tolist(), words.lengths.tolist(), strict=True)]
    pairs = corpus.candidates[corpus.owners], corpus.references
    own, theirs = (map(sentences.__getitem__, side.tolist()) for side in pairs)
    common = np.fromiter(map(LCSseq.similarity, own, theirs, strict=True), float)
    precision, recall = (np.maximum.reduceat(common / np.maximum(words.lengths[s], 1), corpus.starts) for s in pairs)
    return Scores((1 + _BETA**2) * precision * recall / np.maximum(recall + _BETA**2 * precision, _TINY))


def cider(orders: Sequence[Grams], stored: Frequencies | None, sigma: float = 6.0) -> Scores:
    words = orders[0].words
    corpus, similarity = words.corpus, np.zeros(len(words.corpus.references))
    if stored is None and corpus.is_one_image:
        raise InputError(ONE_IMAGE)
    candidates = corpus.candidates[corpus.owners]
    for grams in orders:
        documents, found = (corpus.size, grams.frequencies()) if stored is None else (stored.images, stored.of(grams))
        weights = grams.counts * np.log(documents / np.maximum(found, 1))[grams.grams]
        norms = np.sqrt(np.bincount(grams.texts, weights**2, len(words.lengths)))
        own, theirs, pairs = grams.shared
        products = np.bincount(pairs, np.minimum(weights[own], weights[theirs]) * weights[theirs], len(similarity))
        similarity += products / np.maximum(norms[candidates] * norms[corpus.references], _TINY)
    bigrams = np.maximum(words.lengths - 1, 0)
    similarity *= np.exp(-((bigrams[candidates] - bigrams[corpus.references]) ** 2) / (2 * sigma**2))
    return Scores(10 * np.add.reduceat(similarity, corpus.starts) / corpus.counts / len(orders))
