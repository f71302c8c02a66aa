"""Candidates and references as arrays. A sentence that comes several times is worked on once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


def numbered[T: Hashable](values: Iterable[T]) -> tuple[list[T], Ints]:
    """The distinct values in order of appearance, and each value's place among them."""
    numbers = defaultdict[T, int](count().__next__)
    places = np.fromiter(map(numbers.__getitem__, values), np.int64)
    return list(numbers), places


def starts_of(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def spread(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The indices in some ranges, one range after another, and the range that each is from."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return (starts - starts_of(sizes))[owners] + np.arange(len(owners)), owners


class Corpus:
    """`candidates` and `references` index `texts`. The references are in one array, and `owners` gives their items.

    Every item must have a reference.
    """

    def __init__(self, candidates: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        self.size = len(candidates)
        self.texts, numbers = numbered(chain(candidates, chain.from_iterable(references)))
        self.candidates, self.references = numbers[: self.size], numbers[self.size :]
        self.counts = np.fromiter(map(len, references), np.int64, self.size)
        self.starts, self.owners = starts_of(self.counts), np.repeat(np.arange(self.size), self.counts)

    def items(self) -> Iterator[tuple[int, tuple[int, ...]]]:
        flat, spans = self.references.tolist(), zip(self.starts.tolist(), self.counts.tolist(), strict=True)
        return zip(self.candidates.tolist(), (tuple(flat[at : at + size]) for at, size in spans), strict=True)

    @property
    def is_one_image(self) -> bool:
        return bool(np.isin(self.references, self.references[: self.counts[0]]).all()) and not self.images.any()

    @cached_property
    def images(self) -> Ints:
        """A number for each item, which those with the same references share."""
        return numbered(frozenset(references) for _, references in self.items())[1]


@dataclass(frozen=True)
class Scores:
    """`items` has a score for each candidate. The corpus's is their mean, or else `pool` of the summed `counts`."""

    items: Floats
    counts: Floats | None = None
    pool: Callable[[Floats], Floats] | None = None

    def total(self, weights: Floats | None = None) -> float:
        """With `weights`, as if each item came that many times."""
        weights = np.ones(len(self.items)) if weights is None else weights
        if self.pool is None or self.counts is None:
            return float(weights @ self.items / weights.sum())
        return float(self.pool(weights @ self.counts))

    def part(self, span: slice) -> Scores:
        return Scores(self.items[span], None if self.counts is None else self.counts[span], self.pool)
