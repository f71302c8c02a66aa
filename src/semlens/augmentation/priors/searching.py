"""Giving whole photos to the sides."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from semlens.augmentation.priors.collecting import Indices
from semlens.augmentation.priors.grouping import Groups, Mask
from semlens.augmentation.priors.targets import targets

Sides = dict[str, Mask]

_ROUNDS = 150
# How much more a type's share of test matters than one answer's. Without it, the mix of types would shift instead.
_TYPE_WEIGHT = 4
# Added to a group's size, or the many groups of one or two questions would decide the search.
_DAMPING = 5


def random_sides(photos: Indices, shares: Mapping[str, float], seed: int) -> Sides:
    """The questions of each side."""
    sizes, rng = np.bincount(photos), np.random.default_rng(seed)
    test = _first(rng.permutation(len(sizes)), sizes, shares["test"] * len(photos))
    return _with_rest(test, photos, shares, rng)


def shifted_sides(groups: Groups, photos: Indices, shares: Mapping[str, float], seed: int) -> Sides:
    rng = np.random.default_rng(seed)
    return _with_rest(_test_photos(groups, photos, shares["test"], rng), photos, shares, rng)


def _with_rest(test: Mask, photos: Indices, shares: Mapping[str, float], rng: np.random.Generator) -> Sides:
    """Validation is drawn at random from what test leaves, and so has the priors of train."""
    rest, sizes = rng.permutation(np.flatnonzero(~test)), np.bincount(photos)
    validation = _first(rest, sizes, sizes[rest].sum() * shares.get("validation", 0) / (1 - shares["test"]))
    sides = {"train": ~test & ~validation, "validation": validation, "test": test}
    return {name: sides[name][photos] for name in shares}


def _first(order: Indices, sizes: Indices, wanted: float) -> Mask:
    """The first photos of `order`, as many as come nearest to `wanted` questions."""
    order, chosen = order[sizes[order] < 2 * wanted], np.zeros(len(sizes), bool)
    chosen[order[np.cumsum(sizes[order]) - sizes[order] / 2 < wanted]] = True
    return chosen


def _test_photos(groups: Groups, photos: Indices, share: float, rng: np.random.Generator) -> Mask:
    """A local search for the least chi-squared distance between test's counts and their targets.

    Each round gives up some of the photos that fit worst, and fills up with those that would fit best. The step
    shrinks when that fails, and the photos on offer are drawn anew, so that no round repeats the last.
    """
    sizes, types = np.bincount(photos), groups.type[groups.of]
    holds = hstack([csr_array((np.ones(len(photos)), (photos, by))) for by in (groups.of, types)], format="csr")
    in_group, in_type = np.bincount(groups.of), np.bincount(types)
    goal = np.concatenate([targets(groups, photos, share) * in_group, share * in_type])
    weight = np.concatenate([1 / (in_group + _DAMPING), _TYPE_WEIGHT / in_type])
    own, wanted = holds.power(2) @ weight, share * len(photos)

    def errors(chosen: Mask) -> tuple[float, NDArray[np.float64]]:
        error = chosen @ holds - goal
        return float((weight * error**2).sum()), weight * error

    test = _first(rng.permutation(len(sizes)), sizes, wanted)
    (loss, slope), step = errors(test), float(test.sum()) / 2
    for _ in range(_ROUNDS):
        # What each photo adds to the loss by being in test, for each of its questions.
        cost = (2 * (holds @ slope) + np.where(test, -own, own)) / sizes
        order = np.lexsort((cost, np.where(rng.random(len(sizes)) < 0.5, 0, np.where(test, -1, 1))))
        inside, outside = order[test[order]], order[~test[order]]
        trial = _first(np.concatenate([inside[: -max(1, round(step))], outside]), sizes, wanted)
        trial_loss, trial_slope = errors(trial)
        if trial_loss < loss:
            test, loss, slope, step = trial, trial_loss, trial_slope, step * 1.2
        else:
            step = max(1, step / 2)
    return test
