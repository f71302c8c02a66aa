"""What a model could score on each side without looking at the image."""

from typing import Any

import numpy as np

from semlens.augmentation.priors.collecting import Indices
from semlens.augmentation.priors.grouping import Groups, Mask
from semlens.augmentation.priors.searching import Sides

# The inverted prior picks among answers with this share of their type. The very rarest would never be right.
_PLAUSIBLE = 0.05
_LISTED_ANSWERS = 5


def guessed(groups: Groups, train: Indices, inverted: bool = False) -> Mask:
    """The groups whose answer is their type's commonest in the counts `train`, or else its rarest plausible one."""
    plausible, chosen = train >= _PLAUSIBLE * groups.totals(train), np.zeros(len(train), bool)
    for ranked in groups.ranked(train):
        chosen[ranked[plausible[ranked]][-1:] if inverted else ranked[:1]] = True
    return chosen


def figures(groups: Groups, sides: Sides) -> dict[str, dict[str, float]]:
    """Each figure for each side, over the questions that have an answer."""
    counts = {name: groups.counts(side) for name, side in sides.items()}
    train = counts["train"]
    marks = {
        "prior": guessed(groups, train),
        "inverted_prior": guessed(groups, train, inverted=True),
        "answers_seen_in_train": np.bincount(groups.answer, train)[groups.answer] > 0,
    }
    return {
        figure: {name: _share(float(own[marked].sum()), own) for name, own in counts.items()}
        for figure, marked in marks.items()
    }


def top_answers(groups: Groups, sides: Sides) -> dict[str, dict[str, Any]]:
    """For each type, the largest first, each side's count and its commonest answers with their shares."""
    types: list[dict[str, Any]] = [{} for _ in groups.types]
    for name, side in sides.items():
        counts = groups.counts(side)
        for found, ranked in zip(types, groups.ranked(counts), strict=True):
            top = {
                groups.answers[groups.answer[g]]: _share(counts[g], counts[ranked]) for g in ranked[:_LISTED_ANSWERS]
            }
            found[name] = {"answered": int(counts[ranked].sum()), "top_answers": top}
    order = np.argsort(-np.bincount(groups.type, groups.counts()), kind="stable")
    return {groups.types[number]: types[number] for number in order}


def _share(part: float, counts: Indices) -> float:
    return round(float(part) / max(int(counts.sum()), 1), 4)
