"""Leaving out the yes/no rows whose words would give their answers away."""

import math
from collections import defaultdict
from itertools import pairwise

from semlens.augmentation.examples import Example
from semlens.core import YES_OR_NO

# A row goes if its words lean towards its answer by more than this many standard deviations, in all,
_LEAN = 3.0
# or if its form does by this many.
_FORM_LEAN = 1.0
# Words that first come after this many features are too rare to matter, and are not counted.
_MAX_FEATURES = 200_000


class Balancer:
    """For each kind of probe, it counts the rows kept so far under every form, word and pair of words."""

    def __init__(self) -> None:
        # The yeses less the noes, both together, and the first in standard deviations of a fair coin.
        self._tallies: defaultdict[str, dict[object, list[float]]] = defaultdict(dict)

    def keeps(self, example: Example) -> bool:
        if example.kind != YES_OR_NO:
            return True
        tallies, sign = self._tallies[example.probe], 1 if example.answer == "yes" else -1
        if (form := tallies.get((example.form,))) and sign * form[2] > _FORM_LEAN:
            return False
        words = example.question.lower().rstrip("?").replace(",", " ,").split()
        features = dict.fromkeys([(example.form,), *words, *pairwise(words)])
        known = list(filter(None, map(tallies.get, features)))
        if sign * sum([tally[2] for tally in known]) > _LEAN:
            return False
        for tally in known:
            surplus, count = tally[0] + sign, tally[1] + 1
            tally[:] = surplus, count, surplus / math.sqrt(count)
        if len(known) < len(features) and len(tallies) < _MAX_FEATURES:
            tallies.update({feature: [sign, 1, sign] for feature in features if feature not in tallies})
        return True
