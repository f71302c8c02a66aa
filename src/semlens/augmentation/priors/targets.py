"""How much of each group the test side should get, if questions could move one by one."""

import numpy as np
from numpy.typing import NDArray

from semlens.augmentation.priors.collecting import Indices
from semlens.augmentation.priors.grouping import Groups

# Each side keeps at least this much of its fair share of every group, so that neither loses an answer.
_KEPT = 0.25
# An answer on fewer photos than this is never sought for test, since train might be left without it.
_FEWEST_PHOTOS = 4
# Two answers this close in number can change places, and the one left to train is still its commonest.
_CLOSE = 0.85


def targets(groups: Groups, photos: Indices, share: float) -> NDArray[np.float64]:
    """A fraction for each group. Every type's fractions come to `share` of its questions.

    A type's answers are dealt to train and to test in turn, the commonest first. Where two are nearly level, as yes
    and no often are, test takes the one it has less of so far, so that no single answer wins the whole of test.
    """
    counts, fractions = groups.counts(), np.full(len(groups.type), share)
    low, high = _KEPT * share, 1 - _KEPT * (1 - share)
    shown = np.unique(photos * len(groups.answers) + groups.answer[groups.of]) % len(groups.answers)
    common = np.bincount(shown)[groups.answer] >= _FEWEST_PHOTOS
    surplus = np.zeros(len(groups.answers))
    for ranked in sorted(groups.ranked(counts), key=lambda ranked: -counts[ranked].sum()):
        dealt = ranked[common[ranked]]
        if len(dealt) < 2:
            continue
        first, second = dealt[:2]
        if counts[second] >= _CLOSE * counts[first] and surplus[groups.answer[first]] < surplus[groups.answer[second]]:
            dealt[:2] = second, first
        sought = dealt[1::2]
        total, wanted = counts[ranked].sum(), counts[sought].sum()
        most = min(high, (share * total - low * (total - wanted)) / wanted)
        fractions[ranked] = (share * total - most * wanted) / (total - wanted)
        fractions[sought] = most
        surplus[groups.answer[ranked]] += (fractions[ranked] - share) * counts[ranked]
    return fractions
