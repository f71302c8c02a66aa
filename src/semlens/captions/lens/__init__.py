"""lens: a caption's closeness to its references, and its concepts' agreement with theirs, less its contradictions."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from semlens.captions.corpus import Corpus, Floats, numbered
from semlens.captions.lens.evidence import Evidence, Explanation, Vector, weighed
from semlens.captions.lens.reading import read
from semlens.captions.tokenising import tokens
from semlens.models.text_encoder import load_text_encoder
from semlens.runtime import progress_bar

__all__ = ["ENCODERS", "Explanation", "Fitted", "embedded", "evidence", "lens"]

# The first also compares single words.
ENCODERS = ("sentence-transformers/all-MiniLM-L12-v2", "sentence-transformers/all-mpnet-base-v2")
# The share of its score that a caption loses by contradicting a reference that it otherwise repeats.
_PENALTY = 0.4
# So many items are worked on together, which bounds the memory.
_AT_ONCE = 20_000


class Fitted(msgspec.Struct):
    """A weight for each sign, and each encoder's mean caption. `scripts/fit_lens.py` makes them."""

    weights: list[float]
    centres: list[list[float]]


def lens(corpus: Corpus, device: str, progress: bool) -> tuple[Floats, list[Explanation]]:
    scores, explanations, weights = [], [], np.array(_fitted().weights)
    for found in evidence(corpus, _fitted().centres, device, progress):
        scores.append(weights @ found.signs / weights.sum() * (1 - _PENALTY * found.conflict))
        explanations.append(found.explanation)
    return np.array(scores).clip(0, 1), explanations


def evidence(corpus: Corpus, centres: Sequence[Sequence[float]], device: str, progress: bool) -> Iterator[Evidence]:
    items, texts = list(corpus.items()), corpus.texts
    for start in range(0, len(items), _AT_ONCE):
        part = items[start : start + _AT_ONCE]
        readings = {index: read(texts[index]) for own, others in part for index in (own, *others)}
        rows = {index: row for row, index in enumerate(readings)}
        lemmas = list(dict.fromkeys(concept.lemma for reading in readings.values() for concept in reading.concepts))
        words = dict(zip(lemmas, load_text_encoder(ENCODERS[0], device).embed(lemmas), strict=True))
        spaces = [embedded(name, [texts[index] for index in rows], device, progress) for name in ENCODERS]
        for vectors, centre in zip(spaces, centres, strict=True):
            vectors -= np.array(centre, np.float32)
        for own, others in part:
            places = [rows[index] for index in others]
            cosines = [_cosine(vectors[rows[own]], vectors[places].mean(0)) for vectors in spaces]
            closeness = max(sum(cosines) / len(cosines), 0) if tokens(texts[own]) else 0
            yield weighed(texts[own], readings[own], [readings[index] for index in others], closeness, words)


def embedded(encoder: str, texts: Sequence[str], device: str, progress: bool) -> Vector:
    """Letter case and punctuation make no difference."""
    distinct, places = numbered(" ".join(tokens(text)) for text in texts)
    with progress_bar(f"Embedding with {encoder.partition('/')[2]}", len(distinct), progress) as advance:
        return load_text_encoder(encoder, device).embed(distinct, advance)[places]


def _cosine(first: Vector, second: Vector) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second)))


@cache
def _fitted() -> Fitted:
    return msgspec.json.decode(files("semlens.captions").joinpath("data", "lens.json").read_bytes(), type=Fitted)
