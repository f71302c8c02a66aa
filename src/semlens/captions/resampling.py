"""The bootstrap and the paired test, over images: captions of one image are not independent."""

from collections.abc import Iterator

import numpy as np

from semlens.captions.corpus import Floats, Ints, Scores
from semlens.core import InputError

RESAMPLES = 1000
_MOST_RESAMPLES = 100_000


class Resampler:
    """`images` numbers the items."""

    def __init__(self, images: Ints, count: int, seed: int) -> None:
        if not 100 <= count <= _MOST_RESAMPLES:
            raise InputError(f"--resamples is {count}. Give 100 to {_MOST_RESAMPLES:,}.")
        if not images.any():
            raise InputError("An interval or a test needs captions of several images, and there is one. Give more.")
        self._images, self._count, self._seed, self.size = images, count, int(seed) % 2**64, int(images.max()) + 1

    def __iter__(self) -> Iterator[Ints]:
        """For each resample, how many times each item is in it."""
        return (np.bincount(drawn, minlength=self.size)[self._images] for drawn in self._draws(self.size))

    def totals(self, scores: list[Scores]) -> Floats:
        """The corpus's score by entry of `scores` and by resample."""
        return np.array([[each.total(own) for each in scores] for own in (times.astype(float) for times in self)]).T

    def p_values(self, both: list[Scores]) -> Floats:
        """Two-sided, by swapping two systems' captions of each image at random. Scores are of one, then the other."""

        def gaps(swapped: Floats) -> Floats:
            first = np.concatenate([1 - swapped, swapped])
            return np.abs([each.total(first) - each.total(1 - first) for each in both])

        seen = gaps(np.zeros(len(self._images))) - 1e-12
        beyond = np.sum([gaps(drawn[self._images].astype(float)) >= seen for drawn in self._draws(2)], 0)
        return np.asarray((beyond + 1) / (self._count + 1), float)

    def _draws(self, below: int) -> Iterator[Ints]:
        rng = np.random.default_rng(self._seed)
        return (rng.integers(below, size=self.size) for _ in range(self._count))


def interval(values: Floats) -> dict[str, float | None]:
    """Percentiles for 95%. A resample on which the figure is undefined is passed over."""
    defined = values[np.isfinite(values)]
    low, high = np.quantile(defined, [0.025, 0.975]).tolist() if len(defined) else (None, None)
    return {"low": low, "high": high}
