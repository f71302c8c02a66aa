"""Choosing among phrases by minimum Bayes risk: the best one agrees most with all that are likely."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

from semlens.reasoning.commonsense.events import NONE

# Each word makes a phrase less likely, so a search finds short ones. This gives back part of that, as a log.
_FOR_A_WORD = 0.6
# The start of a phrase, such as "to be", agrees with many, so one may only be chosen if it is fairly likely itself.
_FAIRLY_LIKELY = 0.1
_UNFINISHED = re.compile(
    r"\b(?:a|an|the|to|be|is|of|and|or|his|their|its|from|with|for|at|by|no|a fun|gets?|PersonX's)$"
)


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(text.lower().strip(".").split())


def agreement(first: str, second: str) -> float:
    """The F score of their words."""
    return 2 * len(_words(first) & _words(second)) / (len(_words(first)) + len(_words(second)) or 1)


def beliefs(scores: Mapping[str, float]) -> dict[str, float]:
    """From log probabilities. "None" keeps its own, and the phrases stand for all the rest."""
    none = math.exp(scores.get(NONE, -math.inf))
    raised = {text: score + _FOR_A_WORD * len(text.split()) for text, score in scores.items() if text != NONE}
    weights = {text: math.exp(score - max(raised.values())) for text, score in raised.items()}
    total = sum(weights.values())
    return {text: (1 - none) * weight / total for text, weight in weights.items()} | ({NONE: none} if none else {})


def ranked(believed: Mapping[str, float]) -> list[tuple[str, float]]:
    """Best first, each with its expected agreement. The unlikely come last."""
    expected = {text: sum(w * agreement(text, other) for other, w in believed.items()) for text in believed}
    least = _FAIRLY_LIKELY * max((weight for text, weight in believed.items() if text != NONE), default=0)
    order = sorted(expected, key=lambda text: (believed[text] < least, -expected[text], text))
    begun = {text for text in order if believed[text] < least and any(own.startswith(f"{text} ") for own in order)}
    return [(text, expected[text]) for text in order if text not in begun and not _UNFINISHED.search(text)]
