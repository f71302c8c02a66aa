"""Leaving out the yes/no rows whose words would give their answers away."""

import math
import re
from itertools import pairwise

from semlens.augmentation.examples import Example

# A row goes if its words lean towards its answer by more than this many standard deviations, in all.
_LEAN = 3.0
_MAX_FEATURES = 500_000
_WORD = re.compile(r"\w+|,")


class Balancer:
    """For each kind of probe, it counts the yeses and noes kept so far under every form, word and pair of words."""

    def __init__(self) -> None:
        self._tallies: dict[str, dict[object, list[float]]] = {}

    def keeps(self, example: Example) -> bool:
        if example.kind != "yes/no":
            return True
        if (tallies := self._tallies.get(example.probe)) is None:
            tallies = self._tallies[example.probe] = {}
        words = _WORD.findall(example.question.lower())
        features = dict.fromkeys([*words, *pairwise(words), (example.form,)])
        known = [tallies.get(feature) for feature in features]
        sign = 1 if example.answer == "yes" else -1
        if sign * sum([tally[2] for tally in known if tally]) > _LEAN:
            return False
        for feature, tally in zip(features, known, strict=True):
            if tally:
                tally[0] += sign
                tally[1] += 1
                tally[2] = tally[0] / math.sqrt(tally[1])
            elif len(tallies) < _MAX_FEATURES:
                tallies[feature] = [sign, 1, sign]
        return True
