"""95% intervals for rates, clustered by image: questions about one image are not independent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy.special import stdtrit


class Rate(TypedDict):
    value: float
    low: float
    high: float
    count: float
    total: int
    images: int


class Difference(TypedDict):
    first: float
    second: float
    difference: float
    low: float
    high: float
    images: int


@dataclass(slots=True)
class ClusteredRate:
    """Running sums over images, so its size does not grow with their number."""

    images: int = 0
    count: float = 0
    total: int = 0
    _count_squares: float = 0
    _total_squares: int = 0
    _products: float = 0

    def add(self, count: float, total: int) -> None:
        """Add one image, on which `count` of `total` questions had the property. Partial scores count too."""
        self.images += 1
        self.count += count
        self.total += total
        self._count_squares += count * count
        self._total_squares += total * total
        self._products += count * total

    def estimate(self) -> Rate:
        """Wilson's interval, at the sample size that the cluster-robust variance of the ratio implies."""
        rate = min(self.count / self.total, 1.0)
        low, high = 0.0, 1.0
        if self.images > 1:
            squares = self._count_squares - 2 * rate * self._products + rate**2 * self._total_squares
            variance = self.images / (self.images - 1) * squares / self.total**2
            if rate in (0, 1):  # Nothing shows how alike an image's answers are, so assume the worst.
                size = float(self.images)
            else:
                size = rate * (1 - rate) / max(variance, rate * (1 - rate) / self.total)
            spread = _quantile(self.images) ** 2 / size
            centre = (rate + spread / 2) / (1 + spread)
            half = math.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
            low, high = max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))
        return Rate(value=rate, low=low, high=high, count=round(self.count, 6), total=self.total, images=self.images)


def paired_difference(first: Sequence[tuple[float, int]], second: Sequence[tuple[float, int]]) -> Difference:
    """The second rate less the first, from each image's (count, total) in both runs."""
    counts, totals = np.array([first, second], dtype=float).transpose(2, 0, 1)
    rates = counts.sum(1) / totals.sum(1)
    influence = (counts - rates[:, None] * totals) / totals.sum(1, keepdims=True)
    images, difference = len(first), float(rates[1] - rates[0])
    half = 2.0
    if images > 1:
        variance = images / (images - 1) * ((influence[1] - influence[0]) ** 2).sum()
        # A few images may move alike by chance. Yet that many answers changed, and their number varies.
        questions = totals.sum(1).max()
        changed = abs(difference) * questions / (questions + 1)
        half = _quantile(images) * math.sqrt(max(variance, changed * (1 - changed) / questions))
    return Difference(
        first=float(rates[0]),
        second=float(rates[1]),
        difference=difference,
        low=max(-1.0, difference - half),
        high=min(1.0, difference + half),
        images=images,
    )


def _quantile(images: int) -> float:
    return float(stdtrit(images - 1, 0.975))
