"""SMURF (Feinglass and Yang, ACL 2021): SPARCS for meaning, MIMA for grammar, SPURTS for style, and their fusion."""

import re
import string
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from semlens.captions.corpus import Corpus, Floats, numbered
from semlens.captions.tokenising import in_characters
from semlens.language.data_files import toml
from semlens.runtime import progress_bar

if TYPE_CHECKING:
    from torch import Tensor

# Below this, in standard deviations, a caption is an outlier among people's.
_OUTLIER = -1.96
_PUNCTUATION = frozenset(string.punctuation)
_PLAIN = re.compile(r"(?:(?!cannot|gimme|gonna|gotta|lemme|wanna)[a-z]++(?: +|$))*+")


def sparcs(corpus: Corpus) -> Floats:
    """The F-score of a candidate's stems, each weighed by the share of the references that have it."""
    concepts, scores = [_concepts(_prepared(text)) for text in corpus.texts], []
    for candidate, references in corpus.items():
        counts = Counter(chain.from_iterable(map(concepts.__getitem__, references)))
        found = [counts[concept] for concept in concepts[candidate]]
        scores.append(2 * sum(found) / (sum(found) + found.count(0) * len(references) + counts.total() or 1))
    return np.array(scores)


def typicality(name: str, corpus: Corpus, device: str, progress: bool) -> Floats:
    """MIMA or SPURTS, which need no references."""
    from semlens.models.text_encoder import load_text_encoder

    encoder = load_text_encoder(_constants()["models"][name], device)
    texts, places = numbered(_prepared(corpus.texts[index]) for index in corpus.candidates.tolist())
    rows, flow = encoder.ids(texts), np.empty(len(texts))
    if name == "spurts":
        edited = cache(lambda token: _without_stop_word(token, encoder.tokenizer))
        rows = [[kept for token in row for kept in edited(token)] for row in rows]
    with progress_bar(name.upper(), len(rows), progress) as advance:
        for batch, attention in encoder.attention(rows, advance):
            flow[batch] = information_flow(attention).tolist()
    return np.where(list(map(bool, texts)), flow if name == "spurts" else 1 - flow, 0)[places]


def information_flow(attention: Tensor) -> Tensor:
    """From attention by text, layer, head, query and key: the median layer's highest normalised mutual information."""
    joint = attention / attention.sum((-2, -1), keepdim=True)
    rows, columns, both = (-p.xlogy(p).sum(-1) for p in (joint.sum(-1), joint.sum(-2), joint.flatten(-2)))
    return (2 * (rows + columns - both) / (rows + columns)).amax(-1).quantile(0.5, dim=-1)


def standardised(name: str, scores: Floats) -> Floats:
    mean, deviation = map(float, _constants()["standards"][name])
    return (scores - mean) / deviation


def grammar_penalty(mimas: Floats) -> Floats:
    return np.minimum(standardised("mima", mimas) - _OUTLIER, 0)


def fused(sparcses: Floats, mimas: Floats, spurtses: Floats) -> Floats:
    """Style earns nothing for a caption whose meaning is an outlier."""
    meaning, penalty = standardised("sparcs", sparcses), grammar_penalty(mimas)
    style = np.maximum(standardised("spurts", spurtses) - _OUTLIER, 0)
    return np.where(meaning >= _OUTLIER, (meaning + style + penalty) / 3, (meaning + penalty) / 2)


def _prepared(text: str) -> str:
    return " ".join(text.lower().split()).replace(" .", "").replace(".", "")


def _without_stop_word(token: int, tokenizer: Any) -> list[int]:
    piece = tokenizer.convert_ids_to_tokens(token).removeprefix("Ġ")
    return [] if piece in _PUNCTUATION else [tokenizer.pad_token_id if piece in _stop_words() else token]


def _concepts(text: str) -> frozenset[str]:
    words = text.split() if _PLAIN.fullmatch(text) else _nltk()[0](in_characters(text))
    return frozenset(filter(None, map(_concept, words)))


@lru_cache(maxsize=1 << 17)
def _concept(word: str) -> str:
    return _nltk()[1](word) if word not in _stop_words() and _PUNCTUATION.isdisjoint(word) else ""


@cache
def _nltk() -> tuple[Callable[[str], list[str]], Callable[[str], str]]:
    """Neither needs NLTK's downloads."""
    from nltk import NLTKWordTokenizer, PorterStemmer

    return NLTKWordTokenizer().tokenize, PorterStemmer().stem


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(_constants()["stop_words"].split())


def _constants() -> dict[str, Any]:
    return toml("smurf", "semlens.captions")
