"""From each picture's labels to the answer: reweighting, retrieval, and two stages of soft logic."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semlens.knowledge.store import Knowledge, concept
from semlens.softlogic import Program

REWEIGHTINGS = ("gur", "bur", "ur")

# What each picture is about.
FIRST_STAGE = Program("""
10: Label(P, T) = Target(P, T) ^2
10: Seed(P, S) & Related(S, T) -> Target(P, T) ^2
1: Target(P, T) & Similar(T, U) & Listed(P, U) -> Target(P, U) ^2
Target(P, +T) <= 60 .
""")
# What they are all about.
SECOND_STAGE = Program("""
10: Target(P, T) -> Answer(T) ^2
10: Picture(P) & !Target(P, T) -> !Answer(T) ^2
1: Seed(P, S) & Related(S, T) -> Answer(T) ^2
Answer(+T) <= 2 .
""")

_LABELS, _SEEDS, _NEIGHBOURS, _POOLED = 500, 20, 20, 200
# Cosines between words that count as nothing and as the same, and the share that knowledge has in relatedness.
_UNLIKE, _ALIKE, _KNOWN = 0.3, 0.9, 0.8
_SIMILAR = 0.8
_GENERALITY, _REWEIGHTING = 0.02, 0.25

type Scores = NDArray[np.floating[Any]]


class Solver:
    """`vectors` embed the `words`, and `scores` below have a row for each picture and a column for each word."""

    def __init__(self, words: Sequence[str], vectors: Scores, knowledge: Knowledge) -> None:
        self._words, self._vectors, self._knowledge = words, vectors, knowledge
        self._places = {concept(word): place for place, word in reversed(list(enumerate(words)))}
        self._places |= {word: place for place, word in enumerate(words)}
        # The paper's penalty for a general word is by eigenvector centrality, which follows the degree closely.
        self._general = _GENERALITY * np.log1p(knowledge.degrees(words))

    def solve(self, scores: Scores, reweighting: str, count: int) -> dict[str, Any]:
        labels = self._reweighted(_confidences(scores), reweighting)
        labels /= labels.max() or 1
        seeds = {(at, word): row[word] for at, row in enumerate(labels) for word in _best(row, _SEEDS)}
        related = self._related(sorted({word for _, word in seeds}))
        listed = {(at, word): row[word] for at, row in enumerate(labels) for word in _best(row, _LABELS)}
        listed |= {(at, word): labels[at, word] for at, seed in seeds for word in related[seed]}
        facts = {"Seed": seeds, "Related": {(s, t): share for s, own in related.items() for t, share in own.items()}}
        alike = {pair: share for pair, share in facts["Related"].items() if share > _SIMILAR}
        first = FIRST_STAGE.solve(
            facts | {"Label": listed, "Listed": list(listed), "Similar": alike}, {"Target": list(listed)}
        )
        targets = np.zeros_like(labels)
        targets[*np.array(list(listed)).T] = first.values("Target")
        pooled = sorted(kept := {word for row in targets for word in _best(row, _POOLED)})
        facts["Related"] = {pair: share for pair, share in facts["Related"].items() if pair[1] in kept}
        found = {(at, word): row[word] for at, row in enumerate(targets) for word in pooled}
        second = SECOND_STAGE.solve(facts | {"Target": found, "Picture": range(len(labels))}, {"Answer": pooled})
        values = second.values("Answer")
        ranked = [(pooled[at], values[at]) for at in np.lexsort([-targets[:, pooled].sum(0), -values])[:count]]
        return {
            "answers": [self._words[word] for word, _ in ranked],
            "scores": [round(float(value), 4) for _, value in ranked],
            "labels": [[self._words[word] for word in _best(row, 5)] for row in labels],
            "support": [targets[:, word].astype(float).round(3).tolist() for word, _ in ranked],
        }

    def _reweighted(self, labels: Scores, reweighting: str) -> Scores:
        """UR leaves the labels. BUR lowers one that a stronger label of its picture repeats, and GUR raises one that
        is near the other pictures' labels."""
        if reweighting == "ur" or (reweighting == "gur" and len(labels) == 1):
            return labels
        echoes = np.empty_like(labels)
        for at, row in enumerate(labels):
            best = _best(row, _SEEDS)
            nearness = _likeness(self._vectors[best] @ self._vectors.T) * row[best, None]
            echoes[at] = (nearness * (row[best, None] > row) if reweighting == "bur" else nearness).max(0)
        if reweighting == "bur":
            return labels * (1 - _REWEIGHTING * echoes)
        others = (echoes.sum(0) - echoes) / (len(labels) - 1)
        return np.asarray(labels * (1 - _REWEIGHTING + _REWEIGHTING * others))

    def _related(self, seeds: list[int]) -> dict[int, dict[int, float]]:
        """Each seed's nearest words, by embedding and by knowledge together. A denial counts against one."""
        related = {}
        for seed, cosines in zip(seeds, self._vectors[seeds] @ self._vectors.T, strict=True):
            word, shares = self._words[seed], _likeness(cosines)
            for other, support in self._knowledge.support(word).items():
                if (place := self._places.get(other)) is not None:
                    shares[place] += _KNOWN * support * (1 - shares[place])
            shares = shares - self._general
            shares[seed] = 0
            near = _best(shares, _NEIGHBOURS)
            related[seed] = {at: shares[at] * (1 - self._knowledge.denial(word, self._words[at])) for at in near}
        return related


def _confidences(scores: Scores) -> Scores:
    """From 0, for a picture's 500th label, to 1 for the best of any picture."""
    above = np.maximum(scores - np.sort(scores)[:, -min(_LABELS + 1, scores.shape[1]), None], 0)
    return np.asarray(above / (above.max() or 1), float)


def _likeness(cosines: Scores) -> Scores:
    return np.clip((cosines - _UNLIKE) / (_ALIKE - _UNLIKE), 0, 1)


def _best(row: Scores, count: int) -> list[int]:
    """Those above 0."""
    places = np.flatnonzero(row > 0)
    best: list[int] = places[np.argsort(-row[places], kind="stable")[:count]].tolist()
    return best
