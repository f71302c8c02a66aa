"""Triples that a detector's boxes give: how many there are of a thing, and on which side it is."""

from collections.abc import Sequence

import numpy as np

from semlens.reasoning.describing.spotting import Spots
from semlens.reasoning.explaining.questions import FOCUS, SIDES, Triple

# Crowds are beyond a detector, and beyond those who are asked to count them.
_MOST = 8
# A box is surely on one side when its centre is this share of the picture from the middle.
_OFF_CENTRE = 0.1


def measurable(asked: Sequence[Triple]) -> list[Triple]:
    """A count of only some of the things, as in "How many people are sitting?", has a second triple."""
    return [
        triple
        for triple in asked
        if triple[2] == FOCUS and (triple[1] in SIDES or asked == [(triple[0], "count", FOCUS)])
    ]


def measured(asked: Sequence[Triple], spots: Spots) -> dict[Triple, float]:
    found: dict[Triple, float] = {}
    for name, relation, _ in measurable(asked):
        instances = spots.instances(name if relation == "count" else spots.class_of(name))
        if not (likely := [box for probability, box in instances if probability > 0.5]):
            continue
        if relation == "count":
            doubt = max(min(probability, 1 - probability) for probability, _ in instances)
            found |= {(name, relation, str(len(likely))): 1 - doubt} if len(likely) <= _MOST else {}
            continue
        axis, corners = list(SIDES).index(relation), np.array(likely)
        offsets = (corners[:, axis] + corners[:, axis + 2]) / 2 / spots.size[axis] - 0.5
        if len(signs := set(offsets > 0)) == 1:
            share = min(float(np.abs(offsets).min()) / _OFF_CENTRE, 1)
            found[name, relation, SIDES[relation][int(signs.pop())]] = instances[0][0] * share
    return found
