"""Triples that a detector's boxes give: how many there are of a thing, and on which side it is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from semlens.reasoning.describing.spotting import Spots
from semlens.reasoning.explaining.questions import FOCUS, SIDES, Triple

# Crowds are beyond a detector, and beyond those who are asked to count them.
_MOST = 8
# A box is surely on one side when its centre is this share of the picture from the middle, or from the other box.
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
        if relation == "count":
            probabilities = np.array([probability for probability, _ in spots.instances(name)])
            if 1 <= (count := int((probabilities > 0.5).sum())) <= _MOST:
                found[name, relation, str(count)] = float(np.maximum(probabilities, 1 - probabilities).min())
            continue
        axis = list(SIDES).index(relation)
        others = [_centres(other, axis, spots) for _, link, other in asked if link == "beside"] or [np.array([0.5])]
        offsets = np.subtract.outer(_centres(name, axis, spots), others[0]).ravel()
        # Whichever of its kind is meant, the answer must be the same.
        if len(signs := set(offsets > 0)) == 1:
            found[name, relation, SIDES[relation][int(signs.pop())]] = min(
                float(np.abs(offsets).min()) / _OFF_CENTRE, 1
            )
    return found


def _centres(name: str, axis: int, spots: Spots) -> NDArray[np.float64]:
    """Of each likely thing of that name, as a share of the picture's width or height."""
    boxes = (box for probability, box in spots.instances(spots.class_of(name)) if probability > 0.5)
    return np.array([(box[axis] + box[axis + 2]) / 2 / spots.size[axis] for box in boxes])
