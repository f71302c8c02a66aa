"""The papers' figures, with 95% intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv

from semlens.navigation.compiling import Array
from semlens.navigation.episodes import Episode

METRICS = ("sr", "spl", "as", "ms", "ar")
DISCOUNT = 0.99
_RESAMPLES = 1000
# With fewer worlds the episodes are resampled, and an interval speaks of these worlds alone.
_ENOUGH_WORLDS = 10


class Outcome(NamedTuple):
    """`number` tells episodes apart, and `seed` the runs of one."""

    number: int
    seed: int
    episode: Episode
    success: bool
    steps: int
    shortest: int


def figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Each is the mean of its value in each run. `as` and `ms` are over successes, and None without any."""
    success, steps, shortest = np.array([outcome[3:] for outcome in outcomes], float).T
    terms = success * np.stack(
        [success, shortest / np.maximum(steps, shortest), steps, shortest, DISCOUNT ** (steps - 1)]
    )
    runs = np.unique([outcome.seed for outcome in outcomes], return_inverse=True)[1]
    worlds, numbers = [outcome.episode.world for outcome in outcomes], [outcome.number for outcome in outcomes]
    clusters = np.unique(worlds if len(set(worlds)) >= _ENOUGH_WORLDS else numbers, return_inverse=True)[1]
    sums = np.zeros((clusters.max() + 1, runs.max() + 1, 1 + len(METRICS)))
    np.add.at(sums, (clusters, runs), np.vstack([np.ones(len(outcomes)), terms]).T)

    rng, episodes = np.random.default_rng(0), len(set(numbers))
    draws = (np.bincount(rng.integers(len(sums), size=len(sums)), minlength=len(sums)) for _ in range(_RESAMPLES))
    resampled = np.array([_means(np.tensordot(counts, sums, 1)) for counts in draws])
    result: dict[str, Any] = dict.fromkeys(METRICS)
    intervals: dict[str, list[float] | None] = dict.fromkeys(METRICS)
    for name, value, spread in zip(METRICS, _means(sums.sum(0)).tolist(), resampled.T, strict=True):
        if not np.isnan(value):
            result[name], intervals[name] = value, np.nanpercentile(spread, [2.5, 97.5]).tolist()
    # Resampling shows no doubt when all succeed, so the success rate's interval also covers Clopper and Pearson's.
    found, (low, high) = result["sr"] * episodes, intervals["sr"] or (0, 1)
    intervals["sr"] = [
        min(low, float(betaincinv(found, episodes - found + 1, 0.025))) if found else 0.0,
        max(high, float(betaincinv(found + 1, episodes - found, 0.975))) if found < episodes else 1.0,
    ]
    return result | {"episodes": episodes, "intervals": intervals}


def _means(sums: Array) -> Array:
    divisors = sums[:, [0, 0, 1, 1, 0]]
    with np.errstate(invalid="ignore"):
        return np.asarray((sums[:, 1:] / np.where(divisors, divisors, 1)).sum(0) / (divisors > 0).sum(0))
