"""The last resort where each image has so many questions that no choice of images moves the priors."""

import numpy as np

from semlens.augmentation.priors.figures import guessed
from semlens.augmentation.priors.grouping import Groups, Mask
from semlens.augmentation.priors.searching import Sides


def against_the_shift(groups: Groups, sides: Sides, seed: int) -> Mask:
    """The test questions to leave out, so that each type's commonest train answer has half its share of train.

    No type loses more than half of its test questions, and none loses any if it has no other answer there.
    """
    train, test = groups.counts(sides["train"]), groups.counts(sides["test"])
    half, totals = train / np.maximum(groups.totals(train), 1) / 2, groups.totals(test)
    others = totals - test
    excess = np.minimum(test - np.ceil(others * half / (1 - half)).astype(np.intp), totals // 2)
    chosen, rng = np.zeros(len(groups.of), bool), np.random.default_rng(seed)
    for group in np.flatnonzero(guessed(groups, train) & (others > 0) & (excess > 0)):
        chosen[rng.choice(np.flatnonzero(sides["test"] & (groups.of == group)), excess[group], replace=False)] = True
    return chosen
