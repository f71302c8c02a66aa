"""From an event to its doer's intention, effect and attribute: written and retrieved phrases, ranked."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semlens.formats.atomic import KINDS, Inferences
from semlens.knowledge.words import WORD_ENCODER
from semlens.reasoning.commonsense.events import NONE
from semlens.reasoning.commonsense.prompts import prompt, tidied
from semlens.reasoning.commonsense.ranking import beliefs, ranked
from semlens.runtime.vectors import kept_vectors

ADAPTER = Path(__file__).with_name("data") / "adapter"
_NEIGHBOURS, _MOST_RETRIEVED = 5, 12
# Retrieved phrases have no say of their own below this likeness of events, and this share for the same event.
_FAINT, _MOST_SAY, _SHARPNESS = 0.75, 0.9, 15


class Phrase(NamedTuple):
    """`source` is the stored event that it was retrieved from, if it was."""

    text: str
    score: float
    source: str | None


class _Retrieved(NamedTuple):
    event: str
    likeness: float


class Inferrer:
    """`writer` is a causal language model. By default it is SmolLM2 with the shipped adapter."""

    def __init__(self, writer: str | None, knowledge: Inferences | None, device: str) -> None:
        from semlens.models.writer import load_writer

        self._writer, self._tuned = load_writer(writer or str(ADAPTER), device), writer is None
        self._knowledge = knowledge
        if knowledge:
            from semlens.models.text_encoder import load_text_encoder

            self._encoder = load_text_encoder(WORD_ENCODER, device)
            self._events = sorted({event for own in knowledge.values() for event in own})
            self._vectors = kept_vectors(self._encoder, list(map(_embedded, self._events)), progress=True)

    def __call__(self, event: str, doer: str, kinds: Sequence[str] = tuple(KINDS.values())) -> dict[str, list[Phrase]]:
        """Best first. The event is worded as in ATOMIC, and "none" is among the phrases."""
        retrieved = self._retrieved(event, kinds)
        prompts = [prompt(kind, event, doer, with_examples=not self._tuned) for kind in kinds]
        results = {}
        for kind, found, scores in zip(kinds, retrieved, self._writer.finish(prompts, retrieved), strict=True):
            believed = defaultdict(float, beliefs(scores))
            nearest = max((own.likeness for own in found.values()), default=0)
            say = _MOST_SAY * max(nearest - _FAINT, 0) / (1 - _FAINT)
            votes = {text: math.exp(_SHARPNESS * own.likeness) for text, own in found.items()}
            mixed = {
                text: (1 - say) * believed[text] + say * votes.get(text, 0) / (sum(votes.values()) or 1)
                for text in (*believed, *votes)
            }
            sources = {text: own.event for text, own in found.items()}
            results[kind] = [Phrase(text, round(score, 4), sources.get(text)) for text, score in ranked(mixed)]
        return results

    def _retrieved(self, event: str, kinds: Sequence[str]) -> list[dict[str, _Retrieved]]:
        if not self._knowledge:
            return [{} for _ in kinds]
        likeness = self._vectors @ self._encoder.embed([_embedded(event)])[0]
        order, results = np.argsort(-likeness, kind="stable").tolist(), []
        for kind in kinds:
            stored, found = self._knowledge[kind], dict[str, _Retrieved]()
            near = (index for index in order if self._events[index] in stored)
            for index in islice(near, _NEIGHBOURS):
                for text in (tidied(kind, tail) for tail in stored[self._events[index]]):
                    if len(found) < _MOST_RETRIEVED and text not in ("", NONE):
                        found.setdefault(text, _Retrieved(self._events[index], min(float(likeness[index]), 1)))
            results.append(found)
        return results


def _embedded(event: str) -> str:
    return (
        event.removeprefix("PersonX ").replace("PersonX's", "their").replace("PersonY", "someone").replace("___", "it")
    )
